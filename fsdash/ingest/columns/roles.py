"""Proposes a role for every column, with its reason. What the user chose always wins."""

import re
from collections.abc import Iterator

import numpy as np

from fsdash.data import matrix
from fsdash.errors import InputError
from fsdash.ingest.columns.classes import level_key, unified
from fsdash.ingest.columns.identifiers import counter_reason, filled_down, is_serial_number
from fsdash.ingest.columns.label_leaks import copies_of_amount, other_labels, pairs
from fsdash.ingest.columns.labels import Labels
from fsdash.ingest.columns.name_parts import FILE_ENDING
from fsdash.ingest.columns.profile import profile_columns
from fsdash.ingest.columns.times import looks_like_dates, read_times, spans_the_classes
from fsdash.ingest.names import ROW_NAMES, hint, name_words
from fsdash.ingest.options import LoadOptions
from fsdash.ingest.table.cells import spell
from fsdash.ingest.table.table import Table
from fsdash.wording import counted

FEATURES = ("number", "category")
MOST_LEVELS = 200
MANY_ALIKE = 200  # columns of one kind, such as genotypes
NO_TIME_SPLIT = ", but a past/future split would leave a part without a class"
CHOSEN = "your choice"
_HELD_BY_ONE = ("label", "event", "group", "clip", "batch", "split", "time")
_SAVED_INDEX = (ROW_NAMES, "Unnamed: 0", "index", "level_0")
_SURELY_SUBJECT = re.compile(r"subj|patient|participant|donor|id$", re.IGNORECASE)
_SERIAL = re.compile(r"(?:\b(?:no|nr|ref)|num(?:ber)?|code|key|serial|account|phone|id)$")
_PERSONAL_DATE = re.compile(r"birth|born|dob", re.IGNORECASE)

Proposal = tuple[str, str]  # a role and the reason for it


def chosen_roles(table: Table, options: LoadOptions) -> dict[int, str]:
    place = table.positions()
    chosen: dict[int, str] = {}
    # With a label file, the id may be a column of that file, or a subject's that repeats.
    if options.id is not None and options.labels is None:
        chosen[table.find(options.id)] = "id"
    for name, role in options.named_columns():
        if role == "label" and name not in place and options.labels is not None:
            continue  # the label file has answered to this name
        if role in _HELD_BY_ONE:
            chosen = {column: held for column, held in chosen.items() if held != role}
        column = place[name] if name in place else table.find(name)
        if (
            role == "label"
            and (other := chosen.get(column)) in ("group", "event")
            and getattr(options, other)
        ):
            raise InputError(f"{name!r} cannot be both the label and the {other}. Choose another {other}.")
        chosen[column] = role
    return chosen


