"""Reads a column as moments in time."""

import re
import warnings

import numpy as np
import pandas as pd

from fsdash.errors import InputError
from fsdash.ingest.table.table import Table

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    rf"(\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d\d(\d\d)?|\d\d?[- ]{_MONTH}[- ,]+\d{{2,4}}"
    rf"|{_MONTH} \d\d?,? \d{{4}})([T ,].*)?",
    re.IGNORECASE,
)
_YEAR_LAST = re.compile(r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)", re.ASCII)


def looks_like_dates(levels: list[str]) -> bool:
    some = levels[:: max(1, len(levels) // 50)]
    return sum(_DATE.fullmatch(level) is not None for level in some) > 0.9 * len(some)


def read_times(table: Table, column: int) -> np.ndarray:
    """Seconds for dates, and numbers as they are; NaN for a missing value."""
    name, values = table.names[column], table.values(column)
    index, texts = pd.factorize(table.cells(column))
    if not looks_like_dates([text for text in texts if text]):
        if np.isnan(values).mean() > 0.5:
            raise InputError(f"The time column {name!r} holds no dates or numbers. Write them as 2024-02-01.")
        return values
    first = next(text for text in texts if _DATE.fullmatch(text))
    # Only dates that end in their year can be read two ways, and not if points separate the parts.
    orders = [False, True] if _YEAR_LAST.match(first) and "." not in first[:3] else [True]
    readings = [_seconds(texts, day_first)[index] for day_first in orders]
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


def _seconds(texts: np.ndarray, day_first: bool) -> np.ndarray:
    def year_first(match: re.Match[str]) -> str:
        day, month = (match[1], match[2]) if day_first else (match[2], match[1])
        year = match[3] if len(match[3]) == 4 else ("19" if match[3] > "68" else "20") + match[3]
        return f"{year}-{month:0>2}-{day:0>2}" if int(month) <= 12 else "no date"

    dates = [_YEAR_LAST.sub(year_first, text) if _DATE.fullmatch(text) else "" for text in texts]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about time zones that it does not know
        moments = pd.to_datetime(dates, format="mixed", errors="coerce", utc=True)
    return np.where(moments.isna(), np.nan, moments.as_unit("ms").asi8 / 1000)


def spans_the_classes(times: np.ndarray, y: np.ndarray | None) -> bool:
    """Whether a past/future split would leave every class to learn from, and more than one to test on."""
    if np.isnan(times).mean() > 0.1:
        return False
    early, late = np.nanquantile(times, [0.7, 0.8])
    validating = ((times > early) & (times <= late)).any()
    if y is None:
        return bool(validating and (times > late).any())
    return bool(validating) and set(y[times <= early]) == set(y) and len(set(y[times > late])) > 1
