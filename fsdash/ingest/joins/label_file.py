"""Joins the labels of a second file to a table: by id, or by position where there are no ids."""

import dataclasses
import re
from collections.abc import Callable

import numpy as np

from fsdash.errors import InputError
from fsdash.ingest.columns.label_guess import guess_label
from fsdash.ingest.names import distinct, hint
from fsdash.ingest.options import CHECK, LoadOptions
from fsdash.ingest.readers.formats import read_table
from fsdash.ingest.table.table import Table
from fsdash.ingest.table.text_cells import parse_cells
from fsdash.progress import Progress
from fsdash.wording import counted, listing

_ID_HINTS = ("index", "id", "subject", "clip")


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
        if labels.format.endswith("spaces") and not id_columns(labels) and options.label not in labels.names:
            return read_table(options.labels, dataclasses.replace(own, separator="\t"), progress.quiet())
        return labels
    except InputError as error:
        raise InputError(f"In the label file: {error}") from error


def id_columns(table: Table, also: list[str] | None = None, repeats: bool = False) -> dict[int, np.ndarray]:
    """The columns that could hold ids, with their cells."""
    found = {}
    written = np.flatnonzero(np.diff(table.words.codes.indptr) > table.n_rows / 2).tolist()
    for column in sorted(written, key=lambda column: hint(table.names[column]) not in _ID_HINTS)[:50]:
        name, cells = table.names[column], table.cells(column)
        named = hint(name) in _ID_HINTS or (table.named and name in (also or []))
        unique = len(set(cells)) >= 0.9 * np.count_nonzero(cells != "")
        values = table.values(column)
        # Whole numbers under any other name are a feature, and could match the ids by chance.
        plausible = np.isnan(values).any() or (column == 0 and not (values % 1).any())
        if (named and (unique or repeats or len(set(cells)) > table.n_rows / 2)) or (unique and plausible):
            found[column] = cells
    return found


def join_labels(table: Table, labels: Table, options: LoadOptions, progress: Progress) -> None:
    theirs = id_columns(labels) if len(labels.names) > 1 else {}
    ours = id_columns(table, also=[labels.names[column] for column in theirs], repeats=True)
    key, order = None, None
    if theirs and ours:
        key, order = _by_id(table, ours, labels, theirs)
    if order is None:
        # A single column of names cannot show whether its first line is a header, but the count can.
        if not theirs and labels.n_rows - table.n_rows == (-1 if labels.named else 1):
            labels = _with_other_header(labels, options, progress)
        key = next(iter(theirs), None)
        order = _by_position(table, labels, theirs.get(key) if key is not None else None)
    columns = [column for column in range(len(labels.names)) if column != key]
    label = _label_column(table, labels, columns, options)
    if len(columns) == 1 and not (labels.named and labels.format not in ("NPY", "MATLAB")):
        labels = dataclasses.replace(labels, names=["label"] * len(labels.names))
    joined = {column: np.append(labels.cells(column), "")[order] for column in columns[:1000]}
    if key is not None:
        _check_agreement(labels.cells(key), labels.cells(label))
    _make_way(table, labels.names[label])
    names = table.attach(dict(zip(distinct(labels.names[c] for c in joined), joined.values(), strict=True)))
    table.declared = {name: role for name, role in table.declared.items() if role[0] != "label"}
    table.declared[names[columns.index(label)]] = ("label", "from the label file")


def _with_other_header(labels: Table, options: LoadOptions, progress: Progress) -> Table:
    first = labels.names[0] if labels.named else labels.cells(0)[0]
    is_class = (labels.cells(0) == first).sum() > 1
    if hint(first) in ("label", "outcome") if labels.named else is_class:
        return labels  # the first line is plainly what it was taken for
    return read_labels(options, progress, header=0 if labels.named else 1)


def _label_column(table: Table, labels: Table, columns: list[int], options: LoadOptions) -> int:
    if options.label is not None and (options.label in labels.names or options.label not in table.names):
        column = labels.find(options.label) if len(columns) > 1 else columns[0]
        if column in columns:
            return column
    guess = guess_label(labels, kind=options.target)
    return guess[0] if guess and guess[0] in columns else columns[-1]


