"""Whether a label's values are classes or a number. The readers and the selector share this rule."""

import numpy as np

_FEW = 10
_SMOOTH = 0.4  # the correlation between the counts of neighbouring values


def propose_kind(values: np.ndarray) -> str:
    """Gives "classes", "number" or, for a record array, "survival". NaN is a missing label."""
    values = np.asarray(values)
    if values.dtype.names:
        return "survival"
    if values.dtype.kind == "O" and not any(isinstance(value, str | None) for value in values.flat):
        values = values.astype(float)
    if values.dtype.kind not in "iuf":
        return "classes"
    levels, counts = np.unique(values[np.isfinite(values)].astype(float), return_counts=True)
    whole, repeated = not (levels % 1).any(), len(counts) > 0 and np.median(counts) >= 3
    if len(levels) <= 2 or (len(levels) <= _FEW and (repeated or (whole and counts.mean() >= 2))):
        return "classes"
    return "classes" if whole and repeated and _are_codes(levels, counts) else "number"


def _are_codes(levels: np.ndarray, counts: np.ndarray) -> bool:
    """Many classes have close numbers and equal sizes, or are numbered from 0 or 1 with sizes in no order."""
    if counts.var() < 0.2 * counts.mean() and np.ptp(levels) < 3 * len(levels):
        return True
    if levels[0] not in (0, 1) or levels[-1] > 1.25 * len(levels):
        return False
    if counts.max() <= 3 * counts.min():
        return True
    # Neighbouring amounts are about as common as each other, and the extremes are rare.
    centred = [sizes - sizes.mean() for sizes in (counts, np.log(counts))]
    return np.median(counts) >= 5 and all(c[1:] @ c[:-1] < _SMOOTH * (c @ c) for c in centred)
