"""A random order: the floor that every other method has to beat."""

import numpy as np

from fsdash.methods.ranking import Ranking, TrainingData
from fsdash.progress import Progress
from fsdash.settings import Settings


def rank(data: TrainingData, settings: Settings, progress: Progress) -> Ranking:
    return Ranking(np.random.default_rng(data.seed).random(data.n_features))
