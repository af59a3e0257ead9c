"""Rows that were made up to enlarge a class: between two real rows, as by SMOTE, or as copies with noise."""

from collections.abc import Callable, Iterator

import numpy as np

from fsdash.data.chunks import spans
from fsdash.ingest.columns.copies import linked_sets
from fsdash.ingest.columns.roles import Columns

_FEWEST_FEATURES, _MOST_FEATURES = 4, 50
_FEWEST_ROWS, _MOST_ROWS, _MOST_CLASSES = 20, 20_000, 20
_TRIED_ROWS, _NEIGHBOURS = 60, 30
_STRAIGHT = -0.999  # the cosine of the angle at a row that lies between two others
_CLOSE = 0.12  # of the usual distance between a class's rows
_SMOOTH = 0.25  # of that distance, from one row to the next
# Data of few dimensions shows both patterns by itself, but then it does in every class.
_MANY, _HARDLY_ANY = 0.25, 0.02

Test = Callable[[np.ndarray, np.ndarray], np.ndarray]


def interpolated_rows(columns: Columns) -> np.ndarray:
    """Among `columns.rows`. They link their whole class, so no split can keep them from the test rows."""
    found = np.zeros(len(columns.rows), dtype=bool)
    for members, X in _suspect_classes(columns, _lie_between):
        # A smooth recording is nearly straight too, but there each row is close to the next.
        steps, apart = (
            np.median(np.linalg.norm(X - np.roll(X, n, axis=0), axis=1)) for n in (1, len(X) // 3)
        )
        if steps < _SMOOTH * apart:
            continue
        # Made-up rows crowd the real ones out of each other's neighbours, so the rest is tested again.
        while len(X) > 3 and (between := _lie_between(X, np.arange(len(X)))).any():
            found[members[between]] = True
            members, X = members[~between], X[~between]
    return found


def near_copies(columns: Columns, first: np.ndarray) -> np.ndarray:
    """`first` gives each of `columns.rows` its first exact copy, and the result its first near one."""
    first = first.copy()
    for members, X in _suspect_classes(columns, lambda X, rows: _close_to(X, rows).sum(axis=1) > 0):
        rows = np.arange(len(X))
        nearest, close = _nearest(X, rows), _close_to(X, rows)
        sets = linked_sets(np.nonzero(close)[0], nearest[close], len(X))
        if np.bincount(sets).max() < len(X) / 2:
            first[members] = members[sets]
    return first


def _suspect_classes(columns: Columns, test: Test) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The rows and standardised values of each class in which many rows pass the test."""
    numbers, profile = columns.having("number"), columns.profile
    numbers = numbers[~profile.whole[numbers] & (profile.numbers[numbers] == len(columns.rows))]
    if columns.y is None or columns.y.max() >= _MOST_CLASSES or len(numbers) < _FEWEST_FEATURES:
        return
    everyone = [np.flatnonzero(columns.y == code)[:_MOST_ROWS] for code in np.unique(columns.y)]
    everyone = [members for members in everyone if len(members) >= _FEWEST_ROWS]
    values = [columns.sample(columns.rows[members], numbers, _MOST_FEATURES) for members in everyone]
    # Values that often repeat, such as zeros, put real rows on one line or one point.
    continuous = np.all([_hardly_repeats(X) for X in values], axis=0)
    if len(values) < 2 or continuous.sum() < max(_FEWEST_FEATURES, continuous.size / 2):
        return
    classes = []
    for members, sample in zip(everyone, values, strict=True):
        X = sample[:, continuous].astype(float)
        X = (X - X.mean(axis=0)) / X.std(axis=0)
        tried = np.random.default_rng(0).permutation(len(X))[:_TRIED_ROWS]
        classes.append((members, X, test(X, tried).mean()))
    # A class is enlarged to about the size of a real one.
    real = max((len(X) for _, X, share in classes if share <= _HARDLY_ANY), default=0)
    yield from ((members, X) for members, X, share in classes if share >= _MANY and len(X) <= 2 * real)


def _hardly_repeats(X: np.ndarray) -> np.ndarray:
    """One flag a column: no value fills a fifth of it."""
    ordered, fifth = np.sort(X, axis=0), len(X) // 5
    return np.asarray((ordered[fifth:] > ordered[:-fifth]).all(axis=0))


def _nearest(X: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """For each of these rows, the nearest few in no order. It is among them itself."""
    count, norms = min(_NEIGHBOURS, len(X) - 1), (X * X).sum(axis=1)
    blocks = (norms - 2 * X[rows[span]] @ X.T for span in spans(len(rows), len(X)))
    return np.vstack([np.argpartition(block, count)[:, :count] for block in blocks])


def _close_to(X: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Which of `_nearest` are other rows, and almost the same."""
    nearest = _nearest(X, rows)
    usual = np.median(np.linalg.norm(X - np.random.default_rng(0).permutation(X), axis=1))
    return (np.linalg.norm(X[nearest] - X[rows, None], axis=2) < _CLOSE * usual) & (nearest != rows[:, None])


def _lie_between(X: np.ndarray, rows: np.ndarray) -> np.ndarray:
    towards = X[_nearest(X, rows)] - X[rows, None]
    towards /= np.maximum(np.linalg.norm(towards, axis=2, keepdims=True), 1e-30)
    return (towards @ towards.transpose(0, 2, 1)).min(axis=(1, 2)) < _STRAIGHT
