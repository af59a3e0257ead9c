"""Keep the smallest measured k whose score is within one standard error of the best."""

import numpy as np

from fsdash.selection.selection import Evidence


def choose(evidence: Evidence) -> int:
    curve = evidence.curve
    assert curve is not None
    return curve.ks[int(np.argmax(np.add(curve.scores, curve.margins) >= max(curve.scores)))]
