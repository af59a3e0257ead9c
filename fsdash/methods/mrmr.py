"""Minimum redundancy, maximum relevance: F over the mean absolute correlation with earlier picks."""

import numpy as np

from fsdash.methods.anova import f_values
from fsdash.methods.ranking import Ranking, TrainingData, scores_from_order
from fsdash.methods.reduction import one_column_each, sampled
from fsdash.methods.settings import MrmrSettings
from fsdash.progress import Progress

_MOST_ROWS = 20_000


def rank(data: TrainingData, settings: MrmrSettings, progress: Progress) -> Ranking:
    data, note = sampled(data, _MOST_ROWS)
    relevance = f_values(data, progress.part(0, 0.2))
    columns = one_column_each(data)
    columns = columns - columns.mean(axis=0)
    columns /= np.maximum(np.sqrt(np.einsum("ij,ij->j", columns, columns)), 1e-12)
    # Lower correlations are noise, and dividing by them would let a useless feature win.
    chance = 2 / np.sqrt(len(data.y))
    picks = min(settings.picks, data.n_features)
    picked: list[int] = []
    redundancy, quotient = np.zeros(data.n_features), relevance
    while len(picked) < picks:
        progress.update(0.2 + 0.8 * len(picked) / picks, "Picking features")
        picked.append(int(quotient.argmax()))
        redundancy += np.maximum(np.abs(columns[:, picked[-1]].copy() @ columns), chance)
        quotient = relevance / redundancy
        quotient[picked] = -1
    rest = np.argsort(-quotient, kind="stable")[: data.n_features - picks]
    if len(rest):
        note = f"{note} Features after the first {picks:,} are compared with those only.".strip()
    return Ranking(scores_from_order([*picked, *rest]), note=note)
