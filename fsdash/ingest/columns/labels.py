"""Reads the label as classes, as a number, or as a time to an event."""

from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from fsdash.errors import InputError
from fsdash.ingest.columns.classes import class_key, read_classes
from fsdash.ingest.columns.events import event_levels, event_values
from fsdash.ingest.columns.label_kind import propose_kind
from fsdash.ingest.options import CHECK, LoadOptions
from fsdash.ingest.table.cells import is_missing_among_numbers
from fsdash.ingest.table.table import Table
from fsdash.wording import counted, listing

_MOST_WORDS = 0.2  # of a numeric label's cells


@dataclass(frozen=True, eq=False)
class Labels:
    kind: str
    y: np.ndarray  # as a Dataset holds them, for all of the table's rows
    known: np.ndarray  # False for a row that is left out
    notes: list[str]
    class_names: list[str] = field(default_factory=list)
    found: dict[str, int] = field(default_factory=dict)  # class sizes before any was dropped or merged
    event_values: list[str] = field(default_factory=list)

    @cached_property
    def codes(self) -> np.ndarray:
        """Equal for the rows that have the same label."""
        if self.kind == "classes":
            return self.y
        return np.unique(np.nan_to_num(self.y), axis=0, return_inverse=True)[1].ravel()


def kind_of(table: Table, column: int, learning: np.ndarray) -> str:
    values = table.values(column)[learning]
    words = table.words.non_numbers()[:, [column]].toarray().ravel()[learning] > 0
    if table.names[column] in table.nominal or words.sum() > _MOST_WORDS * (~np.isnan(values) | words).sum():
        return "classes"
    return propose_kind(values)


def class_labels(table: Table, column: int, options: LoadOptions) -> Labels:
    y, names, found, notes = read_classes(table, column, options)
    return Labels("classes", y, y >= 0, notes, names, found)


def number_labels(table: Table, column: int) -> Labels:
    name, y = table.names[column], table.values(column)
    known = ~np.isnan(y)
    words = [cell for cell in table.cells(column, ~known) if cell and not is_missing_among_numbers(cell)]
    some = listing(list(dict.fromkeys(words)), 3)
    if len(words) > _MOST_WORDS * (known.sum() + len(words)):
        raise InputError(
            f"The label {name!r} holds text, such as {some}, where numbers are needed. Read it as classes, "
            "or choose another label column."
        )
    notes = (
        [f"Left out {counted(blank, 'row')} with no label."] if (blank := (~known).sum() - len(words)) else []
    )
    if words:
        notes.append(f"{CHECK}left out {counted(len(words), 'row')} whose label is no number: {some}.")
    return Labels("number", y, known, notes)


def survival_labels(table: Table, time: int, event: int, chosen: list[str]) -> Labels:
    times, name = number_labels(table, time), table.names[event]
    codes, levels = event_levels(table, event)
    happened = event_values(name, levels, chosen)
    known, notes = times.known & (codes >= 0), list(times.notes)
    events = np.array([*(level in happened for level in levels), False])[codes]
    censored = [level for level in levels if level not in happened]
    blank = times.known & (codes < 0)
    if happened and not censored and blank.any():  # only the events were ticked
        known, censored = times.known, ["blank"]
    elif blank.any():
        notes.append(f"Left out {counted(int(blank.sum()), 'row')} with no value in {name!r}.")
    # These are coded both ways round in published data.
    doubtful = not chosen and ("2" in levels or "cens" in name.lower())
    notes.append(
        f"{CHECK + 'in' if doubtful else 'In'} {name!r}, {listing(happened) or 'no value'} means that the "
        f"event happened ({counted(int(events[known].sum()), 'row')}), and {listing(censored) or 'no value'} "
        f"that the row is censored ({counted(int((~events[known]).sum()), 'row')})."
    )
    y = np.where(known[:, None], np.column_stack([times.y, events]), np.nan)
    return Labels("survival", y, known, notes, event_values=happened)


def new_survival(table: Table, times: np.ndarray, event: str, happened: list[str]) -> np.ndarray:
    """Other rows' labels. `happened` are the study's own event values: alone, a 1 could mean either."""
    codes, levels = event_levels(table, table.find(event))
    keys = {class_key(value) for value in happened}
    if not keys & set(map(class_key, levels)) and not all(map(str.isdecimal, [*levels, *keys])):
        with suppress(InputError):  # written in other words than the study's
            keys = set(map(class_key, event_values(event, levels, [])))
    events = np.array([*(class_key(level) in keys for level in levels), np.nan])[codes]
    y = np.column_stack([times, events])
    return np.where(np.isnan(y).any(axis=1, keepdims=True), np.nan, y)
