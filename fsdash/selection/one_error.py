"""Keep the smallest measured k within one standard error of the best, and any significant features just after."""

import numpy as np

from fsdash.selection.selection import Evidence


def choose(evidence: Evidence) -> int:
    curve = evidence.curve
    assert curve is not None
    k = curve.ks[int(np.argmax(np.add(curve.scores, curve.margins) >= max(curve.scores)))]
    while k + 1 in curve.significant:
        k += 1
    return k
