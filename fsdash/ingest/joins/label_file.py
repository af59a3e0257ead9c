"""Joins the labels of a second file to a table: by id, or by position where there are no ids."""

import dataclasses
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from fsdash.errors import InputError
from fsdash.ingest.columns.label_guess import GUESS, Guess, guess_label
from fsdash.ingest.joins.id_matching import Match, best_match, id_columns, is_named_id, other_columns
from fsdash.ingest.names import distinct, hint
from fsdash.ingest.options import CHECK, LoadOptions
from fsdash.ingest.readers.formats import read_table
from fsdash.ingest.table.table import Table
from fsdash.ingest.table.text_cells import parse_cells
from fsdash.progress import Progress
from fsdash.wording import counted, listing

_FROM_THE_FILE = "from the label file"
_JOIN_BY_POSITION = "set the join option to position"


@contextmanager
def with_own_labels(table: Table, options: LoadOptions) -> Iterator[LoadOptions]:
    """The options, naming the label file that came with the table unless they name another."""
    if options.labels or table.label_file is None:
        yield options
        return
    name, content = table.label_file  # it may have come in an archive, which is no longer unpacked
    table.notes.append(f"The labels are from {name!r}.")
    with TemporaryDirectory(prefix="fsdash-") as folder:
        (path := Path(folder) / name).write_bytes(content)
        yield dataclasses.replace(options, labels=str(path))


def read_labels(options: LoadOptions, progress: Progress, header: int | None = None) -> Table:
    assert options.labels is not None
    own = LoadOptions(label=options.label, id=options.id, encoding=options.encoding, header=header)
    try:
        labels = read_table(options.labels, own, progress.quiet())
        if labels.n_rows <= 2 and labels.width > 5:  # all on one line, as in GenePattern's .cls
            line = np.array([labels.cells(column)[-1] for column in range(labels.width)], dtype=object)
            numbers, words = parse_cells(line[:, None], exact=np.array([True]))
            return Table.of(numbers, words=words)
        # Without an id in front, spaces are part of the labels: "type 1", "Old Control".
        if labels.separator == " " and not id_columns(labels) and options.label not in labels.names:
            return read_table(options.labels, dataclasses.replace(own, separator="\t"), progress.quiet())
        return labels
    except InputError as error:
        raise InputError(f"In the label file: {error}") from error


def join_labels(table: Table, labels: Table, options: LoadOptions, progress: Progress) -> None:
    theirs = id_columns(labels) if len(labels.names) > 1 else {}
    if options.join != "position" and (match := _match(table, labels, theirs, options)):
        key: int | None = match.key
        order = match.order
        _note_match(table, labels, match)
    else:
        # A single column of names cannot show whether its first line is a header, but the count can.
        if not theirs and labels.n_rows - table.n_rows == (-1 if labels.named else 1):
            labels = _with_other_header(labels, options, progress)
        key = next((column for column in theirs if labels.names[column] != options.label), None)
        order = _by_position(table, labels, None if key is None or options.join else theirs[key], options)
    columns = [column for column in range(len(labels.names)) if column != key]
    label, reason, sure = _label_column(table, labels, columns, options)
    if len(columns) == 1 and not (labels.named and labels.format not in ("NPY", "MATLAB")):
        labels = dataclasses.replace(labels, names=["label"] * len(labels.names))
    joined = {column: np.append(labels.cells(column), "")[order] for column in columns[:1000]}
    if key is not None and options.join != "position":
        _check_agreement(labels.cells(key), labels.cells(label))
    _make_way(table, labels.names[label])
    names = table.attach(dict(zip(distinct(labels.names[c] for c in joined), joined.values(), strict=True)))
    table.declared = {name: role for name, role in table.declared.items() if role[0] != "label"}
    table.declared[names[columns.index(label)]] = ("label", reason)
    table.label_is_guessed = not sure


def _with_other_header(labels: Table, options: LoadOptions, progress: Progress) -> Table:
    first = labels.names[0] if labels.named else labels.cells(0)[0]
    is_class = (labels.cells(0) == first).sum() > 1
    if hint(first) in ("label", "outcome") if labels.named else is_class:
        return labels  # the first line is plainly what it was taken for
    return read_labels(options, progress, header=0 if labels.named else 1)


def _label_column(table: Table, labels: Table, columns: list[int], options: LoadOptions) -> Guess:
    if len(columns) == 1:
        return Guess(columns[0], _FROM_THE_FILE, sure=True)
    is_theirs = options.label in labels.names or options.label not in table.names
    if options.label is not None and is_theirs and (column := labels.find(options.label)) in columns:
        return Guess(column, _FROM_THE_FILE, sure=True)
    others = {*range(len(labels.names))} - {*columns}
    others |= {
        column for column in columns if labels.names[column] in (options.group, options.event, *options.drop)
    }
    guess = guess_label(labels, frozenset(others), options.target, words_first=True)
    guess = guess or Guess(columns[-1], f"{GUESS}: the last column")
    return guess._replace(reason=_FROM_THE_FILE if guess.sure else f"{guess.reason} in the label file")


