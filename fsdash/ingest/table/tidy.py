"""Removes what people put in a sheet or a text file around the data, and what no model can use."""

import re

import numpy as np

from fsdash.data.chunks import spans
from fsdash.ingest.names import numbered
from fsdash.ingest.options import CHECK
from fsdash.ingest.table.table import Table
from fsdash.wording import counted, listing

_HUGE = float(np.finfo(np.float32).max)
_LONGEST_FOOTER = 20
_WIDEST_REMARK = 20
SUMMARY = re.compile(
    r"((grand |sub)?totals?|sum|summe|gesamt|mean|average|avg|median|st\.?d(ev)?|sd|min|max|count)\.?:?",
    re.IGNORECASE,
)


def clear_infinities(table: Table) -> None:
    found = 0
    for numbers in (table.numbers.data if table.is_sparse else table.numbers, table.annotations):
        for span in spans(len(numbers), numbers[:1].size):
            if (infinite := np.isinf(numbers[span])).any():
                numbers[span][infinite] = np.nan
                found += int(infinite.sum())
    if found:
        table.notes.append(f"Read {counted(found, 'cell')} with an infinite value as missing values.")


def note_huge_values(table: Table) -> None:
    """They are kept, but are more often a program's overflow than a measurement."""
    if table.numbers.dtype == np.float32:
        return
    huge = table.columns_with(lambda values: np.abs(values) > _HUGE)
    if names := [table.names[column] for column in np.flatnonzero(huge)]:
        table.notes.append(f"{CHECK}values beyond {_HUGE:.1e} were kept as they are, in {listing(names)}.")


def clear_margins(table: Table) -> None:
    """Blank rows, spacer columns and the notes under a table."""
    has_number = ~np.isnan(table.numbers)
    numbers = np.count_nonzero(has_number, axis=1)
    cells = table.words.codes.tocoo()
    wordy = np.isnan(table.words.values[cells.data])
    filled = numbers + np.bincount(cells.row[wordy], minlength=table.n_rows)
    if not filled.any():
        return
    end = _end_of_data(table, filled, numbers)
    if footer := int(np.count_nonzero(filled[end:])):
        table.notes.append(f"Skipped {counted(footer, 'row')} under the table.")
    first = table.words.texts[table.words.column(0)]
    comments = np.array([text[:2] in ("#", "# ") for text in first]) & (filled < np.median(filled))
    # In a single column a blank row is a missing value, and dropping it would shift the rows after it.
    kept = (np.arange(table.n_rows) < end) & ((filled > 0) | (table.width == 1)) & ~comments
    used = has_number[kept].any(axis=0) | (np.bincount(cells.col[kept[cells.row]], minlength=table.width) > 0)
    del has_number
    table.keep_rows(kept)
    spacers = np.array(
        [not used[place] and name == numbered(place) for place, name in enumerate(table.names)]
    )
    if not table.named:  # a numbered column keeps its place, unless it only comes from a final separator
        spacers &= np.cumsum(used[::-1])[::-1] == 0
    if table.named and spacers.any():
        _set_aside_remarks(table, np.flatnonzero(spacers))
    table.keep_columns(~spacers)
    table.free_form = True


def _set_aside_remarks(table: Table, spacers: np.ndarray) -> None:
    """A legend or a few sums, right of the table and an empty column apart."""
    for column in range(table.width - 1, max(spacers[0], table.width - _WIDEST_REMARK), -1):
        if np.count_nonzero(table.cells(column) != "") > table.n_rows / 4:
            spacers = spacers[spacers > column]
            break
    for column in range(spacers[0] + 1, table.width)[-_WIDEST_REMARK:] if len(spacers) else ():
        table.declared[table.names[column]] = ("ignored", "a remark beside the table")


def _end_of_data(table: Table, filled: np.ndarray, numbers: np.ndarray) -> int:
    rows = np.flatnonzero(filled)
    usual, numeric = np.median(filled[rows]), np.median(numbers[rows]) > 0
    end = last = rows[-1] + 1
    for row in range(last - 1, max(last - _LONGEST_FOOTER, len(rows) // 2) - 1, -1):
        is_prose = numbers[row] == 0 and filled[row] < usual and (numeric or filled[row] <= 1)
        if (filled[row] >= 0.75 * usual and not is_prose) or (filled[row] and _repeats_a_word(table, row)):
            break
        if not filled[row] or (is_prose and end == row + 1):
            end = row
    return int(end)


def _repeats_a_word(table: Table, row: int) -> bool:
    """A row with a class or a level that others have too is data, however many missing values it has."""
    for column in table.words.codes[[row]].tocoo().col[:20].tolist():
        codes = table.words.column(column)
        texts = table.words.texts[codes]
        if np.isnan(table.words.values[codes[row]]) and (texts[:row] == texts[row]).sum() > 1:
            return True
    return False


def clear_summary_rows(table: Table) -> None:
    """Rows of units, repeated headers and totals. Only where rows are samples: a feature may be "mean"."""
    words = table.words.non_numbers()
    numeric = np.diff(words.indptr) < table.n_rows / 3
    dropped = np.zeros(table.n_rows, dtype=bool)
    if numeric.sum() > 1 and words.nnz:
        worded = np.bincount(words[:, np.flatnonzero(numeric)].indices, minlength=table.n_rows)
        for row in np.flatnonzero(worded > 1).tolist():
            dropped[row] = worded[row] > 3 * np.count_nonzero(~np.isnan(table.numbers[row]))
    first = table.words.texts[table.words.column(0)]
    for row in range(table.n_rows - 1, max(table.n_rows - _LONGEST_FOOTER, table.n_rows // 2), -1):
        if not (dropped[row] or (SUMMARY.fullmatch(first[row]) and (first == first[row]).sum() == 1)):
            break
        dropped[row] = True
    if dropped.any():
        starts = listing([text for text in first[dropped] if text], 3)
        table.notes.append(
            f"Skipped {counted(int(dropped.sum()), 'row')} of names, units or totals"
            + (f", starting with {starts}." if starts else ".")
        )
        table.keep_rows(~dropped)
