"""scikit-learn's nearest-neighbour estimate of each feature's mutual information with the label."""

import numpy as np
from sklearn.feature_selection import mutual_info_classif, mutual_info_regression

from fsdash.errors import InputError
from fsdash.methods.anova import f_values
from fsdash.methods.ranking import Ranking, TrainingData, scores_from_order
from fsdash.methods.reduction import one_column_each, sampled
from fsdash.parallel.tasks import run_tasks
from fsdash.progress import Progress
from fsdash.settings import Settings

_MOST_ROWS = 5_000
_MOST_FEATURES = 5_000  # an estimate takes milliseconds, however few the rows
_FEATURES_A_TASK = 32


def rank(data: TrainingData, settings: Settings, progress: Progress) -> Ranking:
    if data.has_classes and np.bincount(data.y).max() < 2:
        raise InputError("Mutual information needs two rows of one class. Add rows, or merge classes.")
    data, note = sampled(data, _MOST_ROWS)
    scores, chosen = np.zeros(data.n_features), np.arange(data.n_features)
    if data.n_features > _MOST_FEATURES:
        by_f = np.argsort(-f_values(data, progress.quiet()), kind="stable")
        scores, chosen = scores_from_order(by_f) - 1, by_f[:_MOST_FEATURES]
        note = (
            f"{note} Estimated for the {_MOST_FEATURES:,} features with the highest F; the rest follow by F."
        )
    columns = one_column_each(data)
    blocks = np.split(chosen, range(_FEATURES_A_TASK, len(chosen), _FEATURES_A_TASK))
    shared = data.response, data.has_classes, data.seed
    tasks = run_tasks(_estimate, shared, [columns[:, block] for block in blocks], progress)
    for done, (index, information) in enumerate(tasks, 1):
        scores[blocks[index]] = information
        progress.update(done / len(blocks), "Estimating mutual information")
    return Ranking(scores, note=note.strip())


def _estimate(shared: tuple[np.ndarray, bool, int], columns: np.ndarray, progress: Progress) -> np.ndarray:
    progress.check()
    y, has_classes, seed = shared
    estimate = mutual_info_classif if has_classes else mutual_info_regression
    return estimate(
        columns, y, discrete_features=False, n_neighbors=min(3, len(y) - 1), random_state=seed % 2**32
    )
