"""Figures for every column at once, from one pass over some rows."""

from dataclasses import dataclass

import numpy as np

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
    low, high = np.full((2, width), np.nan, dtype=np.float32)
    for block in table.row_blocks(rows):
        missing = np.isnan(block)
        if missing.any():
            blanks += missing.sum(axis=0)
        low, high = np.fmin(low, np.fmin.reduce(block)), np.fmax(high, np.fmax.reduce(block))
        whole &= ((block == np.rint(block)) | missing).all(axis=0)
    numbers = len(rows) - blanks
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
    ranges = []
    for code in np.unique(y):
        low, high = np.full((2, len(table.names)), np.nan, dtype=np.float32)
        for block in table.row_blocks(rows[y == code]):
            low, high = np.fmin(low, np.fmin.reduce(block)), np.fmax(high, np.fmax.reduce(block))
        ranges.append((low, high))
    # Sorting each end alone is enough: ranges are disjoint just when each start follows the previous end.
    lows, highs = (np.sort(ends, axis=0) for ends in zip(*ranges, strict=True))
    return np.asarray((lows[1:] > highs[:-1]).all(axis=0))
