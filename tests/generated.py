"""Small data sets whose truth is known."""

import numpy as np

from fsdash.data.dataset import Dataset

# Enough for planted signal to show, and quick.
QUICK = {"baseline": {"width": 32}, "small": {"width": 16, "epochs": 8}}


def dataset(X, y, **more):
    names = [f"x{index}" for index in range(X.shape[1])]
    return Dataset(X, y, names, [f"class {index}" for index in range(y.max() + 1)], **more)


def planted(rows=1200, columns=20, useful=3, classes=2, seed=0, **more):
    """The last `useful` columns carry the label."""
    random = np.random.default_rng(seed)
    y = random.permutation(rows) % classes
    X = random.normal(size=(rows, columns))
    X[:, columns - useful :] += 1.5 * y[:, None]
    return dataset(X, y, **more)


def noise(rows, columns, seed):
    return planted(rows, columns, useful=0, seed=seed)


def planted_for(kind, rows=1200, columns=20, useful=3, seed=0):
    """As `planted`, for any kind of label."""
    if kind == "classes":
        return planted(rows, columns, useful, seed=seed)
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, columns))
    effect = X[:, columns - useful :].sum(axis=1)
    time, censoring = random.exponential(np.exp(-effect)), random.exponential(3, rows)
    y = {
        "number": 50 + 10 * (effect + 0.7 * random.normal(size=rows)),
        "survival": np.column_stack([np.minimum(time, censoring).round(2), time <= censoring]),
    }[kind]
    return Dataset(
        X,
        y,
        [f"x{index}" for index in range(columns)],
        [],
        kind=kind,
        event="event" if kind == "survival" else None,
    )
