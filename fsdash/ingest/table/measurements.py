"""Numbers written with a unit or as a limit, such as "72 kg" and "<0.5". Only their whole column can tell."""

import re

import numpy as np

from fsdash.ingest.table.cells import number
from fsdash.ingest.table.table import Table
from fsdash.ingest.table.text_cells import TextCells
from fsdash.wording import counted, listing

_UNIT = (
    r"(?:[kmcdµμunp]?(?:g|m|l|L|s|mol|U|IU|Hz|V|W|Pa)|[KMGT]B|[MG]Hz|lbs?|oz|in|ft|mi|mph|mmHg|bpm|kcal|cc|hp"
    r"|dB|ppm|°[CF]?|h|hrs?|hours?|mins?|minutes?|secs?|days?|weeks?|months?|yrs?|years?|USD|EUR|GBP|CHF)[²³23]?"
)
_MEASUREMENT = re.compile(rf"([<>]=?|[≤≥])?\s*([-−]?[\d.,]+)\s*({_UNIT}(?:/{_UNIT})?)?")
# With fewer different plain numbers, "<1" and ">5" are levels of a scale.
_FEWEST_NUMBERS = 7


def read_measurements(table: Table, decimal: str) -> None:
    """A limit stands for its number: as a gap it would be filled with the mean, which it is far from."""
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
        table.numbers[codes.indices[cells], column] = spelled[codes.data[cells]]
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
