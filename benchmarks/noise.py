"""What a study reports when there is nothing to find: `python -m benchmarks.noise [TABLES] [KIND ...]`."""

import sys
import tempfile
from dataclasses import replace

import numpy as np

from benchmarks.measuring import row, table
from fsdash import Study
from fsdash.data.dataset import Dataset
from tests.generated import dataset, noise, planted_for

SHAPES = ((40, 12), (60, 100), (100, 30), (50, 400))


def subjects(seed: int) -> Dataset:
    random, subject = np.random.default_rng(seed), np.repeat(np.arange(20), 6)
    X = random.normal(size=(20, 30))[subject] + 0.05 * random.normal(size=(len(subject), 30))
    return dataset(X, (random.permutation(20) % 2)[subject], group="subject", groups=subject.astype(str))


def unrelated(kind: str, seed: int) -> Dataset:
    data = planted_for(kind, *SHAPES[seed % len(SHAPES)], seed=seed)
    return replace(data, y=np.random.default_rng([seed, 1]).permutation(data.y))


KINDS = {
    "classes": lambda seed: noise(*SHAPES[seed % len(SHAPES)], seed),
    "subjects": subjects,
    "number": lambda seed: unrelated("number", seed),
    "survival": lambda seed: unrelated("survival", seed),
}


def report(kind: str, tables: int) -> None:
    scores, claims, covered = [], 0, 0
    for seed in range(tables):
        with tempfile.TemporaryDirectory() as folder:
            study = Study.create(KINDS[kind](seed), folder).configure(seed=seed)
            comparison, measure = study.compare(), study.dataset.target.signal_measure
        value, low, _ = comparison.arms["nested"].measures[measure]
        scores.append(value)
        claims, covered = claims + comparison.signal, covered + (low <= comparison.chance)
    row(kind, measure, float(np.mean(scores)), f"{tables - covered} of {tables}", f"{claims} of {tables}")


if __name__ == "__main__":
    table("Label", "Measure", "Mean", "Interval above chance", "Claimed a signal")
    for name in sys.argv[2:] or KINDS:
        report(name, int(sys.argv[1]) if sys.argv[1:] else 100)
