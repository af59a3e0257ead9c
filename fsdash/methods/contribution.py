"""Net positive contribution, c+ (Roy et al., equations 4 to 7), without building rows x inputs x units."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from fsdash.data.chunks import spans
from fsdash.errors import InputError
from fsdash.methods.ranking import Ranking, TrainingData
from fsdash.methods.settings import ContributionSettings
from fsdash.progress import Progress

_BLOCK_CELLS = 1 << 21
_TILE_ROWS = 512  # transposing in tiles keeps the strided reads in cache


def activation_contribution(
    X: ArrayLike, weight: ArrayLike, bias: ArrayLike, bias_mode: str = "shared"
) -> np.ndarray:
    """c+ of each column of `X` (rows x inputs) for a first layer's `weight` (hidden x inputs) and `bias`.

    "shared" gives each input an equal part of a unit's bias; "full", as printed, gives each all of it.
    """
    settings = ContributionSettings(bias_mode)
    X, weight, bias = np.asarray(X), np.asarray(weight), np.asarray(bias)
    if X.ndim != 2 or not X.size or bias.ndim != 1 or weight.shape != (len(bias), X.shape[1]):
        raise InputError(
            "X must be rows x inputs, weight hidden x inputs, and bias one number a hidden unit. "
            f"Their shapes are {X.shape}, {weight.shape} and {bias.shape}."
        )
    share = _bias_share(bias, X.shape[1], settings)
    with np.errstate(invalid="ignore"):
        scores = _contribution(*_numeric_terms(X, np.arange(X.shape[1]), weight, share, Progress()))
    if not np.isfinite(scores).all():
        raise InputError(
            "X, weight and bias must be finite. Fill in the missing values, or train the network again."
        )
    return scores


def rank(data: TrainingData, settings: ContributionSettings, progress: Progress) -> Ranking:
    weight, bias = data.baseline[0]
    share = _bias_share(bias, data.n_features, settings)
    positive, potential = _numeric_terms(data.X, data.edges[:-1], weight, share, progress)
    # A feature's inputs are one term of the unit's sum. A category's has few distinct values.
    for feature, inputs in data.compound.items():
        values = data.levels(feature) if feature in data.categories else np.arange(len(data.y))
        _, rows, counts = np.unique(values, return_index=True, return_counts=True)
        positive[feature] = potential[feature] = 0
        for span in spans(len(rows), len(bias), _BLOCK_CELLS):
            progress.check()
            terms = data.X[rows[span], inputs].astype(np.float64) @ weight[:, inputs].T + share
            positive[feature] += counts[span] @ np.maximum(terms, 0)
            potential[feature] += counts[span] @ np.abs(terms)
    return Ranking(_contribution(positive, potential))


def _bias_share(bias: np.ndarray, n_features: int, settings: ContributionSettings) -> np.ndarray:
    return bias.astype(np.float64) / (n_features if settings.bias_mode == "shared" else 1)


def _contribution(positive: np.ndarray, potential: np.ndarray) -> np.ndarray:
    """Equations 6 and 7. A unit that receives nothing at all gives nothing."""
    total = potential.sum(axis=0)
    return positive @ np.divide(1, total, out=np.zeros_like(total), where=total != 0)


def _numeric_terms(
    X: np.ndarray, columns: np.ndarray, weight: np.ndarray, bias: np.ndarray, progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    """Sums over rows of relu(a) and of |a|, columns x units, where a = w * x + b.

    a changes sign once, at x = -b / w. In a sorted column the rows on either side of that point are
    a prefix and a suffix, and the sum of a over each follows from the running sum of x.
    """
    positive, potential = np.empty((2, len(columns), len(bias)))
    for span, values in _sorted_blocks(X, columns, len(bias)):
        progress.update(span.start / len(columns), "Measuring contributions")
        w = np.ascontiguousarray(weight[:, columns[span]].T, dtype=np.float64)
        with np.errstate(over="ignore"):
            flips = np.divide(-bias, w, out=np.zeros_like(w), where=w != 0)
        below = np.array([column.searchsorted(points) for column, points in zip(values, flips, strict=True)])
        running = np.zeros((len(values), len(X) + 1))
        np.cumsum(values, axis=1, out=running[:, 1:])
        prefix = np.take_along_axis(running, below, axis=1)
        left = w * prefix + bias * below
        right = w * (running[:, -1:] - prefix) + bias * (len(X) - below)
        positive[span] = np.maximum(left, 0) + np.maximum(right, 0)
        potential[span] = np.abs(left) + np.abs(right)
    return positive, potential


def _sorted_blocks(X: np.ndarray, columns: np.ndarray, units: int) -> Iterator[tuple[slice, np.ndarray]]:
    """A few columns at a time, each as one sorted float64 row."""
    for span in spans(len(columns), len(X) + 4 * units, _BLOCK_CELLS):
        chosen = columns[span]
        block = np.empty((len(chosen), len(X)), dtype=np.result_type(X.dtype, np.float32))
        for row in range(0, len(X), _TILE_ROWS):
            block[:, row : row + _TILE_ROWS] = X[row : row + _TILE_ROWS, chosen].T
        block.sort(axis=1)
        yield span, block.astype(np.float64, copy=False)