def _make_way(table: Table, name: str) -> None:
    if name in table.names:
        column = table.names.index(name)
        table.names[column] = f"{name} (data file)"
        # A coordinate may be called y too.
        if len(set(table.cells(column))) <= table.n_rows / 3:
            table.declared[table.names[column]] = ("ignored", "the label file replaces it")
        table.declared.pop(name, None)


def _match(table: Table, labels: Table, theirs: dict[int, np.ndarray], options: LoadOptions) -> Match | None:
    """None where the files have no ids in common and a join by position is worth a try."""
    ours = id_columns(table, also=[labels.names[column] for column in theirs], repeats=True)
    all_ours, all_theirs = ours, theirs
    if len(labels.names) > 1:
        all_ours = other_columns(table, repeats=True) | ours
        all_theirs = other_columns(labels, repeats=False) | theirs
        all_theirs = {c: cells for c, cells in all_theirs.items() if labels.names[c] != options.label}
    if options.id in table.names:
        all_ours = ours = {table.find(options.id): table.cells(table.find(options.id))}
    if options.id is not None and (options.id in labels.names or options.id not in table.names):
        all_theirs = theirs = {labels.find(options.id): labels.cells(labels.find(options.id))}
    match = best_match(
        table, all_ours, labels, all_theirs, lambda own, key: own not in ours or key not in theirs
    )
    if match:
        return match
    required = options.id is not None or options.join == "id"
    if ours and theirs:
        own, key = next(iter(ours)), next(iter(theirs))
        if required or np.isnan(table.values(own)).any() or is_named_id(table, own):
            raise InputError(
                f"No id of the label file matches the data. Its {labels.names[key]!r} holds "
                f"{listing(list(theirs[key][:3]))}, and the data's {table.names[own]!r} holds "
                f"{listing(list(ours[own][:3]))}. Write the ids alike in both files, name their column with "
                f"the id option, or {_JOIN_BY_POSITION}."
            )
    if required:
        raise InputError(
            f"The {'label file' if ours else 'data'} has no column of ids that matches the other file's. Add "
            f"one, or {_JOIN_BY_POSITION}."
        )
    return None


def _note_match(table: Table, labels: Table, match: Match) -> None:
    name, ours, theirs, order = (
        table.names[match.own],
        table.cells(match.own),
        labels.cells(match.key),
        match.order,
    )
    how = f", disregarding {match.how}" if match.how else ""
    table.notes.append(f"Labels were joined by id, {name!r} to {labels.names[match.key]!r}{how}.")
    if match.rival is not None:
        table.notes.append(
            f"{CHECK}that join is {GUESS}: the label file's {labels.names[match.rival]!r} matches as well, in "
            "another order. Name the column of ids with the id option."
        )
    if missing := list(dict.fromkeys(ours[order < 0])):
        table.notes.append(f"Not in the label file: {counted(len(missing), 'id')}, {listing(missing, 20)}.")
    joined = set(theirs[order[order >= 0]])
    if spare := [cell for cell in dict.fromkeys(theirs) if cell not in joined]:
        table.notes.append(f"Only in the label file: {counted(len(spare), 'id')}, {listing(spare, 20)}.")
    if len(set(ours)) == table.n_rows and hint(name) != "subject":
        table.declared.setdefault(name, ("id", "the labels are joined by it"))


def _check_agreement(ids: np.ndarray, labels: np.ndarray) -> None:
    seen: dict[str, str] = {}
    for name, label in zip(ids, labels, strict=True):
        if name and seen.setdefault(name, label).casefold() != label.casefold():
            raise InputError(
                f"The label file gives the id {name!r} both {seen[name]!r} and {label!r}. Keep one of them."
            )


def _by_position(table: Table, labels: Table, ids: np.ndarray | None, options: LoadOptions) -> np.ndarray:
    if labels.n_rows != table.n_rows:
        raise InputError(
            f"The label file has {counted(labels.n_rows, 'label')} for {counted(table.n_rows, 'row')}, and "
            "no ids to join them by. Give one label a row, or the same id column in both files."
        )
    if ids is not None and all(cell.isdecimal() for cell in ids):
        numbers = np.array([float(cell) for cell in ids])
        if numbers.min() <= 1 and (np.diff(np.sort(numbers)) == 1).all():
            table.notes.append(
                "The data has no ids, so as a guess the label file's ids were taken as row numbers."
            )
            return np.argsort(numbers)
    if options.join or (ids is None and not id_columns(table)):
        table.notes.append("The labels were joined by position.")
    else:
        has, lacks = ("the data", "the label file") if ids is None else ("the label file", "the data")
        table.notes.append(
            f"{CHECK}{has} has ids, but {lacks} has none that match. The labels were joined by position, which "
            f"is {GUESS}."
        )
    return np.arange(table.n_rows)
