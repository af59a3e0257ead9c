"""Whether a new file's column was measured as the training rows' was."""

import numpy as np
from scipy.special import bdtrc

_TAILS = (0.1, 0.01)
_BY_CHANCE = 1e-4


def is_in_other_units(new: np.ndarray, known: np.ndarray, strata: np.ndarray) -> bool:
    """Values show an added offset; their sizes' logarithms show a factor, even where values centre on zero."""
    with np.errstate(divide="ignore"):
        sizes = np.log(np.abs(new)), np.log(np.abs(known))
    return _is_apart(new, known, strata) or _is_apart(*sizes, strata)


def _is_apart(new: np.ndarray, known: np.ndarray, strata: np.ndarray) -> bool:
    """Beyond every stratum, since a new file may hold a single class."""
    new, parts = (
        new[np.isfinite(new)],
        [known[np.isfinite(known) & (strata == each)] for each in np.unique(strata)],
    )
    if not len(new) or not (parts := [part for part in parts if len(part)]):
        return False
    for tail in _TAILS:
        ends = np.array([np.quantile(part, [tail, 1 - tail]) for part in parts])
        low, high = ends[:, 0].min(), ends[:, 1].max()
        beyond = max((new < low).sum(), (new > high).sum())
        share = max(tail, 1 / sum(map(len, parts)))
        if beyond > 2 * len(new) / 3 and bdtrc(beyond - 1, len(new), share) < _BY_CHANCE:
            return True
    # Even one row tells, if it is far enough out.
    return bool(high > low and (np.abs(new - (low + high) / 2) > 1.25 * (high - low)).all())
