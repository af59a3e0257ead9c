"""Which column is the label, where the user has not said."""

import re
from collections import Counter

import numpy as np

from fsdash.ingest.columns.events import survival_pairs
from fsdash.ingest.columns.predefined_split import looks_like_split
from fsdash.ingest.names import hint, name_words
from fsdash.ingest.table.cells import number
from fsdash.ingest.table.table import Table

GUESS = "a guess"
_MOST_UNNAMED_CLASSES = 30
_AMOUNT = re.compile(r"(?:sales? ?|house )?price|yield|medv|(?:median )?house value|charges|sales|strength")


def guess_label(
    table: Table, taken: frozenset[int] = frozenset(), kind: str | None = None, words_first: bool = False
) -> tuple[int, str] | None:
    """A column and the reason for it. `taken` are the columns that the user gave other roles.

    With `words_first`, as in a sample sheet, a column of words is likelier than a last one of numbers.
    """
    for name, (role, reason) in table.declared.items():
        if role == "label" and name in table.names and table.find(name) not in taken:
            return table.find(name), reason
    if table.lost_labels:
        return None
    last, wordy = table.width - 1, np.diff(table.words.non_numbers().indptr) > table.n_rows / 2
    # In a wide table of word counts, "class" and "status" are words like any other.
    near = [c for c in range(len(table.names)) if c < 20 or c > last - 50 or wordy[c] or table.width < 200]
    has_a_role = {name for name, (role, _) in table.declared.items() if role != "ignored"}
    near = [c for c in near if c not in taken and table.names[c] not in has_a_role]
    # Another tool's bookkeeping is a label only if it is named like one.
    near = [
        c
        for c in near
        if table.names[c] not in table.declared or hint(table.names[c]) in ("label", "outcome")
    ]
    hints = {c: hint(table.names[c]) for c in reversed(near) if not (kind == "number" and wordy[c])}
    if "x" in map(str.lower, table.names):
        hints |= {column: None for column in hints if table.names[column].lower() == "y" and column < last}
    named = [column for column, found in hints.items() if found == "label"]
    if pairs := survival_pairs(table, taken):
        time, event = next(iter(pairs.items()))
        if not set(named) - {*pairs, *pairs.values()}:
            return event if kind == "classes" else time, f"{GUESS}, from its name"
    # A column that is called a label is one even if it is unusable, so that the message is about it.
    if named:
        usable = [c for c in named if _holds_classes(table, c, table.n_rows)] if kind != "number" else []
        return (usable or named)[0], "its name says so" if len(named) == 1 else f"{GUESS}, from its name"
    if kind == "number":
        return _amount(table, hints, or_last=True)
    return _classes(table, hints, wordy, words_first) or (
        None if kind else _amount(table, hints, table.format == "ARFF")
    )


def _classes(
    table: Table, hints: dict[int, str | None], wordy: np.ndarray, words_first: bool
) -> tuple[int, str] | None:
    last = table.width - 1
    ends_in_classes = last in hints and not hints[last] and _holds_classes(table, last, _MOST_UNNAMED_CLASSES)
    ends_in_classes &= _odd_end(table) in (None, last)
    named = [c for c in hints if hints[c] == "outcome" and _holds_classes(table, c, table.n_rows)]
    # A name that only contains "label" or "class" may number regions or layers.
    if named and not (ends_in_classes and _numbers_parts(table, named[0])):
        sure = len(named) == 1 and named[0] >= last
        return named[0], "its name says so" if sure else f"{GUESS}, from its name"
    if table.format == "ARFF" and table.names[last] not in table.nominal and not ends_in_classes:
        return None
    texts = [c for c in hints if wordy[c] and hints[c] is None and _holds_classes(table, c, table.n_rows)]
    if table.transposed or table.annotations.size:
        return (texts[0], f"{GUESS}: the only column of classes") if len(texts) == 1 else None
    if last in texts or (texts == [0] and not table.named):
        return texts[0], f"{GUESS}: the {'last' if last in texts else 'first'} column"
    if words_first and texts:
        return texts[-1], f"{GUESS}: the first column of words"
    if ends_in_classes:
        return last, f"{GUESS}: the last column"
    if len(texts) == 1 and (texts[0] <= 2 or table.width > 30):
        return texts[0], f"{GUESS}: the only column of classes"
    if (
        (not table.named or _odd_end(table) == 0)
        and 0 in hints
        and _holds_classes(table, 0, _MOST_UNNAMED_CLASSES)
    ):
        return 0, f"{GUESS}: the first column"
    return None


def _numbers_parts(table: Table, column: int) -> bool:
    compound = " " in name_words(table.names[column])
    return compound and not np.isnan(table.values(column)).all() and len(set(table.cells(column))) > 3


def _amount(table: Table, hints: dict[int, str | None], or_last: bool) -> tuple[int, str] | None:
    """A table of measurements may have no label at all, so its last column alone is no evidence."""
    numeric = [c for c in hints if hints[c] in (None, "outcome") and np.isnan(table.values(c)).mean() < 0.5]
    for column in numeric if not table.transposed else [c for c in numeric if c >= table.width]:
        if hints[column] or _AMOUNT.fullmatch(name_words(table.names[column])):
            return column, f"{GUESS}, from its name"
    if table.transposed:
        return None
    if (odd := _odd_end(table)) in numeric:
        return odd, f"{GUESS}: the {'last' if odd else 'first'} column"
    return (table.width - 1, f"{GUESS}: the last column") if or_last and table.width - 1 in numeric else None


def _odd_end(table: Table) -> int | None:
    """The first or the last column, if it alone is outside a numbered series such as x1, x2, x3."""
    stems = [name.rstrip("0123456789") for name in table.names[: table.width]]
    sizes = Counter(stems)
    odd = [
        c for c, stem in enumerate(stems) if sizes[stem] == 1 and hint(stem) not in ("id", "index", "subject")
    ]
    return odd[0] if len(odd) == 1 and odd[0] in (0, table.width - 1) and len(stems) > 3 else None


def _holds_classes(table: Table, column: int, most: int) -> bool:
    cells = table.cells(column)
    levels = set(cells) - {""}
    fits = 2 <= len(levels) <= min(most, max(2, np.count_nonzero(cells != "") / 2))
    return fits and not looks_like_split(levels) and not any(number(level) % 1 > 0 for level in levels)
