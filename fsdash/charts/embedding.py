"""Rows as points."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from fsdash.charts.theme import GREY, GRID, PALETTE, Figure, class_style, figure, numbers, text
from fsdash.data.dataset import Dataset
from fsdash.evaluation.embedding import Embedding
from fsdash.targets.target import ramp_of

MOST_COLOURS = 80  # further groups share them
_MISSING = PALETTE.index(GREY)
Colour = Literal["label", "group"] | int  # or a feature


def colouring(dataset: Dataset, rows: np.ndarray, by: Colour = "label") -> tuple[np.ndarray, dict[int, str]]:
    """Each row's style number, and the name of each style that occurs."""
    if isinstance(by, int):
        return _by_feature(dataset, rows, by)
    if by == "label" or dataset.split_groups is None:
        return dataset.target.legend(dataset.y[rows])
    groups = dataset.groups if dataset.groups is not None else dataset.clips
    return _by_name(np.asarray(groups)[rows])


def _by_name(values: np.ndarray) -> tuple[np.ndarray, dict[int, str]]:
    names, codes = np.unique(values, return_inverse=True)
    others = " and others" * (len(names) > MOST_COLOURS)
    return codes % MOST_COLOURS, {code: name + others for code, name in enumerate(names[:MOST_COLOURS])}


def _by_feature(dataset: Dataset, rows: np.ndarray, feature: int) -> tuple[np.ndarray, dict[int, str]]:
    values = dataset.source_values([feature])[0][rows]
    if levels := dataset.categories.get(dataset.feature_names[feature]):
        return _by_name(np.array([*levels, "Missing"])[np.nan_to_num(values, nan=-1).astype(int)])
    styles, known = np.full(len(rows), _MISSING), ~np.isnan(values)
    styles[known], names = ramp_of(values[known], 5) if known.any() else ([], {})
    return styles, names | ({} if known.all() else {_MISSING: "Missing"})


def embedding_chart(
    dataset: Dataset,
    embedding: Embedding,
    by: Colour = "label",
    legend: bool = True,
    marked: Sequence[int] = (),
) -> Figure:
    """Where some rows are `marked`, the others fade."""
    rows = embedding.rows
    codes, names = colouring(dataset, rows, by)
    ids, labels = dataset.ids(rows), dataset.target.label_columns(dataset.y[rows])[0]
    traces = []
    for code, name in names.items():
        chosen = np.flatnonzero(codes == code)
        traces.append(
            {
                "type": "scatter",
                "mode": "markers",
                "name": text(name),
                "x": numbers(embedding.points[chosen, 0]),
                "y": numbers(embedding.points[chosen, 1]),
                "customdata": rows[chosen].tolist(),
                "hovertext": [f"{text(ids[i], 60)}<br>{text(str(labels[i]))}" for i in chosen],
                "hoverinfo": "text",
                "marker": class_style(code) | {"size": 5 if len(rows) > 400 else 8, "opacity": 0.8},
            }
        )
        if marked:
            own = np.flatnonzero(np.isin(rows[chosen], marked)).tolist()
            traces[-1] |= {"selectedpoints": own, "unselected": {"marker": {"opacity": 0.12}}}
    frame = {"showticklabels": False, "showgrid": False, "showline": True, "mirror": True, "linecolor": GRID}
    margin = {"l": 2, "r": 2, "t": 28 if legend else 2, "b": 2}
    return figure(traces, x=frame, y=frame, showlegend=legend, margin=margin)
