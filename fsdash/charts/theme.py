"""The one look of every chart.

A figure is Plotly's own JSON, with one pair of axes. Building it as a dictionary takes microseconds, where
`plotly.graph_objects` takes tens of milliseconds a chart. Backgrounds are clear and the text colour is left
to the page, so that one figure serves light and dark.
"""

import html
from collections.abc import Sequence
from typing import Any

import numpy as np

from fsdash.targets.scoring import Measure

Figure = dict[str, Any]
Trace = dict[str, Any]

# Okabe and Ito's colours and Tol's, which stay apart under colour blindness, on white and on near-black.
PALETTE = (
    "#2B83C9",
    "#E69F00",
    "#009E73",
    "#D55E00",
    "#CC79A7",
    "#7CC7F0",
    "#8D6BD9",
    "#A8A12B",
    "#A6563C",
    "#8A939E",
)
SYMBOLS = ("circle", "triangle-up", "square", "diamond", "x", "cross", "triangle-down", "star")
BLUE, ORANGE, GREEN, RED = PALETTE[:4]
GREY, GRID = "#8A939E", "rgba(138,147,158,0.2)"
RAMP = [[0, "rgba(43,131,201,0.06)"], [1, "rgba(43,131,201,1)"]]
_ORDERED = ("#3B5FC4", "#4FA8D8", "#C9B43A", "#E8842A", "#CC2F3C")  # from cool to hot
_LONGEST_NAME = 26
_DARKEST_UNDER_TEXT = 0.68  # of the ramp: the page's own text colour is readable on it, light or dark
# With "~" a tick has as many decimals as it needs, so that close ticks never read the same.
PERCENT = ".2~%"


def shortened(name: str, longest: int) -> str:
    """Long names often differ only at their end, so the middle goes."""
    return name if len(name) <= longest else f"{name[: longest // 2]}…{name[-(longest // 2 - 1) :]}"


def text(name: str, longest: int = _LONGEST_NAME) -> str:
    """A user's name for something, shortened and made inert: Plotly reads tags in text."""
    return html.escape(shortened(name, longest), quote=False)


def class_style(index: int) -> dict[str, str]:
    """A class keeps its colour everywhere; past ten, the shape changes too. Below zero are ordered steps."""
    if index < 0:
        return {"color": _ORDERED[index], "symbol": SYMBOLS[0]}
    return {"color": PALETTE[index % len(PALETTE)], "symbol": SYMBOLS[index // len(PALETTE) % len(SYMBOLS)]}


def faded(colour: str, opacity: float) -> str:
    return f"rgba({','.join(str(int(colour[i : i + 2], 16)) for i in (1, 3, 5))},{opacity})"


def numbers(values: Any) -> Any:
    """Nested lists for JSON: five significant digits, and None for NaN."""
    array = np.asarray(values, dtype=float)
    if array.ndim > 1:
        return [numbers(row) for row in array]
    return [
        None if value != value else float(f"{value:.5g}") if value % 1 else value for value in array.tolist()
    ]


def line(
    x: Any, y: Any, name: str, colour: str, *, dash: str = "solid", markers: bool = False, **more: Any
) -> Trace:
    return {
        "type": "scatter",
        "mode": "lines+markers" if markers else "lines",
        "x": numbers(x),
        "y": numbers(y),
        "name": name,
        "line": {"color": colour, "width": 2, "dash": dash},
        "marker": {"color": colour, "size": 5},
        **more,
    }


def band(x: Any, low: Any, high: Any, colour: str) -> Trace:
    outline = line([*x, *x[::-1]], [*low, *high[::-1]], "", colour, showlegend=False, hoverinfo="skip")
    return outline | {"fill": "toself", "fillcolor": faded(colour, 0.16), "line": {"width": 0}}


def heat_map(
    z: Any,
    rows: Sequence[str],
    columns: Sequence[str],
    hover: str,
    labels: Any = None,
    most: float | None = None,
) -> Figure:
    """`hover` formats z, which is darkest at `most`. `labels`, if given, are written in the cells."""
    names = [[f"{text(row, 60)} → {text(column, 60)}" for column in columns] for row in rows]
    trace = {"type": "heatmap", "z": numbers(z), "zmin": 0, "colorscale": RAMP, "showscale": False, "xgap": 1}
    trace |= {
        "ygap": 1,
        "hovertext": names,
        "hovertemplate": f"%{{hovertext}}: %{{z:{hover}}}<extra></extra>",
    }
    trace["zmax"] = (most or float(np.nanmax(z, initial=0)) or 1) / (
        1 if labels is None else _DARKEST_UNDER_TEXT
    )
    if labels is not None:
        trace |= {"text": labels, "texttemplate": "%{text}"}
    return figure([trace], x=named_axis(columns, longest=20), y=named_axis(rows, downwards=True))


def named_axis(
    names: Sequence[str], *, downwards: bool = False, longest: int = _LONGEST_NAME
) -> dict[str, Any]:
    """Positions 0, 1, 2... under these names, so that a name is never taken for a number or a date."""
    axis = {
        "tickvals": list(range(len(names))),
        "ticktext": [text(name, longest) for name in names],
        "showgrid": False,
        "ticklabeloverflow": "allow",  # Plotly would hide a slanted name that nears the edge
    }
    ends = [-0.5, len(names) - 0.5]
    small = {"tickfont": {"size": 9}} if len(names) > 15 else {}
    return axis | small | {"range": ends[::-1] if downwards else ends}


def score_axis(title: str, measure: Measure, **more: Any) -> dict[str, Any]:
    """Round a line that is flat at 100%, Plotly would draw an axis up to 200%."""
    ends = {"clipmin": measure.least - 0.02, "clipmax": measure.most + 0.02}
    style = {"tickformat": PERCENT} if measure.is_share else {}
    clips = {name: end for name, end in ends.items() if np.isfinite(end)}
    return titled(title, hoverformat=measure.style, autorangeoptions=clips, **style, **more)


def titled(title: str, **more: Any) -> dict[str, Any]:
    return {"title": {"text": title, "standoff": 8, "font": {"size": 13}}, **more}


def marker_line(x: float, colour: str = GREY, dash: str = "dot") -> dict[str, Any]:
    """A vertical line, for a layout's `shapes`."""
    style = {"color": colour, "width": 1.5, "dash": dash}
    return {"type": "line", "x0": x, "x1": x, "y0": 0, "y1": 1, "yref": "paper", "line": style}


def figure(traces: Sequence[Trace], *, x: dict[str, Any], y: dict[str, Any], **layout: Any) -> Figure:
    axis = {"gridcolor": GRID, "linecolor": GRID, "zeroline": False, "automargin": True}
    return {
        "data": list(traces),
        "layout": {
            "xaxis": axis | x,
            "yaxis": axis | y,
            "paper_bgcolor": "rgba(0,0,0,0)",
            "plot_bgcolor": "rgba(0,0,0,0)",
            "margin": {"l": 10, "r": 16, "t": 28, "b": 10},
            "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
            "hovermode": "closest",
            **layout,
        },
    }
