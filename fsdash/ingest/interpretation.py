"""From a table and the user's options to a data set, noting every problem on the way."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from fsdash.data.dataset import TEST, TRAIN, Dataset
from fsdash.errors import InputError
from fsdash.ingest.columns.copies import COPIES, copied_rows
from fsdash.ingest.columns.events import EVENT_IS
from fsdash.ingest.columns.flags import flag_features
from fsdash.ingest.columns.identifiers import Prefixes, id_prefixes, names_subjects
from fsdash.ingest.columns.label_choice import LabelChoice, holder
from fsdash.ingest.columns.predefined_split import find_split, read_parts
from fsdash.ingest.columns.roles import CHOSEN, FEATURES, Columns, Proposal, chosen_roles
from fsdash.ingest.columns.structure import feature_blocks, image_map, skewed_counts, take_logarithms
from fsdash.ingest.columns.times import read_times
from fsdash.ingest.names import hint
from fsdash.ingest.options import CHECK, LoadOptions
from fsdash.ingest.table.table import Table
from fsdash.wording import counted, listing

_SPLIT_BY = ("parts", "groups", "clips", "times")


@contextmanager
def noting(problems: list[str]) -> Iterator[None]:
    """Carry on after a problem, so that the Data page can still show the table and let the user mend it."""
    try:
        yield
    except InputError as error:
        problems.append(str(error))


class Interpretation:
    def __init__(self, table: Table, options: LoadOptions, test_rows: int, problems: list[str]) -> None:
        """The table's last `test_rows` rows came from a test file."""
        self.table, self.options, self.problems = table, options, problems
        self.notes = list(table.notes)
        self._settled: dict[int, Proposal] = {}
        with noting(problems):
            self._settled = {column: (role, CHOSEN) for column, role in chosen_roles(table, options).items()}
        self.parts = self._read_parts(test_rows)
        learning = np.ones(table.n_rows, dtype=bool) if self.parts is None else self.parts != TEST
        self.label = LabelChoice(table, options, self._settled, learning)
        with noting(problems):
            self.label.read()
        self.notes += self.label.notes
        labels = self.labels = self.label.labels
        known = np.ones(table.n_rows, dtype=bool) if labels is None else labels.known
        self.rows, rows = np.flatnonzero(known), np.flatnonzero(known & learning)
        ruled_out = {"group": options.no_group, "time": self.parts is not None}
        self.columns = Columns(
            table, self._settled, rows, labels, {role for role in ruled_out if ruled_out[role]}
        )
        self.features = self.columns.having(*FEATURES)
        self.notes += flag_features(self.columns)
        self.skewed = skewed_counts(self.columns)
        self.id_column = self._best_id_column()
        self.prefixes, self.by_prefix = self._find_prefixes()

    def _read_parts(self, test_rows: int) -> np.ndarray | None:
        table, column, parts = self.table, holder(self._settled, "split"), None
        if column is None and holder(self._settled, "time") is None:
            column = find_split(table, self._settled)
        if column is not None:
            self._settled.setdefault(column, ("split", "the file's own split"))
            with noting(self.problems):
                parts = read_parts(table, column)
        if test_rows:
            parts = np.full(table.n_rows, TRAIN, dtype=np.int8) if parts is None else parts
            parts[-test_rows:] = TEST
        elif parts is not None and not (parts == TEST).any():
            parts[parts != TRAIN] = TEST
            self.notes.append("The file's split has no test rows, so its validation rows are the test rows.")
        return parts

    def _best_id_column(self) -> int | None:
        """A real id is worth more on a chart than a row's number."""
        ids = self.columns.having("id").tolist()
        return min(ids, key=lambda column: hint(self.table.names[column]) == "index", default=None)

    def _find_prefixes(self) -> tuple[Prefixes | None, bool]:
        """The prefixes that could be the groups, and whether they are."""
        columns, wanted = self.columns, self.options.group_by_prefix
        group = columns.holder.get("group")
        column = self.id_column if group is None else group
        if column is None or self.options.no_group:
            return None, False
        cells = self.table.cells(column)
        prefixes = id_prefixes(cells)
        if prefixes is None:
            if wanted:
                self.problems.append(
                    f"The ids in {self.table.names[column]!r} share no prefixes, as 309_1 and 309_2 would. "
                    "Choose another group column, or do not group by prefix."
                )
            return None, False
        if wanted is not None or group is not None:
            # A group column that never repeats can only have been chosen for its prefixes.
            return prefixes, len(set(cells)) == len(cells) if wanted is None else wanted
        subject = hint(self.table.names[column]) == "subject"
        return prefixes, columns.y is not None and names_subjects(
            prefixes.cells[columns.rows], columns.y, subject
        )

    @property
    def group_column(self) -> int | None:
        if self.options.no_group:
            return None
        return self.columns.holder.get("group", self.id_column if self.by_prefix else None)

    @property
    def group_count(self) -> int | None:
        if (column := self.group_column) is None:
            return None
        cells = self.prefixes.cells if self.by_prefix and self.prefixes else self.table.cells(column)
        return len(set(_filled(cells[self.rows], self.rows)))

    def dataset(self, name: str) -> Dataset:
        """Takes over the table's numbers."""
        assert self.labels is not None and self.label.column is not None
        table, columns, rows, features = self.table, self.columns, self.rows, self.features
        excluded = {
            table.names[column]: _why(role, columns.reasons.get(column, ""))
            for column, role in enumerate(columns.roles)
            if role not in (*FEATURES, "label")
        }
        if self.label.event is not None:
            excluded[table.names[self.label.event]] = EVENT_IS + json.dumps(self.labels.event_values)
        if not len(features):
            some = "; ".join(f"{column!r}: {why}" for column, why in list(excluded.items())[:3])
            raise InputError(
                f"No column is usable as a feature{f' ({some})' if some else ''}. Add columns that vary from "
                "row to row, check the separator, or give a column the role of a feature."
            )
        names = [table.names[column] for column in features]
        image, by_row = image_map(columns, features), self._by_row()
        values, categories = table.values_of(rows, features), {}
        X = values["X"]
        for place in np.flatnonzero(np.isin(features, columns.having("category"))):
            codes, categories[names[place]] = columns.levels(int(features[place]))
            X[:, place] = np.where(codes < 0, np.nan, codes)[rows]
        logged = np.flatnonzero(np.isin(features, self.skewed if self.options.log else []))
        take_logarithms(X, logged)
        if len(logged):
            self.notes.append(f"Took the logarithm of {counted(len(logged), 'feature')}.")
        if not self.options.no_group and all(by_row.get(key) is None for key in _SPLIT_BY):
            by_row |= self._copies_as_groups(X, self.labels.y[rows] if self.labels.class_names else 0 * rows)
        keep = {table.find(name) for name in self.options.keep}
        return Dataset(
            y=self.labels.y[rows],
            kind=self.labels.kind,
            event=None if self.label.event is None else table.names[self.label.event],
            feature_names=names,
            class_names=self.labels.class_names,
            name=name,
            label=table.names[self.label.column],
            categories=categories,
            always_keep=[table.names[column] for column in features.tolist() if column in keep],
            logged=[names[place] for place in logged],
            blocks=feature_blocks(names, table.blocks),
            image_shape=image and image[0],
            pixels=image and image[1],
            excluded=excluded,
            notes=self.notes,
            **values,
            **by_row,
        )

    def _by_row(self) -> dict[str, Any]:
        assert self.labels is not None
        table, rows, holder = self.table, self.rows, self.columns.holder
        fields: dict[str, Any] = {"parts": None if self.parts is None else self.parts[rows]}
        if self.id_column is not None:
            fields["row_ids"] = _filled(table.cells(self.id_column, rows), rows)
        elif len(rows) < table.n_rows:
            fields["row_ids"] = _filled(np.full(len(rows), "", dtype=object), rows)
        if (column := self.group_column) is not None:
            fields |= {"group": table.names[column], "groups": self._groups(column)}
        if "clip" in holder:
            clips = _filled(table.cells(holder["clip"], rows), rows)
            if len(set(zip(clips, self.labels.codes[rows], strict=True))) > len(set(clips)):
                raise InputError(
                    f"Some clips in {table.names[holder['clip']]!r} have rows of several classes, so they "
                    "have no one label to vote on. Make that column the group instead."
                )
            fields |= {"clip": table.names[holder["clip"]], "clips": clips}
        if "time" in holder:
            fields["times"] = read_times(table, holder["time"])[rows]
            self.notes.append(
                f"{table.names[holder['time']]!r} is the time: the past trains, the future tests."
            )
        return fields

    def _copies_as_groups(self, X: np.ndarray, y: np.ndarray) -> dict[str, Any]:
        if (first := copied_rows(X, y)) is None:
            return {}
        self.notes.append(
            f"{CHECK}{len(X) - len(np.unique(first)):,} of the {len(X):,} rows repeat an earlier row's features "
            "exactly. Each stays with its copies in the split, or the test score would be too high."
        )
        return {
            "group": COPIES,
            "groups": np.char.add("row ", (self.rows[first] + 1).astype(str)),
        }

    def _groups(self, column: int) -> np.ndarray:
        name, rows = self.table.names[column], self.rows
        if self.by_prefix and self.prefixes:
            groups = _filled(self.prefixes.cells[rows], rows)
            self.notes.append(
                f"Rows are grouped by the prefix of {name!r} ({self.prefixes.example}), into "
                f"{counted(self.prefixes.count, 'group')}."
            )
        else:
            groups = _filled(self.table.cells(column, rows), rows)
        if self.parts is not None:
            tested = self.parts[rows] == TEST
            if both := sorted(set(groups[tested].tolist()) & set(groups[~tested].tolist())):
                self.notes.append(
                    f"{CHECK}the file's own split has {counted(len(both), 'group')} of {name!r} on both "
                    f"sides ({listing(both, 3)}), so its test score may be too high."
                )
        return groups


def _filled(cells: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """A row with no id or group stands alone. The longest text sets the array's width, so it is cut."""
    return np.array(
        [cell[-200:] or f"row {row + 1}" for cell, row in zip(cells, rows, strict=True)], dtype=str
    )


def _why(role: str, reason: str) -> str:
    if role == "ignored":
        return "set aside by you" if reason == CHOSEN else reason
    return f"{'an id' if role == 'id' else f'the {role}'}: {reason}"
