"""Cells that only their whole column explains: "72 kg", "<0.5", a program's error among numbers, and "1,2"."""

import re

import numpy as np

from fsdash.ingest.table.cells import are_measurements, number
from fsdash.ingest.table.precision import narrowed, same_type
from fsdash.ingest.table.table import Table
from fsdash.ingest.table.text_cells import CHOICES, TextCells
from fsdash.wording import counted, listing

_UNIT = (
    r"(?:[kmcdµμunp]?(?:g|m|l|L|s|mol|U|IU|Hz|V|W|Pa)|[KMGT]B|[MG]Hz|lbs?|oz|in|ft|mi|mph|mmHg|bpm|kcal|cc|hp"
    r"|dB|ppm|°[CF]?|h|hrs?|hours?|mins?|minutes?|secs?|days?|weeks?|months?|yrs?|years?|USD|EUR|GBP|CHF)[²³23]?"
)
_MEASUREMENT = re.compile(rf"([<>]=?|[≤≥])?\s*([-−]?[\d.,]+)\s*({_UNIT}(?:/{_UNIT})?)?")
# With fewer different plain numbers, "<1" and ">5" are levels of a scale.
_FEWEST_NUMBERS = 7


def read_measurements(table: Table, decimal: str) -> None:
    """A limit stands for its number: as a missing value it would be filled with a typical one."""
    words = table.words
    wordy = np.flatnonzero(np.isnan(words.values)).tolist()
    matches = {code: match for code in wordy if (match := _MEASUREMENT.fullmatch(words.texts[code]))}
    if not matches:
        return
    spelled = np.full(len(words.texts), np.nan)
    spelled[list(matches)] = [number(match[2], decimal) for match in matches.values()]
    codes, found = words.codes.copy(), ~np.isnan(spelled[words.codes.data])
    with_unit, with_limit, limits = [], [], 0
    for column in np.unique(np.searchsorted(codes.indptr, np.flatnonzero(found), "right") - 1).tolist():
        cells = np.arange(codes.indptr[column], codes.indptr[column + 1])
        written, cells = np.isnan(words.values[codes.data[cells]]).sum(), cells[found[cells]]
        own = [matches[code] for code in codes.data[cells].tolist()]
        plain = table.numbers[:, column][~np.isnan(table.numbers[:, column])]
        exact = {*plain.tolist(), *(match[2] for match in own if not match[1])}
        units, bounded = {match[3] for match in own}, sum(bool(match[1]) for match in own)
        # Among ages in plain years, "6 months" is not 6.
        odd_unit = len(units) > 1 or (units != {None} and len(own) < len(plain))
        if odd_unit or len(own) < written / 2 or (bounded and len(exact) < _FEWEST_NUMBERS):
            continue
        table.numbers, values = same_type(table.numbers, narrowed(spelled[codes.data[cells]]))
        table.numbers[codes.indices[cells], column] = values
        codes.data[cells] += len(words.texts)  # the same text may stay a word in another column
        with_unit += [table.names[column]] * (units != {None})
        with_limit += [table.names[column]] * bool(bounded)
        limits += bounded
    table.words = TextCells(codes, np.tile(words.texts, 2), np.append(words.values, spelled))
    if with_unit:
        table.notes.append(f"Read as numbers, without their unit: {listing(with_unit)}.")
    if with_limit:
        table.notes.append(
            f"Read {counted(limits, 'cell')} with < or > as the limit, in {listing(with_limit)}."
        )


def find_multiple_choices(table: Table, decimal: str) -> None:
    """A survey's "1,2" lists the options that were ticked. Such a column is a category."""
    words = table.words
    listed = np.array(["," in text and CHOICES.fullmatch(text) is not None for text in words.texts])
    holders = np.searchsorted(words.codes.indptr, np.flatnonzero(listed[words.codes.data]), "right") - 1
    for column in np.unique(holders).tolist():
        cells = set(table.cells(column)) - {""}
        if not all(CHOICES.fullmatch(cell) or (cell.isdecimal() and len(cell) < 3) for cell in cells):
            continue
        answers = [list(map(int, cell.split(","))) for cell in cells]
        lists = [answer for answer in answers if len(answer) > 1]
        firsts, lasts = {answer[0] for answer in answers}, {answer[-1] for answer in lists}
        # Decimals have "3,3" and "4,1" too, or end in ",5" whatever comes before.
        in_order = len(lists) > 2 and len(lasts) > 1 and all(answer == sorted(answer) for answer in lists)
        like_options = (in_order or decimal == ".") and len(lasts & firsts) >= len(lasts) / 2 and lasts != {5}
        if all(len(set(answer)) == len(answer) for answer in lists) and (
            like_options or max(map(len, lists)) > 2
        ):
            table.nominal.add(table.names[column])


def clear_error_texts(table: Table, columns: np.ndarray, rows: np.ndarray) -> None:
    """Where a program wrote its error in most cells, the column is still numeric. Only `rows` decide."""
    words = table.words.non_numbers()
    words = words if len(rows) == table.n_rows else words[rows]
    wordy, found = np.diff(words.indptr), {}
    for column in columns[(wordy[columns] > len(rows) / 4) & (wordy[columns] < len(rows) - 2)].tolist():
        values = table.values(column)
        numbers = values[rows][~np.isnan(values[rows])]
        texts = set(table.words.texts[words.data[words.indptr[column] : words.indptr[column + 1]]])
        if wordy[column] > len(numbers) and are_measurements(numbers, texts):
            found[table.names[column]] = min(texts)
            table.clear(column, np.isnan(values))
    if found:
        table.notes.append(
            f"Read as numbers, although most cells hold a text such as {min(found.values())[:40]!r}, which "
            f"is a missing value: {listing(list(found))}."
        )
