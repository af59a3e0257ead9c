"""Rows that were pasted twice or oversampled. Tested on its own copy, a model looks better than it is."""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from fsdash.data.matrix import Matrix, is_sparse, with_values
from fsdash.ingest.columns.roles import FEATURES, Columns

COPIES = "set of identical rows"  # stands where a group column's name would
# Fewer copies than these shares of the rows, and of any one class, hardly move a score.
_LEAST_SHARE, _LEAST_OF_A_CLASS = 0.05, 0.2
_LEAST_COPIES = 3
_TIMES_CHANCE = 50
_FIRST_COLUMNS, _SAMPLED_COLUMNS, _SAMPLED_ROWS = 8, 256, 2000


def first_copies(columns: Columns) -> np.ndarray:
    """For each of `columns.rows`, the place among them of the first whose features are the same."""
    table, rows = columns.table, columns.rows
    # In most tables a few features already tell all rows apart.
    some = _bits(columns.sample(rows, columns.having("number"), _FIRST_COLUMNS))
    weights = np.random.default_rng(0).integers(2**64, size=len(table.names), dtype=np.uint64) | np.uint64(1)
    if len(np.unique(some @ weights[: some.shape[1]])) == len(rows):
        return np.arange(len(rows))
    numbers = np.where(np.equal(columns.roles, "number"), weights, np.uint64(0))
    hashes = np.concatenate([_bits(block) @ numbers for block in table.row_blocks(rows)])
    for column in columns.having("category").tolist():
        hashes += columns.levels(column)[0][rows].astype(np.uint64) * weights[column]
    return firsts(hashes)


def firsts(values: np.ndarray) -> np.ndarray:
    """For each value, the place where it first occurs."""
    _, first, same = np.unique(values, return_index=True, return_inverse=True)
    return first[same]


def linked_sets(starts: np.ndarray, ends: np.ndarray, count: int) -> np.ndarray:
    """For each of `count` rows, the first row that a chain of these links joins it to."""
    links = coo_array((np.ones(len(starts)), (starts, ends)), shape=(count, count))
    return firsts(connected_components(links, directed=False)[1])


def _bits(block: Matrix) -> Matrix:
    """Equal for equal values: NaN and zero can each be stored in several ways."""
    if is_sparse(block):
        return with_values(block, _bits(block.data))
    bits = np.where(np.isnan(block), np.inf, block.astype(float) + 0.0).view(np.uint64)
    return bits ^ (bits >> np.uint64(32))  # small whole numbers differ in their high bits only


def copied_rows(columns: Columns, first: np.ndarray, y: np.ndarray) -> np.ndarray | None:
    """`first` and `y` are those of `columns.rows`. None unless many are copies, and more than by chance."""
    own = np.arange(len(first))
    # A large set with several labels, such as the empty row of sparse counts, was not copied.
    natural = (np.bincount(first) > 10) & (np.bincount(first, y != y[first]) > 0.1 * np.bincount(first))
    first = np.where(natural[first], own, first)
    copy = first != own
    of_a_class = 0 if columns.y is None else (np.bincount(y, copy) / np.maximum(1, np.bincount(y))).max()
    if copy.sum() < _LEAST_COPIES or (copy.mean() < _LEAST_SHARE and of_a_class < _LEAST_OF_A_CLASS):
        return None
    # A few yes-or-no columns repeat by themselves.
    features, distinct = columns.having(*FEATURES), columns.rows[~copy]
    rows, table = distinct[:: -(-len(distinct) // _SAMPLED_ROWS)], columns.table
    chance = np.prod(
        [_chance_of_a_match(cells) for cells in columns.sample(rows, features, _SAMPLED_COLUMNS).T]
    )
    if table.is_sparse:  # the sampled columns may be all but empty
        filled = np.bincount(table.numbers[rows].indices, minlength=len(table.names))[features] / len(rows)
        chance = min(chance, np.prod(filled**2 + (1 - filled) ** 2))
    return first if copy.sum() > _TIMES_CHANCE * chance * len(distinct) ** 2 / 2 else None


def _chance_of_a_match(cells: np.ndarray) -> float:
    counts = pd.Series(cells).value_counts(dropna=False)
    return float((counts * counts).sum() / len(cells) ** 2)
