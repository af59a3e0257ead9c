"""The kept features, the rule that chose them, and its evidence."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fsdash.methods.ranking import Ranking
from fsdash.selection.curve import Curve
from fsdash.selection.decoys import Decoys

DEFAULT_SHARE, DEFAULT_FDR = 0.9, 0.1


@dataclass(frozen=True, eq=False)
class Evidence:
    """What a rule may read. None of it has seen a test row."""

    ranking: Ranking
    pinned: Sequence[int] = ()
    curve: Curve | None = None
    share: float = DEFAULT_SHARE
    decoys: Decoys | None = None
    fdr: float = DEFAULT_FDR
    blocks: Sequence[int] | None = None  # each feature's, where only whole blocks are kept

    @cached_property
    def order(self) -> np.ndarray:
        """The features that can be kept: pinned ones, then the best first."""
        return self.ranking.selection_order(self.pinned)

    @property
    def scores(self) -> np.ndarray:
        return self.ranking.scores[self.order]

    @property
    def n_pinned(self) -> int:
        return int(np.isin(self.order, self.pinned).sum())

    @cached_property
    def block_ends(self) -> np.ndarray:
        """Each k that keeps whole blocks."""
        ends = np.flatnonzero(np.diff(np.take(self.blocks or (), self.order), append=-1)) + 1
        return ends[ends >= min(self.n_pinned + 1, len(self.order))]

    def k_holding(self, count: int) -> int:
        """The least k that keeps the ranking's best `count` features, behind any pinned ones."""
        return int(np.flatnonzero(np.isin(self.order, self.ranking.order[:count])).max(initial=-1)) + 1

    def cut(self, k: int, rule: str | None = None) -> "Selection":
        """Every pinned feature is kept, whatever k is. Blocks are cut at the nearest end of one."""
        if self.blocks is not None and k > self.n_pinned:
            k = int(self.block_ends[np.abs(self.block_ends - k).argmin()])
        return Selection(self, min(max(k, self.n_pinned), len(self.order)), rule)


@dataclass(frozen=True, eq=False)
class Selection:
    """It may be empty."""

    evidence: Evidence
    k: int
    rule: str | None  # None where k was given

    @property
    def features(self) -> np.ndarray:
        return self.evidence.order[: self.k]

    @property
    def following(self) -> np.ndarray:
        """As many again, from just outside the cut."""
        return self.evidence.order[self.k : 2 * self.k]

    @property
    def bottom(self) -> np.ndarray:
        return self.evidence.order[len(self.evidence.order) - self.k :]
