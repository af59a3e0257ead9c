"""A file's own split into training, validation and test rows."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from fsdash.data.dataset import TEST, TRAIN, VALIDATION
from fsdash.errors import InputError
from fsdash.ingest.table.table import Table
from fsdash.wording import listing

_WORDS = dict.fromkeys(("train", "training", "trainval"), TRAIN)
_WORDS |= dict.fromkeys(("val", "valid", "validation", "validate", "dev"), VALIDATION)
_WORDS |= dict.fromkeys(("test", "testing", "holdout", "eval"), TEST)
_YES, _NO = ("1", "true", "yes"), ("0", "false", "no")


def looks_like_split(levels: Collection[str]) -> bool:
    parts = {_WORDS.get(level.lower()) for level in levels}
    return None not in parts and TRAIN in parts and len(parts) > 1


def find_split(table: Table, taken: Collection[int]) -> int | None:
    """A column that the file declares as its split, or one that holds only words such as train and test."""
    starts, codes = table.words.codes.indptr, table.words.codes.data
    written = np.flatnonzero(np.diff(starts)).tolist()
    for column in sorted(written, key=lambda column: table.names[column] not in table.declared):
        name = table.names[column]
        first = table.words.texts[codes[starts[column]]].lower()
        declared = table.declared.get(name, ("",))[0] == "split"
        flag = name.lower() in ("is_test", "is_train") and first in _YES + _NO
        is_label = table.declared.get(name, ("",))[0] == "label"
        if column not in taken and not is_label and (declared or flag or first in _WORDS):
            levels = set(table.cells(column)) - {""}
            if len(levels) > 1 and (declared or flag or looks_like_split(levels)):
                return column
    return None


def read_parts(table: Table, column: int) -> np.ndarray:
    name = table.names[column]
    index, levels = pd.factorize(table.cells(column))
    levels = [level.lower() for level in levels]
    known = _WORDS | {"": TRAIN}
    if {"", *_YES, *_NO} >= set(levels):
        yes, no = (TRAIN, TEST) if "train" in name.lower() else (TEST, TRAIN)
        known |= dict.fromkeys(_YES, yes) | dict.fromkeys(_NO, no)
    elif "0" in levels:
        known |= {"0": TRAIN, "1": VALIDATION, "2": TEST}
    if unknown := [level for level in levels if level not in known]:
        raise InputError(
            f"The split column {name!r} holds {listing(unknown)}. It may hold train, validation and test, or "
            "0, 1 and 2. Rewrite it, or set the column aside."
        )
    parts = np.array([known[level] for level in levels], dtype=np.int8)[index]
    if not (parts == TRAIN).any():
        raise InputError(f"The split column {name!r} has no training rows. Set the column aside.")
    return parts
