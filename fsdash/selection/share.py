"""Keep the fewest features whose scores add up to a share of the whole."""

import numpy as np

from fsdash.selection.selection import Evidence


def choose(evidence: Evidence) -> int:
    return int(np.searchsorted(cumulative_share(evidence.scores), evidence.share - 1e-12)) + 1


def cumulative_share(sorted_scores: np.ndarray) -> np.ndarray:
    total = np.cumsum(np.maximum(sorted_scores, 0))
    return total / total[-1] if total[-1] > 0 else np.linspace(0, 1, len(total) + 1)[1:]
