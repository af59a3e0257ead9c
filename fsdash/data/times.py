"""Reads a column as moments in time."""

import re
import warnings

import numpy as np
import pandas as pd

from fsdash.data.table import Table
from fsdash.errors import InputError

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    rf"(\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d\d(\d\d)?|\d\d?[- ]{_MONTH}[- ,]+\d{{2,4}}"
    rf"|{_MONTH} \d\d?,? \d{{4}})([T ,].*)?",
    re.IGNORECASE,
)


def looks_like_dates(levels: list[str]) -> bool:
    some = levels[:: max(1, len(levels) // 50)]
    return sum(_DATE.fullmatch(level) is not None for level in some) > 0.9 * len(some)


def read_times(table: Table, column: int) -> np.ndarray:
    """Seconds for dates, and numbers as they are; NaN for a gap."""
    name, values = table.names[column], table.values(column)
    index, texts = pd.factorize(table.cells(column))
    if not looks_like_dates([text for text in texts if text]):
        if np.isnan(values).mean() > 0.5:
            raise InputError(f"The time column {name!r} holds no dates or numbers. Write them as 2024-02-01.")
        return values
    first = next(text for text in texts if _DATE.fullmatch(text))
    # A year in front is followed by the month, and points separate a day from its month.
    orders = [False] if first[:4].isdigit() else [True] if re.match(r"\d+\.", first) else [False, True]
    readings = [_seconds(texts, first, day_first)[index] for day_first in orders]
    fewest = min(np.isnan(reading).sum() for reading in readings)
    readings = [reading for reading in readings if np.isnan(reading).sum() == fewest]
    if fewest > (texts[index] == "").sum() + 0.1 * len(index):
        raise InputError(f"The dates in {name!r} are not written in one way. Write them as 2024-02-01.")
    in_order = [reading for reading in readings if not (np.diff(reading) < 0).any()]
    if len(in_order) == 1 or np.array_equal(readings[0], readings[-1], equal_nan=True):
        return (in_order or readings)[0]
    raise InputError(
        f"The dates in {name!r}, such as {first}, could have the day or the month first. Write them as "
        "2024-02-01."
    )


def _seconds(texts: np.ndarray, first: str, day_first: bool) -> np.ndarray:
    style = "ISO8601" if re.match(r"\d{4}-\d\d-\d\d", first) else None
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # that the first date overrules `dayfirst`
        moments = pd.to_datetime(texts, format=style, dayfirst=day_first, errors="coerce", utc=True)
    return np.where(moments.isna(), np.nan, moments.as_unit("ms").asi8 / 1000)


def spans_the_classes(times: np.ndarray, y: np.ndarray) -> bool:
    """Whether a past/future split would leave every class to learn from, and more than one to test on."""
    if np.isnan(times).mean() > 0.1:
        return False
    early, late = np.nanquantile(times, [0.7, 0.8])
    validating = ((times > early) & (times <= late)).any()
    return bool(validating) and set(y[times <= early]) == set(y) and len(set(y[times > late])) > 1
