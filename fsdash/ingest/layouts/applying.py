"""Recognises a known layout, drops its bookkeeping rows and declares what its columns are."""

import re
from collections.abc import Sequence
from functools import cache

import numpy as np

from fsdash.errors import InputError
from fsdash.ingest.layouts.known import LAYOUTS, Layout
from fsdash.ingest.names import hint
from fsdash.ingest.options import LoadOptions
from fsdash.ingest.table.orientation import flip, name_column
from fsdash.ingest.table.table import Table
from fsdash.wording import counted, listing

_EDGE = 300  # tools put their own rows and columns near either end
_BETWEEN_WORDS = re.compile(
    r"(?:(?<=[A-Za-z)+])[ _]|(?<=[a-z)])(?=[A-Z][a-z]))(?![^\[]*\])"
)  # outside brackets


def apply_layout(table: Table, options: LoadOptions) -> Table:
    if not table.can_flip or table.transposed or not table.width or table.is_sparse:
        return table
    first = table.words.texts[table.words.column(0)]
    names, cells = _edges(table.names), _edges(first)
    layout = next((layout for layout in LAYOUTS if _fits(layout, table, names, cells)), None)
    if layout is None or (layout.samples and options.transpose is False):
        return table
    types = next(iter(_rows_marked(table, first, layout.types_row).values()), [""] * table.width)
    annotations = _rows_marked(table, first, layout.annotation_rows)
    described_by = 0
    if layout.sized_by_second_line:
        described_by, count = _annotation_sizes(table)
        annotations = {first[row] or f"row {row + 1}": _row(table, row) for row in range(count)}
        table.keep_rows(np.arange(table.n_rows) >= count)
    _drop_bookkeeping_rows(table, layout)
    if layout.samples:
        table = _turned(table, layout, types, annotations, described_by)
    else:
        table.nominal |= {table.names[column] for column in _matching(layout.category_type, types)}
        _declare_roles(table, layout, options)
        table.settle_rows_as_samples(options)
    table.notes.append(f"Read in the layout of {layout.tool}.")
    return table


def _edges(names: Sequence[str] | np.ndarray) -> list[str]:
    return list(names) if len(names) <= 2 * _EDGE else [*names[:_EDGE], *names[-_EDGE:]]


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    loose = _BETWEEN_WORDS.sub(lambda match: "[ ._]" if match[0] else "[ ._]?", pattern)
    return re.compile(loose, re.IGNORECASE)


def _matching(pattern: str, names: Sequence[str] | np.ndarray) -> list[int]:
    matches = _compiled(pattern).fullmatch
    return [place for place, name in enumerate(names) if matches(name)] if pattern else []


def _fits(layout: Layout, table: Table, names: list[str], first_cells: list[str]) -> bool:
    return (
        # Once the edges have shown the first sign, a look at every name is worth its time.
        all(
            _matching(pattern, table.names if place else names)
            for place, pattern in enumerate(layout.columns)
        )
        and (not layout.first_cell or bool(_matching(layout.first_cell, first_cells)))
        and (not layout.first_line or bool(_matching(layout.first_line, table.preamble[:1])))
        and (not layout.mostly or len(_matching(layout.mostly, table.names)) > len(table.names) / 2)
    )


def _row(table: Table, row: int) -> list[str]:
    return [table.cells(column, slice(row, row + 1))[0] for column in range(table.width)]


def _rows_marked(table: Table, first: np.ndarray, mark: str) -> dict[str, list[str]]:
    """The rows whose first cell starts with this mark, without it."""
    rows = {}
    for row, cell in enumerate(first[:_EDGE] if mark else ()):
        if match := re.match(mark, cell):
            rows[match[match.re.groups]] = [cell[match.end() :], *_row(table, row)[1:]]
    return rows


def _annotation_sizes(table: Table) -> tuple[int, int]:
    """How many columns describe the features, and how many rows the samples."""
    sizes = [int(size) for size in re.findall(r"\d+", table.preamble[1])]
    return (sizes[2], sizes[3]) if len(sizes) == 4 else (1, 0)


def _drop_bookkeeping_rows(table: Table, layout: Layout) -> None:
    first = table.words.texts[table.words.column(0)]
    dropped = np.zeros(table.n_rows, dtype=bool)
    dropped[_matching(layout.not_data, first)] = True
    for column in _matching(layout.flagged_by, table.names):
        dropped |= table.cells(column) == "+"
    if dropped.all():
        raise InputError(f"All of the file's rows are {layout.tool}'s bookkeeping. Choose another file.")
    if left_out := [cell for cell in table.cells(0)[dropped] if not cell.startswith("#")]:
        examples = [cell for cell in left_out if not re.fullmatch(r"[-\d.]*", cell)]
        table.notes.append(
            f"Left out {counted(len(left_out), 'row')} that {layout.tool} marks as no feature"
            + (f": {listing(examples, 3)}." if examples else ".")
        )
    table.keep_rows(~dropped)


