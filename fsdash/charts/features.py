"""Charts about particular features."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from fsdash.charts.theme import (
    BLUE,
    GREY,
    GRID,
    PERCENT,
    Figure,
    class_style,
    faded,
    figure,
    heat_map,
    line,
    named_axis,
    numbers,
    text,
    titled,
)
from fsdash.data.dataset import Dataset
from fsdash.evaluation.profile import FeatureProfile, with_label

_MOST_LEVELS = 20
_MOST_BLOCKS = 20
_MOST_LINES = 6
_MOST_LABELLED = 14


def pixel_chart(places: np.ndarray) -> Figure:
    """Kept pixels, the best ones darkest, on a faint image of the rest."""
    cells = {"type": "heatmap", "showscale": False, "zsmooth": False}
    ground = cells | {
        "z": numbers(np.zeros(places.shape)),
        "colorscale": [[0, GRID], [1, GRID]],
        "hoverinfo": "skip",
    }
    kept = cells | {
        "z": numbers(places),
        "colorscale": [[0, BLUE], [1, faded(BLUE, 0.35)]],
        "hoverongaps": False,
    }
    kept["hovertemplate"] = "Row %{y}, column %{x}: rank %{z}<extra></extra>"
    hidden = {"visible": False, "constrain": "domain"}
    return figure([ground, kept], x=hidden, y=hidden | {"autorange": "reversed", "scaleanchor": "x"})


def distribution_chart(dataset: Dataset, feature: int, profile: FeatureProfile) -> Figure:
    name, (styles, legend) = dataset.feature_names[feature], dataset.target.legend(profile.y)
    classes, members = list(legend.values()), [styles == style for style in legend]
    if levels := dataset.categories.get(name):
        counts = np.array(
            [np.bincount(profile.values[rows].astype(int), minlength=len(levels)) for rows in members]
        )
        common = np.sort(np.argsort(-counts.sum(axis=0))[:_MOST_LEVELS])
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        labels = [[f"{each:.0%}" for each in row] for row in shares[:, common]] if len(common) <= 10 else None
        return heat_map(shares[:, common], classes, [levels[level] for level in common], ".0%", labels)
    boxes = [
        {
            "type": "box",
            "x": profile.values[members[index]].tolist(),
            "y0": index,
            "name": text(label),
            "orientation": "h",
            "marker": {"color": class_style(style)["color"], "size": 3},
            "hoverinfo": "x",
        }
        for index, (style, label) in enumerate(legend.items())
    ]
    return figure(
        boxes, x=_feature_axis(dataset, name), y=named_axis(classes, downwards=True), showlegend=False
    )


def _feature_axis(dataset: Dataset, name: str) -> dict[str, Any]:
    return titled(text(name, 34) + (" (log)" if name in dataset.logged else ""))


def dependence_chart(
    dataset: Dataset, feature: int, grid: np.ndarray, means: Mapping[str, np.ndarray], positive: int | None
) -> Figure:
    """Of many classes, those that the feature moves most are drawn."""
    name, titles, lines = dataset.feature_names[feature], list(means), list(means.values())
    levels = dataset.categories.get(name)
    if dataset.class_names:
        moved = sorted(np.argsort(-np.ptp(lines, axis=1))[:_MOST_LINES].tolist())
        codes = moved if positive is None else [positive]
        drawn = [(lines[code], text(dataset.class_names[code]), class_style(code)["color"]) for code in codes]
        title = (
            "Probability"
            if positive is None
            else f"Probability of {with_label(text(dataset.label), drawn[0][1])}"
        )
    else:
        drawn = [(lines[-1], "", BLUE)]
        title = titles[-1].capitalize() if dataset.kind == "survival" else f"Predicted {text(dataset.label)}"
    traces = [line(np.arange(len(grid)) if levels else grid, *each, markers=True) for each in drawn]
    for trace in traces if levels else ():
        trace |= {"mode": "markers", "marker": trace["marker"] | {"size": 11}}
    x = (
        named_axis([levels[int(code)] for code in grid], longest=14)
        if levels
        else _feature_axis(dataset, name)
    )
    shares = (
        {}
        if dataset.kind == "number"
        else {"tickformat": PERCENT, "hoverformat": ".1%", "rangemode": "tozero"}
    )
    return figure(traces, x=x, y=titled(title, **shares), showlegend=len(traces) > 1)


def cluster_chart(
    dataset: Dataset, features: Sequence[int], strength: np.ndarray, kept: np.ndarray
) -> Figure:
    """Absolute correlations. A feature that is not kept is in brackets."""
    names = [("{}" if each in kept else "({})").format(dataset.feature_names[each]) for each in features]
    labels = [[f"{each:.2f}" for each in row] for row in strength] if len(names) <= _MOST_LABELLED else None
    return heat_map(strength, names, names, ".2f", labels, 1)


def block_chart(shares: Mapping[str, tuple[int, int]]) -> Figure:
    """Each block's share of the kept features, beside its share of all of them."""
    names, counts = list(shares)[:_MOST_BLOCKS], np.array(list(shares.values()))
    bars = [
        {
            "type": "bar",
            "orientation": "h",
            "name": name,
            "x": numbers(column[:_MOST_BLOCKS] / max(column.sum(), 1)),
            "y": list(range(len(names))),
            "customdata": column[:_MOST_BLOCKS].tolist(),
            "hovertemplate": "%{customdata} features, %{x:.0%}<extra></extra>",
            "marker": {"color": colour},
        }
        for name, column, colour in (
            ("Of the kept", counts[:, 0], BLUE),
            ("Of all", counts[:, 1], faded(GREY, 0.5)),
        )
    ]
    return figure(
        bars, x=titled("Share of features", tickformat=PERCENT), y=named_axis(names, downwards=True)
    )


def by_class_chart(dataset: Dataset, by_class: np.ndarray, kept: np.ndarray) -> Figure:
    shown = by_class[kept]
    chart = heat_map(shown, [dataset.feature_names[feature] for feature in kept], dataset.class_names, ".2%")
    chart["data"][0]["zmin"] = float(shown.min())
    return chart


def overlap_chart(titles: Sequence[str], shared: np.ndarray) -> Figure:
    return heat_map(shared, titles, titles, "d", shared.astype(str).tolist())