class Columns:
    """Every column's role. Only `rows` are looked at: the labelled ones outside any test part known so far."""

    def __init__(
        self,
        table: Table,
        settled: dict[int, Proposal],
        rows: np.ndarray,
        labels: Labels | None,
        ruled_out: set[str],
    ) -> None:
        self.table, self.rows, self.settled, self._ruled_out = table, rows, settled, ruled_out
        self._codes = None if labels is None else labels.codes[rows]
        self.y = y = labels.y[rows] if labels and labels.kind == "classes" else None
        self.profile = profile = profile_columns(table, rows)
        self.roles = ["number"] * len(table.names)
        self.reasons: dict[int, str] = {}
        self.flags: dict[int, str] = {}
        self.holder = {role: column for column, (role, _) in settled.items() if role in _HELD_BY_ONE}
        self._levels: dict[int, tuple[np.ndarray, list[str]]] = {}
        self._long_columns = (profile.whole & (profile.high >= 10**5)).sum()
        self._text_columns = profile.text.sum()
        self.leaks = {} if y is None else other_labels(table, profile, self.holder["label"], rows, y)
        if labels and y is None:
            self.leaks = copies_of_amount(table, rows, labels.y[rows])
        # What the file declares comes first, and a subject's id outranks any other that repeats.
        self.looked_at = sorted(
            self._worth_a_look() | set(settled),
            key=lambda c: (table.names[c] not in table.declared, self._hint(c) != "subject", c),
        )
        for column in self.looked_at:
            role, reason = settled[column] if column in settled else self._propose(column)
            if role == "feature":
                role = "category" if self.is_categorical(column) else "number"
            if role in _HELD_BY_ONE and self.holder.setdefault(role, column) != column:
                role, reason = "ignored", f"{reason}, but {table.names[self.holder[role]]!r} is the {role}"
            self.roles[column] = role
            if reason:
                self.reasons[column] = reason
        for column in np.flatnonzero(~(profile.high > profile.low)).tolist():
            filled = profile.numbers[column]
            if self.roles[column] != "number" or (column in settled and filled):
                continue
            if not filled:
                self.assign(column, "ignored", "it holds no number" if profile.dirty[column] else "empty")
                continue
            # Reading a column of a sparse matrix takes a while, and there may be a million empty ones.
            value = profile.low[column] if table.only_counts(column) else table.values(column)[rows[0]]
            if reason := self._one_value(spell(value), filled):
                self.assign(column, "ignored", reason)

    def _one_value(self, value: str, filled: int) -> str:
        """Why a column with one value is no feature. Where other cells are blank, it says yes or no."""
        if filled == len(self.rows):
            return f"constant: always {value[:40]}"
        return "empty but for one cell" if filled == 1 else ""

    def assign(self, column: int, role: str, reason: str) -> None:
        self.holder = {held: holder for held, holder in self.holder.items() if holder != column}
        self.roles[column], self.reasons[column] = role, reason
        if role in _HELD_BY_ONE:
            self.holder[role] = column

    def sample(self, rows: np.ndarray, columns: np.ndarray, most: int | None = None) -> np.ndarray:
        """The values of these columns, or of `most` among them, with codes for a category."""
        columns = columns[:: -(-len(columns) // most)] if most and len(columns) else columns
        values = matrix.cells(self.table.numbers, rows, np.minimum(columns, self.table.width - 1))
        for place, column in enumerate(columns.tolist()):
            if self.roles[column] == "category":
                values[:, place] = self.levels(column)[0][rows]
            elif column >= self.table.width:
                values[:, place] = self.table.values(column)[rows]
        return values

    def is_one_of_many(self, column: int) -> bool:
        """Among thousands of genotypes, one that matches the label is the finding, or chance."""
        return bool(self._text_columns > MANY_ALIKE and not self._is_near_an_edge(column))

    def having(self, *roles: str) -> np.ndarray:
        return np.flatnonzero([role in roles for role in self.roles])

    def levels(self, column: int) -> tuple[np.ndarray, list[str]]:
        """A code for each of the table's rows, and the levels that occur in `rows`. Any other is missing."""
        if column not in self._levels:
            cells = self.table.cells(column)
            own, levels = unified(cells[self.rows], level_key)
            codes = own if len(own) == len(cells) else coded_as(cells, levels)
            self._levels[column] = codes.astype(np.int32), levels
        return self._levels[column]

    def is_categorical(self, column: int) -> bool:
        return bool(self.profile.text[column]) or self.table.names[column] in self.table.nominal

    def _is_near_an_edge(self, column: int) -> bool:
        width = self.table.width
        return column >= width or (
            not self.table.transposed and (width <= 200 or not 20 <= column < width - 20)
        )

    def _hint(self, column: int) -> str | None:
        """Deep in a wide table, "patient" is a word's count and "ID" a gene."""
        trusted = self.profile.text[column] or self._is_near_an_edge(column)
        return hint(self.table.names[column]) if trusted and not self.table.only_counts(column) else None

    def _worth_a_look(self) -> set[int]:
        """The rest are numbers, and get no work a column."""
        table, profile, count = self.table, self.profile, len(self.rows)
        span = profile.high.astype(float) - profile.low + 1
        counts_rows = profile.whole & (count >= 12) & (span >= count) & (span <= table.n_rows)
        special = {*table.declared, *table.nominal}
        near = (c for c, name in enumerate(table.names) if name in special or self._is_near_an_edge(c))
        return {*np.flatnonzero(profile.text | counts_rows).tolist(), *near, *self.leaks}

    def _propose(self, column: int) -> Proposal:
        role, reason = self.table.declared.get(self.table.names[column], ("", ""))
        if role == "label":
            return "ignored", "the file's own label, and another was chosen"
        if role in ("group", "clip"):
            return self._as_unit(column, role, reason)
        if role:
            return (
                ("ignored", "the file's own split, which is not in use")
                if role == "split"
                else (role, reason)
            )
        if column in self.leaks:
            return "ignored", self.leaks[column]
        proposals = self._for_words(column) if self.is_categorical(column) else self._for_numbers(column)
        proposal = next(proposals, ("feature", ""))
        if column >= self.table.width and proposal[0] in ("feature", "category"):
            return "ignored", "an annotation beside the matrix"
        return proposal

    def _for_numbers(self, column: int) -> Iterator[Proposal]:
        name, found = self.table.names[column], self._hint(column)
        if not (self.profile.whole[column] or found == "time"):
            return
        values = self.table.values(column)[self.rows]
        values = values[~np.isnan(values)]
        if not len(values) or values.min() == values.max():
            return
        if found == "time" and (
            (np.diff(values) >= 0).all() or (name.lower() != "time" and values.min() > 10**4)
        ):
            yield self._as_time(column, "it holds times")
        mostly_missing = len(values) < len(self.rows) / 2
        if not self.profile.whole[column] or (mostly_missing and found != "subject"):
            return
        if found in ("subject", "clip", "id", "index", "split"):
            yield from self._by_name(column, found)
        if mostly_missing:
            return
        classes = 0 if self.y is None else int(self.y.max()) + 1
        if reason := counter_reason(values, classes, leading=column == 0 and not self.table.transposed):
            yield "id", reason
        # Under a name of its own, such a column is a measurement with a large offset.
        unnamed = not self.table.named
        may_number = self._long_columns <= 2 and (unnamed or _SERIAL.search(name_words(name)))
        if may_number and is_serial_number(values, unnamed_first=unnamed and column == 0):
            yield "id", "long whole numbers that hardly repeat"

    def _for_words(self, column: int) -> Iterator[Proposal]:
        codes, levels = self.levels(column)
        codes = codes[self.rows]
        filled, count = int((codes >= 0).sum()), len(levels)
        if count < 2:
            reason = self._one_value(levels[0], filled) if levels else "empty"
            yield "ignored" if reason else "category", reason
        if looks_like_dates(levels):
            yield self._as_time(column, "it holds dates")
        if (found := self._hint(column)) in ("subject", "clip", "id", "index"):
            yield from self._by_name(column, found)
        prose = sum(level.count(" ") for level in levels[:50]) > 2 * len(levels[:50])
        prose &= FILE_ENDING.search(levels[0]) is None
        if count >= max(5, 0.9 * filled) and not prose and filled > len(codes) / 2:
            yield "id", "nearly every row has its own value"
        if count > max(10, filled / 2) or count >= max(5, 0.9 * filled):
            yield "ignored", f"free text or codes: {count:,} different values in {counted(filled, 'cell')}"
        if count > MOST_LEVELS:
            yield "ignored", f"too many levels for a category: {count:,}"

    def _by_name(self, column: int, found: str) -> Iterator[Proposal]:
        codes, levels = self.levels(column)
        sizes = np.bincount(codes[self.rows][codes[self.rows] >= 0])
        count, filled = len(levels), sizes.sum()
        enough = 0.9 * filled if found in ("id", "index") else filled
        sure = _SURELY_SUBJECT.search(self.table.names[column]) is not None
        # Most rows of a word's count or of a flag are 0, but one subject may have most rows too.
        is_flag = sizes.max() > 0.6 * filled and (
            not sure or (levels[sizes.argmax()] == "0" and " " not in name_words(self.table.names[column]))
        )
        if found == "split":
            if count <= 20:
                yield "ignored", "it numbers folds or parts"
        elif found == "subject" and filled < 0.9 * len(self.rows) and self._is_written_once(column):
            yield self._as_unit(
                column, "group", f"an id that is written once, with {count:,} different values"
            )
        elif count >= enough or (
            found == "index" and count >= 10 and self.table.names[column] in _SAVED_INDEX
        ):
            yield "id", "a saved row index" if found == "index" else "its name says so, and it hardly repeats"
        elif found == "index" or is_flag:
            return
        elif found == "clip":
            yield self._as_unit(column, "clip", f"it names {counted(count, 'clip')}")
        elif count >= (10 if found == "id" else 3 if sure else 6):
            yield self._as_unit(column, "group", f"an id that repeats, with {count:,} different values")
        else:
            yield "category", "a few codes"

    def _is_written_once(self, column: int) -> bool:
        return filled_down(self.table.cells(column)) is not None

    def _as_unit(self, column: int, role: str, reason: str) -> Proposal:
        codes, levels = self.levels(column)
        if role == "clip" and self._codes is not None and pairs(codes[self.rows], self._codes) > len(levels):
            role, reason = "group", f"{reason}, some with several labels"
        if role == "group" and role in self._ruled_out:
            return "ignored", f"{reason}, but grouping is switched off"
        if len(levels) < 3:
            return "ignored", f"{reason}, but {len(levels)} are too few to split by"
        return role, reason

    def _as_time(self, column: int, reason: str) -> Proposal:
        if "time" in self._ruled_out or _PERSONAL_DATE.search(self.table.names[column]):
            return "ignored", reason
        try:
            times = read_times(self.table, column)[self.rows]
        except InputError:
            return "ignored", f"{reason}, written unclearly; as 2024-02-01 they could split past from future"
        if not spans_the_classes(times, self.y):
            return "ignored", reason + NO_TIME_SPLIT
        return "time", reason


def coded_as(cells: np.ndarray, levels: list[str]) -> np.ndarray:
    """Each cell's index into `levels`, or -1."""
    codes, found = unified(cells, level_key)
    place = {level_key(level): index for index, level in enumerate(levels)}
    return np.array([*(place.get(level_key(level), -1) for level in found), -1])[codes]
