"""A second file of rows, read to match a first: a test file, or new rows for a model."""

import dataclasses
import re

import numpy as np

from fsdash.errors import InputError
from fsdash.ingest.limits import check_shape
from fsdash.ingest.names import numbered
from fsdash.ingest.options import LoadOptions
from fsdash.ingest.readers.formats import TableSource, read_table
from fsdash.ingest.table.orientation import flip, runs_across
from fsdash.ingest.table.precision import same_type, widened
from fsdash.ingest.table.table import Table
from fsdash.ingest.table.text_cells import TextCells
from fsdash.ingest.table.tidy import clear_summary_rows
from fsdash.progress import Progress


def read_matching(source: TableSource, options: LoadOptions, names: list[str], progress: Progress) -> Table:
    """Laid out so that `names` are its columns, whichever way the file has them."""
    own = dataclasses.replace(options, sheet=None)
    table = read_table(source, own, progress)
    if options.sheet in table.sheets and options.sheet != table.sheet:
        table = read_table(source, options, progress)
    # A few rows are too few to show a header, so the expected names decide.
    is_numbered = all(re.fullmatch(r"column \d+", name) for name in names[:5])
    if table.free_form and table.named == is_numbered and not set(names) & set(table.names):
        retried = read_table(source, dataclasses.replace(own, header=0 if is_numbered else 1), progress)
        table = retried if set(names) & set(retried.names) else table
    if table.transposed is None:
        in_header = runs_across(table, names)
        if (options.transpose and not set(names) & set(table.names)) if in_header is None else not in_header:
            return flip(table)
        if options.transpose and not table.named:
            return flip(table)
        if table.free_form:
            clear_summary_rows(table)
    return table


def number_around(table: Table, missing: str) -> None:
    """Renumber a table without a header, knowing that it lacks the column `missing`."""
    names = [numbered(place) for place in range(table.width + 1)]
    table.names[: table.width] = [name for name in names if name != missing][: table.width]


def append_rows(table: Table, test: Table) -> list[str]:
    """Add the test file's rows, matching columns by name. Returns the columns that it lacks."""
    if not table.named and table.width != test.width:
        raise InputError(
            f"The test file has {test.width:,} columns and the data {table.width:,}, and they have no names "
            "to match by. Save both with the same columns."
        )
    check_shape(table.n_rows + test.n_rows, len(table.names), bytes_a_cell=4)
    place = test.positions()
    source = np.array([place.get(name, -1) for name in table.names])
    shared = np.flatnonzero(source >= 0)
    values = test.exact_matrix(np.arange(test.n_rows), source[shared])
    added = np.full((test.n_rows, len(table.names)), 0 if test.omits_zeros else np.nan, dtype=values.dtype)
    added[:, shared] = values
    words = test.words.recoded(test.words.codes[:, source[shared]]).placed(shared, len(table.names))
    table.words = TextCells.joined([table.words, words], axis=0)
    table.annotations = np.vstack([table.annotations, widened(added[:, table.width :])])
    table.numbers = np.vstack(same_type(table.numbers, added[:, : table.width]))
    return [] if test.omits_zeros else [table.names[column] for column in np.flatnonzero(source < 0)]
