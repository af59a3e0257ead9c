"""ANOVA F: how far apart the class means lie, one feature at a time."""

import warnings

import numpy as np
from sklearn.feature_selection import f_classif

from fsdash.data.chunks import spans
from fsdash.methods.ranking import Ranking, TrainingData
from fsdash.methods.reduction import one_column_each
from fsdash.progress import Progress
from fsdash.settings import Settings

_BLOCK_CELLS = 1 << 23
_PERFECT = 1e12  # stands for the infinite F of a feature that does not vary within any class


def rank(data: TrainingData, settings: Settings, progress: Progress) -> Ranking:
    return Ranking(f_values(data, progress))


def f_values(data: TrainingData, progress: Progress) -> np.ndarray:
    values = np.empty(data.n_features)
    for span in spans(data.n_features, len(data.y), _BLOCK_CELLS):
        progress.update(span.start / data.n_features, "Comparing class means")
        with warnings.catch_warnings(action="ignore"):
            values[span] = f_classif(one_column_each(data, span).astype(np.float64), data.y)[0]
    # Rounding can leave a perfect feature's variance within classes just below zero.
    return np.minimum(np.nan_to_num(np.abs(values)), _PERFECT)
