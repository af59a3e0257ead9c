"""What the text of one cell means: a missing value, a number or a word."""

import datetime
import math
import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from fsdash.ingest.options import CHECK

MISSING = frozenset(
    {"", "?", "NA", "na", "N/A", "n/a", "N.A.", "n.a.", "<NA>", "NaN", "nan", "NAN", "-nan", "NaT", "\\N"}
    | {"NULL", "null", "Null", "#N/A", "#NA", "#NULL!", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?"}
)
# These are missing among numbers, but ordinary levels among words: "none", or a strand of "+" and "-".
BLANK_MARKS = frozenset({"-", "--", "---", "–", "—", ".", "..", "*", "'--"})
_MISSING_AMONG_NUMBERS = BLANK_MARKS | {"none", "missing", "unknown", "nil", "nd", "n.d.", "n/d", "filtered"}
_MISSING_AMONG_NUMBERS |= {"inf", "-inf", "+inf", "infinity", "-infinity"} | {
    missing.lower() for missing in MISSING
}

_PLAIN = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)
_DRESSED = re.compile(r"([+-]?)[$€£¥]? ?([+-]?)([\d.,][\d.,' ]*?)([eE][+-]?\d+)? ?[%$€£¥]?", re.ASCII)
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:([.,' ])\d{3})(?:\1\d{3})*|[1-9]\d?(?:,\d\d)+,\d{3}", re.ASCII)
_TYPOGRAPHY = str.maketrans("−–’\u00a0\u202f\u2009０１２３４５６７８９．，－＋", "--'   0123456789.,-+")
_AROUND_A_NUMBER = "%$€£¥<>= "
_EITHER_WAY = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_ONLY_WITH = {
    ",": re.compile(r"[+-]?[\d.' ]*,\d+([eE][+-]?\d+)?|[+-]?\d{1,3}(\.\d{3}){2,}"),
    ".": re.compile(r"[+-]?[\d,' ]*\.\d+([eE][+-]?\d+)?|[+-]?\d{1,3}(,\d{3}){2,}"),
}


def is_missing_among_numbers(text: str) -> bool:
    return text.lower() in _MISSING_AMONG_NUMBERS


def number(text: str, decimal: str = ".") -> float:
    """The number that a cell spells, or NaN. `decimal` settles only what reads both ways, such as 1,234."""
    plain = text if decimal == "." and _PLAIN.fullmatch(text) else _undressed(text, decimal)
    value = float(plain) if _PLAIN.fullmatch(plain) else math.nan
    return value if math.isfinite(value) else math.nan


def _undressed(text: str, decimal: str) -> str:
    """Without thousands marks, currency and the like; empty if it is no number."""
    text = text.translate(_TYPOGRAPHY)
    if text[:1] == "(" and text[-1:] == ")":
        text = "-" + text[1:-1]  # as accountants write a loss
    elif text[-1:] == "-" and ("." in text or "," in text):
        text = "-" + text[:-1]  # as SAP does; "18-" is an age band
    match = _DRESSED.fullmatch(text) if len(text) < 60 else None
    if match is None:
        return ""
    sign, digits, exponent = match[1] + match[2], match[3], match[4] or ""
    if _GROUPED.fullmatch(digits) and digits.count(decimal) != 1 and not exponent:
        whole, fraction = digits, ""
    else:
        mark = max(digits.rfind("."), digits.rfind(","))
        whole, fraction = (digits, "") if mark < 0 else (digits[:mark], digits[mark + 1 :])
        if whole and not whole.isdigit() and (not _GROUPED.fullmatch(whole) or digits[mark] in whole):
            return ""
    return sign + re.sub(r"\D", "", whole) + "." + fraction + exponent


def decimal_mark(columns: Iterable[Sequence[str]], separator: str = ",") -> tuple[str | None, str | None]:
    """The decimal mark, if these cells show one, and a note where they could be read the other way too."""
    votes = dict.fromkeys(_ONLY_WITH, 0)
    doubtful, among_whole_numbers = None, False
    for column in columns:
        joined = "".join(column)
        if "," not in joined and ("." not in joined or (votes["."] > 100 and not votes[","])):
            continue
        cells = [cell.translate(_TYPOGRAPHY).strip(_AROUND_A_NUMBER) for cell in column]
        for cell in cells:
            if _EITHER_WAY.fullmatch(cell):
                doubtful = doubtful or cell
            else:
                for mark, pattern in _ONLY_WITH.items():
                    votes[mark] += pattern.fullmatch(cell) is not None
        if doubtful in cells:
            among_whole_numbers |= any(len(cell) == 3 and cell.isdigit() for cell in cells)
    if any(votes.values()):
        return ("," if votes[","] > votes["."] else "."), None
    if doubtful is None:
        return None, None
    if "." in doubtful and (separator != ";" or not among_whole_numbers):
        return ".", None
    mark = "," if "." in doubtful or (separator != "," and not among_whole_numbers) else "."
    note = f"{CHECK}{doubtful} can be read two ways and was read as {spell(number(doubtful, mark))}."
    return mark, note + " If that is wrong, set the decimal mark."


def are_measurements(numbers: np.ndarray, words: Iterable[str]) -> bool:
    """Whether a column is numeric although most of it is words, as where a program wrote its errors there."""
    different = np.unique(numbers)
    varied = len(different) >= (3 if (different % 1).any() else 10) and len(different) > len(numbers) / 2
    # Messages that begin alike are one error, with other details.
    return bool(varied and len({word.split()[0] for word in words}) <= min(3, len(different) / 3))


def are_codes(numbers: np.ndarray, words: Sequence[str] | np.ndarray) -> bool:
    """True for "1", "2", "3+" and for ticket codes; False for measurements with a few stray words."""
    many_words = len(words) > max(1, 0.05 * len(numbers))
    return many_words and not (numbers % 1).any() and (len(np.unique(numbers)) <= 6 or len(set(words)) > 10)


def as_numbers(series: pd.Series) -> np.ndarray | None:
    """A column as float64, with NaN for a missing value or a stray word. None where it is not numeric."""
    if series.dtype.kind in "biuf":
        return series.to_numpy(np.float64, na_value=np.nan)
    if isinstance(series.dtype, pd.CategoricalDtype) or series.dtype.kind != "O":
        return None
    codes, texts = pd.factorize(series.astype(object).map(spell, na_action="ignore"))
    texts = [*texts, ""]  # the code of a missing value is -1
    decimal = decimal_mark([texts[:200]])[0] or "."
    values = np.array([number(text, decimal) for text in texts])
    wordy = np.isnan(values) & [not is_missing_among_numbers(text) for text in texts]
    numbers, words = values[codes][~np.isnan(values[codes])], [texts[code] for code in codes[wordy[codes]]]
    if not len(numbers) or are_codes(numbers, words):
        return None
    return values[codes] if len(words) <= len(numbers) or are_measurements(numbers, words) else None


def spell(value: Any) -> str:
    """Any cell as text: 3.0 is "3", and a missing value is empty."""
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace").strip()
    if isinstance(value, float | np.floating):
        if math.isnan(value):
            return ""
        return str(int(value)) if abs(float(value)) < 1e16 and value == int(value) else str(value)
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return "" if value is None else str(value)
