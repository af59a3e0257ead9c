"""Divides rows into parts that keep the classes' proportions, and each group whole."""

from collections.abc import Sequence

import numpy as np


def stratified_split(
    y: np.ndarray, groups: np.ndarray | None, rows: np.ndarray, shares: Sequence[float], seed: int | list[int]
) -> list[np.ndarray]:
    """Divide rows in these proportions, class by class, keeping each group whole."""
    random = np.random.default_rng(seed)
    target = np.asarray(shares) / np.sum(shares)
    if groups is None:
        shuffled = random.permutation(len(rows))
        by_class = shuffled[np.argsort(y[rows][shuffled], kind="stable")]
        # Each part takes evenly spaced turns, so any run of rows (a class) is divided in proportion.
        turns = (np.arange(len(rows))[:, None] + 0.5) / target
        part = np.empty(len(rows), dtype=np.int64)
        part[by_class] = np.argsort(turns, axis=None, kind="stable")[: len(rows)] % len(target)
    else:
        group = np.unique(groups[rows], return_inverse=True)[1]
        part = _assign_groups(y[rows], group, target, random)[group]
    return [rows[part == index] for index in range(len(target))]


def sample_rows(y: np.ndarray, rows: np.ndarray, most: int | None, seed: int) -> np.ndarray:
    """At most `most` rows, in the classes' proportions."""
    if most is None or len(rows) <= most:
        return rows
    return stratified_split(y, None, rows, [most, len(rows) - most], seed)[0]


def _assign_groups(
    y: np.ndarray, group: np.ndarray, target: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    counts = np.zeros((group.max() + 1, y.max() + 1))
    np.add.at(counts, (group, y), 1)
    weight = counts / np.maximum(counts.sum(axis=0), 1)
    # Large groups go first, while there is room to even them out; near-equal ones in random order.
    order = np.argsort(-weight.sum(axis=1) * random.uniform(0.5, 1, len(weight)))
    filled = np.zeros((len(target), weight.shape[1]))
    part = np.empty(len(weight), dtype=np.int64)
    for index in order:
        fullness = ((filled + weight[index] / 2) @ weight[index] + 1e-9 * filled.sum(axis=1)) / target
        part[index] = np.argmin(fullness)
        filled[part[index]] += weight[index]
    return part
