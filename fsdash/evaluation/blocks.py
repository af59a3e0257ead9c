"""Ranks whole blocks of features with any method: rank, drop the weakest blocks, and rank the rest again."""

from collections.abc import Callable

import numpy as np

from fsdash.methods.ranking import Ranking
from fsdash.progress import Progress

_DROPPED = 0.25  # of the blocks that are left, in a round
_FLAT_RANKS = 3  # a feature's credit is 1 / (its rank + this), so one lucky first place does not decide


def rank_blocks(
    rank: Callable[[np.ndarray, Progress], Ranking],
    features: np.ndarray,
    blocks: np.ndarray,
    progress: Progress,
) -> Ranking:
    """`rank` ranks some features, and gives a score for all. A block's features stand together, best first."""
    scores, usable = np.zeros(len(blocks)), np.isin(np.arange(len(blocks)), features)
    left, seconds = np.unique(blocks[features]), 0.0
    count = len(left)
    while len(left):
        present = features[np.isin(blocks[features], left)]
        ranking = rank(present, progress.part(1 - len(left) / count, 1 - len(left) * (1 - _DROPPED) / count))
        order, seconds = ranking.order[: len(present)], seconds + ranking.seconds
        credit = np.bincount(blocks[order], 1 / (np.arange(len(order)) + _FLAT_RANKS))[left]
        left = left[np.argsort(credit, kind="stable")]
        dropped, left = np.split(left, [2 if len(left) == 2 else max(1, int(_DROPPED * len(left)))])
        for place, block in enumerate(dropped, count - len(left) - len(dropped)):
            members = order[blocks[order] == block]
            scores[members] = (place + 1 - np.arange(len(members)) / len(members) / 100) / count
    note = f"Whole blocks are ranked and kept, of {count:,} in all. A score gives only its block's place."
    return Ranking(scores, usable=usable, note=note, seconds=seconds)
