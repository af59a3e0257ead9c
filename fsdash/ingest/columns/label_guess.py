"""Which column is the label, where the user has not said."""

import re
from collections import Counter
from typing import NamedTuple

import numpy as np

from fsdash.ingest.columns.events import survival_pairs
from fsdash.ingest.columns.predefined_split import looks_like_split
from fsdash.ingest.names import hint, name_words
from fsdash.ingest.table.cells import number
from fsdash.ingest.table.table import Table

GUESS = "a guess"
_MOST_UNNAMED_CLASSES = 30
_AMOUNT = re.compile(
    r"(?:.* |sales?|house)?(?:price|yield|strength)|medv|(?:median )?house value|charges|sales"
)


class Guess(NamedTuple):
    column: int
    reason: str
    sure: bool = False


def _by_name(column: int, sure: bool = False) -> Guess:
    return Guess(column, "its name says so" if sure else f"{GUESS}, from its name", sure)


def _by_place(column: int, place: str) -> Guess:
    return Guess(column, f"{GUESS}: the {place}")


def guess_label(
    table: Table, taken: frozenset[int] = frozenset(), kind: str | None = None, words_first: bool = False
) -> Guess | None:
    """`taken` are the columns that the user gave other roles.

    With `words_first`, as in a sample sheet, a column of words is likelier than a last one of numbers.
    """
    for name, (role, reason) in table.declared.items():
        if role == "label" and name in table.names and table.find(name) not in taken:
            return Guess(table.find(name), reason, sure=not table.label_is_guessed)
    if table.lost_labels:
        return None
    last, wordy = table.width - 1, table.words.word_counts() > table.n_rows / 2
    # In a wide table of word counts, "class" and "status" are words like any other.
    near = [c for c in range(len(table.names)) if c < 20 or c > last - 50 or wordy[c] or table.width < 200]
    # A column that the file sets aside, such as another tool's bookkeeping, needs the name of a label.
    near = [
        c
        for c in near
        if c not in taken and not table.only_counts(c) and _may_be_the_label(table, table.names[c])
    ]
    hints = {c: hint(table.names[c]) for c in reversed(near) if not (kind == "number" and wordy[c])}
    if "x" in map(str.lower, table.names):
        hints |= {column: None for column in hints if table.names[column].lower() == "y" and column < last}
    named = [column for column, found in hints.items() if found == "label"]
    if pairs := survival_pairs(table, taken):
        time, event = next(iter(pairs.items()))
        if not set(named) - {*pairs, *pairs.values()}:
            return _by_name(event if kind == "classes" else time)
    # A column that is called a label is one even if it is unusable, so that the message is about it.
    if named:
        usable = [c for c in named if _holds_classes(table, c, table.n_rows)] if kind != "number" else []
        return _by_name((usable or named)[0], sure=len(named) == 1)
    amount = None if kind == "classes" else _amount(table, hints, kind == "number" or table.format == "ARFF")
    return amount if kind == "number" else _classes(table, hints, wordy, words_first, amount) or amount


def _may_be_the_label(table: Table, name: str) -> bool:
    return name not in table.declared or (
        table.declared[name][0] == "ignored" and hint(name) in ("label", "outcome")
    )


def _classes(
    table: Table, hints: dict[int, str | None], wordy: np.ndarray, words_first: bool, amount: Guess | None
) -> Guess | None:
    last = table.width - 1
    ends_in_classes = last in hints and not hints[last] and _holds_classes(table, last, _MOST_UNNAMED_CLASSES)
    ends_in_classes &= _odd_end(table) in (None, last)
    named = [c for c in hints if hints[c] == "outcome" and _holds_classes(table, c, table.n_rows)]
    # In Weka's files the class comes last.
    if table.format == "ARFF" and last not in named and last in hints and table.names[last] in table.nominal:
        return _by_place(last, "last column")
    if named and not (_only_mentions_classes(table, named[0]) and (ends_in_classes or amount)):
        return _by_name(named[0], sure=len(named) == 1 and named[0] >= last)
    if table.format == "ARFF" and table.names[last] not in table.nominal and not ends_in_classes:
        return None
    texts = [c for c in hints if wordy[c] and hints[c] is None and _holds_classes(table, c, table.n_rows)]
    if table.transposed or table.annotations.size:
        return _by_place(texts[0], "only column of classes") if len(texts) == 1 else None
    if last in texts or (texts == [0] and not table.named):
        return _by_place(texts[0], "last column" if last in texts else "first column")
    if words_first and texts:
        return _by_place(texts[-1], "first column of words")
    if ends_in_classes:
        return _by_place(last, "last column")
    if len(texts) == 1 and (texts[0] <= 2 or table.width > 30):
        return _by_place(texts[0], "only column of classes")
    if (
        (not table.named or _odd_end(table) == 0)
        and 0 in hints
        and _holds_classes(table, 0, _MOST_UNNAMED_CLASSES)
    ):
        return _by_place(0, "first column")
    return None


def _only_mentions_classes(table: Table, column: int) -> bool:
    """As roi_label does, which numbers regions, or a house's sub_class: such a column has many levels."""
    most = 10 if np.isnan(table.values(column)).all() else 3
    return " " in name_words(table.names[column]) and len(set(table.cells(column))) > most


def _amount(table: Table, hints: dict[int, str | None], or_last: bool) -> Guess | None:
    """A table of measurements may have no label at all, so its last column alone is no evidence."""
    numeric = [c for c in hints if hints[c] in (None, "outcome") and np.isnan(table.values(c)).mean() < 0.5]
    for column in numeric if not table.transposed else [c for c in numeric if c >= table.width]:
        is_outcome = hints[column] and not (
            _only_mentions_classes(table, column) and column < table.width - 1
        )
        if is_outcome or _AMOUNT.fullmatch(name_words(table.names[column])):
            return _by_name(column)
    if table.transposed:
        return None
    if (odd := _odd_end(table)) in numeric:
        return _by_place(odd, "last column" if odd else "first column")
    return _by_place(table.width - 1, "last column") if or_last and table.width - 1 in numeric else None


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
