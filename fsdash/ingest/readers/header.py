"""Finds the header among the first rows of a text file or a sheet."""

import math
from collections import Counter
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from fsdash.errors import InputError
from fsdash.ingest.names import ROW_NAMES, hint
from fsdash.ingest.table.cells import MISSING, is_missing_among_numbers, number
from fsdash.wording import counted

_EMPTY, _MISSING, _NUMBER, _WORD = range(4)
_EDGE = 40  # of a wide table, this many columns from either end are enough to judge by


@dataclass(frozen=True)
class Header:
    names: list[str]  # "" where a column has none
    first_row: int  # of the data
    named: bool
    notes: list[str]


def find_header(grid: list[list[str]], chosen: int | None) -> Header:
    """`grid` holds stripped cells, and an empty list for a blank row. `chosen` is `LoadOptions.header`."""
    filled = [index for index, row in enumerate(grid) if any(row)]
    if not filled:
        raise InputError("The file is empty. Choose one that holds a table.")
    if chosen and (chosen > len(grid) or not any(grid[chosen - 1])):
        raise InputError(f"Row {chosen} is empty or too far down to be the header. Choose another row.")
    sample = _Sample(grid, filled)
    row = sample.header_row() if chosen is None else chosen - 1 if chosen else None
    start = sample.first_full_row() if row is None else row
    above = sum(index < start for index in filled)
    if row is None:
        notes = _skipped(above)
        if chosen is None:
            notes.append("The first row looks like data, not a header, so the columns are numbered.")
        return Header([""] * sample.width, start, False, notes)
    names = grid[row]
    if chosen is None and (levels := sample.two_levels(row)):
        names, row = _joined(grid[levels[0]], grid[levels[1]], names), levels[1]
        above = sum(index < levels[0] for index in filled)
    names = [" ".join(name.split()) if "\n" in name else name for name in names]
    first = [grid[index][0] for index in filled if index > row and grid[index][0]]
    has_row_names = len(set(first)) >= 0.9 * len(first) > 0 and not any(
        number(cell) % 1 > 0 for cell in first
    )
    if has_row_names and sample.is_one_short(row):
        names.insert(0, "")
    is_index = len(set(first)) >= 10 and all(map(str.isdecimal, first))  # it repeats in stacked tables
    if (has_row_names or is_index) and not names[0]:
        names[0] = ROW_NAMES
    return Header(names + [""] * (sample.width - len(names)), row + 1, True, _skipped(above))


def _skipped(rows: int) -> list[str]:
    return [f"Skipped {counted(rows, 'row')} above the table."] if rows else []


def _joined(upper: list[str], lower: list[str], own: list[str]) -> list[str]:
    """A heading that spans several columns goes in front of each one's name."""
    headings = list(accumulate(upper, lambda before, cell: cell or before, initial=""))[1:]
    spans, names = Counter(headings), []
    for heading, top, name, chosen in zip(headings, upper, lower, own, strict=True):
        if spans[heading] > 1 and heading and name not in ("", heading) and not hint(name):
            names.append(f"{heading} {name}")
        else:
            names.append(name if name and hint(name) else chosen or top or name)
    return names


