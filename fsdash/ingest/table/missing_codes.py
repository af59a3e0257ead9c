"""Numbers that stand for a missing value, such as -999. A code looks like one, and lies apart from the rest."""

import re
from collections.abc import Callable
from functools import cache

import numpy as np

from fsdash.data.dataset import Dataset
from fsdash.ingest.options import CHECK
from fsdash.ingest.table.cells import spell
from fsdash.ingest.table.measurements import clear_error_texts
from fsdash.ingest.table.precision import widened
from fsdash.ingest.table.table import Table
from fsdash.ingest.table.tidy import clear_infinities
from fsdash.wording import counted, listing

Codes = dict[str, list[float]]  # column -> its codes

_LOOKS_LIKE_A_CODE = re.compile(
    r"-[1-9]|-?(9+[5-9]|9{2,}\.9+|999\.25|7{2,}|8{2,}|6{3,})"
    r"|-32768|-32767|-?214748364[78]|-?1e\+(20|3\d)|-?3\.4028\d*e\+38|9\.969\d*e\+36"  # programs' fill values
)
_APART = 2  # times the range of the other values; a cap such as 99999 on incomes lies nearer
_APART_IF_ONCE = 5
_APART_IF_NEGATIVE = 0.5  # no scale is capped at -999
_APART_BELOW_ZERO = 3  # times the steps between the lowest other values
_OFTEN = 5
_SAMPLED_ROWS = 200
_FEW_VALUES = 7


