"""A slice of the benchmark's tables, for every method that should solve them."""

import numpy as np
import pytest

from benchmarks.known_answers import TUNING

FLEXIBLE = ("pruning", "contribution")
PLAIN = (*FLEXIBLE, "magnitude", "anova", "mrmr", "forest", "rfe")
SOLVERS = {
    "shift 150x30": PLAIN,
    "shift 300x50": ("pruning", "anova", "mrmr", "forest"),
    "shift 100x2000": ("pruning", "anova", "mrmr"),
    "xor 400x20": FLEXIBLE,
    "mixed 300x30": FLEXIBLE,
    "correlated 400x60": ("pruning", "rfe"),
    "copies 400x80": ("pruning", "mrmr"),
    "categories 500x30": PLAIN,
    "imbalance 1500x60": ("pruning", "anova", "rfe"),
    "label noise 500x60": ("pruning", "anova"),
    "triple 12000x12": ("pruning",),
    "number mixed 400x60": FLEXIBLE,
    "number dominant 1000x40": ("pruning",),
    "number categories 300x30": PLAIN,
    "survival mixed 800x40": FLEXIBLE,
}


def order_of(ranked, method, known, seed=0):
    return ranked(
        method, known.X, known.y, kind=known.kind, categorical=known.categorical, seed=seed, width=None
    ).order


@pytest.mark.parametrize(("table", "method"), [(t, m) for t, methods in SOLVERS.items() for m in methods])
def test_the_useful_columns_come_first(table, method, ranked):
    tables = [TUNING[table](seed) for seed in range(2)]
    recalls = [known.recall(order_of(ranked, method, known, seed)) for seed, known in enumerate(tables)]
    assert np.mean(recalls) >= 0.87


def test_two_plain_effects_come_first_in_any_column_order(ranked):
    known = TUNING["shift 150x30"](7)
    for seed in range(4):
        moved = known.reordered(np.random.default_rng(seed).permutation(30))
        assert set(order_of(ranked, "pruning", moved)[:2]) == set(moved.useful)


def test_recall_counts_a_signal_once_whichever_copy_carries_it():
    known = TUNING["copies 400x80"](0)
    assert known.recall(known.signals[0]) == 0.25
    assert known.recall([signal[-1] for signal in known.signals]) == 1
