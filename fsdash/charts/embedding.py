"""Rows as points."""

import numpy as np

from fsdash.charts.theme import GRID, Figure, class_style, figure, numbers, text
from fsdash.data.dataset import Dataset
from fsdash.evaluation.embedding import Embedding

MOST_COLOURS = 80  # further groups share them


def colouring(
    dataset: Dataset, rows: np.ndarray, by_group: bool = False
) -> tuple[np.ndarray, dict[int, str]]:
    """Each row's style number, and the name of each style that occurs."""
    if not by_group or dataset.split_groups is None:
        return dataset.target.legend(dataset.y[rows])
    groups = dataset.groups if dataset.groups is not None else dataset.clips
    names, codes = np.unique(np.asarray(groups)[rows], return_inverse=True)
    shared = len(names) > MOST_COLOURS
    return codes % MOST_COLOURS, {
        code: name + " and others" * shared for code, name in enumerate(names[:MOST_COLOURS])
    }


def embedding_chart(
    dataset: Dataset, embedding: Embedding, by_group: bool = False, legend: bool = True
) -> Figure:
    rows = embedding.rows
    codes, names = colouring(dataset, rows, by_group)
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
    frame = {"showticklabels": False, "showgrid": False, "showline": True, "mirror": True, "linecolor": GRID}
    margin = {"l": 2, "r": 2, "t": 28 if legend else 2, "b": 2}
    return figure(traces, x=frame, y=frame, showlegend=legend, margin=margin)
