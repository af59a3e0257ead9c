"""Recognises the columns that name rows or subjects instead of measuring them."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

_BEFORE_LAST_PART = re.compile(r"(.+)[-_./: ][^-_./: ]+")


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


@dataclass(frozen=True)
class Prefixes:
    """The ids 309_1 and 309_2 share the prefix 309."""

    cells: np.ndarray
    count: int
    example: str


def id_prefixes(ids: np.ndarray) -> Prefixes | None:
    if not all(_BEFORE_LAST_PART.fullmatch(text) for text in ids[:20] if text):
        return None
    cells = np.array(
        [match[1] if (match := _BEFORE_LAST_PART.fullmatch(text)) else text for text in ids], object
    )
    count = len(set(cells))
    return Prefixes(cells, count, f"{ids[0]} → {cells[0]}") if 3 <= count <= len(set(ids)) / 1.5 else None


def names_subjects(prefixes: np.ndarray, y: np.ndarray, named_as_subject: bool) -> bool:
    """Whether the prefixes are subjects, and not classes ("control_3") or a few sites."""
    pairs = pd.DataFrame({"prefix": prefixes, "y": y}).drop_duplicates()
    one_label_each = pairs["prefix"].is_unique
    enough = pairs["y"].value_counts().min() >= 3
    return bool(enough and (one_label_each or (named_as_subject and pairs["prefix"].nunique() >= 10)))
