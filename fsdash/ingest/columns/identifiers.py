"""Recognises the columns that name rows or subjects instead of measuring them."""

import numpy as np


def counter_reason(values: np.ndarray, classes: int, leading: bool) -> str | None:
    """Why these whole numbers are a row counter, if they are. `leading` marks a table's first column."""
    count, steps = len(values), np.diff(values)
    if count < 6:
        return None
    span, different = np.ptp(values) + 1, len(np.unique(values))
    if (steps > 0).all() and (span == count or (count >= 12 and (leading or span <= 3 * count))):
        return "it counts the rows"
    # An index starts again where tables were stacked, but unlike the hour of the day, only a few times.
    if (steps == 1).mean() > 0.8 and (steps <= 0).sum() < max(3, classes) and different >= 10:
        return "it counts the rows"
    # So many draws from so narrow a range would repeat, if they were measurements.
    if different == count and (count * count / (2 * span) > 12 or (span == count and leading)):
        return "it numbers the rows"
    return None


def is_serial_number(values: np.ndarray, unnamed_first: bool) -> bool:
    """Long whole numbers that hardly repeat and, unlike prices or counts, lie in a narrow band."""
    if len(values) < 20 or len(np.unique(values)) < 0.85 * len(values):
        return False
    low, middle, high = np.quantile(values, [0.25, 0.5, 0.75])
    return bool(middle >= 10**5 and (high - low < 0.05 * middle or unnamed_first))


def filled_down(cells: np.ndarray) -> np.ndarray | None:
    """Where each id is written once and the rows below it are blank, as merged cells are saved."""
    written = np.flatnonzero(cells != "")
    if not 1 < len(written) < len(cells) or written[0] > 0 or len(set(cells[written])) < 0.9 * len(written):
        return None
    runs = np.diff(written, append=len(cells))
    # One long run of blanks is rows without an id.
    return np.repeat(cells[written], runs) if (runs > 1).sum() > 1 else None
