"""Draws a chart's Plotly JSON with matplotlib, so that PNG and SVG need no browser."""

import html
import io
import re
import threading
import warnings
from functools import cache
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib import font_manager, ticker
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.cbook import pts_to_poststep
from matplotlib.colors import LinearSegmentedColormap, to_rgba
from matplotlib.figure import Figure as Canvas

from fsdash.charts.theme import GRID, SYMBOLS, Figure, Trace
from fsdash.report.console import printable
from fsdash.report.drawable import check_drawable

_INK, _POINTS_A_PIXEL, _DOTS_AN_INCH = "#1C2630", 0.75, 200
_MARKERS = dict(zip(SYMBOLS, "o^sDXPv*", strict=True))
_DASHES = {"solid": "-", "dot": ":", "dash": "--"}
_BACKING = {"facecolor": "white", "edgecolor": "none", "pad": 0.5}
_MOST_VECTOR_CELLS = 2_500
_MOST_TICKS = 60
_MOST_LEGEND_ENTRIES = 40
_LETTERS_AN_INCH = 13
# DejaVu comes with matplotlib, and lacks Chinese, Japanese and Korean.
_OTHER_SCRIPTS = ("Noto Sans CJK JP", "Microsoft YaHei", "Malgun Gothic", "PingFang SC", "Arial Unicode MS")
_STYLE: dict[str, Any] = {
    "text.parse_math": False,
    "text.usetex": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "fsdash",  # else each drawing gets random ids
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#B9C0C8",
    "axes.axisbelow": True,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    **dict.fromkeys(("text.color", "axes.labelcolor", "xtick.color", "ytick.color"), _INK),
}
_one_at_a_time = threading.Lock()  # matplotlib's settings and fonts belong to the process


