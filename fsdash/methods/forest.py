"""Mean decrease in impurity in scikit-learn's random forest."""

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from fsdash.methods.ranking import Ranking, TrainingData
from fsdash.methods.reduction import one_column_each, sampled
from fsdash.methods.settings import ForestSettings
from fsdash.parallel.tasks import run_tasks
from fsdash.progress import Progress

_MOST_ROWS = 10_000
_ROWS_A_TASK = 50_000  # over all of a task's trees: about half a second, so that Stop is prompt


def rank(data: TrainingData, settings: ForestSettings, progress: Progress) -> Ranking:
    data, note = sampled(data, _MOST_ROWS)
    step = min(50, _ROWS_A_TASK // len(data.y))
    sizes = np.diff([*range(0, settings.trees, step), settings.trees])
    seeds = np.random.SeedSequence(data.seed).generate_state(len(sizes))
    groves = list(zip(sizes.tolist(), seeds.tolist(), strict=True))
    if data.has_classes:
        forest = RandomForestClassifier(class_weight=data.class_weight)
    else:  # Breiman's settings for regression; scikit-learn's try every feature at each split
        forest = RandomForestRegressor(max_features=1 / 3, min_samples_leaf=min(5, len(data.y) // 10 + 1))
    shared = one_column_each(data), data.response, forest
    importances = {}
    for index, importance in run_tasks(_grow, shared, groves, progress):
        importances[index] = importance
        progress.update(len(importances) / len(groves), "Growing trees")
    return Ranking(np.average([importances[i] for i in range(len(groves))], axis=0, weights=sizes), note=note)


def _grow(
    shared: tuple[np.ndarray, np.ndarray, BaseEstimator], grove: tuple[int, int], progress: Progress
) -> np.ndarray:
    progress.check()
    (X, y, forest), (trees, seed) = shared, grove
    return clone(forest).set_params(n_estimators=trees, random_state=seed).fit(X, y).feature_importances_
