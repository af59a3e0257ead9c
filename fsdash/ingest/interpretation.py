"""What each row and column of a table is, given the user's options. Every problem is noted on the way."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from fsdash.data.dataset import TEST, TRAIN
from fsdash.data.split import latest_of_group, past_and_future
from fsdash.errors import InputError
from fsdash.ingest.columns.batches import find_batch
from fsdash.ingest.columns.classes import group_cells
from fsdash.ingest.columns.copies import COPIES, copied_rows, first_copies, firsts, linked_sets
from fsdash.ingest.columns.flags import flag_features
from fsdash.ingest.columns.groups import Groups
from fsdash.ingest.columns.identifiers import filled_down
from fsdash.ingest.columns.label_choice import LabelChoice, holder
from fsdash.ingest.columns.labels import Labels
from fsdash.ingest.columns.oversampling import interpolated_rows, near_copies
from fsdash.ingest.columns.predefined_split import find_split, read_parts
from fsdash.ingest.columns.restatements import set_aside_restatements
from fsdash.ingest.columns.roles import CHOSEN, FEATURES, NO_TIME_SPLIT, Columns, Proposal, chosen_roles
from fsdash.ingest.columns.structure import skewed_counts
from fsdash.ingest.columns.times import read_times, spans_the_classes
from fsdash.ingest.names import hint
from fsdash.ingest.options import CHECK, LoadOptions
from fsdash.ingest.table.table import Table
from fsdash.wording import counted, listing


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
        # Later patients were followed for a shorter time, so dates do not split survival data unasked.
        no_time = self.parts is not None or self.label.kind == "survival"
        ruled_out = {"group"} if options.no_group else set()
        ruled_out |= {"time"} if no_time else set()
        self.columns = Columns(table, self._settled, rows, labels, ruled_out)
        if labels is not None and not options.no_group and (made_up := interpolated_rows(self.columns)).any():
            self.notes.append(
                f"{CHECK}left out {counted(int(made_up.sum()), 'row')} that lie exactly between two others of "
                "their class, as oversampling by SMOTE makes them. With them the test score would be too high. "
                "Switch grouping off to keep them."
            )
            self.rows = np.setdiff1d(self.rows, rows[made_up])
            self.columns = Columns(table, self._settled, rows[~made_up], labels, ruled_out)
        self.grouping = Groups(self.columns, labels, options, self._best_id_column())
        problems += filter(None, [self.grouping.problem])
        self.notes += self.grouping.notes
        self.group, self.groups = self._read_groups()
        self.clips = self._read_clips()
        self.times: np.ndarray | None = None
        with noting(problems):
            self._split_by_time(ruled_out)
        self.batch: int | None = None
        with noting(problems):
            self._find_batch()
        if labels is not None:
            self.notes += set_aside_restatements(self.columns, labels)
            if not options.no_group and self.clips is None and self.times is None:
                self._group_copies(labels)
        self.features = self.columns.having(*FEATURES)
        self.notes += flag_features(self.columns, labels)
        self.skewed = skewed_counts(self.columns)
        self.id_column = self._best_id_column()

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
        names, ids = self.table.names, self.columns.having("id").tolist()
        return min(
            ids,
            key=lambda c: (
                c not in self._settled,
                names[c] not in self.table.declared,
                hint(names[c]) == "index",
            ),
            default=None,
        )

    def _read_groups(self) -> tuple[str | None, np.ndarray | None]:
        if (used := self.grouping.used) is None:
            return None, None
        name, groups = self.table.names[used.column], row_names(self.rows, used.cells[self.rows])
        if blank := int((used.cells[self.rows] == "").sum()):
            self.notes.append(
                f"{CHECK}{blank:,} of the {len(groups):,} rows have no group in {name!r}, so each stands alone "
                "in the split. If some of them are related, the test score may be too high."
            )
        if self.parts is not None:
            tested = self.parts[self.rows] == TEST
            if both := sorted(set(groups[tested].tolist()) & set(groups[~tested].tolist())):
                self.notes.append(
                    f"{CHECK}the file's own split has {counted(len(both), 'group')} of {name!r} on both "
                    f"sides ({listing(both, 3)}), so its test score may be too high."
                )
        return name, groups

    def _read_clips(self) -> np.ndarray | None:
        if (column := self.columns.holder.get("clip")) is None:
            return None
        cells = group_cells(self.table, column)
        filled = filled_down(cells)
        clips = row_names(self.rows, (cells if filled is None else filled)[self.rows])
        codes = self.rows * 0 if self.labels is None else self.labels.codes[self.rows]
        if len(set(zip(clips, codes, strict=True))) > len(set(clips)):
            self.problems.append(
                f"Some clips in {self.table.names[column]!r} have rows with several labels, so they have no "
                "one label to vote on. Make that column the group instead."
            )
        return clips

    def _split_by_time(self, ruled_out: set[str]) -> None:
        """Once the future rows are known, the features' roles are proposed again without them."""
        columns, groups = self.columns, self.clips if self.groups is None else self.groups
        if (column := columns.holder.get("time")) is None:
            return
        times = read_times(self.table, column)[self.rows]
        guessed = column not in self._settled and self.table.names[column] not in self.table.declared
        if (
            guessed
            and groups is not None
            and not spans_the_classes(latest_of_group(times, groups), columns.y)
        ):
            columns.assign(column, "ignored", columns.reasons[column] + NO_TIME_SPLIT)
            return
        self.times = times
        self.notes.append(
            f"{self.table.names[column]!r} is {'taken for ' * guessed}the time: the past trains, the future tests."
        )
        if self.parts is None:
            past = np.delete(self.rows, past_and_future(times, groups)[TEST])
            kept = {c: (columns.roles[c], columns.reasons[c]) for c in columns.holder.values()}
            self.columns = Columns(self.table, kept | self._settled, past, self.labels, ruled_out)

    def _find_batch(self) -> None:
        self.batch = find_batch(self.columns)
        if self.batch is not None and self.batch not in self._settled:
            self.notes.append(
                f"{self.table.names[self.batch]!r} is taken for the batch, so it is no feature. Results scores each "
                "batch when it is left out."
            )

    def _group_copies(self, labels: Labels) -> None:
        columns, rows = self.columns, self.columns.rows
        first = copied_rows(columns, near_copies(columns, first_copies(columns)), labels.codes[rows])
        if first is None:
            return
        own = np.arange(len(self.rows))
        groups = row_names(self.rows) if self.groups is None else self.groups
        places = np.searchsorted(self.rows, rows)
        sets = linked_sets(np.append(own, places), np.append(firsts(groups), places[first]), len(own))
        # Copies within groups are on one side already, and a few common rows may join nearly all groups.
        if self.groups is not None and (
            len(set(sets)) == len(set(groups)) or np.bincount(sets).max() > len(own) / 2
        ):
            return
        self.group, self.groups = self.group or COPIES, groups[sets]
        self.notes.append(
            f"{CHECK}{len(rows) - len(np.unique(first)):,} of the {len(rows):,} rows repeat an earlier row's "
            "features, exactly or nearly. Each stays with its copies in the split, or the test score would be too high."
        )


def row_names(rows: np.ndarray, cells: np.ndarray | None = None) -> np.ndarray:
    """A row with no id or group stands alone. The longest text sets the array's width, so it is cut."""
    named = zip([""] * len(rows) if cells is None else cells, rows.tolist(), strict=True)
    return np.array([cell[-200:] or f"row {row + 1}" for cell, row in named], dtype=str)
