"""Recursive feature elimination with scikit-learn's logistic regression, or its ridge for other labels.

scikit-learn's `RFE` drops a fixed number a step and ties them. Dropping a share of what is left
orders the best features finely, in few steps.
"""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, Ridge

from fsdash.methods.ranking import Ranking, TrainingData, scores_from_order
from fsdash.methods.reduction import one_column_each, sampled
from fsdash.methods.settings import RfeSettings
from fsdash.parallel.threads import one_thread
from fsdash.progress import Progress

_MOST_ROWS = 10_000
_RIDGE = 4.0  # about what logistic regression's default penalty comes to


def rank(data: TrainingData, settings: RfeSettings, progress: Progress) -> Ranking:
    data, note = sampled(data, _MOST_ROWS)
    columns = one_column_each(data)
    model = LogisticRegression(class_weight=data.class_weight) if data.has_classes else Ridge(_RIDGE)
    order, left = np.arange(data.n_features), data.n_features
    while left > 1:
        progress.update(1 - left / data.n_features, f"Eliminating, {left:,} features left")
        kept = order[:left]
        # Only the order of the coefficients is read, and that settles long before they do.
        # NumPy's and SciPy's thread pools fight over these short products; one thread is several times faster.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning), one_thread():
            model.fit(columns[:, kept], data.response)
        order[:left] = kept[np.argsort(-np.square(np.atleast_2d(model.coef_)).sum(axis=0), kind="stable")]
        left -= max(1, int(left * settings.step))
    return Ranking(scores_from_order(order), note=note)
