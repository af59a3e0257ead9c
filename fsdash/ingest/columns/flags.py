"""Features that are kept, but that the user should look at."""

import numpy as np

from fsdash.ingest.columns.profile import separating_columns
from fsdash.ingest.columns.roles import FEATURES, Columns
from fsdash.ingest.names import hint
from fsdash.ingest.options import CHECK
from fsdash.ingest.table.cells import is_gap_among_numbers
from fsdash.wording import counted, listing


def flag_features(columns: Columns) -> list[str]:
    """Fills `columns.flags`, and returns a note for each kind of flag."""
    table, numbers = columns.table, columns.having("number")
    notes = []
    if len(dirty := numbers[columns.profile.dirty[numbers] > 0]):
        examples = []
        for column in dirty[:200].tolist():
            codes = table.words.column(column)[columns.rows]
            stray = np.flatnonzero((codes > 0) & np.isnan(table.words.values[codes]))
            row = next(row for row in stray if not is_gap_among_numbers(table.words.texts[codes[row]]))
            examples.append(f"{table.words.texts[codes[row]][:30]!r} in row {columns.rows[row] + 1:,}")
        for place, column in enumerate(dirty.tolist()):
            example = f", such as {examples[place]}" if place < len(examples) else ""
            columns.flags[column] = (
                f"{counted(int(columns.profile.dirty[column]), 'word')} read as gaps{example}"
            )
        notes.append(
            f"Read {counted(int(columns.profile.dirty[dirty].sum()), 'word')} among numbers as gaps, in "
            f"{listing([table.names[column] for column in dirty])}. The first is {examples[0]}."
        )
    if columns.y is None:
        return notes
    # A few values among gaps fall apart by chance.
    filled = numbers[columns.profile.numbers[numbers] > len(columns.rows) / 2]
    if len(alone := filled[separating_columns(table, columns.rows, columns.y)[filled]]):
        columns.flags |= dict.fromkeys(alone.tolist(), "it alone separates the classes")
        notes.append(
            f"{CHECK}enough alone to separate the classes: {listing([table.names[c] for c in alone], 3)}. "
            "Set aside what was derived from the label."
        )
    features = columns.having(*FEATURES)
    near = features[(features < 50) | (features >= table.width - 50)].tolist()
    if named := [
        column for column in near if hint(table.names[column]) == "label" and len(table.names[column]) > 1
    ]:
        columns.flags |= dict.fromkeys(named, "named like a label")
        notes.append(
            f"{CHECK}a feature is named like a label: {listing([table.names[c] for c in named])}. "
            "If it is a second label, set it aside."
        )
    return notes
