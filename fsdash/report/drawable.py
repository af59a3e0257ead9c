"""The part of Plotly's JSON that `drawing` can draw. Anything else is refused, not drawn as something else."""

from numbers import Real
from typing import Any

from fsdash.charts.theme import SYMBOLS, Figure

# A rule is a type, a set of values, a table of rules by key, or a list of one rule for every element.
# These change only what happens on a screen: hovering, zooming, spacing and the page's own style.
_SCREEN_ONLY = {
    *("customdata", "fixedrange", "cliponaxis", "margin", "automargin", "standoff", "ticklabeloverflow"),
    *("constrain", "legend", "paper_bgcolor", "plot_bgcolor", "gridcolor", "linecolor", "xgap", "ygap"),
}
_LINE = {"color": str, "width": Real, "dash": {"solid", "dot", "dash"}}
_NAMED = {"type": str, "name": str, "showlegend": bool, "x": list, "y": list}
_TRACES: dict[str, dict[str, Any]] = {
    "scatter": _NAMED
    | {
        "mode": {"lines", "markers", "lines+markers", "markers+text"},
        "line": _LINE | {"shape": {"linear", "hv"}},
        "marker": {"color": str, "size": Real, "opacity": Real, "symbol": set(SYMBOLS)},
        "fill": {"toself", "tozeroy"},
        "fillcolor": str,
        "text": [str],
        "textposition": {"top center"},
    },
    "bar": _NAMED | {"orientation": {"h"}, "y": [Real], "marker": {"color": str}},
    "heatmap": {
        **{"type": str, "z": list, "zmin": Real, "zmax": Real, "colorscale": list, "text": [[str]]},
        **{"texttemplate": {"%{text}"}, "showscale": {False}, "zsmooth": {False}},
    },
}
_AXIS = {
    "type": {"linear", "log"},
    "title": {"text": str, "font": {"size": Real}},
    "range": [Real],
    "rangemode": {"tozero"},
    "autorange": {"reversed"},
    "autorangeoptions": {"clipmin": Real, "clipmax": Real},
    "tickformat": {".0%", ".1%", ".2~%", "d", ",d"},
    "tickvals": [Real],
    "ticktext": [str],
    "tickfont": {"size": Real},
    "dtick": {1},
    "zeroline": {False},
    **dict.fromkeys(("showticklabels", "showgrid", "showline", "mirror", "visible"), bool),
}
_ANNOTATION = {
    **{"text": str, "x": Real, "y": Real, "xshift": Real, "yshift": Real, "showarrow": {False}},
    **{"xref": {"x", "paper"}, "yref": {"y", "paper"}, "font": {"color": str, "size": Real}},
    **{"xanchor": {"left", "center", "right"}, "yanchor": {"top", "middle", "bottom"}},
}
_LAYOUT = {
    "xaxis": _AXIS,
    "yaxis": _AXIS | {"scaleanchor": {"x"}},
    "showlegend": bool,
    "shapes": [
        {"type": {"line"}, "x0": Real, "x1": Real, "y0": {0}, "y1": {1}, "yref": {"paper"}, "line": _LINE}
    ],
    "annotations": [_ANNOTATION],
}
# Where Plotly's default is something that cannot be drawn, the key must be given.
_REQUIRED = {"orientation", "showscale", "showarrow", "mode", "yref"}


def check_drawable(figure: Figure) -> None:
    """Raises NotImplementedError, naming the first feature that cannot be drawn."""
    _check(figure, {"data": list, "layout": _LAYOUT}, "figure")
    for trace in figure["data"]:
        _check(trace.get("type"), set(_TRACES), "trace.type")
        _check(trace, _TRACES[trace["type"]], trace["type"])
    for shape in figure["layout"].get("shapes", []):
        _check(shape["x1"], {shape["x0"]}, "the x1 of a line that is not upright")


def _check(value: Any, rule: Any, path: str) -> None:
    if isinstance(rule, dict) and isinstance(value, dict):
        for key in sorted(value.keys() - _SCREEN_ONLY | rule.keys() & _REQUIRED):
            if not key.startswith("hover"):
                _check(value.get(key), rule.get(key, set()), f"{path}.{key}")
    elif isinstance(rule, list) and isinstance(value, list | tuple):
        for element in value:
            _check(element, rule[0], path)
    elif not (
        isinstance(value, rule) if isinstance(rule, type) else isinstance(rule, set) and value in list(rule)
    ):
        raise NotImplementedError(f"The report cannot draw {path} = {value!r:.60}")
