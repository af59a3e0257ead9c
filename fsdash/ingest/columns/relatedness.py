"""Tells a column that names related rows, such as specimens, from a feature that predicts the label.

Both may have one label a value. Subjects are many, their order says nothing about the label, and the other
features of one subject's rows are more alike than those of two subjects with the same label.
"""

from functools import cached_property

import numpy as np
import pandas as pd

from fsdash.ingest.columns.labels import Labels
from fsdash.ingest.columns.roles import Columns
from fsdash.ingest.names import names_a_quantity

MOST_ROWS = 20_000
_COMPARED_FEATURES = 100
_FEWEST, _SEVERAL, _MANY = 5, 10, 20  # different values
# How much the labels of one value's rows may differ, as a share of how much those of any two rows do.
_TYPOS, _MOSTLY = 0.02, 0.25
# The squared distance between one value's rows, as a share of that to the next value's rows.
_ALIKE, _CLEARLY = 0.85, 0.55


class Relatedness:
    """Judges candidates on `rows`. A candidate is one code a row, in its values' order, with -1 for none."""

    def __init__(self, columns: Columns, labels: Labels, rows: np.ndarray) -> None:
        self._columns = columns
        self.rows = np.random.default_rng(0).permutation(rows)[:MOST_ROWS]
        self._y = np.unique(labels.codes[self.rows], return_inverse=True)[1]
        self._has_classes = labels.kind == "classes"
        self._shares = np.bincount(self._y) / len(self._y)
        self._rank = (self._shares.cumsum() - self._shares / 2)[self._y]

    def words_are_groups(self, column: int, codes: np.ndarray, numbered: bool) -> bool:
        """`numbered` says that the values hold digits, as P12 does and "almond" does not."""
        count, mixed, sure = self._purity(codes)
        many = count >= (_SEVERAL if numbered else _MANY)
        if mixed <= _TYPOS:
            return (many and sure) or self.alike(column, codes)
        if many and sure and mixed <= _MOSTLY:
            return self.alike(column, codes)
        return many and (numbered or self._in_runs(codes)) and self._clearly_alike(column, codes)

    def numbers_are_groups(self, column: int, codes: np.ndarray) -> bool:
        sizes = np.bincount(codes[codes >= 0], minlength=1)
        if sizes[sizes > 1].sum() < len(codes) / 2:
            return False
        count, mixed, sure = self._purity(codes)
        whole = self._columns.profile.whole[column]
        if not count or (mixed > _TYPOS and not whole):
            return False
        # Doses with a threshold look just like subjects that are numbered class by class.
        if names_a_quantity(self._columns.table.names[column]) and (
            mixed > _TYPOS or not self._unordered(codes)
        ):
            return False
        even, runs = sizes.var() < 0.2 * sizes.mean(), self._in_runs(codes)
        if mixed > _MOSTLY:
            return count >= _SEVERAL and (even or runs) and self._clearly_alike(column, codes)
        unordered = self._unordered(codes)
        if mixed > _TYPOS:
            return sure and count >= _SEVERAL and (unordered or even or runs) and self.alike(column, codes)
        # Like the hour of the day, a value that steps up from row to row need not name anything.
        cycles = (np.diff(codes[np.argsort(self.rows)]) == 1).mean() > 0.8
        if sure and not cycles and ((count >= _SEVERAL and even) or (count >= _MANY and (unordered or runs))):
            return True
        # Subjects may be numbered class by class, but a score with a threshold looks the same.
        return (even or unordered or count >= _SEVERAL) and self.alike(column, codes, 0.7)

    def _clearly_alike(self, column: int, codes: np.ndarray) -> bool:
        """Where the label is no evidence, most rows must have company, and be much like it."""
        sizes = np.bincount(codes[codes >= 0])
        return bool(sizes[sizes > 1].sum() > 0.8 * len(codes)) and self.alike(column, codes, _CLEARLY)

    def _in_runs(self, codes: np.ndarray) -> bool:
        """Whether each value's rows follow one another in the file."""
        return bool(np.count_nonzero(np.diff(codes[np.argsort(self.rows)])) < 1.1 * len(np.unique(codes)))

    def names_are_groups(self, codes: np.ndarray) -> bool:
        """For a part of the rows' names. No feature is lost by it, so either kind of evidence is enough."""
        if (codes < 0).mean() > 0.1:
            return False
        count, mixed, sure = self._purity(codes)
        if mixed <= _TYPOS:
            return sure or self.alike(-1, codes)
        # Subjects give about as many rows each, unlike the titles or surnames in people's names.
        sizes = np.bincount(codes[codes >= 0])
        even = sizes.max() <= 4 * np.median(sizes) and np.median(sizes) > 1
        return bool(count >= _SEVERAL and even and self.alike(-1, codes))

    def can_split(self, codes: np.ndarray) -> bool:
        known = codes >= 0
        if known.mean() < 0.5 or np.count_nonzero(np.bincount(codes[known])) < _FEWEST:
            return False
        if not self._has_classes:
            return True
        pairs, sizes = np.unique(codes[known] * len(self._shares) + self._y[known], return_counts=True)
        real = sizes >= 0.1 * np.bincount(codes[known])[pairs // len(self._shares)]  # and not typos
        by_class = np.bincount(pairs[real] % len(self._shares), minlength=len(self._shares))
        return bool(np.median(by_class) >= 2.5 and (by_class >= 2).sum() >= 2)

    def _purity(self, codes: np.ndarray) -> tuple[int, float, bool]:
        """The number of values, how mixed their labels are, and whether chance is ruled out."""
        first, second = _pairs(codes)
        expected = (1 - self._shares[self._y[first]]).sum()
        if expected < 2 or len(first) < 0.05 * len(codes) or not self.can_split(codes):
            return 0, 1.0, False
        differing = (self._y[first] != self._y[second]).sum()
        mixed = max(0, differing - 2 * min(2, expected // 25)) / expected  # a typo spoils two pairs
        if not self._has_classes and mixed > _TYPOS:
            mixed = max(2 * _TYPOS, self._difference(first, second) / (2 * self._rank.var()))
        return len(np.unique(codes[codes >= 0])), mixed, expected >= 6

    def _difference(self, first: np.ndarray, second: np.ndarray) -> float:
        if self._has_classes:
            return float((self._y[first] != self._y[second]).mean())
        return float(((self._rank[first] - self._rank[second]) ** 2).mean())

    def _unordered(self, codes: np.ndarray) -> bool:
        """Whether neighbouring values differ in label about as much as any two."""
        one_each = np.unique(codes, return_index=True)[1][int(codes.min() < 0) :]
        shuffled = np.random.default_rng(0).choice(one_each, (2, 1000))
        return self._difference(one_each[:-1], one_each[1:]) > 0.55 * self._difference(*shuffled)

    def alike(self, column: int, codes: np.ndarray, ratio: float = _ALIKE) -> bool:
        """Whether a row's other features are nearer to its own value's rows than to the next value's."""
        first, second = _pairs(codes)
        chosen, values = self._features
        values = values[:, chosen != column]
        if len(first) < 4 or not values.size:
            return False
        known = np.flatnonzero(codes >= 0)
        _, starts, level, sizes = np.unique(
            codes[known], return_index=True, return_inverse=True, return_counts=True
        )
        usual = self._y[known[starts]] if self._has_classes else np.bincount(level, self._rank[known]) / sizes
        # The next value with the same label, so that a difference between classes is no evidence.
        order = np.argsort(usual, kind="stable")
        last = np.append(
            np.diff(usual[order]) != 0 if self._has_classes else np.zeros(len(order) - 1, bool), True
        )
        neighbour = np.empty_like(order)
        neighbour[order] = np.where(last, np.roll(order, 1), np.roll(order, -1))
        wanted = neighbour[level[np.searchsorted(known, first)]]
        members = known[np.argsort(level, kind="stable")]
        others = members[(sizes.cumsum() - sizes)[wanted] + np.arange(len(wanted)) % sizes[wanted]]
        near, far = (((values[first] - values[rows]) ** 2).sum(axis=1) for rows in (second, others))
        # Rows with the next value of a measurement are close too, whereas the next subject is like any other.
        if far.mean() < 0.25 * 2 * values.var(axis=0).sum():
            return False
        gain = far - near
        return bool(near.mean() < ratio * far.mean() and gain.mean() > 3 * gain.std() / len(gain) ** 0.5)

    @cached_property
    def _features(self) -> tuple[np.ndarray, np.ndarray]:
        """Some numeric features, as ranks, so that neither units nor outliers matter."""
        numbers = self._columns.having("number")
        chosen = numbers[:: max(1, -(-len(numbers) // _COMPARED_FEATURES))]
        ranks = pd.DataFrame(self._columns.sample(self.rows, chosen)).rank(pct=True)
        return chosen, ranks.fillna(0.5).to_numpy()


def _pairs(codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row with the next that has its code."""
    order = np.argsort(codes, kind="stable")
    same = (np.diff(codes[order]) == 0) & (codes[order][1:] >= 0)
    return order[:-1][same], order[1:][same]
