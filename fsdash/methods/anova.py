"""F, one feature at a time: how far apart the class means lie, or how well a line fits other labels."""

import warnings

import numpy as np
from sklearn.feature_selection import f_classif, f_regression

from fsdash.data.chunks import spans
from fsdash.methods.ranking import Ranking, TrainingData
from fsdash.methods.reduction import one_column_each
from fsdash.progress import Progress
from fsdash.settings import Settings

_BLOCK_CELLS = 1 << 23
_PERFECT = 1e12  # replaces the infinite F of a feature that does not vary within any class


def rank(data: TrainingData, settings: Settings, progress: Progress) -> Ranking:
    return Ranking(f_values(data, progress))


def f_values(data: TrainingData, progress: Progress) -> np.ndarray:
    values, test = np.empty(data.n_features), f_classif if data.has_classes else f_regression
    for span in spans(data.n_features, len(data.y), _BLOCK_CELLS):
        progress.update(span.start / data.n_features, "Testing each feature")
        with warnings.catch_warnings(action="ignore"):
            values[span] = test(one_column_each(data, span).astype(np.float64), data.response)[0]
    # Rounding can leave a perfect feature's variance within classes just below zero.
    return np.minimum(np.nan_to_num(np.abs(values)), _PERFECT)
