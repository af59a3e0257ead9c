"""The column that says where or when rows were measured. A model must not learn the label from it."""

import re

import numpy as np

from fsdash.errors import InputError
from fsdash.ingest.columns.roles import FEATURES, Columns

_MOST_BATCHES, _LEAST_ROWS_EACH = 50, 5
# A tumour's site is a feature, so "site" counts only alone or after these words.
_NAME = re.compile(
    r"((.+ )?(batch|scanner)|((collection|study|recruit\w*|enrol\w*|clinical|trial|metadata|source) )?"
    r"(site|center|centre|hospital|institution|lab|laboratory|plate|cohort))( ?(id|no|number|name|code))?"
)
_PART_OF_THE_BODY = re.compile(
    r"\b(lung|liver|breast|colon|rectum|brain|skin|bone|kidney|stomach|head|neck|trunk|limb|leg|knee|gut|oral"
    r"|left|right|proximal|distal)\b",
    re.IGNORECASE,
)


def find_batch(columns: Columns) -> int | None:
    """The chosen one, or else the first that is named like one and holds a few large sets of rows."""
    names = columns.table.names
    if (chosen := columns.holder.get("batch")) is not None:
        if not 2 <= (count := len(columns.levels(chosen)[1])) <= _MOST_BATCHES:
            raise InputError(
                f"A batch column needs 2 to {_MOST_BATCHES} different values, and {names[chosen]!r} has {count:,}. "
                "Choose another, or make it the group."
            )
        return chosen
    for column in columns.looked_at:
        is_open = column not in columns.settled and columns.roles[column] in (*FEATURES, "ignored")
        words = re.sub(r"[\s_.]+", " ", names[column]).strip().lower()
        is_open &= not columns.table.only_counts(column)
        if is_open and columns.profile.whole[column] and _NAME.fullmatch(words):
            codes, levels = columns.levels(column)
            sizes = np.bincount(codes[codes >= 0], minlength=1)
            # A word's count in a table of them is mostly 0.
            is_count = levels[:1] == ["0"] and sizes[0] > 0.6 * sizes.sum()
            is_feature = is_count or any(map(_PART_OF_THE_BODY.search, levels))
            if 2 <= len(levels) <= _MOST_BATCHES and np.median(sizes) >= _LEAST_ROWS_EACH and not is_feature:
                columns.assign(column, "batch", "a guess, from its name")
                return column
    return None
