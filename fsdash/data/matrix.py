"""A matrix that is either dense or in compressed sparse rows (CSR), and how to read cells from both."""

from collections.abc import Sequence
from typing import Any

import numpy as np

Matrix = Any  # an ndarray or a scipy.sparse.csr_array, which has no type hints
Places = slice | Sequence[int] | np.ndarray
ALL = slice(None)


def is_sparse(X: Matrix) -> bool:
    """As scipy.sparse.issparse, which is slow to import."""
    return hasattr(X, "tocsr")


def csr(values: np.ndarray, columns: np.ndarray, starts: np.ndarray, width: int) -> Matrix:
    """Shares the arrays. `starts` says where each row starts in the other two, and where the last ends."""
    from scipy.sparse import csr_array

    columns, starts = (part.astype(np.int32, copy=False) for part in (columns, starts))
    return csr_array((values, columns, starts), shape=(len(starts) - 1, width))


def canonical(X: Matrix, dtype: Any) -> Matrix:
    """As read-only CSR with each row's columns in order, none twice, and no stored zero. `X` is not changed."""
    X = X.tocsr()
    X = csr(X.data.astype(dtype, copy=False), X.indices, X.indptr, X.shape[1])
    if not (X.has_canonical_format and X.data.all()):
        X = X.copy()
        X.sum_duplicates()
        X.eliminate_zeros()
    X.data, X.indices, X.indptr = map(read_only, (X.data, X.indices, X.indptr))
    return X


def read_only(array: np.ndarray) -> np.ndarray:
    view = array.view()
    view.flags.writeable = False
    return view


def cells(X: Matrix, rows: Places = ALL, columns: Places = ALL) -> np.ndarray:
    """Dense, rows by columns. May be a view of `X`. Each call on a sparse matrix passes over all of `rows`."""
    rows, columns = (
        places if isinstance(places, slice) else _indices(np.asarray(places)) for places in (rows, columns)
    )
    if not is_sparse(X):
        if isinstance(columns, slice):
            return X[rows, columns]
        return X[rows].take(columns, axis=1) if isinstance(rows, slice) else X[np.ix_(rows, columns)]
    row_share, column_share = (
        len(np.arange(count)[places]) / max(1, count)
        for count, places in zip(X.shape, (rows, columns), strict=True)
    )
    # The first cut is a copy, so it is the one that leaves less.
    return (X[rows][:, columns] if row_share < column_share else X[:, columns][rows]).toarray()


def _indices(places: np.ndarray) -> np.ndarray:
    return np.flatnonzero(places) if places.dtype == bool else places.astype(np.intp, copy=False)
