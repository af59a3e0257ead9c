"""A matrix that is either dense or in compressed sparse rows (CSR), and how to read cells from both."""

from collections.abc import Sequence
from typing import Any

import numpy as np

Matrix = Any  # an ndarray or a scipy.sparse.csr_array, which has no type hints
Places = slice | Sequence[int] | np.ndarray
ALL = slice(None)
_SEARCH_COST = 60  # of finding one cell, in stored values that could be passed over meanwhile


def is_sparse(X: Matrix) -> bool:
    """As scipy.sparse.issparse, which is slow to import."""
    return hasattr(X, "tocsr")


def stored_a_row(X: Matrix) -> int:
    """A sparse matrix's size counts only its stored values."""
    return max(1, X.size // max(1, X.shape[0]))


def csr(values: np.ndarray, columns: np.ndarray, starts: np.ndarray, width: int) -> Matrix:
    """Shares the arrays. `starts` says where each row starts in the other two, and where the last ends."""
    from scipy.sparse import csr_array

    columns, starts = (part.astype(np.int32, copy=False) for part in (columns, starts))
    return csr_array((values, columns, starts), shape=(len(starts) - 1, width))


def with_values(X: Matrix, values: np.ndarray) -> Matrix:
    """A CSR matrix that stores these values where `X` stores its own."""
    return csr(values, X.indices, X.indptr, X.shape[1])


def canonical(X: Matrix, dtype: Any) -> Matrix:
    """As CSR with each row's columns in order, none twice, and no stored zero. `X` is not changed."""
    X = X.tocsr()
    X = with_values(X, X.data.astype(dtype, copy=False))
    if not (X.has_canonical_format and X.data.all()):
        X = X.copy()
        X.sum_duplicates()
        X.eliminate_zeros()
    return X


def read_only(array: Matrix) -> Matrix:
    if is_sparse(array):
        return csr(read_only(array.data), read_only(array.indices), read_only(array.indptr), array.shape[1])
    view = array.view()
    view.flags.writeable = False
    return view


def cells(X: Matrix, rows: Places = ALL, columns: Places = ALL) -> np.ndarray:
    """Dense, rows by columns. May be a view of `X`. Of a sparse matrix, many columns cost as much as a few."""
    rows, columns = (
        places if isinstance(places, slice) else _indices(np.asarray(places)) for places in (rows, columns)
    )
    if not is_sparse(X):
        if isinstance(columns, slice):
            return X[rows, columns]
        return X[rows].take(columns, axis=1) if isinstance(rows, slice) else X[np.ix_(rows, columns)]
    down, across = np.arange(X.shape[0])[rows], np.arange(X.shape[1])[columns]
    if _SEARCH_COST * len(across) * X.shape[0] < X.nnz and X.format == "csr" and X.has_canonical_format:
        return _searched(X, down, across)
    # The first cut is a copy, so it is the one that leaves less.
    rows_first = len(down) * X.shape[1] < len(across) * X.shape[0]
    return (X[rows][:, columns] if rows_first else X[:, columns][rows]).toarray()


def _searched(X: Matrix, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """A binary search in each row, all at once."""
    starts, ends = X.indptr[rows, None].astype(np.intp), X.indptr[rows + 1, None]
    places = np.repeat(starts, len(columns), axis=1)
    for power in reversed(range(int((ends - starts).max(initial=0)).bit_length())):
        tried = places + (1 << power)
        places = np.where((tried < ends) & (X.indices.take(tried, mode="clip") <= columns), tried, places)
    found = (places < ends) & (X.indices.take(places, mode="clip") == columns)
    return np.where(found, X.data.take(places, mode="clip"), 0)


def _indices(places: np.ndarray) -> np.ndarray:
    return np.flatnonzero(places) if places.dtype == bool else places.astype(np.intp, copy=False)
