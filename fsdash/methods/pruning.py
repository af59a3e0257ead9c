"""Progressive pruning: a linear model and a network each order the features, and held-out rows weigh the two.

docs/methods.md gives the reason for each part.
"""

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.special import expit

from fsdash.methods.leftovers import leftovers
from fsdash.methods.linear import linear_order, shared_scales
from fsdash.methods.network_order import network_order
from fsdash.methods.ranking import Ranking, TrainingData, scores_from_order
from fsdash.methods.reduction import one_column_each, sampled
from fsdash.methods.subset_model import SIZES, SubsetModel, standard_error
from fsdash.network.device import explaining_memory
from fsdash.parallel.threads import one_thread
from fsdash.progress import Progress
from fsdash.settings import Settings

_MOST_ROWS, _MOST_CELLS = 50_000, 1 << 26
_COMPARED_ROWS, _SCORED_ROWS = 2_000, 10_000
_CHALLENGERS = (30, 26, 22, 18, 14, 10, 8, 8, 8, 8)  # for each place that is checked
_PLACES = len(_CHALLENGERS)
_CLEAR_LEAD = 1.75  # standard errors
_SCORED_SIZES = (*range(1, 13), 14, 17, 20, 25, 32, 40, 50, 70, 100)
_TIE_BREAK = 1e-9


def rank(data: TrainingData, settings: Settings, progress: Progress) -> Ranking:
    data, note = sampled(data, _MOST_ROWS, _MOST_CELLS)
    # NumPy's, SciPy's and torch's thread pools would fight over these short products.
    with explaining_memory(), one_thread():
        columns, scales = one_column_each(data), np.ones(data.n_features, dtype=np.float32)
        if data.has_few_rows:
            scales = shared_scales(columns, data.wideness)
        flexible = network_order(data, scales, progress.part(0, 0.5))
        progress.update(0.5, "Comparing with linear models")
        linear, ridge_lead = linear_order(data, scales, progress)
        model = SubsetModel(data, _COMPARED_ROWS, progress)
        model.tune(flexible)
        # Both orders have seen the rows that compare them, which favours the network, and more so on wide data.
        # That ridge regression leads single features on unseen rows is evidence for it.
        weight = expit(_lead(model, flexible, linear) - 1 - 4 * data.wideness + min(ridge_lead / 2, 4))
        ranks = np.log(np.argsort([flexible, linear], axis=1) + 2)
        order = np.argsort(weight * ranks[0] + (1 - weight) * ranks[1], kind="stable")
        order, proven = _checked(model, order, (flexible, linear), progress.part(0.7, 0.95))
        if proven < _PLACES:
            first = order[:proven].tolist()
            first += leftovers(columns[model.rows], model.errors(first), first, model.groups, progress)
            order = np.array(list(dict.fromkeys(first + order.tolist())))
        gains = _gains(SubsetModel(data, _SCORED_ROWS, progress, model.smoothness), order)
    return Ranking(gains[np.argsort(order)] + _TIE_BREAK * scores_from_order(order), note=note)


def _lead(model: SubsetModel, order: np.ndarray, other: np.ndarray) -> float:
    """In standard errors."""
    leads = np.mean([model.losses(other[:size]) - model.losses(order[:size]) for size in SIZES], axis=0)
    return float(leads.mean() / standard_error(leads[None], model.groups)[0])


def _checked(
    model: SubsetModel, order: np.ndarray, others: tuple[np.ndarray, ...], progress: Progress
) -> tuple[np.ndarray, int]:
    """Each of the first places goes to the next feature in order, unless another clearly adds more.

    Also the number of places before the first that does not clearly add anything.
    """

    def surely(leads: np.ndarray) -> np.ndarray:
        return leads.mean(axis=1) - _CLEAR_LEAD * standard_error(leads, model.groups)

    kept: list[int] = []
    left, proven = order.tolist(), 0
    while len(kept) < _PLACES and len(left) > 1:
        progress.update(len(kept) / _PLACES, "Checking the first features")
        favourites = [feature for other in others for feature in other[~np.isin(other, kept)][:4].tolist()]
        candidates = list(dict.fromkeys(left[: _CHALLENGERS[len(kept)]] + favourites))
        losses = np.array([model.losses([*kept, feature]) for feature in candidates])
        # Half of an interaction adds nothing yet, so beating it is not enough.
        adds = surely(model.losses(kept) - losses) > 0
        merits = np.where(adds, surely(losses[0] - losses), 0)
        best = merits.argmax() if merits.max() > 0 else 0
        kept.append(candidates[best])
        proven += bool(adds[best] and proven == len(kept) - 1)
        left.remove(kept[-1])
    return np.array(kept + left), proven


def _gains(model: SubsetModel, order: np.ndarray) -> np.ndarray:
    """What each place adds to the share explained. Features that only help together share their gain."""
    sizes = np.unique(np.minimum(_SCORED_SIZES, len(order)))
    losses = np.array([model.losses(order[:size]).sum() for size in (0, *sizes)])
    steps, added = np.diff(sizes, prepend=0), -np.diff(losses) / (losses[0] or 1)
    gains = isotonic_regression(added / steps, weights=steps, increasing=False).x
    return np.pad(np.repeat(np.maximum(gains, 0), steps), (0, len(order) - sizes[-1]))
