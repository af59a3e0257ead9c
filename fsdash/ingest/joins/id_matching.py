"""Finds the column of a label file and the column of the data that hold the same ids."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

import numpy as np

from fsdash.ingest.names import hint
from fsdash.ingest.table.table import Table

_ID_HINTS = ("index", "id", "subject", "clip")
_BOUNDARY = re.compile(r"(?<=[\W_])|(?=[\W_])|(?<=\D)(?=\d)|(?<=\d)(?=\D)")
_MOST_COLUMNS = 50
_MOST_CUTS = 5
_NEARLY_ALL = 0.9

Ids = dict[int, np.ndarray]  # column -> its cells


@dataclass(frozen=True, eq=False)
class Match:
    own: int  # the data's column
    key: int  # the label file's
    order: np.ndarray  # for each row of the data, its row in the label file or -1
    how: str  # what was disregarded
    rival: int | None = None  # another column of the label file that matches as well, in another order


def id_columns(table: Table, also: list[str] | None = None, repeats: bool = False) -> dict[int, np.ndarray]:
    """The columns that could hold ids, with their cells."""
    found = {}
    written = np.flatnonzero(np.diff(table.words.codes.indptr) > table.n_rows / 2).tolist()
    for column in sorted(written, key=lambda column: not is_named_id(table, column))[:_MOST_COLUMNS]:
        name, cells = table.names[column], table.cells(column)
        named = is_named_id(table, column) or (table.named and name in (also or []))
        unique = _hardly_repeats(cells)
        values = table.values(column)
        # Whole numbers under any other name are a feature, and could match the ids by chance.
        plausible = np.isnan(values).any() or (column == 0 and not (values % 1).any())
        if (named and (unique or repeats or len(set(cells)) > table.n_rows / 2)) or (unique and plausible):
            found[column] = cells
    return found


def is_named_id(table: Table, column: int) -> bool:
    name = table.names[column]
    return hint(name) in _ID_HINTS or table.declared.get(name, ("",))[0] in ("id", "group", "clip")


def _hardly_repeats(cells: np.ndarray) -> bool:
    return len(set(cells)) >= _NEARLY_ALL * int(np.count_nonzero(cells != ""))


def other_columns(table: Table, repeats: bool) -> dict[int, np.ndarray]:
    """Words and whole numbers under any name. They are ids only if nearly all of them match."""
    found = {}
    for column in range(len(table.names)):
        if not _MOST_COLUMNS <= column < table.width - _MOST_COLUMNS:
            values = table.values(column)
            numbers = values[~np.isnan(values)]
            is_text = len(numbers) < len(values) / 2
            if is_text or (not (numbers % 1).any() and len(np.unique(numbers)) >= _NEARLY_ALL * len(values)):
                cells = table.cells(column)
                if len(set(cells)) >= 4 and (repeats or _hardly_repeats(cells)):
                    found[column] = cells
    return found


def _loosely(text: str) -> str:
    """Spreadsheets drop the zeros of 001, and R turns 1-A into X1.A."""
    text = re.sub(r"^x(?=\d)|(?<=^\d)\.0$", "", text.casefold())
    return re.sub(r"(?<!\d)0+(?=\d)", "", re.sub(r"[\W_]+", ".", text.removesuffix(".0")))


class _Reading(NamedTuple):
    """One way to read a column's ids."""

    ids: dict[str, str]  # as written -> as compared
    loose: bool
    dropped: str = ""  # what all of them begin or end with, quoted


def _shared_cuts(ids: list[str]) -> list[int]:
    """The lengths of the beginnings that all ids share, and that end where a word or a number does."""
    first, last = min(ids), max(ids)
    cuts = [match.start() for match in _BOUNDARY.finditer(first) if match.start()]
    return [0, *[cut for cut in cuts if first[:cut] == last[:cut]][-_MOST_CUTS:]]


def _readings(cells: np.ndarray, trim: bool) -> list[_Reading]:
    ids = sorted(set(cells) - {""})
    found = [
        _Reading({text: text for text in ids}, False),
        _Reading({text: _loosely(text) for text in ids}, True),
    ]
    cuts = product(_shared_cuts(ids), _shared_cuts([text[::-1] for text in ids])) if trim and ids else ()
    for start, end in cuts:
        if 0 < start + end < len(ids[0]):
            around = [repr(text) for text in (ids[0][:start], ids[0][len(ids[0]) - end :]) if text]
            trimmed = {text: _loosely(text[start : len(text) - end]) for text in ids}
            found.append(_Reading(trimmed, True, " and ".join(around)))
    return [reading for reading in found if len(set(reading.ids.values())) == len(ids)]  # none confuses two


def best_match(
    table: Table, ours: Ids, labels: Table, theirs: Ids, doubtful: Callable[[int, int], bool]
) -> Match | None:
    """A `doubtful` pair of columns must match in nearly every id. Among equal matches, names decide."""

    def matches(trim: bool) -> Iterator[tuple[tuple[float, ...], Match]]:
        readings = [
            {column: _readings(cells, trim) for column, cells in each.items()} for each in (ours, theirs)
        ]
        for own, key in product(ours, theirs):
            same_name = table.named and table.names[own].casefold() == labels.names[key].casefold()
            # A label file's own row numbers match whatever else is numbered from 1.
            real = not _counts_rows(theirs[key]) or (same_name and hint(labels.names[key]) != "index")
            for left, right in product(readings[0][own], readings[1][key]):
                shared = (
                    set(left.ids.values()) & set(right.ids.values()) if left.loose == right.loose else set()
                )
                dropped = [text for text in (left.dropped, right.dropped) if text]
                # Without their beginnings, train_1 and test_1 would be one sample.
                if not shared or (len(dropped) == 2 and not any(map(str.isalpha, min(shared)))):
                    continue
                unsure = doubtful(own, key)
                share = len(shared) / (len(left.ids) if unsure else min(len(left.ids), len(right.ids)))
                if share >= (_NEARLY_ALL if unsure else 0.5 if dropped else 0):
                    row_of = {right.ids[cell]: row for row, cell in enumerate(theirs[key]) if cell}
                    order = np.array([row_of.get(left.ids[cell], -1) if cell else -1 for cell in ours[own]])
                    how = " and ".join(dropped) or "case, punctuation and leading zeros" * left.loose
                    score = (
                        min(share, _NEARLY_ALL),
                        real,
                        same_name,
                        len(shared),
                        -len(dropped),
                        not left.loose,
                    )
                    yield score, Match(own, key, order, how)

    found = list(matches(trim=False))
    if not any(score[:2] == (_NEARLY_ALL, True) for score, _ in found):
        found = list(matches(trim=True))
    if not found:
        return None
    top, best = max(found, key=lambda each: each[0])
    equals = [match for score, match in found if score[:4] == top[:4] and match.key != best.key]
    return replace(
        best, rival=next((match.key for match in equals if (match.order != best.order).any()), None)
    )


def _counts_rows(cells: np.ndarray) -> bool:
    return cells[0] in ("0", "1") and all(cell == str(n) for n, cell in enumerate(cells, int(cells[0])))
