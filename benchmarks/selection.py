"""How well each ranker finds known columns, how well its top k predict, and what it costs. See docs/methods.md."""

import argparse
import json
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor
from sklearn.svm import SVC, SVR
from threadpoolctl import threadpool_limits

from benchmarks import known_answers
from benchmarks import selection_sets as sets
from benchmarks.known_answers import Known
from benchmarks.measuring import row, table
from benchmarks.selection_rankers import PEERS, RANKERS, survival_records
from benchmarks.selection_sets import Rows, divided
from fsdash.data.dataset import Dataset

_LARGE_TABLE = 200_000  # cells, from which a generated table gets a quarter of the seeds
_MATCHED_K, _MORE_KS = 10, (7, 20)  # the peers' k that ours has to match, and where else to look for that


@dataclass(frozen=True)
class Suite:
    sets: dict[str, Callable]
    seeds: int
    peers: Sequence[str] = tuple(PEERS)
    ks: Sequence[int] = ()  # none for generated tables, which are scored by recall
    C: float = 3  # of the support vector machine that scores a selection; 0 for none
    trees: int = 30  # likewise for extra trees
    test_share: float = 0.3
    methods: Sequence[str] = ("pruning",)


_BOTH = ("pruning", "contribution")
_ORDINARY = Suite(sets.ORDINARY, 8, ks=(3, 5, 10))
_LARGE = Suite(sets.LARGE, 1, ("ANOVA", "lasso", "RFE", "Forest", "LightGBM"), (3, 5, 10))
_NUMBERS = Suite(sets.NUMBERS, 3, ks=(5, 10, 20), trees=40)
_SURVIVAL = Suite(sets.SURVIVAL, 8, ("ANOVA", "lasso", "abess"), (5, 10, 20))
SUITES = {
    "known": Suite(known_answers.TUNING, 20, methods=_BOTH),
    "ordinary": _ORDINARY,
    "large": _LARGE,
    "ten": Suite(sets.TEN, 3, (), (10, 30, 50), C=10, trees=60, methods=_BOTH),
    "mnist": Suite({"mnist": sets.TEN["mnist"]}, 3, (), (20,), C=0, trees=50, test_share=0.2),
    "speed": Suite(
        {name: sets.TEN[name] for name in ("har", "mnist")}, 1, ("RFE", "Forest", "LightGBM"), (10,), C=0
    ),
    "numbers": _NUMBERS,
    "survival": _SURVIVAL,
    "known-held-out": Suite(known_answers.HELD_OUT, 8, methods=_BOTH),
    "ordinary-held-out": replace(_ORDINARY, sets=sets.ORDINARY_HELD_OUT, seeds=4),
    "large-held-out": replace(_LARGE, sets=sets.LARGE_HELD_OUT, seeds=2),
    "numbers-held-out": replace(_NUMBERS, sets=sets.NUMBERS_HELD_OUT),
    "survival-held-out": replace(_SURVIVAL, sets=sets.SURVIVAL_HELD_OUT),
}


def as_dataset(rows: Rows) -> Dataset:
    return Known(rows.X, rows.y, [], rows.kind).dataset()


def held_out_score(suite: Suite, train: Rows, test: Rows, columns: np.ndarray, seed: int) -> float:
    """Accuracy, R² or concordance in percent, averaged over the suite's models."""
    y, test_y, columns = train.y, test.y, np.sort(columns)
    if train.kind == "survival":
        from sksurv.linear_model import CoxnetSurvivalAnalysis

        models = [CoxnetSurvivalAnalysis(l1_ratio=1e-4, alphas=[0.1])]
        y, test_y = survival_records(y), survival_records(test_y)
    else:
        machine, trees = (
            (SVC, ExtraTreesClassifier) if train.kind == "classes" else (SVR, ExtraTreesRegressor)
        )
        models = [trees(suite.trees, random_state=seed), *([machine(C=suite.C)] if suite.C else [])]
    return 100 * np.mean([m.fit(train.X[:, columns], y).score(test.X[:, columns], test_y) for m in models])