def _make_way(table: Table, name: str) -> None:
    if name in table.names:
        column = table.names.index(name)
        table.names[column] = f"{name} (data file)"
        # A coordinate may be called y too.
        if len(set(table.cells(column))) <= table.n_rows / 3:
            table.declared[table.names[column]] = ("ignored", "the label file replaces it")
        table.declared.pop(name, None)


def _loosely(text: str) -> str:
    """Spreadsheets drop the zeros of 001, and R turns 1-A into X1.A."""
    text = re.sub(r"^x(?=\d)|(?<=^\d)\.0$", "", text.casefold())
    return re.sub(r"(?<!\d)0+(?=\d)", "", re.sub(r"[\W_]+", ".", text.removesuffix(".0")))


def _by_id(
    table: Table, ours: dict[int, np.ndarray], labels: Table, theirs: dict[int, np.ndarray]
) -> tuple[int | None, np.ndarray | None]:
    """The label file's id column, and for each row its row there or -1."""

    def matches(own: int, key: int, form: Callable[[str], str]) -> int:
        sides = [set(ours[own]) - {""}, set(theirs[key]) - {""}]
        formed = [set(map(form, side)) for side in sides]
        confuses = any(len(after) < len(before) for after, before in zip(formed, sides, strict=True))
        return 0 if confuses else len(formed[0] & formed[1])

    ways = [(own, key, form) for form in (str, _loosely) for own in ours for key in theirs]
    own, key, form = max(ways, key=lambda way: matches(*way))
    if not matches(own, key, form):
        own, key = next(iter(ours)), next(iter(theirs))
        if np.isnan(table.values(own)).any() or hint(table.names[own]) in _ID_HINTS:
            raise InputError(
                f"No id of the label file matches the data. Its {labels.names[key]!r} holds "
                f"{listing(list(theirs[key][:3]))}, and the data's {table.names[own]!r} holds "
                f"{listing(list(ours[own][:3]))}. Write the ids alike in both files."
            )
        return None, None
    row_of = {form(cell): row for row, cell in enumerate(theirs[key]) if cell}
    order = np.array([row_of.get(form(cell), -1) for cell in ours[own]])
    loosely = "" if form is str else ", disregarding case, punctuation and leading zeros"
    table.notes.append(f"Labels were joined by id, {table.names[own]!r} to {labels.names[key]!r}{loosely}.")
    if missing := list(dict.fromkeys(ours[own][order < 0])):
        table.notes.append(f"Not in the label file: {counted(len(missing), 'id')}, {listing(missing, 20)}.")
    if spare := list(dict.fromkeys(theirs[key][~np.isin(theirs[key], theirs[key][order[order >= 0]])])):
        table.notes.append(f"Only in the label file: {counted(len(spare), 'id')}, {listing(spare, 20)}.")
    if len(set(ours[own])) == table.n_rows and hint(table.names[own]) != "subject":
        table.declared.setdefault(table.names[own], ("id", "the labels are joined by it"))
    return key, order


def _check_agreement(ids: np.ndarray, labels: np.ndarray) -> None:
    seen: dict[str, str] = {}
    for name, label in zip(ids, labels, strict=True):
        if name and seen.setdefault(name, label).casefold() != label.casefold():
            raise InputError(
                f"The label file gives the id {name!r} both {seen[name]!r} and {label!r}. Keep one of them."
            )


def _by_position(table: Table, labels: Table, ids: np.ndarray | None) -> np.ndarray:
    if labels.n_rows != table.n_rows:
        raise InputError(
            f"The label file has {counted(labels.n_rows, 'label')} for {counted(table.n_rows, 'row')}, and "
            "no ids to join them by. Give one label a row, or the same id column in both files."
        )
    if ids is not None and all(cell.isdecimal() for cell in ids):
        numbers = np.array([float(cell) for cell in ids])
        if numbers.min() <= 1 and (np.diff(np.sort(numbers)) == 1).all():
            table.notes.append("The data has no ids, so the label file's ids were taken as row numbers.")
            return np.argsort(numbers)
    doubt = "" if ids is None else f"{CHECK}the label file has ids, but the data has none. "
    table.notes.append(f"{doubt}The labels were joined by position.")
    return np.arange(table.n_rows)
