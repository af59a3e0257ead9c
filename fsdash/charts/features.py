"""Charts about particular features."""

from collections.abc import Mapping, Sequence

import numpy as np

from fsdash.charts.theme import (
    BLUE,
    GREY,
    GRID,
    Figure,
    class_style,
    faded,
    figure,
    heat_map,
    named_axis,
    numbers,
    text,
    titled,
)
from fsdash.data.dataset import Dataset
from fsdash.evaluation.profile import FeatureProfile

_MOST_LEVELS = 20
_MOST_BLOCKS = 20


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
        return heat_map(shares[:, common], classes, [levels[level] for level in common], ".0%")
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
    title = text(name, 34) + (" (log)" if name in dataset.logged else "")
    return figure(boxes, x=titled(title), y=named_axis(classes, downwards=True), showlegend=False)


def block_chart(shares: Mapping[str, tuple[int, int]]) -> Figure:
    """Each block's share of the kept features, beside its share of all of them."""
    names, counts = list(shares)[:_MOST_BLOCKS], np.array(list(shares.values()))
    bars = [
        {
            "type": "bar",
            "orientation": "h",
            "name": name,
            "x": numbers(column[:_MOST_BLOCKS] / column.sum()),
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
    return figure(bars, x=titled("Share of features", tickformat=".0%"), y=named_axis(names, downwards=True))


def by_class_chart(dataset: Dataset, by_class: np.ndarray, kept: np.ndarray) -> Figure:
    shown = by_class[kept]
    chart = heat_map(shown, [dataset.feature_names[feature] for feature in kept], dataset.class_names, ".2%")
    chart["data"][0]["zmin"] = float(shown.min())
    return chart


def overlap_chart(titles: Sequence[str], shared: np.ndarray) -> Figure:
    return heat_map(shared, titles, titles, "d", shared.astype(str).tolist())