def find_codes(table: Table, columns: np.ndarray, rows: np.ndarray, ends: np.ndarray) -> Codes:
    """Only `rows` are looked at. `ends` holds the lowest and the highest value there of each of `columns`."""
    ends = widened(ends)
    # Of the values with a fraction, only those such as 99.9 can be codes.
    possible = np.unique(ends[(ends == np.rint(ends)) | (np.abs(ends) > 99)])
    coded = np.isin(ends, [value for value in possible.tolist() if _is_code(value)])

    @cache
    def is_by_chance(code: float) -> bool:
        """Among thousands of counts or pixels, some end at 99 just as others end at 94 or 103."""
        near = (
            (np.abs(ends - code) <= max(10, abs(code) / 10))
            & (ends * code > 0)
            & (ends == np.rint(ends))
            & ~coded
        )
        return bool(near.sum() > 4 * (ends == code).sum())

    found = {}
    suspects = np.flatnonzero(coded.any(axis=0))
    sample = table.matrix(rows[:: 1 + len(rows) // _SAMPLED_ROWS], columns[suspects])
    apart = coded[:, suspects] & ~np.array([_has_neighbours(sample, end) for end in ends[:, suspects]])
    for column in columns[suspects[apart.any(axis=0)]].tolist():
        values = table.values(column)[rows]
        if codes := _codes_among(*np.unique(values[~np.isnan(values)], return_counts=True), is_by_chance):
            found[table.names[column]] = codes
    return found


def _has_neighbours(sample: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Rules out most columns at once, such as those that were scaled to start at -1."""
    fractional, share = sample % 1 > 0, sample / np.where(ends == 0, 1, ends)
    next_to_zero = (
        (ends == -1) & (sample == 0).any(axis=0) & (sample > 0).any(axis=0) & ~fractional.any(axis=0)
    )
    return np.asarray((fractional & (share > 1 / 3) & (share < 0.999)).any(axis=0) | next_to_zero)


def _is_code(value: float) -> bool:
    return _LOOKS_LIKE_A_CODE.fullmatch(spell(value)) is not None


def _codes_among(
    values: np.ndarray, counts: np.ndarray, is_by_chance: Callable[[float], bool]
) -> list[float]:
    """`values` are a column's different values, in order. The most codes that all lie apart are taken."""
    below = next((place for place, value in enumerate(values) if value > 0 or not _is_code(value)), 0)
    above = next((place for place, value in enumerate(values[::-1]) if value < 0 or not _is_code(value)), 0)
    ways = [(low, len(values) - high) for low in range(below + 1) for high in range(above + 1) if low or high]
    for start, stop in sorted(ways, key=lambda way: way[1] - way[0]):
        rest = values[start:stop]
        sides = [(values[side], int(counts[side].sum())) for side in (slice(start), slice(stop, None))]
        if len(rest) > 1 and all(
            _lie_apart(codes, cells, rest) and (cells >= _OFTEN or not all(map(is_by_chance, codes)))
            for codes, cells in sides
            if cells
        ):
            return [*values[:start].tolist(), *values[stop:].tolist()]
    return []


def _lie_apart(codes: np.ndarray, cells: int, rest: np.ndarray) -> bool:
    distance, span = max(rest[0] - codes[-1], codes[0] - rest[-1]), rest[-1] - rest[0]
    size = np.abs(codes).min()
    # A few levels may be prices, or have been scaled to lie between -1 and 1.
    if len(rest) < _FEW_VALUES and ((size < 100 and (rest % 1).any()) or (size < 10 and rest[0] > 1)):
        return False
    # Among prices that end in 9, a 999 is one more of them.
    if codes[0] > 0 and np.mean([spell(value).endswith("9") for value in rest[-20:].tolist()]) > 0.75:
        return False
    needed = (_APART if cells > 1 else _APART_IF_ONCE if size >= 99 else np.inf) * span
    if codes[-1] < 0 <= rest[0] and (cells > 2 or size >= 999):  # a quantity that is otherwise never negative
        # The more different values lie below the gap, the more they look like the other half of a signed scale.
        steps = max(_APART_BELOW_ZERO, 1.5 * len(codes))
        needed = min(needed, steps * np.diff(rest[:4]).max(), 10 * size)
    elif codes[-1] <= -99 and cells > 2:
        needed = _APART_IF_NEGATIVE * span
    return bool(distance > needed)


def clear_codes(table: Table, codes: Codes, known: Callable[[str], np.ndarray | None]) -> None:
    """Read the codes as missing values, and name them in a note.

    `known` gives a column's values in the training rows, or None to leave it alone. A long code of one
    column is a code in any other from whose values it lies apart, even if only a test row has it there.
    """
    long = sorted({code for own in codes.values() for code in own if abs(code) >= 99})
    with np.errstate(over="ignore"):
        stored = np.array(long, dtype=table.numbers.dtype)
    held = table.columns_with(lambda values: np.isin(values, stored)) if long else np.zeros(table.width, bool)
    cleared, names = [], []
    for column, name in enumerate(table.names):
        if not (name in codes or (column < table.width and held[column])) or (seen := known(name)) is None:
            continue
        values, own = table.values(column), codes.get(name, [])
        rest = np.setdiff1d(seen, [*own, *long])
        rest = rest[~np.isnan(rest)]
        own = own + [code for code in long if len(rest) > 1 and _lie_apart(np.array([code]), 1, rest)]
        if (cells := np.isin(values, own)).any():
            table.clear(column, cells)
            cleared.append(values[cells])
            names.append(name)
    if cleared:
        different, counts = np.unique(np.concatenate(cleared), return_counts=True)
        order = np.argsort(-counts, kind="stable")[:8]
        found = ", ".join(f"{spell(different[i])} ({counted(int(counts[i]), 'cell')})" for i in order)
        table.notes.append(
            f"{CHECK}read as codes for a missing value, since they lie far from the other values: {found}, "
            f"in {listing(names)}. To keep them, give the column the role of a number."
        )


def read_values_like(table: Table, like: Dataset) -> None:
    """Read new rows' values as the data set's were. They may be too few to show a code by themselves."""
    clear_infinities(table)
    if like.X.dtype == np.float64:
        table.numbers = widened(table.numbers)
    numeric = {name: place for place, name in enumerate(like.feature_names) if name not in like.categories}
    clear_error_texts(
        table, np.flatnonzero([name in numeric for name in table.names]), np.arange(table.n_rows)
    )

    def known(name: str) -> np.ndarray | None:
        if name in numeric and like.missing_codes.get(name) != [] and not like.is_sparse:
            return widened(like.source_values([numeric[name]])[0])
        return np.empty(0) if name == like.label else None

    clear_codes(table, like.missing_codes, known)
