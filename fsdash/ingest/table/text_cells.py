"""The cells of a table that must be remembered as text, stored sparsely beside its numbers."""

import re
from dataclasses import dataclass
from datetime import timedelta
from math import nan
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from fsdash.ingest.table.cells import MISSING, is_missing_among_numbers, number, spell

_NUMBER_TYPES = (int, float, np.integer, np.floating)
CHOICES = re.compile(r"[1-9]\d?(,[1-9]\d?)+")  # ticked options, or a number with a decimal comma


@dataclass(frozen=True)
class Level:
    """A level that the file declares. It is kept as written, even as "NA", and may stand for a number."""

    text: str
    value: float = nan

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class TextCells:
    codes: sparse.csc_array  # rows x columns; 0 is no word, and any other code an index into `texts`
    texts: np.ndarray  # objects; the first is ""
    values: np.ndarray  # the float64 number that each text spells, or NaN

    @classmethod
    def none(cls, shape: tuple[int, ...]) -> Self:
        return cls(sparse.csc_array(shape, dtype=np.int32), np.array([""], dtype=object), np.array([np.nan]))

    @classmethod
    def joined(cls, parts: list[Self], axis: int) -> Self:
        offset, blocks = 0, []
        for part in parts:
            blocks.append(part.codes.copy())
            blocks[-1].data += offset
            offset += len(part.texts)
        codes = (sparse.hstack if axis else sparse.vstack)(blocks, format="csc")
        texts = np.concatenate([part.texts for part in parts])
        return cls(codes, texts, np.concatenate([part.values for part in parts]))

    def placed(self, columns: np.ndarray, width: int) -> Self:
        """These columns at the given places of a wider table."""
        cells = self.codes.tocoo()
        shape = (cells.shape[0], width)
        return self.recoded(sparse.csc_array((cells.data, (cells.row, columns[cells.col])), shape=shape))

    def recoded(self, codes: sparse.sparray) -> Self:
        return type(self)(codes.tocsc(), self.texts, self.values)

    def column(self, index: int) -> np.ndarray:
        """One code a row."""
        span = slice(self.codes.indptr[index], self.codes.indptr[index + 1])
        codes = np.zeros(self.codes.shape[0], dtype=np.int32)
        codes[self.codes.indices[span]] = self.codes.data[span]
        return codes

    def non_numbers(self) -> sparse.csc_array:
        """The codes of the cells that hold neither a number nor a way to write a missing one."""
        wordy = np.isnan(self.values)
        wordy[wordy] = [not is_missing_among_numbers(text) for text in self.texts[wordy]]
        codes = self.codes.copy()
        codes.data *= wordy[codes.data]
        codes.eliminate_zeros()
        return codes

    def word_counts(self) -> np.ndarray:
        """How many such cells each column has."""
        return np.diff(self.non_numbers().indptr)


def parse_cells(cells: np.ndarray, exact: np.ndarray, decimal: str = ".") -> tuple[np.ndarray, TextCells]:
    """A grid of Python objects as float64 numbers and words. `exact` columns keep their numbers' text too."""
    try:
        flat, uniques = pd.factorize(cells.ravel())
    except TypeError:  # a list or a dictionary in a cell
        flat, uniques = pd.factorize(np.frompyfunc(spell, 1, 1)(cells).ravel())
    codes = (flat + 1).astype(np.int32).reshape(cells.shape)
    items = ["", *map(_number_or_text, uniques)]
    values = np.array([_value(item, decimal) for item in items], float)
    missing = np.array([item in MISSING for item in items])
    wordy = (np.isnan(values) & ~missing)[codes]
    spelled = np.array([_needs_its_text(item) for item in items])[codes]
    # Among many words, a number is a code such as a ticket's, whose zeros count.
    kept = codes * ((wordy | spelled | exact | (wordy.sum(axis=0) > 0.1 * len(cells))) & ~missing[codes])
    stored = sparse.csc_array(kept)
    used, renumbered = np.unique(np.append(0, stored.data), return_inverse=True)
    stored.data = renumbered[1:].astype(np.int32)
    texts = np.array([spell(items[code]) for code in used], dtype=object)
    return values[codes], TextCells(stored, texts, values[used])


def _number_or_text(item: Any) -> Any:
    if isinstance(item, timedelta):
        return item.total_seconds()
    if isinstance(item, np.float32 | np.float16):
        return float(str(item))
    is_number = isinstance(item, _NUMBER_TYPES) and not isinstance(item, bool | np.timedelta64)
    return item if is_number or isinstance(item, Level) else spell(item)


def _value(item: Any, decimal: str) -> float:
    return number(item, decimal) if isinstance(item, str) else item.value if isinstance(item, Level) else item


def _needs_its_text(item: Any) -> bool:
    return "," in item and bool(CHOICES.fullmatch(item)) if isinstance(item, str) else isinstance(item, Level)
