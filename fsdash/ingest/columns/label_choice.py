"""Settles the label: its column, its kind, and the rows that have one."""

from dataclasses import replace

import numpy as np

from fsdash.errors import InputError
from fsdash.ingest.columns.classes import small_classes, too_small, unusable_label
from fsdash.ingest.columns.events import event_columns, survival_pairs
from fsdash.ingest.columns.label_guess import guess_label
from fsdash.ingest.columns.labels import Labels, class_labels, kind_of, number_labels, survival_labels
from fsdash.ingest.columns.roles import CHOSEN, Proposal
from fsdash.ingest.options import CHECK, SMALLEST_CLASS, LoadOptions
from fsdash.ingest.table.table import Table
from fsdash.targets.table import TARGETS
from fsdash.wording import counted, listing


class LabelChoice:
    """Adds the columns that it uses to `settled`. What was found before a problem stays, to be shown."""

    def __init__(
        self, table: Table, options: LoadOptions, settled: dict[int, Proposal], learning: np.ndarray
    ) -> None:
        self._table, self._options, self._settled, self._learning = table, options, settled, learning
        self.column, self.event = (holder(settled, role) for role in ("label", "event"))
        self.kind = options.target or "classes"
        self.labels: Labels | None = None
        self.small: dict[str, int] = {}
        self.notes: list[str] = []

    def read(self) -> None:
        table, options = self._table, self._options
        taken = {column for column, (role, _) in self._settled.items() if role not in ("label", "event")}
        label = self.column = self._find_label(taken)
        pairs = survival_pairs(table, taken, label)
        wants_survival = options.target == "survival" or (not options.target and self.event is not None)
        if wants_survival or (not options.target and label in pairs):
            self.kind = "survival"
            self.event = self._find_event(label, pairs)
        elif not options.target:
            self.kind = kind_of(table, label, self._learning)
        if self.kind != "survival" and self.event is not None:
            self._settled[self.event], self.event = ("ignored", "the event of a survival time"), None
        self._set_aside_other_outcomes(pairs)
        if self.event is not None:
            labels = survival_labels(table, label, self.event, options.event_values)
        elif self.kind == "number":
            labels = number_labels(table, label)
        else:
            labels = self._classes(label)
        self._check(table.names[label], labels)
        self.labels = labels
        self.notes += [*self._kind_note(table.names[label], labels), *labels.notes]

    def _find_label(self, taken: set[int]) -> int:
        table, column = self._table, self.column
        survival = self._options.target == "survival" or self.event is not None
        pairs = survival_pairs(table, taken) if survival else {}
        if survival and column not in pairs and (column is None or column in pairs.values()):
            event = self.event if column is None else column
            if (time := next((t for t in pairs if event in (None, pairs[t])), None)) is not None:
                self._settled.pop(pairs[time], None)
                self._settled[time] = ("label", f"the time to {table.names[pairs[time]]!r}")
                return time
            raise InputError("Survival needs a column of times. Choose it with the label option.")
        if column is not None:
            return column
        if (guess := guess_label(table, frozenset(self._settled), self._options.target)) is None:
            raise InputError(_no_label(table))
        self._settled[guess.column] = ("label", guess.reason)
        if not guess.sure:
            self.notes.append(f"{CHECK}the label {table.names[guess.column]!r} is {guess.reason}.")
        return guess.column

    def _find_event(self, time: int, pairs: dict[int, int]) -> int:
        event = pairs.get(time) if self.event is None else self.event
        if event is None:
            free = [column for column in range(len(self._table.names)) if column not in self._settled]
            if len(found := event_columns(self._table, free)) != 1:
                raise InputError(
                    f"Survival needs a column that says whether the event happened at the time "
                    f"{self._table.names[time]!r}. Choose it with the event option, or read the label as a number."
                )
            event = found[0]
        self._settled[event] = ("event", CHOSEN if event == self.event else "its name and values say so")
        return event

    def _set_aside_other_outcomes(self, pairs: dict[int, int]) -> None:
        """How long a row was followed is known only afterwards, so it is no feature."""
        names = self._table.names
        for time, event in pairs.items():
            self._settled.setdefault(time, ("ignored", f"an outcome: the time to {names[event]!r}"))
            self._settled.setdefault(event, ("ignored", f"an outcome: the event of {names[time]!r}"))
        if pairs and self.kind != "survival" and not self._options.target:
            time, event = next(iter(pairs.items()))
            self.notes.append(
                f"{CHECK}{names[time]!r} and {names[event]!r} look like survival, so neither is a feature. To "
                f"predict survival, choose {names[time]!r} as the label."
            )

    def _classes(self, column: int) -> Labels:
        name, labels = self._table.names[column], class_labels(self._table, column, self._options)
        if reason := unusable_label(name, labels.class_names, int(labels.known.sum())):
            raise InputError(reason)
        self._check(name, labels)
        small = self.small = small_classes(labels.y, labels.class_names, self._learning)
        if not small:
            return labels
        kept = np.array([*(name not in small for name in labels.class_names), False])
        known = kept[labels.y]
        parts = (self._learning, ~self._learning)
        if kept.sum() < 2 or any(known[part].sum() < labels.known[part].sum() / 2 for part in parts):
            self.labels = labels
            raise InputError(too_small(name, small, labels.known))
        self.notes.append(
            f"{CHECK}left out {counted(int((labels.known & ~known).sum()), 'row')} of "
            f"{counted(len(small), 'class')} too small to split: {listing(list(small), 12)}. A class needs "
            f"{SMALLEST_CLASS} rows, or 2 outside the file's own test rows."
        )
        names = [name for name in labels.class_names if name not in small]
        return replace(
            labels, y=np.where(known, kept.cumsum()[labels.y] - 1, -1), known=known, class_names=names
        )

    def _check(self, name: str, labels: Labels) -> None:
        if not labels.known[self._learning].any():
            which = "training row" if labels.known.any() else "row"
            raise InputError(f"No {which} has a label in {name!r}. Choose another label column.")
        if not self._learning.all() and not labels.known[~self._learning].any():
            raise InputError(
                f"No test row has a label in {name!r}. Add their labels, or go without that test part and "
                "apply the finished model to those rows instead."
            )
        if labels.kind != "classes":
            for rows in (labels.known, labels.known & self._learning):
                TARGETS[labels.kind]([]).checked(labels.y[rows], name)

    def _kind_note(self, name: str, labels: Labels) -> list[str]:
        if self.event is not None:
            return [
                f"The label is survival: the time {name!r} to the event {self._table.names[self.event]!r}."
            ]
        if self._options.target:
            return []
        if self.kind == "number":
            count = len(np.unique(labels.y[labels.known & self._learning]))
            return [
                f"The label {name!r} is read as a number, since it has {count:,} different values. It can be "
                "read as classes instead."
            ]
        if len(labels.class_names) > 2 and all(
            n.lstrip("-").replace(".", "").isdecimal() for n in labels.found
        ):
            return [
                f"The numbers in the label {name!r} are read as {len(labels.class_names):,} classes. It can be "
                "read as a number instead."
            ]
        return []


def holder(settled: dict[int, Proposal], role: str) -> int | None:
    return next((column for column, (held, _) in settled.items() if held == role), None)


def _no_label(table: Table) -> str:
    if table.lost_labels:
        return table.lost_labels
    if len(table.names) == 1:
        return (
            f"The file reads as one column, {table.names[0][:60]!r}. Set its separator; or, if each whole line "
            "is in quotation marks, split it with a spreadsheet's Text to Columns and save it again."
        )
    return (
        "No label was found: no column is named like one or holds classes. Choose a column, which may "
        "be continuous, with the label option, or give a second file with the labels option."
    )
