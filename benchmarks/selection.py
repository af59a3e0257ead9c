"""How well each ranking's top features classify, and what the ranking costs. See docs/methods.md.

The score is test accuracy, averaged over k = 10, 30 and 50 and over two judges.
"""

import argparse
import json
import time
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from benchmarks.measuring import row, table
from benchmarks.selection_rankers import RANKERS
from benchmarks.selection_sets import EXTRA, SETS, TEN, Parts, divided

KS = (10, 30, 50)
OURS = ["pruning", "contribution"]
PEERS = ["forest", "lightgbm", "rfe", "mrmr", "boruta", "lassonet"]
MNIST_TARGETS = {50: 93.0, 20: 89.2}


def accuracy(judge: SVC | ExtraTreesClassifier, parts: Parts, columns: np.ndarray) -> float:
    return 100 * judge.fit(parts.X[:, columns], parts.y).score(parts.test_X[:, columns], parts.test_y)


def measured(ranker: str, parts: Parts, seed: int) -> dict[str, float]:
    began = time.process_time()
    order = RANKERS[ranker](parts.X, parts.y, seed)
    seconds = time.process_time() - began
    judges = SVC(C=10), ExtraTreesClassifier(60, random_state=seed)
    score = np.mean([accuracy(judge, parts, order[:k]) for judge in judges for k in KS])
    return {"score": float(score), "seconds": seconds}


def results(options: argparse.Namespace) -> pd.DataFrame:
    log: Path | None = options.resume
    records = [json.loads(line) for line in log.read_text().splitlines()] if log and log.exists() else []
    known = {(record["set"], record["seed"], record["ranker"]): record for record in records}
    wanted = []
    for name in options.sets:
        rows = SETS[name]()
        for seed in options.seeds:
            parts = divided(rows, seed)
            slow = name in options.lassonet_sets and seed == options.seeds[0]
            for ranker in [*options.methods, *(peer for peer in options.peers if peer != "lassonet" or slow)]:
                record = known.get((name, seed, ranker))
                if record is None:
                    record = {"set": name, "seed": seed, "ranker": ranker, **measured(ranker, parts, seed)}
                    if log and ranker in options.peers:
                        with log.open("a") as file:
                            print(json.dumps(record), file=file)
                wanted.append(record)
    return pd.DataFrame(wanted)


def show(title: str, values: pd.DataFrame) -> None:
    table(title, *values.columns)
    for name, numbers in (*values.iterrows(), ("**Mean**", values.mean())):
        row(name, *(f"{number:.1f}" for number in numbers))


def report(records: pd.DataFrame, peers: list[str]) -> None:
    def by_set(rows: pd.DataFrame, value: str) -> pd.DataFrame:
        return rows.pivot_table(value, "set", "ranker", sort=False)

    usual = records[records.ranker != "lassonet"]
    scores, seconds = by_set(usual, "score"), by_set(usual, "seconds")
    peers = [peer for peer in peers if peer in scores]
    if not peers or "pruning" not in scores:
        show("Score", scores)
    else:
        leads = scores.pruning - scores[peers].max(axis=1)
        show("Score", scores.assign(**{"pruning less the set's best peer": leads}))
        best = scores[peers].mean().idxmax()
        print(
            f"\npruning's mean less that of the best peer ({best}): {(scores.pruning - scores[best]).mean():+.2f}"
        )
    show("CPU seconds", seconds)
    slow = records[records.ranker == "lassonet"][["set", "seed"]]
    if len(slow) and "pruning" in scores:
        paired = records.merge(slow).query("ranker in ('pruning', 'lassonet')")
        seconds = by_set(paired, "seconds")
        columns = [by_set(paired, "score"), seconds.add_suffix(", CPU s")]
        show("One split", pd.concat(columns, axis=1).assign(ratio=seconds.lassonet / seconds.pruning))


def mnist_test(seeds: list[int]) -> None:
    """LassoNet's published test: an 80/20 split, and 50 extra trees on the selected pixels."""
    rows, found = SETS["mnist"](), []
    for seed in seeds:
        parts = divided(rows, seed, test_share=0.2)
        order = RANKERS["pruning"](parts.X, parts.y, seed)
        judge = ExtraTreesClassifier(50, random_state=seed)
        found.append([accuracy(judge, parts, order[:k]) for k in MNIST_TARGETS])
    table("MNIST features", "pruning", "Splits' range", "Target")
    for (k, target), values in zip(MNIST_TARGETS.items(), np.transpose(found), strict=True):
        row(k, f"{values.mean():.2f}", f"{values.min():.1f} to {values.max():.1f}", f"{target:.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(TEN))
    parser.add_argument(
        "--extra", dest="sets", action="store_const", const=list(EXTRA), help="the other sets"
    )
    parser.add_argument("--methods", nargs="*", choices=RANKERS, default=OURS)
    parser.add_argument("--peers", nargs="*", choices=RANKERS, default=PEERS)
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2], help="one a split")
    parser.add_argument("--lassonet-sets", nargs="*", choices=SETS, default=["orl", "mice"])
    parser.add_argument("--resume", type=Path, help="keep the peers' results in this file, and reuse them")
    options = parser.parse_args()
    torch.set_num_threads(1)
    with threadpool_limits(1):
        # Imports and other one-time costs are paid before any clock starts.
        for method in options.methods:
            RANKERS[method](np.eye(20), np.arange(20) % 2, 0)
        report(results(options), options.peers)
        if "mnist" in options.sets and "pruning" in options.methods:
            mnist_test(options.seeds)


if __name__ == "__main__":
    main()
