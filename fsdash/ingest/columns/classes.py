"""Which classes a label column holds, and whether they can be learnt."""

import math
import re
import unicodedata
from collections.abc import Callable

import numpy as np
import pandas as pd

from fsdash.errors import InputError
from fsdash.ingest.options import SMALLEST_CLASS, LoadOptions
from fsdash.ingest.table.cells import BLANK_MARKS, number, spell
from fsdash.ingest.table.table import Table
from fsdash.wording import counted, listing, suggestion

_WHOLE = re.compile(r"\+?(-?\d+)(?:[.,]0*)?")
_AS_NUMPY_WRITES = re.compile(r"-?\d\.\d+e[+-]\d\d")
# As TCGA's clinical files and survey exports write a missing label.
_NOT_GIVEN = re.compile(
    r"\[(?:not .*|unknown|pending|discrepancy)\]|not (?:available|reported|collected|provided)", re.I
)
_INVISIBLE = dict.fromkeys(map(ord, "\0\u200b\ufeff"))


def unified(cells: np.ndarray, key: Callable[[str], str]) -> tuple[np.ndarray, list[str]]:
    """Codes (-1 for a missing value) and sorted levels. Spellings with one key are one level, under the commonest."""
    index, spellings = pd.factorize(cells)
    keys = [key(text) if text else None for text in spellings]
    best: dict[str | None, str] = {}
    for place in np.argsort(-np.bincount(index), kind="stable").tolist():
        best.setdefault(keys[place], spellings[place])
    best.pop(None, None)
    order = sorted(best, key=lambda found: _natural(best[found]))
    code = {found: place for place, found in enumerate(order)}
    codes = np.array([code.get(found, -1) for found in keys], dtype=np.int64)
    return codes[index], [best[found] for found in order]


def _natural(level: str) -> tuple[float, str]:
    value = number(level)
    return (math.inf if math.isnan(value) else value), level


def class_key(text: str) -> str:
    return unicodedata.normalize("NFKC", _plain(text)).casefold().removesuffix(".") or text


def level_key(text: str) -> str:
    """Unlike a class, a short level keeps its case: the genotypes AA, Aa and aa differ."""
    return class_key(text) if len(text) > 2 else _plain(text)


def _plain(text: str) -> str:
    match = _WHOLE.fullmatch(spell(float(text)) if _AS_NUMPY_WRITES.fullmatch(text) else text)
    return match[1] if match else " ".join(unicodedata.normalize("NFC", text).translate(_INVISIBLE).split())


def label_cells(table: Table, column: int) -> np.ndarray:
    index, spellings = pd.factorize(table.cells(column))
    words = [text for text in spellings if text and text not in BLANK_MARKS and text != "+"]
    # A dash is a missing label, unless it is a class beside "+" or beside only one other.
    dash_is_missing = len(words) > 1 and "+" not in spellings
    cleaned = ["" if dash_is_missing and text in BLANK_MARKS else _plain(text) for text in spellings]
    return np.array(["" if _NOT_GIVEN.fullmatch(text) else text for text in cleaned], dtype=object)[index]


def group_cells(table: Table, column: int, part: Callable[[str], str] | None = None) -> np.ndarray:
    """Ids, or a part of each, cleaned as labels are."""
    cells = table.cells(column) if part else label_cells(table, column)
    if part:
        index, names = pd.factorize(cells)
        cells = np.array([part(name) for name in names], dtype=object)[index]
    codes, levels = unified(cells, class_key)
    return np.array([*levels, ""], dtype=object)[codes]


def read_classes(
    table: Table, column: int, options: LoadOptions
) -> tuple[np.ndarray, list[str], dict[str, int], list[str]]:
    """Codes (-1 for a row that is left out), names, the sizes before dropping and merging, and notes."""
    cells = label_cells(table, column)
    codes, names = unified(cells, class_key)
    found = dict(zip(names, np.bincount(codes[codes >= 0], minlength=len(names)).tolist(), strict=True))
    known = {class_key(name): name for name in names}
    for name in (*options.drop_classes, *options.merge_classes):
        if class_key(name) not in known:
            raise InputError(f"{table.names[column]!r} has no class {name!r}. {suggestion(name, names)}")
    notes = []
    if variants := sorted(set(cells) - {"", *names}):
        notes.append(
            f"Labels that differ only in case or a final full stop are one class: {listing(variants)}."
        )
    if unlabelled := int((codes < 0).sum()):
        notes.append(f"Left out {counted(unlabelled, 'row')} with no label.")
    fates = [final_class(name, options) for name in names]
    if dropped := [name for name, fate in zip(names, fates, strict=True) if not fate]:
        rows = sum(found[name] for name in dropped)
        notes.append(f"Left out {counted(rows, 'row')} of the dropped classes: {listing(dropped)}.")
    if merged := [
        f"{name} into {fate}" for name, fate in zip(names, fates, strict=True) if fate not in ("", name)
    ]:
        notes.append(f"Merged classes: {listing(merged)}.")
    y, names = unified(np.array([*fates, ""], dtype=object)[codes], class_key)
    return y, names, found, notes


def final_class(name: str, options: LoadOptions) -> str:
    """The class's name after merging, or "" where it is dropped."""
    key = class_key(name)
    if any(class_key(dropped) == key for dropped in options.drop_classes):
        return ""
    return next((to.strip() for old, to in options.merge_classes.items() if class_key(old) == key), name)


def small_classes(y: np.ndarray, names: list[str], learning: np.ndarray) -> dict[str, int]:
    """The classes that cannot be split, with their rows outside the file's own test part."""
    sizes = np.bincount(y[learning & (y >= 0)], minlength=len(names)).tolist()
    least = SMALLEST_CLASS if learning.all() else SMALLEST_CLASS - 1
    return {name: size for name, size in zip(names, sizes, strict=True) if size < least}


def unusable_label(label: str, names: list[str], rows: int) -> str | None:
    """Why this column holds no classes at all, whichever of them were dropped."""
    if not names:
        return f"No row has a label in {label!r}. Choose another label column."
    if len(names) == 1:
        return (
            f"The label {label!r} has only one class, {names[0]!r}, so there is nothing to tell apart. "
            "Choose another label column, or add rows of a second class."
        )
    if len(names) > max(10, 0.8 * rows):
        return (
            f"The label {label!r} has {len(names):,} different values in {rows:,} rows, like an id. Choose a "
            "column of classes, or read it as a number."
        )
    return None


def too_small(label: str, small: dict[str, int], known: np.ndarray) -> str:
    if known.mean() < 0.5 and sum(small.values()) == known.sum():
        return (
            f"{(~known).sum():,} of the {len(known):,} rows have no label in {label!r}, which leaves "
            "every class too small. If a class is written once above its rows, fill it down."
        )
    some = ", ".join(
        f"{name[:60]!r} ({counted(rows, 'row') if rows else 'test rows only'})"
        for name, rows in list(small.items())[:5]
    )
    more = f" and {len(small) - 5:,} more" if len(small) > 5 else ""
    return (
        f"The label {label!r} has {counted(len(small), 'class')} too small to split: {some}{more}. "
        f"A class needs at least {SMALLEST_CLASS} rows, and 2 outside any test part. Drop or merge such "
        "classes, or add rows."
    )
