"""What the automatic k keeps: `python -m benchmarks.cutoff [SEEDS]`. No default was chosen on the generated ones."""

import sys
import tempfile
from typing import Any

import numpy as np

from benchmarks.known_answers import HELD_OUT
from benchmarks.measuring import public_file, row, table
from fsdash import Study


def selection(source: Any, seed: int) -> np.ndarray:
    with tempfile.TemporaryDirectory() as folder:
        return Study.create(source, folder).configure(seed=seed).choose().features


if __name__ == "__main__":
    seeds, means = range(int((sys.argv[1:] or [3])[0])), []
    table("Table", "Useful", "k", "Share of the useful kept", "Useless kept")
    for name, make in HELD_OUT.items():
        results = []
        for seed in seeds:
            known = make(seed)
            kept = set(selection(known.dataset(), seed).tolist())
            found = np.mean([not kept.isdisjoint(signal) for signal in known.signals])
            results.append([len(kept), found, len(kept - set(known.useful))])
        means.append(np.mean(results, axis=0))
        row(name, len(known.signals), ", ".join(str(each[0]) for each in results), *means[-1][1:].tolist())
    row("Mean", "", "", *np.mean(means, axis=0)[1:].tolist())
    row(
        "har",
        "",
        ", ".join(str(len(selection(public_file("benchmarks/har.npz"), seed))) for seed in seeds),
        "",
        "",
    )
