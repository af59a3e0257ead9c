"""Smaller, simpler training data, for methods that cannot take every row or a feature of several inputs."""

import numpy as np

from fsdash.data.stratify import stratified_split
from fsdash.methods.ranking import TrainingData

_ENCODING_FOLDS = 5
_LEAST_ROWS = 1_000


def sampled(data: TrainingData, most: int, most_cells: int = 1 << 24) -> tuple[TrainingData, str]:
    """At most `most` rows, fewer on wide data, and a note if some are left out. Rare classes stay whole."""
    most = min(most, max(_LEAST_ROWS, most_cells // data.X.shape[1]))
    if len(data.y) <= most:
        return data, ""
    shuffled = np.random.default_rng(data.seed).permutation(len(data.y))
    by_class = shuffled[np.argsort(data.y[shuffled], kind="stable")]
    labels = data.y[by_class]
    turn = np.arange(len(labels)) - np.searchsorted(labels, labels)
    rows = np.sort(by_class[np.argsort(turn, kind="stable")[:most]])
    note = f"Measured on {most:,} of the {len(data.y):,} training rows, sampled evenly from the classes."
    return data.take(rows), note


def one_column_each(data: TrainingData, features: slice = slice(None)) -> np.ndarray:
    """Rows x features, with each category as one standardised number. May be a view of `data.X`."""
    if not data.categories:
        return data.X[:, features]
    columns = data.X[:, data.edges[:-1][features]]
    for place, feature in enumerate(range(data.n_features)[features]):
        if feature in data.categories:
            columns[:, place] = encoded_category(data, feature)
    return columns


def encoded_category(data: TrainingData, feature: int) -> np.ndarray:
    """The class mix of each row's level, along its main axis.

    The mix comes from other rows only, so a category gains nothing from having many levels.
    """
    levels = data.levels(feature)
    folds = stratified_split(
        data.y, data.split_groups, np.arange(len(levels)), [1] * _ENCODING_FOLDS, data.seed
    )
    counts = np.zeros((len(folds), levels.max() + 1, data.target.n_outputs))
    for own, rows in zip(counts, folds, strict=True):
        np.add.at(own, (levels[rows], data.y[rows]), 1)
    others, sizes = counts.sum(axis=0) - counts, counts.sum(axis=2, keepdims=True)
    overall = others.sum(axis=1, keepdims=True) / np.maximum(others.sum(axis=(1, 2), keepdims=True), 1)
    # One imagined average row a level keeps rare levels near the middle.
    mix = (others + overall) / (others.sum(axis=2, keepdims=True) + 1) - overall
    axis = np.linalg.svd((mix * np.sqrt(sizes)).reshape(-1, data.target.n_outputs), full_matrices=False)[2][0]
    column = np.empty(len(levels))
    for values, rows in zip(mix @ axis, folds, strict=True):
        column[rows] = values[levels[rows]]
    return (column - column.mean()) / (column.std() or 1)
