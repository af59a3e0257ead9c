"""Categories that give the label away, alone or together, and true markers, which do not."""

import numpy as np
import pandas as pd

from fsdash.ingest.columns.labels import Labels
from fsdash.ingest.columns.roles import FEATURES, MANY_ALIKE, Columns
from fsdash.ingest.options import CHECK
from fsdash.wording import listing

_FEWEST_ROWS_FOR_NUMBERS = 20
_MOST_BANDS = 12


def set_aside_restatements(columns: Columns, labels: Labels) -> list[str]:
    """Flags the true markers, and returns a note on them."""
    if labels.kind == "number":
        _set_aside_ranges(columns, labels.y[columns.rows])
    y = labels.y[:, 1] if labels.kind == "survival" else labels.codes
    y = np.unique(y[columns.rows], return_inverse=True)[1]
    if not 0 < y.max() < len(y) / 3:
        return []
    parts = {}
    for column in columns.looked_at:
        if (codes := _codes(columns, column, int(y.max()) + 1)) is None:
            continue
        counts = pd.crosstab(codes[codes >= 0], y[codes >= 0]).to_numpy()
        if min(counts.shape) < 2:
            continue
        follows_label = _few_errors(counts.T)
        if _few_errors(counts) and (
            follows_label or (columns.roles[column] == "category" and _finer(counts))
        ):
            columns.assign(column, "ignored", "it restates the label")
        elif follows_label and counts.shape[1] > y.max():
            parts[column] = counts.argmax(axis=0)
    # Each class has its usual value in each of these columns. Do those values tell all classes apart?
    if parts and np.unique(list(parts.values()), axis=1).shape[1] > y.max():
        for column in parts:
            columns.assign(column, "ignored", "together with other columns, it restates the label")
        return []
    columns.flags |= dict.fromkeys(parts, "each class has one value of it")
    markers = listing([columns.table.names[column] for column in parts])
    advice = "A true marker can stay; set aside what was derived from the label."
    return (
        [f"{CHECK}each class has one value of {markers}. {advice}"]
        if parts and labels.kind == "classes"
        else []
    )


def _set_aside_ranges(columns: Columns, y: np.ndarray) -> None:
    """A numeric label cut into bands. A category with a large effect leaves few rows near the cuts."""
    order, margin = np.argsort(y, kind="stable"), max(2, len(y) // 20)
    for column in columns.looked_at if len(y) >= 2 * _FEWEST_ROWS_FOR_NUMBERS else ():
        if (codes := _codes(columns, column, _MOST_BANDS)) is None:
            continue
        cuts = np.flatnonzero(np.diff(codes[order]))
        inner = cuts[(cuts >= margin) & (cuts < len(y) - margin - 1)]
        if len(inner) and len(cuts) < len(np.unique(codes)) <= _MOST_BANDS:
            around = y[order[inner + margin + 1]] - y[order[inner - margin]]
            if np.median(around) < 0.6 * y.std():
                columns.assign(column, "ignored", "it restates the label, as ranges")


def _codes(columns: Columns, column: int, classes: int) -> np.ndarray | None:
    """Of a feature that holds levels, or a few numbers that could stand for the classes."""
    if columns.roles[column] not in FEATURES or column in columns.settled or columns.is_one_of_many(column):
        return None
    profile, rows = columns.profile, columns.rows
    if columns.roles[column] == "category":
        codes = columns.levels(column)[0][rows]
    elif len(rows) >= _FEWEST_ROWS_FOR_NUMBERS and not (
        profile.whole[column] and profile.whole.sum() > MANY_ALIKE
    ):
        if len(np.unique(columns.sample(rows[:200], np.array([column])))) > classes + 2:
            return None
        codes = pd.factorize(columns.table.values(column)[rows])[0]
    else:
        return None
    if codes.max() == 0:  # yes or blank
        return codes + 1
    return codes if (codes >= 0).mean() >= 0.5 else None


def _few_errors(counts: np.ndarray) -> bool:
    """Whether the table's row determines its column, but for a few typos."""
    total = counts.sum()
    errors, by_guessing = total - counts.max(axis=1).sum(), total - counts.sum(axis=0).max()
    return bool(errors <= min(max(0.02 * total, 0.3 * total**0.5), 0.1 * by_guessing))


def _finer(counts: np.ndarray) -> bool:
    """Subtypes of the classes. Typos are scattered, while a true feature's errors gather in some level."""
    sizes = counts.sum(axis=1)
    scattered = (sizes - counts.max(axis=1) <= np.maximum(2, 0.015 * sizes)).all()
    return bool(scattered and len(sizes) <= sizes.sum() / 3)
