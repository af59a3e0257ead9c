"""Which rows belong together: by a column that is named so, by one that behaves so, or by part of a name."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from fsdash.ingest.columns.classes import group_cells
from fsdash.ingest.columns.copies import first_copies
from fsdash.ingest.columns.identifiers import filled_down
from fsdash.ingest.columns.labels import Labels
from fsdash.ingest.columns.name_parts import Part, before_last_separator, named_subject, shared_parts
from fsdash.ingest.columns.relatedness import Relatedness
from fsdash.ingest.columns.roles import Columns
from fsdash.ingest.names import hint, names_a_quantity
from fsdash.ingest.options import CHECK, LoadOptions
from fsdash.wording import counted

_MOST_NESTED = 3  # slides within specimens within patients
_MOST_NAME_COLUMNS = 5


@dataclass(frozen=True, eq=False)
class Grouping:
    column: int
    cells: np.ndarray  # one for each of the table's rows; "" where a row is in no group
    part: Part | None = None  # of the column's cells, where not all of them names the group
    filled_down: bool = False

    @cached_property
    def codes(self) -> np.ndarray:
        return _codes(self.cells)


class Groups:
    """Gives `columns` the roles that follow from the grouping."""

    def __init__(
        self, columns: Columns, labels: Labels | None, options: LoadOptions, names: int | None
    ) -> None:
        """`names` is the column that names the rows."""
        self._columns, self._table, self._labels, self._options = columns, columns.table, labels, options
        self.notes: list[str] = []
        self.problem: str | None = None
        self.used: Grouping | None = None
        self.by_name: Grouping | None = None  # what grouping by a part of the names gives, used or not
        if options.no_group:
            return
        named = columns.holder.get("group")
        self.used = None if named is None else self._whole(named, fill=True)
        if labels is not None and (named is None or not self._is_certain(named)):
            self._search(labels)
        self._offer_prefix(names if named is None else named)
        if self.used is not None:
            self._take(self.used, named)

    def _is_certain(self, column: int) -> bool:
        name = self._table.names[column]
        return column in self._columns.settled or name in self._table.declared or hint(name) == "subject"

    def _whole(self, column: int, fill: bool) -> Grouping:
        cells = group_cells(self._table, column)
        if fill and (filled := filled_down(cells)) is not None:
            return Grouping(column, filled, filled_down=True)
        return Grouping(column, cells)

    def _cut(self, column: int, part: Part) -> Grouping:
        return Grouping(column, group_cells(self._table, column, part), part)

    def _search(self, labels: Labels) -> None:
        """Takes the finest grouping for which there is evidence, then any that holds its groups whole."""
        # Copies agree in every column, which is no evidence for any of them.
        rows = self._columns.rows[np.unique(first_copies(self._columns))]
        judge, current = Relatedness(self._columns, labels, rows), self.used
        if (clip := self._columns.holder.get("clip")) is not None and current is None:
            current = self._whole(clip, fill=True)
        elif current and not judge.names_are_groups(current.codes[judge.rows]):
            current = None  # an id that repeats, such as a batch's, may have nothing to do with the label
        for _ in range(_MOST_NESTED):
            if current is not None:
                judge = Relatedness(self._columns, labels, _one_each(current.codes, rows))
            found = [g for g in self._candidates(judge) if current is None or _holds(g, current, rows)]
            if not found:
                return
            # Words come first, since a subject's age or weight may tell the subjects apart as well.
            is_text = self._columns.profile.text
            current = self.used = max(found, key=lambda g: (is_text[g.column], g.codes.max()))

    def _candidates(self, judge: Relatedness) -> Iterator[Grouping]:
        columns = self._columns
        open_to_guess = [c for c in columns.looked_at if c not in columns.settled and c not in columns.leaks]
        open_to_guess = [
            c for c in open_to_guess if columns.roles[c] != "time" and not columns.is_one_of_many(c)
        ]
        words = [c for c in open_to_guess if columns.is_categorical(c)]
        numbers = np.setdiff1d(open_to_guess, words).astype(int)
        for column in words:
            codes, levels = columns.levels(column)
            numbered = all(any(map(str.isdigit, level)) for level in levels[:20])
            if len(levels) > 4 and judge.words_are_groups(column, codes[judge.rows], numbered):
                yield self._whole(column, fill=False)
        for column, values in zip(numbers.tolist(), columns.sample(judge.rows, numbers).T, strict=True):
            if judge.numbers_are_groups(column, pd.factorize(values, sort=True)[0]):
                yield self._whole(column, fill=False)
        for column in open_to_guess:
            if self._may_be_written_once(column) and (found := self._whole(column, fill=True)).filled_down:
                codes = found.codes[judge.rows]
                if judge.words_are_groups(column, codes, True) and judge.alike(column, codes):
                    yield found
        if self._options.group_by_prefix is not False:
            yield from self._from_names(judge)

    def _may_be_written_once(self, column: int) -> bool:
        profile, rows = self._columns.profile, len(self._columns.rows)
        filled = profile.numbers[column] + profile.dirty[column]
        return bool(profile.whole[column] and 4 < filled < 0.8 * rows)

    def _from_names(self, judge: Relatedness) -> Iterator[Grouping]:
        for column, parts in self._name_parts.items():
            index, names = pd.factorize(self._table.cells(column, judge.rows))
            for part in parts:
                codes = _codes(np.array([part(name).casefold() for name in names], dtype=object))[index]
                subjects = part is named_subject and codes.max() < len(codes) / 1.5 and judge.can_split(codes)
                if subjects or judge.names_are_groups(codes):
                    yield self._cut(column, part)

    @cached_property
    def _name_parts(self) -> dict[int, list[Part]]:
        columns, found = self._columns, {}
        holders = [c for c in columns.having("id", "clip", "group").tolist() if columns.profile.text[c]]
        for column in holders[:_MOST_NAME_COLUMNS]:
            names = np.unique(self._table.cells(column, columns.rows))
            found[column] = [named_subject] * bool(named_subject(names[-1])) + shared_parts(names)
        return found

    def _offer_prefix(self, column: int | None) -> None:
        wanted, used = self._options.group_by_prefix, self.used
        if used and used.part:
            self.by_name = used
        if column is None or self.by_name:
            return
        ids = self._table.cells(column)
        if all(before_last_separator(text) != text for text in ids[:20] if text):
            prefixes, count = self._cut(column, before_last_separator), len(set(ids))
            self.by_name = prefixes if 3 <= prefixes.codes.max() + 1 <= count / 1.5 else None
        if self.by_name is None:
            if wanted:
                self.problem = (
                    f"The ids in {self._table.names[column]!r} share no prefixes, as 309_1 and 309_2 would. "
                    "Choose another group column, or do not group by prefix."
                )
            return
        subjects = not used and hint(self._table.names[column]) == "subject" and prefixes.codes.max() >= 9
        # A group column that never repeats can only have been chosen for its prefixes.
        if wanted or (
            wanted is None and (subjects or (used and used.column == column and count == len(ids)))
        ):
            self.used = prefixes

    def _take(self, used: Grouping, named: int | None) -> None:
        columns, name = self._columns, self._table.names[used.column]
        groups = counted(len(set(used.cells[columns.rows]) - {""}), "group")
        if named not in (None, used.column):
            columns.assign(named, "ignored", f"{columns.reasons[named]}, but {name!r} is the group")
        if used.filled_down:
            self.notes.append(
                f"Each id in {name!r} is written once, so it was filled down to the rows below it."
            )
        if used.part:
            row = np.flatnonzero(used.cells != "")[0]
            example = f"{self._table.cells(used.column)[row][-60:]} → {used.cells[row][-60:]}"
            guess = (
                "" if self._options.group_by_prefix or used.column in columns.settled else " This is a guess."
            )
            self.notes.append(f"Rows are grouped by a part of {name!r} ({example}), into {groups}.{guess}")
        elif used.column != named:
            # Measured once a subject, a number reveals the subjects and is still a feature.
            is_measured = names_a_quantity(name) or not columns.profile.whole[used.column]
            if not is_measured or columns.roles[used.column] != "number":
                columns.assign(used.column, "group", "a guess: its values seem to name subjects")
            self.notes.append(
                f"{CHECK}rows are grouped by {name!r}, into {groups}. This is a guess: rows that share a value "
                "of it are alike or share their label, as a subject's rows do. If it is a feature, give it that role."
            )


def _codes(cells: np.ndarray) -> np.ndarray:
    return pd.factorize(np.where(cells == "", np.nan, cells), sort=True)[0]


def _one_each(codes: np.ndarray, rows: np.ndarray) -> np.ndarray:
    own = codes[rows]
    return rows[np.union1d(np.unique(own, return_index=True)[1], np.flatnonzero(own < 0))]


def _holds(outer: Grouping, inner: Grouping, rows: np.ndarray) -> bool:
    """Whether each inner group lies inside one outer group."""
    codes = np.column_stack([inner.codes[rows], outer.codes[rows]])
    pairs = np.unique(codes[codes[:, 0] >= 0], axis=0)
    return len(pairs) == len(np.unique(pairs[:, 0])) and bool((pairs >= 0).all())
