"""What a ranking method or a model learns from."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from fsdash.data.matrix import Matrix
from fsdash.data.stratify import stratified_split
from fsdash.targets.target import Target

_EARLY_STOP_SHARES = (0.7, 0.1)  # as training is to validation in a study's own split


@dataclass(frozen=True, eq=False)
class TrainingRows:
    """Prepared training rows: scaled, without missing values or constant columns. Never test rows."""

    X: Matrix  # rows x inputs, float32, and sparse only for a model; whoever receives it leaves it as it is
    y: np.ndarray  # a class may be absent
    target: Target
    split_groups: np.ndarray | None = None  # what any further split must keep whole
    seed: int = 0
    device: str = "cpu"
    early_stop: tuple[Matrix, np.ndarray] | None = None  # other rows' X and y

    @cached_property
    def strata(self) -> np.ndarray:
        return self.target.strata(self.y)

    @property
    def class_weight(self) -> str | None:
        """As scikit-learn spells it."""
        return "balanced" if self.target.is_imbalanced(self.y) else None

    def take(self, rows: np.ndarray) -> Self:
        groups = None if self.split_groups is None else self.split_groups[rows]
        return replace(self, X=self.X[rows], y=self.y[rows], split_groups=groups)

    def with_inputs(self, change: Callable[[Matrix], Matrix]) -> Self:
        early_stop = self.early_stop and (change(self.early_stop[0]), self.early_stop[1])
        return replace(self, X=change(self.X), early_stop=early_stop)

    def with_early_stop(self) -> Self:
        """Where no other rows are at hand, some of these are set aside, unless that would lose a class."""
        if self.early_stop is not None:
            return self
        rows = np.arange(len(self.y))
        learn, spare = stratified_split(self.strata, self.split_groups, rows, _EARLY_STOP_SHARES, self.seed)
        if not len(spare) or len(np.unique(self.strata[learn])) < len(np.unique(self.strata)):
            return self
        return replace(self.take(learn), early_stop=(self.X[spare], self.y[spare]))
