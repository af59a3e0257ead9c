"""Gedeon's magnitude measure (Liu, equations 1 to 3), through any number of layers."""

import numpy as np

from fsdash.methods.ranking import Ranking, TrainingData
from fsdash.progress import Progress
from fsdash.settings import Settings


def rank(data: TrainingData, settings: Settings, progress: Progress) -> Ranking:
    first, *later = (weight.T for weight, _ in data.baseline)
    # From the output backwards, so that every product has only as many columns as there are classes.
    by_class = np.eye(data.target.n_outputs)
    for weight in (*reversed(later), data.pooled(first)):
        progress.check()
        size = np.abs(weight, dtype=np.float64)
        total = size.sum(axis=0)
        by_class = (size / np.where(total > 0, total, 1)) @ by_class
    if not data.has_classes:
        return Ranking(by_class[:, 0])
    # A class without training rows has output weights that learnt nothing.
    return Ranking(by_class[:, np.unique(data.y)].mean(axis=1), by_class=by_class)
