"""A GEO series matrix: lines that describe the samples, then a table with one row a probe."""

import csv
import dataclasses
from pathlib import Path

import numpy as np

from fsdash.errors import InputError
from fsdash.ingest.names import ROW_NAMES, distinct
from fsdash.ingest.options import LoadOptions
from fsdash.ingest.readers.delimited import read_body, read_head
from fsdash.ingest.readers.header import Header
from fsdash.ingest.readers.text import lines_of, open_text
from fsdash.ingest.table.orientation import flip
from fsdash.ingest.table.table import Table
from fsdash.progress import Progress

_CHARACTERISTICS = "characteristics"


def read_geo(path: Path, options: LoadOptions, progress: Progress) -> Table:
    described, begin = [], None
    with open_text(path, options) as stream:
        for number, line in enumerate(lines_of(stream), start=1):
            if line.lstrip('"').startswith("!series_matrix_table_begin"):
                begin = number
                break
            if line.lstrip('"').startswith("!Sample_"):
                described.append(next(csv.reader([line], delimiter="\t")))
    head = read_head(path, dataclasses.replace(options, separator="\t"), skip=begin) if begin else None
    rows = [index for index, row in enumerate(head.grid) if any(row)] if head else []
    if head is None or len(rows) < 3:
        raise InputError(
            "This GEO file describes its samples but holds no values, as is usual for sequencing. Open the "
            "series' supplementary table of counts instead."
        )
    names = head.grid[rows[0]]
    table = read_body(path, head, Header([ROW_NAMES, *names[1:]], rows[0] + 1, True, []), options, progress)
    table.keep_rows(table.cells(0) != "!series_matrix_table_end")
    table.transposed = False
    if options.transpose is not False:
        table = flip(table)
        _describe_samples(table, names[1:], [row for row in described if len(row) == len(names)])
    table.format = "GEO series matrix"
    return table


def _describe_samples(table: Table, samples: list[str], lines: list[list[str]]) -> None:
    """Only what differs between samples is kept. The first such characteristic is the label."""
    columns: list[tuple[str, list[str], bool]] = []
    keyed: dict[str, list[str]] = {}
    for tag, *cells in lines:
        name = tag.removeprefix("!Sample_").removesuffix("_ch1")
        is_characteristic = name.startswith(_CHARACTERISTICS)
        if not is_characteristic or not all(": " in cell for cell in cells if cell):
            columns.append((name, cells, is_characteristic))
            continue
        # Where a sample lacks one "key: value", its later ones move up a line, so they are sorted by key.
        for place, (key, _, value) in enumerate(cell.partition(": ") for cell in cells):
            if key and key not in keyed:
                keyed[key] = [""] * len(cells)
                columns.append((key, keyed[key], True))
            if key:
                keyed[key][place] = value
    columns = [column for column in columns if len(set(column[1])) > 1 and column[0] != "geo_accession"]
    place_of = {sample: place for place, sample in enumerate(distinct(samples))}
    order = [place_of.get(sample, -1) for sample in table.cells(table.width)]
    names = distinct(name for name, _, _ in columns)
    values = [np.array([*cells, ""], dtype=object)[order] for _, cells, _ in columns]
    given = table.attach(dict(zip(names, values, strict=True)))
    for name, (_, cells, is_characteristic) in zip(given, columns, strict=True):
        if is_characteristic and len(set(cells)) <= len(cells) / 3:
            table.declared[name] = ("label", "a guess: the first characteristic with a few classes")
            table.label_is_guessed = True
            return