def _turned(
    table: Table, layout: Layout, types: list[str], annotations: dict[str, list[str]], described_by: int
) -> Table:
    named = (column for pattern in layout.names for column in _matching(pattern, table.names))
    column: int | None = next(named, 0)
    possible = table.words.word_counts()[: table.width] <= table.n_rows / 2
    if layout.sample_type:
        others = [place for place, kind in enumerate(types) if kind != layout.sample_type]
        possible[others] = False
        if column not in others:
            texts = [place for place in others if np.isnan(table.values(place)).all()]
            column = max(texts, key=lambda place: len(set(table.cells(place))), default=name_column(table))
    possible[_matching(layout.not_samples, table.names)] = False
    possible[1 : 1 + described_by] = False
    possible[[] if column is None else column] = False
    for pattern in layout.samples:
        matches = {
            place: _compiled(pattern).fullmatch(table.names[place])
            for place in np.flatnonzero(possible).tolist()
        }
        if samples := {place: match[1] for place, match in matches.items() if match}:
            break
    # Libraries may differ only in their folders.
    if len(set(samples.values())) == len(samples):
        table.names = [samples.get(place, name) for place, name in enumerate(table.names)]
    turned = flip(table, column, np.array(list(samples), dtype=int))
    if layout.zero_is_missing and (zeros := turned.numbers == 0).any():
        turned.numbers[zeros] = np.nan
        written = turned.words.codes[:, : turned.width].nnz
        turned.words.codes.data[:written] *= turned.words.values[turned.words.codes.data[:written]] != 0
        turned.words.codes.eliminate_zeros()
        turned.notes.append(f"Read {counted(int(zeros.sum()), 'zero')} as missing values: not quantified.")
    described = {name: np.array(cells, dtype=object)[list(samples)] for name, cells in annotations.items()}
    given = turned.attach(described)
    classes = [
        name
        for name, cells in zip(given, described.values(), strict=True)
        if 2 <= len(set(cells) - {""}) <= len(cells) / 2
    ]
    if len(classes) == 1:
        turned.declared[classes[0]] = ("label", "the file's one row that sorts the samples into classes")
    return turned


def _declare_roles(table: Table, layout: Layout, options: LoadOptions) -> None:
    aside = [table.names[column] for column in _matching(layout.set_aside, table.names)]
    for name in aside:
        if hint(name) != "subject" or layout.groups:  # that may be the group
            table.declared[name] = ("ignored", f"{layout.tool} keeps it as an annotation, not a measurement")
    is_named = any(hint(name) == "label" for name in set(_edges(table.names)).difference(aside))
    if (likely := _matching(layout.likely_label, aside)) and not (
        options.label or options.labels or is_named
    ):
        table.declared[aside[likely[0]]] = ("label", "a guess, from its name")
        table.label_is_guessed = True
    for column in _matching(layout.id, table.names):
        table.declared[table.names[column]] = ("id", f"{layout.tool}'s name for the sample")
    for column in _matching(layout.label, table.names):
        _declare_label(table, column, layout)
    for patterns in layout.groups:
        if _declare_group(table, [_matching(pattern, table.names) for pattern in patterns], layout):
            break


def _declare_label(table: Table, column: int, layout: Layout) -> None:
    values = table.values(column)
    # Beside 1 and 2, a 0 is a missing value; beside 1 alone, or among measurements, it is a value.
    is_coded = set(values[~np.isnan(values)]) - set(layout.no_label) == {1, 2}
    missing = (table.cells(column) == "") | np.isin(values, layout.no_label[: None if is_coded else 1])
    table.clear(column, missing)
    if not missing.all():
        table.declared[table.names[column]] = ("label", f"{layout.tool}'s phenotype")


def _declare_group(table: Table, found: list[list[int]], layout: Layout) -> bool:
    if not all(found):
        return False
    parts = {table.names[columns[0]]: table.cells(columns[0]) for columns in found}
    if any(len(set(cells)) < 2 for cells in parts.values()):
        return False
    groups = np.array([" ".join(cells) for cells in zip(*parts.values(), strict=True)], dtype=object)
    if 3 <= len(set(groups)) < table.n_rows:
        name = " and ".join(parts)
        name = name if len(parts) == 1 else table.attach({name: groups})[0]
        table.declared[name] = ("group", f"in {layout.tool}'s layout, rows that share it are related")
    return len(set(groups)) >= 3
