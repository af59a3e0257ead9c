"""Features that are kept, but that the user should look at."""

import numpy as np
from scipy.special import chdtri

from fsdash.ingest.columns.labels import Labels
from fsdash.ingest.columns.profile import separating_columns
from fsdash.ingest.columns.roles import FEATURES, Columns
from fsdash.ingest.names import hint
from fsdash.ingest.options import CHECK
from fsdash.ingest.table.blocks import count_cells
from fsdash.ingest.table.cells import is_missing_among_numbers
from fsdash.targets.table import TARGETS
from fsdash.wording import counted, listing

_BY_CHANCE = 0.01  # that a table gets a note on missing values that have nothing to do with the label


def flag_features(columns: Columns, labels: Labels | None) -> list[str]:
    """Fills `columns.flags`, and returns a note for each kind of flag."""
    table, numbers = columns.table, columns.having("number")
    notes = []
    if len(dirty := numbers[columns.profile.dirty[numbers] > 0]):
        examples = []
        for column in dirty[:200].tolist():
            codes = table.words.column(column)[columns.rows]
            stray = np.flatnonzero((codes > 0) & np.isnan(table.words.values[codes]))
            row = next(row for row in stray if not is_missing_among_numbers(table.words.texts[codes[row]]))
            examples.append(f"{table.words.texts[codes[row]][:30]!r} in row {columns.rows[row] + 1:,}")
        for place, column in enumerate(dirty.tolist()):
            example = f", such as {examples[place]}" if place < len(examples) else ""
            columns.flags[column] = (
                f"{counted(int(columns.profile.dirty[column]), 'word')} read as missing{example}"
            )
        notes.append(
            f"Read {counted(int(columns.profile.dirty[dirty].sum()), 'word')} among numbers as missing values, in "
            f"{listing([table.names[column] for column in dirty])}. The first is {examples[0]}."
        )
    if labels is not None:
        notes += _missing_with_label(columns, labels)
    if columns.y is None:
        return notes
    # A few values among missing ones fall apart by chance.
    filled = numbers[columns.profile.numbers[numbers] > len(columns.rows) / 2]
    if len(alone := filled[separating_columns(table, columns.rows, columns.y)[filled]]):
        columns.flags |= dict.fromkeys(alone.tolist(), "it alone separates the classes")
        notes.append(
            f"{CHECK}enough alone to separate the classes: {listing([table.names[c] for c in alone], 3)}. "
            "Set aside what was derived from the label."
        )
    features = columns.having(*FEATURES)
    near = features[(features < 50) | (features >= table.width - 50)].tolist()
    near = [column for column in near if not table.only_counts(column)]
    if named := [
        column for column in near if hint(table.names[column]) == "label" and len(table.names[column]) > 1
    ]:
        columns.flags |= dict.fromkeys(named, "named like a label")
        notes.append(
            f"{CHECK}a feature is named like a label: {listing([table.names[c] for c in named])}. "
            "If it is a second label, set it aside."
        )
    return notes


def _missing_with_label(columns: Columns, labels: Labels) -> list[str]:
    """Pearson's test of where each feature is missing. In a yes-or-blank column, a blank is a value."""
    table, rows, profile = columns.table, columns.rows, columns.profile
    numbers = columns.having("number")
    numbers = numbers[(profile.numbers[numbers] < len(rows)) & (profile.high > profile.low)[numbers]]
    levels = {column: columns.levels(column) for column in columns.having("category").tolist()}
    words = [c for c, (codes, names) in levels.items() if len(names) > 1 and (codes[rows] < 0).any()]
    if not len(tested := np.append(numbers, words).astype(int)):
        return []
    strata = TARGETS[labels.kind](labels.class_names).strata(labels.y[rows])
    members = [rows[strata == stratum] for stratum in np.unique(strata)]
    missing = np.zeros((len(members), len(tested)))
    for counts, some in zip(missing, members, strict=True):
        for block in table.row_blocks(some):
            counts[: len(numbers)] += count_cells(block, np.isnan)[numbers]
        counts[len(numbers) :] = [(levels[column][0][some] < 0).sum() for column in words]
    share = missing.sum(axis=0) / len(rows)
    expected = np.outer([len(some) for some in members], share)
    # Yates's correction keeps one missing value in a small class from looking like evidence.
    excess = np.maximum(np.abs(missing - expected) - 0.5, 0)
    statistic = (excess**2 / np.maximum(expected * (1 - share), 0.5)).sum(axis=0)
    order = np.argsort(-statistic)
    found = tested[order[statistic[order] > chdtri(max(1, len(members) - 1), _BY_CHANCE / len(tested))]]
    if not len(found):
        return []
    columns.flags |= dict.fromkeys(found.tolist(), "whether it is missing depends on the label")
    return [
        f"{CHECK}whether a value is missing depends on the label in {listing([table.names[c] for c in found])}. "
        "The models use that. Set aside what was measured only because the label was known."
    ]
