"""Smaller, simpler training data, for methods that cannot take every row or a feature of several inputs."""

import numpy as np

from fsdash.methods.ranking import TrainingData

_LEAST_ROWS = 1_000


def sampled(data: TrainingData, most: int, most_cells: int = 1 << 24) -> tuple[TrainingData, str]:
    """At most `most` rows, fewer on wide data, and a note if some are left out. Rare classes stay whole."""
    most = min(most, max(_LEAST_ROWS, most_cells // data.X.shape[1]))
    if len(data.y) <= most:
        return data, ""
    source = "from the classes" if data.has_classes else "across the label's range"
    note = f"Measured on {most:,} of the {len(data.y):,} training rows, sampled evenly {source}."
    return data.take(even_sample(data, most)), note


def even_sample(data: TrainingData, most: int) -> np.ndarray:
    """Row numbers. The strata take turns, until each runs out."""
    shuffled = np.random.default_rng(data.seed).permutation(len(data.y))
    by_stratum = shuffled[np.argsort(data.strata[shuffled], kind="stable")]
    strata = data.strata[by_stratum]
    turn = np.arange(len(strata)) - np.searchsorted(strata, strata)
    return np.sort(by_stratum[np.argsort(turn, kind="stable")[:most]])


def one_column_each(data: TrainingData, features: slice = slice(None)) -> np.ndarray:
    """Rows x features, with several inputs summed up as one. May be a view of `data.X`."""
    if not data.compound:
        return data.X[:, features]
    columns = data.X[:, data.edges[:-1][features]]
    for place, feature in enumerate(range(data.n_features)[features]):
        if feature in data.compound:
            columns[:, place] = summary(data, feature)
    return columns


def summary(data: TrainingData, feature: int) -> np.ndarray:
    """What a feature's inputs say of the label, along its main axis and standardised. Zeros if nothing."""
    if feature in data.categories:
        effects = _level_means(data, data.levels(feature))
    else:
        inputs = data.X[:, data.compound[feature]]
        effects = inputs @ (inputs.T @ data.residuals).astype(np.float64)
    if np.vdot(effects, data.residuals) <= 0:  # other rows' means lean against a row's own label by chance
        return np.zeros(len(effects), dtype=np.float32)
    column = effects @ np.linalg.eigh(effects.T @ effects)[1][:, -1]
    return ((column - column.mean()) / (column.std() or 1)).astype(np.float32)


def _level_means(data: TrainingData, levels: np.ndarray) -> np.ndarray:
    """Each comes from other rows only, so a category gains nothing from having many levels."""
    means = np.zeros(data.residuals.shape)
    for fitted, held in data.folds:
        sums = np.zeros((levels.max() + 1, data.target.n_outputs))
        np.add.at(sums, levels[fitted], data.residuals[fitted] - data.residuals[fitted].mean(axis=0))
        # One imagined average row a level keeps rare levels near the middle.
        means[held] = (sums / (np.bincount(levels[fitted], minlength=len(sums)) + 1)[:, None])[levels[held]]
    return means
