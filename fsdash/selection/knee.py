"""Keep the features before the point where the sorted scores sag furthest below their chord."""

import numpy as np

from fsdash.selection.selection import Evidence


def choose(evidence: Evidence) -> int:
    scores = -np.sort(-evidence.scores)
    sag = np.linspace(scores[0], scores[-1], len(scores)) - scores
    return evidence.k_holding(max(1, int(np.argmax(sag))) if sag.max() > 0 else len(scores))
