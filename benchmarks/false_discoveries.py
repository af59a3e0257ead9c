"""The false discovery rule beside its peers: `python -m benchmarks.false_discoveries [TABLES PEER_TABLES]`.

Useless columns are real ones, with their correlations, and the labels are generated. Needs boruta and knockpy.
"""

import os
import sys
import time
import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.io import loadmat
from scipy.stats import false_discovery_control
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import f_classif

from benchmarks.measuring import public_file, row, table
from fsdash import FeatureSelector

RATE, USEFUL = 0.1, 20


class Problem(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    useful: np.ndarray
    groups: np.ndarray | None = None


def _real(random: np.random.Generator, name: str, rows: int, columns: int) -> np.ndarray:
    path = public_file(f"benchmarks/{name}")
    X = (np.load(path) if path.suffix == ".npz" else loadmat(path))["X"]
    X = X[np.ix_(random.permutation(len(X))[:rows], random.permutation(X.shape[1])[:columns])].astype(float)
    return (X - X.mean(axis=0)) / np.maximum(X.std(axis=0), 1e-9)


def _mixed_in(random: np.random.Generator, useful: np.ndarray, rest: np.ndarray, y: np.ndarray) -> Problem:
    order = random.permutation(useful.shape[1] + rest.shape[1])
    return Problem(np.hstack([useful, rest])[:, order], y, order < useful.shape[1])


def shifts(random: np.random.Generator, count: int = USEFUL) -> Problem:
    y = random.permutation(171) % 2
    useful = random.normal(size=(171, count)) + 0.55 * y[:, None]
    return _mixed_in(random, useful, _real(random, "tox171.mat", 171, 500), y)


def mixed(random: np.random.Generator) -> Problem:
    """Eight linear effects, four products of two, and four squares."""
    x = random.normal(size=(600, USEFUL))
    signal = (
        x[:, :8].sum(axis=1) + 1.6 * (x[:, 8:12] * x[:, 12:16]).sum(axis=1) + (x[:, 16:] ** 2 - 1).sum(axis=1)
    )
    return _mixed_in(
        random, x, _real(random, "har.npz", 600, 400), (signal + random.normal(size=600) > 0).astype(int)
    )


def grouped(random: np.random.Generator) -> Problem:
    """Sixty subjects with one label and four similar rows each."""
    subject, y = np.repeat(np.arange(60), 4), random.permutation(60) % 2
    useful = random.normal(size=(60, USEFUL)) + y[:, None]
    X, _, flags, _ = _mixed_in(random, useful, _real(random, "tox171.mat", 60, 200), y)
    return Problem(X[subject] + 0.4 * random.normal(size=(240, X.shape[1])), y[subject], flags, subject)


def decoys(problem: Problem, seed: int) -> np.ndarray:
    return (
        FeatureSelector(fdr=RATE, random_state=seed).fit(problem.X, problem.y, problem.groups).get_support()
    )


def by_subject(problem: Problem) -> tuple[np.ndarray, np.ndarray]:
    """A peer's user would average each subject's rows."""
    if problem.groups is None:
        return problem.X, problem.y
    members = np.eye(problem.groups.max() + 1)[problem.groups].T
    return members @ problem.X / members.sum(axis=1, keepdims=True), problem.y[members.argmax(axis=1)]


def benjamini_hochberg(problem: Problem, seed: int) -> np.ndarray:
    return false_discovery_control(np.nan_to_num(f_classif(*by_subject(problem))[1], nan=1)) <= RATE


def boruta(problem: Problem, seed: int) -> np.ndarray:
    from boruta import BorutaPy

    forest = RandomForestClassifier(max_depth=5, class_weight="balanced")  # as its README has it
    return BorutaPy(forest, n_estimators="auto", random_state=seed).fit(*by_subject(problem)).support_


def knockoffs(problem: Problem, seed: int) -> np.ndarray:
    from knockpy import KnockoffFilter

    np.random.seed(seed)
    X, y = by_subject(problem)
    return KnockoffFilter(fstat="lasso").forward(X, y.astype(float), fdr=RATE) > 0


def report(title: str, make: Callable[..., Problem], select: Callable[..., np.ndarray], tables: int) -> None:
    results = []
    for seed in range(1_000, 1_000 + tables):
        problem, began = make(np.random.default_rng(seed)), time.process_time()
        kept = select(problem, seed)
        found = (kept & problem.useful).sum()
        results.append(
            [(kept.sum() - found) / max(kept.sum(), 1), found / USEFUL, time.process_time() - began]
        )
    row(title, select.__name__, tables, *np.mean(results, axis=0).round(3).tolist())


KINDS = {
    "Plain shifts": shifts,
    "Mixed effects": mixed,
    "Groups": grouped,
    "Nothing useful": lambda r: shifts(r, 0),
}

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    os.environ["LOKY_MAX_CPU_COUNT"] = "1"  # a pool's CPU seconds would go uncounted
    tables, peer_tables = map(int, sys.argv[1:] or (50, 3))
    table("Tables", "Rule", "Count", "False share", "Power", "CPU seconds")
    for title, make in KINDS.items():
        for select in (decoys, benjamini_hochberg):
            report(title, make, select, tables)
        for peer in (boruta, knockoffs) if peer_tables else ():
            report(title, make, peer, peer_tables)
