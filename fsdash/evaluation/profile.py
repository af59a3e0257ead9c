"""A closer look at kept features, on training rows. Quick enough to compute while a page draws."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from fsdash.data.dataset import Dataset
from fsdash.data.matrix import stored_a_row
from fsdash.data.preparation import Preparation
from fsdash.data.stratify import sample_rows
from fsdash.evaluation.predictor import Predictor

_MOST_CELLS = 8_000_000
_MOST_REDUNDANT = 5
_GRID_POINTS, _AVERAGED_ROWS = 20, 200


@dataclass(frozen=True, eq=False)
class FeatureProfile:
    values: np.ndarray  # as in the data set, without missing values
    y: np.ndarray
    redundant: list[tuple[int, float]]  # feature and correlation, closest first


def with_label(label: str, name: str) -> str:
    """A class's name for a sentence, in which a bare 0 or 1 says little."""
    return name if any(map(str.isalpha, name)) else f"{label} {name}"


def feature_profile(
    dataset: Dataset, train: np.ndarray, feature: int, banned: tuple[int, ...] = ()
) -> FeatureProfile:
    rows = _some_rows(dataset, train)
    (redundant,) = most_correlated(
        dataset, Preparation.fit(dataset, rows), rows, [feature], [feature, *banned]
    )
    values = dataset.cells(rows, [feature])[:, 0]
    known = ~np.isnan(values)
    return FeatureProfile(values[known], dataset.y[rows][known], redundant)


def most_correlated(
    dataset: Dataset, preparation: Preparation, rows: np.ndarray, features: ArrayLike, barred: ArrayLike
) -> list[list[tuple[int, float]]]:
    """For each feature, the closest few that are not `barred`, with their correlation."""
    own, allowed, result = preparation.only(np.asarray(features)), ~np.isin(preparation.source, barred), []
    rows = _some_rows(dataset, rows)
    X = (preparation.sparse_inputs if dataset.is_sparse else preparation.transform)(dataset.X, rows)
    squares = np.maximum((X * X).sum(axis=0, dtype=float) - X.sum(axis=0, dtype=float) ** 2 / len(rows), 0)
    correlations = _unit_inputs(dataset, own, rows).T @ X
    correlations /= np.where(squares > 1e-5 * len(rows), np.sqrt(squares), np.inf)
    for feature in np.asarray(features):
        strongest = _largest(correlations[own.source == feature]).clip(-1, 1) * allowed
        closest: dict[int, float] = {}
        for column in np.argsort(-np.abs(strongest))[: np.count_nonzero(strongest)]:
            closest.setdefault(int(preparation.source[column]), float(strongest[column]))
            if len(closest) == _MOST_REDUNDANT:
                break
        result.append(list(closest.items()))
    return result


def partial_dependence(
    dataset: Dataset, train: np.ndarray, predictor: Predictor, feature: int
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Values of a kept feature, and the mean of each numeric prediction when every row is given that value."""
    values = dataset.cells(_some_rows(dataset, train), [feature])[:, 0]
    values = values[~np.isnan(values)]
    if dataset.categorical[feature] or not len(values):
        levels, counts = np.unique(values, return_counts=True)
        grid = np.sort(levels[np.argsort(-counts)[:_GRID_POINTS]])
    else:
        grid = np.unique(np.quantile(values, np.linspace(0.02, 0.98, _GRID_POINTS), method="nearest"))
        grid = grid if len(grid) > 1 else np.unique([values.min(), values.max()])
    if not len(grid):
        return grid, {}
    rows = sample_rows(dataset.strata, train, _AVERAGED_ROWS, 0)
    X = np.tile(dataset.cells(rows, predictor.features), (len(grid), 1))
    X[:, predictor.features.index(feature)] = np.repeat(grid, len(rows))
    columns = dataset.target.predictions(predictor.outputs(X), predictor.reference, None)
    return grid, {
        name: column.reshape(len(grid), -1).mean(axis=1)
        for name, column in columns.items()
        if column.dtype != object
    }


def clustered(dataset: Dataset, train: np.ndarray, features: list[int]) -> tuple[list[int], np.ndarray]:
    """These features with interchangeable ones side by side, and their absolute correlations in that order."""
    from scipy.cluster.hierarchy import leaves_list, linkage

    rows = _some_rows(dataset, train)
    preparation = Preparation.fit(dataset, rows).only(features)
    X, starts = (
        _unit_inputs(dataset, preparation, rows),
        np.flatnonzero(np.diff(preparation.source, prepend=-1)),
    )
    strength = np.maximum.reduceat(np.maximum.reduceat(np.abs(X.T @ X), starts), starts, axis=1).clip(0, 1)
    distances = 1 - strength[np.triu_indices(len(starts), 1)]
    order = leaves_list(linkage(distances, "average", optimal_ordering=True)) if len(starts) > 1 else [0]
    return preparation.source[starts][order].tolist(), strength[np.ix_(order, order)]


def _some_rows(dataset: Dataset, rows: np.ndarray) -> np.ndarray:
    return sample_rows(
        dataset.strata, rows, int(np.clip(_MOST_CELLS // stored_a_row(dataset.X), 100, 3_000)), 0
    )


def _unit_inputs(dataset: Dataset, preparation: Preparation, rows: np.ndarray) -> np.ndarray:
    X = preparation.transform(dataset.X, rows)
    X -= X.mean(axis=0)
    return X / np.maximum(np.sqrt(np.einsum("ij,ij->j", X, X)), 1e-12)


def _largest(correlations: np.ndarray) -> np.ndarray:
    """Of each column, the one furthest from zero."""
    high, low = correlations.max(axis=0, initial=0), correlations.min(axis=0, initial=0)
    return np.where(high >= -low, high, low)


def block_shares(dataset: Dataset, kept: np.ndarray) -> dict[str, tuple[int, int]]:
    """Block -> how many of its features are kept, and how many it has. Most kept first."""
    blocks = dataset.blocks or []
    sizes, counts = Counter(blocks), Counter(blocks[feature] for feature in kept if blocks)
    return {block: (counts[block], sizes[block]) for block in sorted(sizes, key=lambda block: -counts[block])}


def pixel_map(dataset: Dataset, kept: np.ndarray) -> np.ndarray | None:
    """An image of each kept pixel's place in the order, from 1; NaN elsewhere."""
    if dataset.image_shape is None:
        return None
    image = np.full(dataset.image_shape, np.nan)
    image.flat[kept if dataset.pixels is None else dataset.pixels[kept]] = np.arange(1, len(kept) + 1)
    return image
