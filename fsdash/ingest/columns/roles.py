"""Proposes a role for every column, with its reason. What the user chose always wins."""

import re
from collections.abc import Iterator

import numpy as np

from fsdash.data.split import latest_of_unit
from fsdash.errors import InputError
from fsdash.ingest.columns.classes import level_key, unified
from fsdash.ingest.columns.identifiers import counter_reason, is_serial_number
from fsdash.ingest.columns.label_leaks import copies_of_amount, other_labels, pairs, restates
from fsdash.ingest.columns.labels import Labels
from fsdash.ingest.columns.profile import profile_columns
from fsdash.ingest.columns.times import looks_like_dates, read_times, spans_the_classes
from fsdash.ingest.names import ROW_NAMES, hint
from fsdash.ingest.options import LoadOptions
from fsdash.ingest.table.cells import spell
from fsdash.ingest.table.table import Table
from fsdash.wording import counted

FEATURES = ("number", "category")
MOST_LEVELS = 200
CHOSEN = "your choice"
_HELD_BY_ONE = ("label", "event", "group", "clip", "split", "time")
_SAVED_INDEX = (ROW_NAMES, "Unnamed: 0", "index", "level_0")
_SURELY_SUBJECT = re.compile(r"subj|patient|participant|donor|id$", re.IGNORECASE)
_PERSONAL_DATE = re.compile(r"birth|born|dob", re.IGNORECASE)

Proposal = tuple[str, str]  # a role and the reason for it


def chosen_roles(table: Table, options: LoadOptions) -> dict[int, str]:
    place = table.positions()
    chosen: dict[int, str] = {}
    for name, role in options.named_columns():
        if role == "label" and name not in place and options.labels is not None:
            continue  # the label file has answered to this name
        if role in _HELD_BY_ONE:
            chosen = {column: held for column, held in chosen.items() if held != role}
        chosen[place[name] if name in place else table.find(name)] = role
    return chosen


