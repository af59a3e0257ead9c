"""What a default study reports when there is nothing to find. Takes the methods to try."""

import sys
import tempfile

import numpy as np

from benchmarks.measuring import row, table
from fsdash import Study
from fsdash.data.dataset import Dataset
from tests.generated import dataset, noise

SEEDS = 20


def near_copies(seed: int) -> Dataset:
    random, subject = np.random.default_rng(seed), np.repeat(np.arange(20), 50)
    X = random.normal(size=(20, 30))[subject] + 0.05 * random.normal(size=(1000, 30))
    return dataset(X, (random.permutation(20) % 2)[subject], group="subject", groups=subject.astype(str))


def report(title: str, method: str, datasets: list[Dataset]) -> None:
    areas, alarms = [], 0
    for seed, data in enumerate(datasets):
        with tempfile.TemporaryDirectory() as folder:
            comparison = (
                Study.create(data, folder).configure(method=method, seed=seed, split={"repeats": 1}).compare()
            )
        areas.append(comparison.arms["selected"].measures["auc"][0])
        alarms += comparison.signal
    row(
        title,
        method,
        f"{np.mean(areas):.3f}",
        f"{min(areas):.2f} to {max(areas):.2f}",
        f"{alarms} of {len(datasets)}",
    )


if __name__ == "__main__":
    table("Data", "Method", "Mean AUC", "Range", "Claimed a signal")
    for method in sys.argv[1:] or ("contribution", "pruning", "anova", "genetic"):
        report("100 x 5,000 noise", method, [noise(100, 5000, seed) for seed in range(SEEDS)])
    report("20 subjects x 50 near-copies", "anova", [near_copies(seed) for seed in range(SEEDS)])
