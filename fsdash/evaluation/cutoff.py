"""Rules that suggest how many features to keep."""

import numpy as np

from fsdash.evaluation.sweep import Curve

DEFAULT_SHARE = 0.9


def knee(scores: np.ndarray) -> int:
    """The fewest features that include all before the point where the sorted curve sags furthest below its chord.

    `scores` are in the order of selection, where pinned features come first and push the others back.
    """
    best = np.argsort(-scores, kind="stable")
    sag = np.linspace(scores.max(), scores.min(), len(scores)) - scores[best]
    count = max(1, int(np.argmax(sag))) if sag.max() > 0 else len(scores)
    return int(best[:count].max()) + 1


def cumulative_share(sorted_scores: np.ndarray) -> np.ndarray:
    total = np.cumsum(np.maximum(sorted_scores, 0))
    return total / total[-1] if total[-1] > 0 else np.linspace(0, 1, len(total) + 1)[1:]


def share_of_total(sorted_scores: np.ndarray, share: float = DEFAULT_SHARE) -> int:
    """The fewest features whose scores add up to this share of the whole."""
    return int(np.searchsorted(cumulative_share(sorted_scores), share - 1e-12)) + 1


def within_one_error(curve: Curve) -> int:
    """The smallest measured k whose score is within one standard error of the best."""
    return curve.ks[int(np.argmax(np.add(curve.scores, curve.margins) >= max(curve.scores)))]


def clearly_better(challenger: Curve, current: Curve, k: int) -> bool:
    """Ahead by more than a point and by more than both errors together, where both were measured."""
    (ahead, ahead_error), (behind, behind_error) = challenger.at(k), current.at(k)
    return k <= current.ks[-1] and ahead - behind > max(0.01, ahead_error + behind_error)