class Columns:
    """Every column's role. Only `rows` are looked at: the labelled ones outside the file's own test part."""

    def __init__(
        self,
        table: Table,
        settled: dict[int, Proposal],
        rows: np.ndarray,
        labels: Labels | None,
        ruled_out: set[str],
    ) -> None:
        self.table, self.rows, self._ruled_out = table, rows, ruled_out
        self.y = y = labels.y[rows] if labels and labels.kind == "classes" else None
        self.profile = profile = profile_columns(table, rows)
        self.roles = ["number"] * len(table.names)
        self.reasons: dict[int, str] = {}
        self.flags: dict[int, str] = {}
        self.holder = {role: column for column, (role, _) in settled.items() if role in _HELD_BY_ONE}
        self._levels: dict[int, tuple[np.ndarray, list[str]]] = {}
        self._long_columns = (profile.whole & (profile.high >= 10**5)).sum()
        self._text_columns = profile.text.sum()
        self._other_labels = {} if y is None else other_labels(table, profile, self.holder["label"], rows, y)
        if labels and y is None:
            self._other_labels = copies_of_amount(table, rows, labels.y[rows])
        # A subject's id outranks any other that repeats, wherever it stands.
        looked_at = sorted(self._worth_a_look() | set(settled), key=lambda c: (self._hint(c) != "subject", c))
        for column in looked_at:
            role, reason = settled[column] if column in settled else self._propose(column)
            if role == "feature":
                role = "category" if self._is_categorical(column) else "number"
            if role in _HELD_BY_ONE and self.holder.setdefault(role, column) != column:
                role, reason = "ignored", f"{reason}, but {table.names[self.holder[role]]!r} is the {role}"
            self.roles[column] = role
            if reason:
                self.reasons[column] = reason
        for column in np.flatnonzero(~(profile.high > profile.low)).tolist():
            if self.roles[column] == "number" and (column not in settled or not profile.numbers[column]):
                empty = not profile.numbers[column]
                self.roles[column] = "ignored"
                self.reasons[column] = (
                    f"constant: always {spell(profile.low[column])}"
                    if not empty
                    else "it holds no number"
                    if profile.dirty[column]
                    else "empty"
                )

    def having(self, *roles: str) -> np.ndarray:
        return np.flatnonzero([role in roles for role in self.roles])

    def levels(self, column: int) -> tuple[np.ndarray, list[str]]:
        """A code for each of the table's rows, and the levels that occur in `rows`. Any other is a gap."""
        if column not in self._levels:
            cells = self.table.cells(column)
            own, levels = unified(cells[self.rows], level_key)
            codes = own if len(own) == len(cells) else coded_as(cells, levels)
            self._levels[column] = codes.astype(np.int32), levels
        return self._levels[column]

    def _is_categorical(self, column: int) -> bool:
        return bool(self.profile.text[column]) or self.table.names[column] in self.table.nominal

    def _is_near_an_edge(self, column: int) -> bool:
        width = self.table.width
        return column >= width or (
            not self.table.transposed and (width <= 200 or not 20 <= column < width - 20)
        )

    def _hint(self, column: int) -> str | None:
        """Deep in a wide table, "patient" is a word's count and "ID" a gene."""
        trusted = self.profile.text[column] or self._is_near_an_edge(column)
        return hint(self.table.names[column]) if trusted else None

    def _worth_a_look(self) -> set[int]:
        """The rest are numbers, and get no work a column."""
        table, profile, count = self.table, self.profile, len(self.rows)
        span = profile.high.astype(float) - profile.low + 1
        counts_rows = profile.whole & (count >= 12) & (span >= count) & (span <= table.n_rows)
        special = {*table.declared, *table.nominal}
        near = (c for c, name in enumerate(table.names) if name in special or self._is_near_an_edge(c))
        return {*np.flatnonzero(profile.text | counts_rows).tolist(), *near, *self._other_labels}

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
        if column in self._other_labels:
            return "ignored", self._other_labels[column]
        proposals = self._for_words(column) if self._is_categorical(column) else self._for_numbers(column)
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
        if not self.profile.whole[column] or len(values) < len(self.rows) / 2:
            return
        if found in ("subject", "clip", "id", "index", "split"):
            yield from self._by_name(column, found)
        classes = 0 if self.y is None else int(self.y.max()) + 1
        if reason := counter_reason(values, classes, leading=column == 0 and not self.table.transposed):
            yield "id", reason
        if self._long_columns <= 2 and is_serial_number(
            values, unnamed_first=column == 0 and not self.table.named
        ):
            yield "id", "long whole numbers that hardly repeat"

    def _for_words(self, column: int) -> Iterator[Proposal]:
        codes, levels = self.levels(column)
        codes = codes[self.rows]
        filled, count = int((codes >= 0).sum()), len(levels)
        if count < 2:
            yield "ignored", f"constant: always {levels[0][:40]}" if levels else "empty"
        if looks_like_dates(levels):
            yield self._as_time(column, "it holds dates")
        if (found := self._hint(column)) in ("subject", "clip", "id", "index"):
            yield from self._by_name(column, found)
        prose = sum(level.count(" ") for level in levels[:50]) > 2 * len(levels[:50])
        if count >= max(5, 0.9 * filled) and not prose and filled > len(codes) / 2:
            yield "id", "nearly every row has its own value"
        if count > max(10, filled / 2) or count >= max(5, 0.9 * filled):
            yield "ignored", f"free text or codes: {count:,} different values in {counted(filled, 'cell')}"
        if count > MOST_LEVELS:
            yield "ignored", f"too many levels for a category: {count:,}"
        # Among thousands of genotypes, one that matches the label is the finding, or chance.
        is_one_of_many = self._text_columns > 200 and not self._is_near_an_edge(column)
        if self.y is not None and not is_one_of_many and restates(codes, self.y):
            yield "ignored", "it restates the label"

    def _by_name(self, column: int, found: str) -> Iterator[Proposal]:
        codes, levels = self.levels(column)
        sizes = np.bincount(codes[self.rows][codes[self.rows] >= 0])
        count, filled = len(levels), sizes.sum()
        enough = 0.9 * filled if found in ("id", "index") else filled
        if found == "split":
            if count <= 20:
                yield "ignored", "it numbers folds or parts"
        elif count >= enough or (
            found == "index" and count >= 10 and self.table.names[column] in _SAVED_INDEX
        ):
            yield "id", "a saved row index" if found == "index" else "its name says so, and it hardly repeats"
        elif found == "index" or sizes.max() > 0.6 * filled:
            return
        elif found == "clip":
            yield self._as_unit(column, "clip", f"it names {counted(count, 'clip')}")
        elif count >= (10 if found == "id" else 3 if _SURELY_SUBJECT.search(self.table.names[column]) else 6):
            yield self._as_unit(column, "group", f"an id that repeats, with {count:,} different values")
        elif self.y is None or not restates(codes[self.rows], self.y):
            yield "category", "a few codes"
        else:
            yield "ignored", "it restates the label"

    def _as_unit(self, column: int, role: str, reason: str) -> Proposal:
        codes, levels = self.levels(column)
        if role == "clip" and self.y is not None and pairs(codes[self.rows], self.y) > len(levels):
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
        if (unit := self.holder.get("group", self.holder.get("clip"))) is not None:
            times = latest_of_unit(times, self.levels(unit)[0][self.rows])
        if self.y is not None and not spans_the_classes(times, self.y):
            return "ignored", f"{reason}, but a past/future split would leave a part without a class"
        return "time", reason


def coded_as(cells: np.ndarray, levels: list[str]) -> np.ndarray:
    """Each cell's index into `levels`, or -1."""
    codes, found = unified(cells, level_key)
    place = {level_key(level): index for index, level in enumerate(levels)}
    return np.array([*(place.get(level_key(level), -1) for level in found), -1])[codes]
