"""Data sets that need no file and no network. The table of them is light to import."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from fsdash.errors import InputError

PREFIX = "sample:"


@dataclass(frozen=True)
class Sample:
    title: str
    description: str
    arrays: Callable[[], dict[str, Any]]  # named as in an NPZ file: the matrix, then the label


def _digits() -> dict[str, Any]:
    from sklearn.datasets import load_digits

    data = load_digits()
    return {"X": data.data, "digit": data.target, "feature_names": np.array(data.feature_names)}


def _breast_cancer() -> dict[str, Any]:
    from sklearn.datasets import load_breast_cancer

    data = load_breast_cancer()
    return {"X": data.data, "diagnosis": data.target_names[data.target], "feature_names": data.feature_names}


def _planted() -> dict[str, Any]:
    rows, classes, useful, redundant, noise = 2000, 4, 8, 8, 84
    random = np.random.default_rng(0)
    y = random.permutation(rows) % classes
    # Each useful column puts two classes on either side, so that every one of them carries signal.
    halves = np.array([[1, 1, -1, -1], [1, -1, 1, -1], [1, -1, -1, 1]])
    signal = 0.75 * halves[np.arange(useful) % len(halves)].T[y] + random.normal(size=(rows, useful))
    mixtures = (signal + np.roll(signal, 1, axis=1))[:, :redundant] / 2 + random.normal(
        size=(rows, redundant)
    )
    X = np.hstack([signal, mixtures, random.normal(size=(rows, noise))])
    kinds = {"useful": useful, "redundant": redundant, "noise": noise}
    names = np.array([f"{kind}_{i + 1}" for kind, count in kinds.items() for i in range(count)])
    order = random.permutation(len(names))
    return {"X": X[:, order], "class": np.array(list("ABCD"))[y], "feature_names": names[order]}


def _diabetes() -> dict[str, Any]:
    from sklearn.datasets import load_diabetes

    data = load_diabetes(scaled=False)
    return {"X": data.data, "progression": data.target, "feature_names": np.array(data.feature_names)}


def _survival() -> dict[str, Any]:
    rows, effects, noise = 600, np.array([0.8, -0.7, 0.6, -0.5, 0.4]), 45
    random = np.random.default_rng(0)
    X = random.normal(size=(rows, len(effects) + noise))
    months = 36 * random.weibull(1.5, rows) * np.exp(-(X[:, : len(effects)] @ effects) / 1.5)
    followed = random.uniform(12, 96, rows)
    names = [f"useful_{i + 1}" for i in range(len(effects))] + [f"noise_{i + 1}" for i in range(noise)]
    order = random.permutation(len(names))
    return {
        "X": X[:, order],
        "months": np.ceil(10 * np.minimum(months, followed)) / 10,
        "event": (months <= followed).astype(int),
        "feature_names": np.array(names)[order],
    }


SAMPLES = {
    "digits": Sample("Handwritten digits", "1,797 images of 8 x 8 pixels, in 10 classes.", _digits),
    "breast_cancer": Sample(
        "Breast cancer", "569 tumours with 30 measurements each, benign or malignant.", _breast_cancer
    ),
    "planted": Sample(
        "Planted features", "2,000 generated rows: 8 useful columns, 8 redundant, 84 of noise.", _planted
    ),
    "diabetes": Sample(
        "Diabetes",
        "442 patients with 10 measurements each, and a number: progression after a year.",
        _diabetes,
    ),
    "survival": Sample(
        "Survival", "600 generated patients with censored times: 5 useful columns, 45 of noise.", _survival
    ),
}


def sample_arrays(source: str) -> dict[str, Any]:
    name = source.removeprefix(PREFIX)
    if name not in SAMPLES:
        known = ", ".join(PREFIX + known for known in SAMPLES)
        raise InputError(f"There is no sample {name!r}. The samples are: {known}.")
    return SAMPLES[name].arrays()
