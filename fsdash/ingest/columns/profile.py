"""Figures for every column at once, from one pass over some rows."""

from dataclasses import dataclass

import numpy as np

from fsdash.ingest.table.blocks import any_cell, count_cells, widen_range
from fsdash.ingest.table.cells import are_codes
from fsdash.ingest.table.table import Table


@dataclass(frozen=True)
class Profile:
    """One entry a column."""

    numbers: np.ndarray  # how many cells hold a number
    dirty: np.ndarray  # how many hold a word
    low: np.ndarray
    high: np.ndarray
    whole: np.ndarray  # every number is whole
    text: np.ndarray  # a column of words, and not one of numbers with a few stray words


def profile_columns(table: Table, rows: np.ndarray) -> Profile:
    width = len(table.names)
    blanks, whole = np.zeros(width, dtype=np.int64), np.ones(width, dtype=bool)
    ends = np.full((2, width), np.nan, dtype=np.float32)
    for block in table.row_blocks(rows):
        blanks += count_cells(block, np.isnan)
        ends = widen_range(ends, block)
        whole &= ~any_cell(block, lambda values: values > np.floor(values))
    numbers, (low, high) = len(rows) - blanks, ends
    words = table.words.non_numbers()
    words = words if len(rows) == table.n_rows else words[rows]
    dirty = np.diff(words.indptr)
    # Columns such as "+"/"-" or "none"/"unknown" hold only what would be missing values among numbers.
    text = (dirty > numbers) | ((numbers == 0) & (np.diff(table.words.codes.indptr) > 0))
    for column in np.flatnonzero(~text & (dirty > 1)).tolist():
        values = table.values(column)[rows]
        stray = table.words.texts[words.data[words.indptr[column] : words.indptr[column + 1]]]
        text[column] = are_codes(values[~np.isnan(values)], stray)
    return Profile(numbers, dirty, low, high, whole, text)


def separating_columns(table: Table, rows: np.ndarray, y: np.ndarray) -> np.ndarray:
    """One flag a column: no two classes' ranges of values overlap."""
    width = len(table.names)
    left, earlier = np.arange(width), np.empty((0, 2, width), dtype=np.float32)
    for code in np.unique(y):
        ends = np.full((2, width), np.nan, dtype=np.float32)
        for block in table.row_blocks(rows[y == code]):
            ends = widen_range(ends, block)
        low, high = ends = ends[:, left]
        apart = ((low > earlier[:, 1]) | (high < earlier[:, 0])).all(axis=0)
        left, earlier = left[apart], np.concatenate([earlier, [ends]])[:, :, apart]
        if not len(left):
            break
    return np.isin(np.arange(width), left)
