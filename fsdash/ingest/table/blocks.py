"""Figures for each column of a block of rows. A sparse block costs only as much as it stores."""

from collections.abc import Callable

import numpy as np

from fsdash.data.matrix import Matrix, is_sparse

CellTest = Callable[[np.ndarray], np.ndarray]  # False for 0


def count_cells(block: Matrix, test: CellTest) -> np.ndarray:
    """How many cells of each column pass the test."""
    if is_sparse(block):
        return np.bincount(block.indices[test(block.data)], minlength=block.shape[1])
    passed = test(block)
    return passed.sum(axis=0) if passed.any() else np.zeros(block.shape[1], dtype=np.int64)


def any_cell(block: Matrix, test: CellTest) -> np.ndarray:
    return count_cells(block, test) > 0 if is_sparse(block) else np.asarray(test(block).any(axis=0))


def widen_range(ends: np.ndarray, block: Matrix) -> np.ndarray:
    """`ends` holds each column's lowest and highest value so far, or NaN."""
    if not is_sparse(block):
        return np.stack([np.fmin(ends[0], np.fmin.reduce(block)), np.fmax(ends[1], np.fmax.reduce(block))])
    ends, columns = ends.astype(block.dtype), block.indices.astype(np.intp)
    has_zero = np.bincount(columns, minlength=block.shape[1]) < block.shape[0]
    for end, extreme in zip(ends, (np.fmin, np.fmax), strict=True):
        extreme.at(end, columns, block.data)
        extreme(end, 0, out=end, where=has_zero)
    return ends