def measured(suite: Suite, source: Known | Rows, ranker: str, seed: int) -> dict:
    if isinstance(source, Known):
        data, ks = source.dataset(), [len(source.signals)]
    else:
        train, test = divided(source, seed, suite.test_share)
        data, ks = (
            as_dataset(train),
            sorted({*suite.ks, *_MORE_KS * (ranker == "pruning" and bool(suite.peers))}),
        )
    began = time.process_time()
    subsets = RANKERS[ranker](data, ks, seed)
    seconds = time.process_time() - began
    if isinstance(source, Known):
        return {"score": 100 * source.recall(subsets[0]), "seconds": seconds}
    by_k = {
        str(k): held_out_score(suite, train, test, kept, seed) for k, kept in zip(ks, subsets, strict=True)
    }
    return {"score": np.mean([by_k[str(k)] for k in suite.ks]), "seconds": seconds, **by_k}


def results(name: str, options: argparse.Namespace) -> Iterator[dict]:
    suite, log = SUITES[name], options.resume
    lines = log.read_text().splitlines() if log and log.exists() else []
    finished = {tuple(record.values())[:4]: record for record in map(json.loads, lines)}
    rankers = [
        *(suite.methods if options.methods is None else options.methods),
        *(suite.peers if options.peers is None else options.peers),
    ]
    for set_name, load in suite.sets.items():
        if options.sets and set_name not in options.sets:
            continue
        first, count = load() if suite.ks else load(0), options.seeds or suite.seeds
        if (not suite.ks and first.X.size >= _LARGE_TABLE) or set_name.startswith("triple"):
            count = max(1, count // 4)
        for seed in range(options.first_seed, options.first_seed + count):
            for ranker in rankers:
                key = {"suite": name, "set": set_name, "seed": seed, "ranker": ranker}
                record = finished.get(tuple(key.values()))
                if record is None:
                    record = key | measured(suite, first if suite.ks else load(seed), ranker, seed)
                    if log:
                        with log.open("a") as file:
                            print(json.dumps(record), file=file)
                yield record


def features_ratio(records: pd.DataFrame) -> str:
    """The k at which pruning reaches the best peer's score with ten features, over ten."""
    curves = records.groupby("ranker")[[name for name in records if name.isdigit()]].mean()
    wanted, ours = curves.loc[curves.index.isin(PEERS), str(_MATCHED_K)].max(), curves.loc["pruning"]
    ours = ours.rename(int).sort_index().cummax()
    sign = "≤ " if wanted < ours.min() else "> " if wanted > ours.max() else ""
    return f"{sign}{np.interp(wanted, ours, ours.index) / _MATCHED_K:.1f}"


def report(name: str, records: pd.DataFrame) -> None:
    scores = records.pivot_table("score", "set", "ranker", sort=False)
    peers, ratios = [peer for peer in PEERS if peer in scores], {}
    if peers:
        scores["Best peer"] = scores[peers].max(axis=1)
    if peers and "pruning" in scores and str(_MATCHED_K) in records:
        ratios = {set_name: features_ratio(rows) for set_name, rows in records.groupby("set")}
    table(name, *scores.columns, *["Features"] * bool(ratios))
    for label, numbers in (*scores.iterrows(), ("**Mean**", scores.mean())):
        row(label, *(f"{number:.1f}" for number in numbers), *[ratios.get(label, "")] * bool(ratios))
    seconds = records.pivot_table("seconds", "set", "ranker", sort=False)
    table("CPU seconds", *seconds.columns)
    for label, numbers in (
        *seconds.filter(["har", "mnist"], axis=0).iterrows(),
        ("**Mean**", seconds.mean()),
    ):
        row(label, *(f"{number:.2f}" for number in numbers))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--suites", nargs="+", choices=SUITES, default=list(SUITES))
    parser.add_argument("--sets", nargs="+", help="only the sets with these names")
    parser.add_argument("--methods", nargs="*", choices=RANKERS, help="instead of each suite's own")
    parser.add_argument("--peers", nargs="*", choices=PEERS, help="instead of each suite's own")
    parser.add_argument("--seeds", type=int, help="how many tables or splits, instead of each suite's own")
    parser.add_argument("--first-seed", type=int, default=0, help="tune from 100 on, and report from 0")
    parser.add_argument("--resume", type=Path, help="keep results in this file, and reuse those that it has")
    options = parser.parse_args()
    torch.set_num_threads(1)
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        # Imports and other one-time costs are paid before any clock starts.
        for method in _BOTH:
            RANKERS[method](known_answers.TUNING["shift 60x20"](0).dataset(), [1], 0)
        for name in options.suites:
            if records := list(results(name, options)):
                report(name, pd.DataFrame(records))


if __name__ == "__main__":
    main()
