"""Keep the subset that the method itself picked."""

from fsdash.selection.selection import Evidence


def choose(evidence: Evidence) -> int:
    return evidence.k_holding(evidence.ranking.subset_size or 0)
