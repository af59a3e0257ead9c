"""A sparse matrix is too large to make dense, so what needs dense inputs reads its strongest columns."""

from collections.abc import Iterable

import numpy as np

from fsdash.data.matrix import Matrix

SHORTLIST = 1_000  # columns of a sparse matrix that may be made dense together


def strongest_columns(blocks: Iterable[Matrix], residuals: np.ndarray) -> np.ndarray:
    """Every column, by its correlation with the label. `blocks` are runs of rows, and `residuals` are centred.

    The outputs take turns, so that one class's many markers cannot crowd out another's few.
    """
    products, sums, squares = np.zeros((3, 1))
    start = 0
    for block in blocks:
        products = products + block.T @ residuals[start : (start := start + block.shape[0])]
        sums = sums + np.bincount(block.indices, block.data, block.shape[1])
        squares = squares + np.bincount(block.indices, np.square(block.data), block.shape[1])
    lengths = np.sqrt(np.maximum(squares - np.square(sums) / start, 1e-9))
    sizes = np.linalg.norm(residuals, axis=0)
    strength = np.abs(products)[:, sizes > 0] / lengths[:, None] / sizes[sizes > 0]
    places = np.argsort(np.argsort(-strength, axis=0, kind="stable"), axis=0)
    return np.lexsort((-strength.max(axis=1, initial=0), places.min(axis=1, initial=len(places))))
