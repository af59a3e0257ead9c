"""Which column is the label, where the user has not said."""

import numpy as np

from fsdash.ingest.columns.predefined_split import looks_like_split
from fsdash.ingest.names import hint
from fsdash.ingest.table.cells import number
from fsdash.ingest.table.table import Table

_MOST_UNNAMED_CLASSES = 30


def guess_label(table: Table, taken: frozenset[int] = frozenset()) -> tuple[int, str] | None:
    """A column and the reason for it. `taken` are the columns that the user gave other roles."""
    for name, (role, reason) in table.declared.items():
        if role == "label" and name in table.names and table.find(name) not in taken:
            return table.find(name), reason
    if table.lost_labels:
        return None
    last, wordy = table.width - 1, np.diff(table.words.non_numbers().indptr) > table.n_rows / 2
    # In a wide table of word counts, "class" and "status" are words like any other.
    near = [c for c in range(len(table.names)) if c < 20 or c > last - 50 or wordy[c] or table.width < 200]
    hints = {column: hint(table.names[column]) for column in reversed(near) if column not in taken}
    if "x" in map(str.lower, table.names):
        hints |= {column: None for column in hints if table.names[column].lower() == "y" and column < last}
    for wanted in ("label", "outcome"):
        named = [column for column, found in hints.items() if found == wanted]
        # A column that is called a label is one even if it is unusable, so that the message is about it.
        usable = [column for column in named if _holds_classes(table, column, table.n_rows)]
        if best := usable or (named if wanted == "label" else []):
            is_sure = len(named) == 1 and (wanted == "label" or best[0] >= last)
            return best[0], "its name says so" if is_sure else "a guess, from its name"
    texts = [c for c in hints if wordy[c] and hints[c] is None and _holds_classes(table, c, table.n_rows)]
    if table.transposed or table.annotations.size:
        return (texts[0], "a guess: the only column of classes") if len(texts) == 1 else None
    if last in texts or (texts == [0] and not table.named):
        return texts[0], f"a guess: the {'last' if last in texts else 'first'} column"
    if last in hints and not hints[last] and _holds_classes(table, last, _MOST_UNNAMED_CLASSES):
        return last, "a guess: the last column"
    if len(texts) == 1 and (texts[0] <= 2 or table.width > 30):
        return texts[0], "a guess: the only column of classes"
    if not table.named and 0 in hints and _holds_classes(table, 0, _MOST_UNNAMED_CLASSES):
        return 0, "a guess: the first column"
    return None


def _holds_classes(table: Table, column: int, most: int) -> bool:
    cells = table.cells(column)
    levels = set(cells) - {""}
    fits = 2 <= len(levels) <= min(most, max(2, np.count_nonzero(cells != "") / 2))
    return fits and not looks_like_split(levels) and not any(number(level) % 1 > 0 for level in levels)
