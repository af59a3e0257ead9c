"""How each column of numbers is scaled, so that neither a few extreme cells nor a long tail sets its scale."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from fsdash.data.matrix import Matrix

_SORTED_ROWS = 2_000
_SKEW = 3  # a column is skewed if its upper half is this many times as long as its lower
_FENCE = 0.5  # lengths of the middle 90% of the values, beyond it, past which a value is an outlier
_OUTLIER_VARIANCE = 0.2  # the most that the outliers may add, as a share of the others' variance
# A column that barely varied in training can be thousands of deviations out in a new row.
_LEAST_LIMIT = 10.0
_LARGE = 10  # a sparse column with a value beyond this is logged
_USUAL_STORED = 5  # the most that a sparse column's usual value is scaled to


class Scaling(NamedTuple):
    """For each column: `clip((x - mean) / scale, -limit, limit) - shift`, after any logarithm."""

    log: np.ndarray
    mean: np.ndarray
    scale: np.ndarray  # 0 where the values do not vary
    limit: np.ndarray
    shift: np.ndarray


def signed_log(values: np.ndarray) -> np.ndarray:
    return np.sign(values) * np.log1p(np.abs(values))


def fit_scaling(columns: np.ndarray, loggable: np.ndarray, robust: bool, fill_low: bool) -> Scaling:
    """`columns` is columns x rows, and is overwritten. Without `robust` this is plain standardisation.

    A missing value stands for `mean`, which with `fill_low` is the 1st percentile instead.
    """
    ordered = np.sort(columns[:, :: -(-columns.shape[1] // _SORTED_ROWS)], axis=1)  # missing values go last
    log = loggable & robust & _is_skewed(ordered)
    columns[log], ordered[log] = signed_log(columns[log]), signed_log(ordered[log])
    low, median, high = _middle(ordered)
    # From the median, so that a large offset costs no precision. A column that the sample missed has none.
    median = np.where(np.isnan(median), np.fmin.reduce(columns, axis=1), median)
    columns -= median[:, None]
    missing, rows = np.isnan(columns), columns.shape[1]
    filled, count = fill_low & missing.any(axis=1), np.maximum(rows - missing.sum(axis=1), 1)
    fill = filled * np.nan_to_num(
        _between(ordered, 0 * count, (~np.isnan(ordered)).sum(axis=1) - 1, 0.01) - median
    )
    np.copyto(columns, fill[:, None], where=missing)
    count[filled] = rows
    reach = np.where((high > low) & robust, _FENCE * (high - low), np.inf)
    low, high = np.fmin(low - median - reach, 0), np.fmax(high - median + reach, 0)
    fenced = np.clip(
        columns, np.where(low < 0, low, -np.inf)[:, None], np.where(high > 0, high, np.inf)[:, None]
    )
    mean, deviation = _moments(fenced, count)
    outliers, extreme = (
        (fenced != columns).sum(axis=1),
        np.maximum(fenced.max(axis=1) - mean, mean - fenced.min(axis=1)),
    )
    # The rarer the outliers, the further out they may stay, so a rare class keeps its extreme values.
    allowed = np.where(outliers, np.sqrt(_OUTLIER_VARIANCE * count / np.maximum(outliers, 1)), _LEAST_LIMIT)
    limit = np.maximum(allowed * deviation, 1.001 * extreme)
    np.clip(columns, (mean - limit)[:, None], (mean + limit)[:, None], out=fenced, casting="same_kind")
    clipped_mean, scale = _moments(fenced, count)
    zero = np.where(filled, np.maximum(fill, mean - limit), mean)
    unit = np.where(scale > 0, scale, 1)
    return Scaling(
        log,
        median + zero,
        scale,
        (limit + abs(mean - zero)) / unit,
        (clipped_mean - zero) * count / rows / unit,
    )


def fit_sparse_scaling(
    blocks: Callable[[], Iterable[Matrix]], loggable: np.ndarray, robust: bool, fill_low: bool
) -> tuple[Scaling, np.ndarray]:
    """From sums over runs of CSR rows, as sorting every column would take too long. Also each column's missing share.

    A rare column is not scaled up to a variance of 1, which would make each of its values an outlier.
    """
    large, (stored, missing, sums, squares), rows = 0 * loggable, np.zeros((4, len(loggable))), 0
    for block in blocks() if robust else ():
        large[block.indices[np.abs(block.data) > _LARGE]] = 1
    log = loggable & (large > 0)
    for block in blocks():
        values, columns, rows = block.data, block.indices, rows + block.shape[0]
        values = np.where(log[columns], signed_log(values), values).astype(np.float64)
        unknown = np.isnan(values)
        values[unknown] = 0
        for total, weights in ((stored, None), (sums, values), (squares, values**2)):
            total += np.bincount(columns, weights, len(log))
        missing += np.bincount(columns[unknown], minlength=len(log))
    mean, square = np.array([sums, squares]) / np.maximum(rows - missing * (not fill_low), 1)
    scale = np.sqrt(np.where(square - mean**2 > 1e-11 * square, square - mean**2, 0))
    if robust:
        usual = np.sqrt(squares / np.maximum(stored - missing, 1))
        scale = np.where((stored < rows / 2) & (scale > 0), np.maximum(scale, usual / _USUAL_STORED), scale)
    shift = np.where(
        fill_low & (missing > 0), mean, 0
    )  # the lowest value of a sparse column is taken to be 0
    offset = shift / np.where(scale > 0, scale, 1)
    limit = (_LEAST_LIMIT if robust else max(rows**0.5, _LEAST_LIMIT)) + np.abs(offset)
    return Scaling(log, mean - shift, scale, limit, offset), missing / rows


def _moments(columns: np.ndarray, count: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Mean and standard deviation, where missing values are zeros that `count` leaves out."""
    mean = columns.sum(axis=1, dtype=np.float64) / count
    squares = np.einsum("ij,ij->i", columns, columns, dtype=np.float64) / count
    return mean, np.sqrt(np.maximum(squares - mean**2, 0))


def _between(ordered: np.ndarray, start: np.ndarray, stop: np.ndarray, share: float) -> np.ndarray:
    """The value that lies this share of the way from one place in each column to another."""
    places = start + np.trunc(share * (stop - start)).astype(int)
    return ordered[np.arange(len(ordered)), places.clip(0, ordered.shape[1] - 1)]


def _middle(ordered: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The median, and nine tenths of the way through the values on either side of it.

    These are the 5th and 95th percentiles, except that a column of mostly zeros is judged by its other values.
    """
    last = (~np.isnan(ordered)).sum(axis=1) - 1
    median = _between(ordered, 0 * last, last, 0.5)
    below, through = ((compare(ordered, median[:, None])).sum(axis=1) for compare in (np.less, np.less_equal))
    return (
        _between(ordered, below - 1, 0 * last, 0.9),
        median,
        _between(ordered, np.minimum(through, last), last, 0.9),
    )


def _is_skewed(ordered: np.ndarray) -> np.ndarray:
    """Judged by the positive values, where nearly none is negative."""
    last, first = (~np.isnan(ordered)).sum(axis=1) - 1, (ordered <= 0).sum(axis=1)
    low, median, high = (_between(ordered, np.minimum(first, last), last, share) for share in (0.1, 0.5, 0.9))
    mostly_positive = _between(ordered, 0 * last, last, 0.1) >= 0
    return mostly_positive & (high - median > _SKEW * (median - low)) & (high > 2 * median) & (high > 1)
