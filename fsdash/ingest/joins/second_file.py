"""A second file of rows, read to match a first: a test file, or new rows for a model."""

import dataclasses
import re

import numpy as np
from scipy import sparse

from fsdash.data.matrix import cells, csr
from fsdash.errors import InputError
from fsdash.ingest.limits import check_shape, check_sparse
from fsdash.ingest.names import numbered
from fsdash.ingest.options import LoadOptions
from fsdash.ingest.readers.formats import TableSource, read_table
from fsdash.ingest.table.orientation import flip, runs_across
from fsdash.ingest.table.precision import same_type, widened
from fsdash.ingest.table.table import Table, compact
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
    place = test.positions()
    source = np.array([place.get(name, -1) for name in table.names])
    shared = np.flatnonzero(source >= 0)
    if table.is_sparse or test.is_sparse:
        parts = same_type(sparse.csr_array(table.numbers), _sparse_columns(test, source[: table.width]))
        stored = sum(part.nnz for part in parts)
        check_sparse(table.n_rows + test.n_rows, len(table.names), stored, held=stored)
        numbers = compact(sparse.vstack(parts))
    else:
        check_shape(table.n_rows + test.n_rows, len(table.names), bytes_a_cell=4)
        numbers = np.vstack(same_type(table.numbers, _columns(test, source[: table.width])))
    words = test.words.recoded(test.words.codes[:, source[shared]]).placed(shared, len(table.names))
    table.words = TextCells.joined([table.words, words], axis=0)
    table.annotations = np.vstack([table.annotations, widened(_columns(test, source[table.width :]))])
    table.numbers = numbers
    return [] if test.omits_zeros else [table.names[column] for column in np.flatnonzero(source < 0)]


def _columns(test: Table, source: np.ndarray) -> np.ndarray:
    """In the order of `source`, where -1 is a column that the test file lacks."""
    values = cells(test.exact_matrix(np.arange(test.n_rows), source[source >= 0]))
    result = np.full((test.n_rows, len(source)), 0 if test.omits_zeros else np.nan, dtype=values.dtype)
    result[:, source >= 0] = values
    return result


def _sparse_columns(test: Table, source: np.ndarray) -> sparse.csr_array:
    """As `_columns`, but one that is lacking is all zeros."""
    values = sparse.csr_array(test.exact_matrix(np.arange(test.n_rows), source[source >= 0]))
    places = np.flatnonzero(source >= 0).astype(np.int32)
    return csr(values.data, places[values.indices], values.indptr, len(source))
