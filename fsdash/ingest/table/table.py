"""A file's cells before any column has a role. Readers make one, and the later steps change it in place."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from fsdash.data.chunks import spans
from fsdash.data.matrix import ALL, Matrix, Places, canonical, cells, is_sparse
from fsdash.errors import InputError
from fsdash.ingest.limits import check_shape, check_sparse, stays_sparse
from fsdash.ingest.names import distinct, numbered
from fsdash.ingest.options import LoadOptions
from fsdash.ingest.table.blocks import CellTest, any_cell
from fsdash.ingest.table.cells import spell
from fsdash.ingest.table.precision import narrowed, widened
from fsdash.ingest.table.text_cells import TextCells, parse_cells
from fsdash.wording import suggestion

_LONGEST_DESCRIPTION = 200
_EDGE = 100


@dataclass(eq=False)
class Table:
    """The main matrix comes first. Annotations, such as a container's labels, are the columns after it."""

    names: list[str]
    numbers: Matrix  # the main matrix, as `compact` gives it, with NaN for a missing value or a word
    words: TextCells  # covers the annotations too
    annotations: np.ndarray  # their float64 numbers, kept apart so that attaching one copies no matrix
    format: str = ""
    encoding: str | None = None  # of a text file: the one that was given, else the one that was recognised
    separator: str | None = None  # of delimited text
    named: bool = True  # False where the names are only the columns' numbers
    transposed: bool | None = None  # None until the orientation is settled
    declared: dict[str, tuple[str, str]] = field(default_factory=dict)  # name -> the file's role and why
    label_is_guessed: bool = False  # the declared one is only the likeliest
    nominal: set[str] = field(default_factory=set)  # columns that the file declares to be categories
    blocks: dict[str, str] = field(default_factory=dict)  # name -> its block
    descriptions: dict[str, str] = field(default_factory=dict)  # name -> what the file says of it
    image_shape: list[int] | None = None
    column_major: bool = False  # MATLAB flattens an image column by column
    can_flip: bool = True  # False where the format fixes what a row is
    free_form: bool = False  # people lay it out themselves, so it may hold rows of units or totals
    omits_zeros: bool = False  # a column that the file does not mention is all zeros
    lost_labels: str = ""  # why the labels that the file has cannot be used
    label_file: tuple[str, bytes] | None = None  # the name and content of one that came with the file
    preamble: list[str] = field(default_factory=list)  # a text file's first lines, where tools sign it
    sheets: list[str] = field(default_factory=list)
    sheet: str | None = None
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, numbers: Matrix, names: list[str] | None = None, words: TextCells | None = None) -> Self:
        numbers = compact(numbers)
        rows, width = numbers.shape
        return cls(
            [numbered(position) for position in range(width)] if names is None else distinct(names),
            numbers,
            words or TextCells.none(numbers.shape),
            np.empty((rows, 0)),
            named=names is not None,
        )

    @property
    def n_rows(self) -> int:
        return self.numbers.shape[0]

    @property
    def width(self) -> int:
        """Of the main matrix."""
        return self.numbers.shape[1]

    @property
    def is_sparse(self) -> bool:
        return is_sparse(self.numbers)

    def only_counts(self, column: int) -> bool:
        """In a large sparse matrix "time" and "class" are words or genes like any other, and 99 is a count."""
        return column < self.width and self.is_sparse

    def near_the_edges(self) -> list[int]:
        """The columns where a wide table keeps its labels and ids."""
        return [*range(min(_EDGE, len(self.names))), *range(max(_EDGE, self.width - _EDGE), len(self.names))]

    def positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.names)}

    def find(self, name: str) -> int:
        """The column with this name, else with this name but for case and spaces, else with this number."""
        if name in self.names:
            return self.names.index(name)
        wanted = name.strip().casefold()
        alike = [position for position, known in enumerate(self.names) if known.casefold() == wanted]
        if len(alike) == 1:
            return alike[0]
        if wanted.isdecimal() and len(wanted) < 10 and 1 <= int(wanted) <= self.width:
            return int(wanted) - 1
        raise InputError(f"There is no column {name!r}. {suggestion(name, self.names)}")

    def values(self, column: int) -> np.ndarray:
        """A column's numbers, in float64 and with the file's digits."""
        codes = self.words.column(column)
        values = np.where(codes > 0, self.words.values[codes], widened(self._stored(column)))
        return np.where(np.isinf(values), np.nan, values)

    def cells(self, column: int, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """A column as text objects, with "" for a missing value."""
        codes, stored = self.words.column(column)[rows], self._stored(column, rows)
        texts = self.words.texts[codes]
        unspelled = (codes == 0) & ~np.isnan(stored)
        if unspelled.any():
            index, uniques = pd.factorize(stored[unspelled])
            texts[unspelled] = np.array([spell(value) for value in uniques], dtype=object)[index]
        return texts

    def _stored(self, column: int, rows: Places = ALL) -> np.ndarray:
        part, place = self._place(column)
        return cells(part, rows, slice(place, place + 1))[:, 0]

    def _place(self, column: int) -> tuple[Matrix, int]:
        return (self.numbers, column) if column < self.width else (self.annotations, column - self.width)

    def row_blocks(self, rows: np.ndarray) -> Iterator[Matrix]:
        """The numbers of all columns in these rows, a few megabytes at a time. Sparse if the table is."""
        held = (
            self.numbers.nnz // self.n_rows + self.annotations.shape[1] if self.is_sparse else len(self.names)
        )
        for span in spans(len(rows), held):
            some = rows[span]
            block = self.numbers[some]
            with np.errstate(over="ignore"):
                beside = self.annotations[some].astype(block.dtype)
            yield _side_by_side(block, beside)

    def columns_with(self, test: CellTest) -> np.ndarray:
        """One flag for each column of the main matrix: whether a cell passes the test."""
        found = np.zeros(len(self.names), dtype=bool)
        for block in self.row_blocks(np.arange(self.n_rows)):
            found |= any_cell(block, test)
        return found[: self.width]

    def matrix(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """These cells' numbers. Asked for the whole main matrix, it returns that and not a copy."""
        if self.is_sparse:
            check_shape(len(rows), len(columns), self.numbers.dtype.itemsize)
            result, beside = cells(self.numbers, rows, columns.clip(0, self.width - 1)), columns >= self.width
            result[:, beside] = self.annotations[np.ix_(rows, columns[beside] - self.width)]
            return result
        if len(rows) == self.n_rows and np.array_equal(columns, np.arange(self.width)):
            return np.ascontiguousarray(self.numbers)
        result, start = np.empty((len(rows), len(columns)), dtype=self.numbers.dtype), 0
        for block in self.row_blocks(rows):
            np.take(block, columns, axis=1, out=result[start : start + len(block)], mode="clip")
            start += len(block)
        return result

    def exact_matrix(self, rows: np.ndarray, columns: np.ndarray) -> Matrix:
        """As `matrix`, but `compact`, and with every digit of the annotations too."""
        if self.is_sparse:
            return compact(self._sparse_matrix(rows, columns))
        X, beside = self.matrix(rows, columns), np.flatnonzero(columns >= self.width)
        if len(beside):
            X = widened(X)
            X[:, beside] = self.annotations[np.ix_(rows, columns[beside] - self.width)]
        # The column that needed float64 may be an id or a time, and not among these.
        return narrowed(X)

    def _sparse_matrix(self, rows: np.ndarray, columns: np.ndarray) -> Matrix:
        X, beside = self.numbers, columns >= self.width
        X = X if np.array_equal(columns[~beside], np.arange(self.width)) else X[:, columns[~beside]]
        X = X if len(rows) == self.n_rows else X[rows]
        if not beside.any():
            return X
        X = _side_by_side(widened(X), self.annotations[np.ix_(rows, columns[beside] - self.width)])
        return X[:, np.argsort(np.argsort(beside, kind="stable"))]

    def describe(self, descriptions: Mapping[str, Any]) -> None:
        texts = ((name, " ".join(spell(text).split())) for name, text in descriptions.items())
        self.descriptions |= {
            name: text[:_LONGEST_DESCRIPTION] for name, text in texts if text not in ("", name)
        }

    def settle_rows_as_samples(self, options: LoadOptions) -> None:
        """For a format that declares its columns: it is turned only when the user says so."""
        self.transposed = None if options.transpose else False

    def clear(self, column: int, rows: np.ndarray) -> None:
        """Make these cells missing values. `rows` is one flag a row."""
        part, place = self._place(column)
        part[np.flatnonzero(rows), place] = np.nan
        codes = self.words.codes
        span = slice(codes.indptr[column], codes.indptr[column + 1])
        if (written := rows[codes.indices[span]]).any():
            codes.data[span][written] = 0
            codes.eliminate_zeros()

    def attach(self, columns: Mapping[str, np.ndarray]) -> list[str]:
        """Add annotations, one value a row each, and return the names that they were given."""
        names = distinct(columns, taken=self.names)
        parsed = [
            parse_cells(np.asarray(values).astype(object).reshape(-1, 1), np.array([True]))
            for values in columns.values()
        ]
        self.annotations = np.hstack([self.annotations, *(numbers for numbers, _ in parsed)])
        self.words = TextCells.joined([self.words, *(words for _, words in parsed)], axis=1)
        self.names = self.names + names
        return names

    def keep_rows(self, kept: np.ndarray) -> None:
        if not kept.all():
            self.numbers, self.annotations = self.numbers[kept], self.annotations[kept]
            self.words = self.words.recoded(self.words.codes[np.flatnonzero(kept)])

    def keep_columns(self, kept: np.ndarray) -> None:
        if not kept.all():
            self.annotations = self.annotations[:, kept[self.width :]]
            self.numbers = self.numbers.compress(kept[: self.width], axis=1)
            self.words = self.words.recoded(self.words.codes[:, np.flatnonzero(kept)])
            self.names = [name for name, keep in zip(self.names, kept, strict=True) if keep]


def compact(numbers: Matrix) -> Matrix:
    """In the narrowest type that keeps every digit. A sparse matrix stays so only if it is large."""
    if not is_sparse(numbers):
        return narrowed(numbers)
    numbers = narrowed(numbers.tocsr())
    rows, width = numbers.shape
    if stays_sparse(rows, width, numbers.nnz):
        return canonical(numbers, numbers.dtype)
    check_shape(rows, width, numbers.dtype.itemsize)
    return numbers.toarray()


def check_size(numbers: Matrix, rows: int, width: int, bytes_a_cell: int) -> None:
    """Whether there is room for a table of this shape with these numbers, which are in memory already."""
    if is_sparse(numbers):
        check_sparse(rows, width, numbers.nnz, held=numbers.nnz)
    else:
        check_shape(rows, width, bytes_a_cell)


def _side_by_side(left: Matrix, right: np.ndarray) -> Matrix:
    if not right.size:
        return left
    return sparse.hstack([left, sparse.csr_array(right)]) if is_sparse(left) else np.hstack([left, right])
