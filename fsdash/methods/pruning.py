"""Progressive pruning: a linear model and a network each order the features, and held-out rows weigh the two.

docs/methods.md gives the reason for each part.
"""

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.special import expit

from fsdash.methods.linear import linear_order
from fsdash.methods.network_order import network_order
from fsdash.methods.ranking import Ranking, TrainingData, scores_from_order
from fsdash.methods.reduction import sampled
from fsdash.methods.subset_model import SIZES, SubsetModel, standard_error
from fsdash.network.device import explaining_memory
from fsdash.parallel.threads import one_thread
from fsdash.progress import Progress
from fsdash.settings import Settings

_MOST_ROWS, _MOST_CELLS = 50_000, 1 << 26
_COMPARED_ROWS, _SCORED_ROWS = 2_000, 10_000
_EVEN_LEAD = 1.5  # standard errors: the network's lead at which both orders count equally
_PLACES, _CHALLENGERS = 12, 24
_CLEAR_LEAD = 2.0  # standard errors
_SCORED_SIZES = (*range(1, 13), 14, 17, 20, 25, 32, 40, 50, 70, 100)
_TIE_BREAK = 1e-9


def rank(data: TrainingData, settings: Settings, progress: Progress) -> Ranking:
    data, note = sampled(data, _MOST_ROWS, _MOST_CELLS)
    # NumPy's, SciPy's and torch's thread pools would fight over these short products.
    with explaining_memory(), one_thread():
        flexible = network_order(data, progress.part(0, 0.6))
        progress.update(0.6, "Comparing with linear models")
        linear = linear_order(data, progress)
        model = SubsetModel(data, _COMPARED_ROWS, flexible, progress)
        order = _blended(model, flexible, linear)
        order = _checked(model, order, (flexible, linear), progress.part(0.7, 0.95))
        gains = _gains(SubsetModel(data, _SCORED_ROWS, order, progress), order)
    return Ranking(gains[np.argsort(order)] + _TIE_BREAK * scores_from_order(order), note=note)


def _blended(model: SubsetModel, flexible: np.ndarray, linear: np.ndarray) -> np.ndarray:
    """By the weighted mean of each feature's two log ranks."""
    lead = np.mean([model.losses(linear[:size]) - model.losses(flexible[:size]) for size in SIZES], axis=0)
    weight = expit(lead.mean() / (standard_error(lead[None], model.groups)[0] + 1e-9) - _EVEN_LEAD)
    ranks = np.log(np.argsort([flexible, linear], axis=1) + 2)
    return np.argsort(weight * ranks[0] + (1 - weight) * ranks[1], kind="stable")


def _checked(
    model: SubsetModel, order: np.ndarray, others: tuple[np.ndarray, ...], progress: Progress
) -> np.ndarray:
    """Each of the first places goes to the next feature in order, unless another clearly adds more."""
    kept: list[int] = []
    left = order.tolist()
    while len(kept) < _PLACES and len(left) > 1:
        progress.update(len(kept) / _PLACES, "Checking the first features")
        favourites = [feature for other in others for feature in other[~np.isin(other, kept)][:4].tolist()]
        candidates = list(dict.fromkeys(left[:_CHALLENGERS] + favourites))
        losses = np.array([model.losses([*kept, feature]) for feature in candidates])
        leads = losses[0] - losses
        kept.append(
            candidates[np.argmax(leads.mean(axis=1) - _CLEAR_LEAD * standard_error(leads, model.groups))]
        )
        left.remove(kept[-1])
    return np.array(kept + left)


def _gains(model: SubsetModel, order: np.ndarray) -> np.ndarray:
    """What each place adds to the share explained. Features that only help together share their gain."""
    sizes = np.unique(np.minimum(_SCORED_SIZES, len(order)))
    steps, added = np.diff(sizes, prepend=0), np.diff([0, *(model.explained(order[:size]) for size in sizes)])
    gains = isotonic_regression(added / steps, weights=steps, increasing=False).x
    return np.pad(np.repeat(np.maximum(gains, 0), steps), (0, len(order) - sizes[-1]))
