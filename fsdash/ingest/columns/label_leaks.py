"""Columns that say the label again, and would let a model read off the answer."""

import re

import numpy as np

from fsdash.data.matrix import cells
from fsdash.ingest.columns.profile import Profile
from fsdash.ingest.names import hint
from fsdash.ingest.table.table import Table

_STEM = re.compile(r"[^\W\d_]+[\W_]*")
_COMPARED_ROWS = 1000


def pairs(codes: np.ndarray, y: np.ndarray) -> int:
    """How many different pairs of a code and a class there are. The code -1 is a missing value."""
    return len(np.unique((codes.astype(np.int64) * (y.max() + 1) + y)[codes >= 0]))


def other_labels(
    table: Table, profile: Profile, label: int, rows: np.ndarray, y: np.ndarray
) -> dict[int, str]:
    """Column -> why it is a label too."""
    binary = np.flatnonzero(profile.whole & (profile.high > profile.low) & (profile.high - profile.low <= 2))
    flags = np.flatnonzero(profile.whole & (profile.low >= 0) & (profile.high <= 1))
    found = dict.fromkeys(_same_block(table, label, flags), "another column of the label's block")
    binary = np.intersect1d(binary, table.near_the_edges())
    found |= dict.fromkeys(_indicators(table, binary, rows, y), "it marks one class of the label")
    for column in table.near_the_edges():
        name = table.names[column]
        if column == label or column in found or len(name) == 1 or hint(name) != "label":
            continue
        codes = np.unique(table.cells(column, rows), return_inverse=True)[1]
        follows = codes.max() > 0 and pairs(codes, y) == len(np.unique(y))
        if codes.max() < min(100, len(rows) / 5) and (follows or _errors_left(codes, y) < 0.2):
            found[column] = "a second label, which all but restates this one"
            found |= dict.fromkeys(_indicators(table, binary, rows, codes), f"it marks one class of {name!r}")
    return found


def copies_of_amount(table: Table, rows: np.ndarray, y: np.ndarray) -> dict[int, str]:
    """Columns that only rise, or only fall, with a numeric label: it in other units, rounded or logged."""
    amount = y if y.ndim == 1 else y[:, 0]
    # Rows with one label go in random order, or any column that the file is sorted by would rise among them.
    order = np.lexsort([np.random.default_rng(0).random(len(rows)), amount])[
        :: -(-len(rows) // _COMPARED_ROWS)
    ]
    ups, downs = np.zeros((2, len(table.names)))
    previous = np.full(len(table.names), np.nan)
    for block in table.row_blocks(rows[order]):
        for place in range(block.shape[0]):
            row = cells(block, slice(place, place + 1))[0]
            ups, downs = ups + (row > previous), downs + (row < previous)
            previous = np.where(np.isnan(row), previous, row)
    enough = np.clip(0.8 * (len(np.unique(amount[order])) - 1), 2, 15)
    steps, typos = np.maximum(ups, downs), np.minimum(ups, downs)
    copies = np.flatnonzero((steps >= enough) & (typos <= 0.1 * steps))
    return dict.fromkeys(copies.tolist(), "it restates the label, in the same or other units")


def _same_block(table: Table, label: int, flags: np.ndarray) -> list[int]:
    """Class-1 and Class-2 beside the label Class-0, or species_a and species_b beside species."""
    name, stem = table.names[label], _STEM.match(table.names[label])
    prefixes = [name.casefold() + mark for mark in "_=-"]
    if (
        stem
        and stem[0] != name
        and label in flags
        and (hint(stem[0]) == "label" or name.lower()[:3] == "tag")
    ):
        prefixes.append(stem[0].casefold())
    alike = [
        column for column in flags.tolist() if table.names[column].casefold().startswith(tuple(prefixes))
    ]
    return alike if len(alike) > 1 else []


def _indicators(table: Table, binary: np.ndarray, rows: np.ndarray, codes: np.ndarray) -> list[int]:
    """The columns of a one-hot encoding of `codes`, if the table holds one. One class may go without."""
    sizes = np.bincount(codes)
    if np.count_nonzero(sizes) < 3:
        return []
    marks = {}
    for column in binary.tolist():
        values = table.values(column)[rows]
        marked = codes[values == np.nanmax(values)]
        if len(marked) == sizes[marked[0]] and (marked == marked[0]).all():
            marks[column] = marked[0]
    return list(marks) if len(set(marks.values())) >= np.count_nonzero(sizes) - 1 else []


def _errors_left(codes: np.ndarray, y: np.ndarray) -> float:
    """Of the errors of always guessing the largest class, the share that knowing the code leaves."""
    counts = np.zeros((codes.max() + 1, y.max() + 1))
    np.add.at(counts, (codes, y), 1)
    return float((len(y) - counts.max(axis=1).sum()) / max(1, len(y) - counts.sum(axis=0).max()))