class _Sample:
    def __init__(self, grid: list[list[str]], filled: list[int]) -> None:
        self.grid, self.filled = grid, filled
        # Titles come first and footers are few, so the later half shows what a row of data looks like.
        self.body = filled[len(filled) // 2 :]
        self.width = max(Counter(len(grid[index]) for index in self.body).items(), key=lambda n: n[::-1])[0]
        columns = [c for c in range(self.width) if c < _EDGE or c >= self.width - _EDGE]
        self.cells = np.array(
            [[row[c] if c < len(row) else "" for c in columns] for row in grid], dtype=object
        )
        kind_of = {cell: _kind(cell) for cell in set(self.cells.ravel())}
        self.kinds = np.array([[kind_of[cell] for cell in row] for row in self.cells])
        body = self.kinds[self.body]
        self.numeric = (body == _NUMBER).sum(axis=0) > (body == _WORD).sum(axis=0)
        self.fill = (self.kinds != _EMPTY).sum(axis=1)
        self.usual_fill = float(np.median(self.fill[self.body]))

    def _is_full(self, row: int) -> bool:
        fits = not any(self.grid[row][self.width + 1 :])
        # A delimited row with every separator in place is data, however many of its cells are missing.
        is_sparse = (
            len(self.grid[row]) == self.width and self.fill[row] > 1 and self.usual_fill < 0.9 * self.width
        )
        bare_corner = len(self.grid[row]) == self.width and all(self.grid[row][1:])
        return fits and (
            self.fill[row] > self.usual_fill / 2 or is_sparse or self.is_one_short(row) or bare_corner
        )

    def first_full_row(self) -> int:
        return next((row for row in self.filled if self._is_full(row)), self.filled[0])

    def is_one_short(self, row: int) -> bool:
        """R's write.table gives the column of row names no field in the header."""
        cells = self.grid[row]
        if len(cells) != self.width - 1 or not all(cells) or self.width == 1:
            return False
        following = self.grid[row + 1] if row + 1 < len(self.grid) else []
        if len(following) != self.width or (self.width == 2 and hint(following[0])):
            return False
        return bool((self.kinds[self.body, -1] != _EMPTY).any()) and (self.width > 2 or row == self.filled[0])

    def header_row(self) -> int | None:
        candidates, data_rows = [], 0
        for row in self.filled:
            if not self._is_full(row):
                continue
            if self._is_wordy(row):
                candidates.append(row)
                data_rows = 0
            elif (data_rows := data_rows + 1) == 2 + 3 * (self.width <= 2 and not candidates):
                break
        if candidates:
            # Of a title, the names and their units, the names are the most varied and run into the data.
            return max(candidates, key=lambda row: (self._variety(row), row + 1 in self.filled, -row))
        first = self.first_full_row()
        return first if self._names_columns(first) else None

    def two_levels(self, row: int) -> tuple[int, int] | None:
        """The header's row and its neighbour, where the upper one spans names that repeat in the lower."""
        for upper, lower in ((row, row + 1), (row - 1, row)):
            if upper < 0 or lower >= len(self.grid) or len(self.grid[upper]) != len(self.grid[lower]):
                continue
            headings, names = (self.cells[level, self.numeric] for level in (upper, lower))
            spanning = 1 < len(set(headings) - {""}) < len(headings) - 1
            worded = self._is_wordy(lower) and (self.kinds[lower, self.numeric] == _WORD).mean() > 0.7
            if spanning and worded and (upper == row or len(set(names)) < len(names)):
                return upper, lower
        return None

    def _variety(self, row: int) -> int:
        return len(set(self.cells[row]) - {""}) + self.is_one_short(row)

    def _is_wordy(self, row: int) -> bool:
        """It has words where the data has numbers, and is not a row of class names."""
        kinds = self.kinds[row, self.numeric]
        words = (kinds == _WORD).sum()
        return words > 0 and words >= (kinds == _NUMBER).sum() and self._variety(row) >= 0.3 * self.fill[row]

    def _names_columns(self, row: int) -> bool:
        """For a first row that cannot be told from data by holding words in place of numbers."""
        cells, below = self.cells[row], [index for index in self.filled if index > row]
        if not below:
            return not (self.kinds[row] == _NUMBER).any() and len(set(cells)) > len(cells) / 2
        if self.is_one_short(row) or (not cells[0] and self.width > 1 and self.cells[below, 0].all()):
            return len(set(cells)) == len(cells)
        words = np.flatnonzero(self.kinds[row] == _WORD)
        unseen = {c for c in words if cells[c] not in self.cells[below, c]}
        if any(hint(cells[c]) for c in unseen) or self._counts_up(row, below):
            return True
        repeating = {c for c in words if len(set(self.cells[below, c])) <= len(below) / 2}
        if not self.numeric.any():
            judged = repeating or set(words)
            return len(judged & unseen) > len(judged) / 2
        numbers = [number(cell) for cell in cells[self.kinds[row] == _NUMBER]]
        like_ids = len(set(numbers)) == len(numbers) > 4 and not any(value % 1 for value in numbers)
        if not like_ids:
            return False
        # "Compound, 101, 102" above "C00031, 5.2, 7.1": the first cell or the numbers are of another kind.
        odd_corner = 0 in unseen and cells[0].isalpha() and not any(map(str.isalpha, self.cells[below, 0]))
        fractions = np.mean(
            [number(cell) % 1 > 0 for cell in self.cells[below[:10]][:, self.numeric].ravel()]
        )
        return bool(odd_corner or fractions > 0.8) or (len(repeating) > 1 and repeating <= unseen)

    def _counts_up(self, row: int, below: list[int]) -> bool:
        """Numbers as names: 0, 1, 2 from pandas, or wavelengths."""

        def steps(index: int) -> np.ndarray:
            return np.diff(
                [number(cell) for cell in self.cells[index, :_EDGE][self.kinds[row, :_EDGE] == _NUMBER]]
            )

        def even(sizes: np.ndarray) -> bool:
            return bool(len(sizes) >= 2 and sizes[0] != 0 and np.allclose(sizes, sizes[0], rtol=0.05))

        own = steps(row)
        if even(own) and (len(own) >= 4 or self.cells[row, 0] == "0"):
            return not any(even(steps(index)) for index in below[:3])
        return (
            len(own) >= 7
            and bool((own > 0).all())
            and not any((steps(index) >= 0).all() for index in below[:5])
        )


def _kind(cell: str) -> int:
    if not cell:
        return _EMPTY
    if cell in MISSING or is_missing_among_numbers(cell):
        return _MISSING
    return _WORD if math.isnan(number(cell)) else _NUMBER