def draw(figure: Figure, kind: str, inches: tuple[float, float], title: str = "") -> bytes:
    """`kind` is "png" or "svg"."""
    check_drawable(figure)
    with (
        _one_at_a_time,
        matplotlib.style.context(["default", _STYLE | {"font.family": _fonts()}]),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", "Glyph .* missing|constrained_layout not applied")
        canvas = Canvas(inches, layout="constrained")
        _fill(canvas.add_subplot(), figure, inches[0])
        if title:
            canvas.suptitle(printable(title), x=0.01, ha="left", fontsize=11, fontweight="bold")
        undated = dict.fromkeys(("Creator", "Date", "Format", "Type")) if kind == "svg" else None
        canvas.savefig(file := io.BytesIO(), format=kind, dpi=_DOTS_AN_INCH, metadata=undated)
    return file.getvalue()


def inline_svg(figure: Figure, inches: tuple[float, float]) -> str:
    """An element for a web page, as wide as its container."""
    svg = draw(figure, "svg", inches).decode()
    opening = re.search(r'<svg [^>]*(viewBox="[^"]*")[^>]*>', svg)
    assert opening
    return f"<svg {opening[1]}>{svg[opening.end() :]}"


@cache
def _fonts() -> list[str]:
    installed = set(font_manager.get_font_names())
    return ["DejaVu Sans", *(name for name in _OTHER_SCRIPTS if name in installed), "sans-serif"]


def _fill(axes: Axes, figure: Figure, width: float) -> None:
    layout, traces = figure["layout"], figure["data"]
    bars = [trace for trace in traces if trace["type"] == "bar"]
    named: list[tuple[Artist, str]] = []
    for trace in traces:
        if trace["type"] == "heatmap":
            _heat_map(axes, trace)
            continue
        drawn = _bars(axes, trace, bars) if trace["type"] == "bar" else _scatter(axes, trace)
        if trace.get("name") and trace.get("showlegend", True):
            named.append((drawn, _plain(trace["name"])))
    for shape in layout.get("shapes", []):
        axes.axvline(shape["x0"], **_stroke(shape["line"]))
    for annotation in layout.get("annotations", []):
        _annotate(axes, annotation)
    _axis(axes, axes.xaxis, layout["xaxis"])
    _axis(axes, axes.yaxis, layout["yaxis"])
    if names := layout["xaxis"].get("ticktext"):
        crowded = len(names) * (max(map(len, names)) + 1) > 0.7 * width * _LETTERS_AN_INCH
        axes.tick_params("x", labelrotation=90 * crowded)
    if layout["yaxis"].get("scaleanchor"):
        axes.set_aspect("equal")
    if layout.get("showlegend", len(named) > 1) and 0 < len(named) <= _MOST_LEGEND_ENTRIES:
        handles, labels = zip(*named, strict=True)
        across = max(1, int(0.9 * width * _LETTERS_AN_INCH) // (max(map(len, labels)) + 5))
        place = {"loc": "lower left", "bbox_to_anchor": (0, 1), "borderaxespad": 0.2, "columnspacing": 1}
        axes.legend(handles, labels, ncols=across, frameon=False, fontsize=8, handletextpad=0.4, **place)  # type: ignore[call-overload]


def _scatter(axes: Axes, trace: Trace) -> Artist:
    x, y = (np.array(trace[side], dtype=float) for side in "xy")
    mode, marker = trace["mode"], trace.get("marker", {})
    stepped = trace.get("line", {}).get("shape") == "hv"
    along = tuple(pts_to_poststep(x, y)) if stepped else (x, y)
    if trace.get("fill") == "toself":
        return axes.fill(*along, color=_colour(trace["fillcolor"]), linewidth=0)[0]
    if trace.get("fill") == "tozeroy":
        axes.fill_between(*along, color=_colour(trace["fillcolor"]), linewidth=0)
    style = _stroke(trace["line"]) if "lines" in mode else {"linestyle": "none"}
    if "markers" in mode:
        style |= {
            "marker": _MARKERS[marker.get("symbol", "circle")],
            "markersize": marker["size"] * _POINTS_A_PIXEL,
            "markerfacecolor": (*_colour(marker["color"])[:3], marker.get("opacity", 1)),
            "markeredgewidth": 0,
        }
    for across, up, words in zip(x, y, trace["text"] if "text" in mode else [], strict=False):
        axes.annotate(
            _plain(words),
            (across, up),
            (0, 6),
            textcoords="offset points",
            ha="center",
            fontsize=8,
            bbox=_BACKING,
        )
    return axes.plot(x, y, drawstyle="steps-post" if stepped else "default", **style)[0]


def _annotate(axes: Axes, note: dict[str, Any]) -> None:
    font = note.get("font", {})
    axes.annotate(
        _plain(note["text"]),
        (note["x"], note["y"]),
        (note.get("xshift", 0) * _POINTS_A_PIXEL, note.get("yshift", 0) * _POINTS_A_PIXEL),
        xycoords=tuple("axes fraction" if note.get(ref) == "paper" else "data" for ref in ("xref", "yref")),  # type: ignore[arg-type]
        textcoords="offset points",
        ha=note.get("xanchor", "center"),
        va=note.get("yanchor", "middle").replace("middle", "center"),
        fontsize=font.get("size", 11) * _POINTS_A_PIXEL,
        color=_colour(font.get("color", _INK)),
        annotation_clip=False,
    )


def _bars(axes: Axes, trace: Trace, bars: list[Trace]) -> Artist:
    height = 0.8 / len(bars)
    places = np.array(trace["y"]) - 0.4 + height * (bars.index(trace) + 0.5)
    return axes.barh(places, trace["x"], height, color=_colour(trace["marker"]["color"]))[0]


def _heat_map(axes: Axes, trace: Trace) -> None:
    z = np.ma.masked_invalid(np.array(trace["z"], dtype=float))
    ramp = LinearSegmentedColormap.from_list(
        "", [(at, _colour(colour)) for at, colour in trace["colorscale"]]
    )
    edges = [np.arange(side + 1) - 0.5 for side in reversed(z.shape)]
    limits: dict[str, Any] = {"vmin": trace.get("zmin"), "vmax": trace.get("zmax")}
    mesh = axes.pcolormesh(*edges, z, cmap=ramp, rasterized=z.size > _MOST_VECTOR_CELLS, **limits)
    dark = np.asarray(mesh.norm(z)) > 0.8
    for row, cells in enumerate(trace.get("text", [])):
        for column, words in enumerate(cells):
            ink = "white" if dark[row, column] else _INK
            axes.text(column, row, _plain(words), ha="center", va="center", fontsize=8, color=ink)


def _axis(axes: Axes, axis: Axis, layout: dict[str, Any]) -> None:
    side = "x" if axis is axes.xaxis else "y"
    logarithmic = layout.get("type") == "log"
    if logarithmic:
        axes.set(**{f"{side}scale": "log"})
        axis.set_minor_locator(ticker.NullLocator())
    if "range" in layout:
        axes.set(**{f"{side}lim": [10**end if logarithmic else end for end in layout["range"]]})
    elif layout.get("rangemode") == "tozero":
        axes.set(**{f"{side}lim": (min(0, axis.get_data_interval()[0]), None)})
    if "range" not in layout and (clips := layout.get("autorangeoptions")):
        ends = np.clip(getattr(axes, f"get_{side}lim")(), clips.get("clipmin"), clips.get("clipmax"))
        axes.set(**{f"{side}lim": ends})
    if layout.get("autorange") == "reversed":
        axis.set_inverted(True)
    _ticks(axis, layout)
    axis.set_label_text(_plain(layout.get("title", {}).get("text", "")))
    if layout.get("showgrid", True):
        axis.grid(color=_colour(GRID), linewidth=0.7)
    if layout.get("mirror"):
        axes.spines[:].set_visible(True)
    if not layout.get("visible", True):
        axes.set_axis_off()


def _ticks(axis: Axis, layout: dict[str, Any]) -> None:
    style = layout.get("tickformat", "")
    write = _percent if style.endswith("%") else "{:,.10g}".format
    if not layout.get("showticklabels", True):
        axis.set_ticks([])
    elif "ticktext" in layout:
        every = -(-len(layout["tickvals"]) // _MOST_TICKS)
        size = 6 if "tickfont" in layout else 8
        axis.set_ticks(layout["tickvals"][::every], map(_plain, layout["ticktext"][::every]), fontsize=size)
    elif "tickvals" in layout:
        axis.set_ticks(layout["tickvals"], map(write, layout["tickvals"]), fontsize=8)
    elif style.endswith("%"):
        axis.set_major_locator(ticker.MaxNLocator("auto", steps=[1, 2, 5, 10]))
        axis.set_major_formatter(lambda value, _: _percent(value))
    elif style.endswith("d") or "dtick" in layout:
        axis.set_major_locator(ticker.MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))


def _percent(value: float) -> str:
    return f"{round(100 * value, 2) + 0:g}%"


def _stroke(line: dict[str, Any]) -> dict[str, Any]:
    width, dash = line.get("width", 2) * _POINTS_A_PIXEL, _DASHES[line.get("dash", "solid")]
    return {"color": _colour(line["color"]), "linewidth": width, "linestyle": dash}


def _colour(css: str) -> tuple[float, float, float, float]:
    if not css.startswith("rgba("):
        return to_rgba(css)
    red, green, blue, opacity = map(float, css[5:-1].split(","))
    return red / 255, green / 255, blue / 255, opacity


def _plain(text: str) -> str:
    """Undoes the escaping that is meant for Plotly. XML cannot hold a control character."""
    return printable(html.unescape(text).replace("\n", " "))
