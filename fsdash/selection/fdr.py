"""Keep the most features of which at most a chosen share is expected to be noise. That may be none."""

import numpy as np

from fsdash.selection.selection import Evidence


def choose(evidence: Evidence) -> int:
    assert evidence.decoys is not None
    within = np.flatnonzero(evidence.decoys.false_shares <= evidence.fdr + 1e-12)
    return evidence.k_holding(int(within.max(initial=-1)) + 1)
