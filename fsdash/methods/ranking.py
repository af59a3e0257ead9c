"""What a method receives and what it returns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fsdash.data.dataset import Dataset
from fsdash.data.stratify import stratified_split
from fsdash.data.training_rows import TrainingRows
from fsdash.network.forward import Layer
from fsdash.targets.classes import Classes
from fsdash.validation import are_numbers

_FOLDS = 5
_LEAST_STEP = 1e-14  # between scores that only say the order
_FEW_ROWS = 500
_SMALL_CLASS = 5  # rows; a smaller one counts for less than the others


@dataclass(frozen=True, eq=False, kw_only=True)
class TrainingData(TrainingRows):
    source: np.ndarray  # each input's feature, ascending from 0
    categorical: np.ndarray | None = None  # one flag a feature; None: those with several inputs
    baseline: Sequence[Layer] = ()  # the trained baseline's layers, for the methods that read it

    @property
    def n_features(self) -> int:
        return int(self.source[-1]) + 1

    @property
    def wideness(self) -> float:
        """From 0, with many rows for each feature, to 1."""
        return self.n_features / (self.n_features + 2 * len(self.y))

    @property
    def has_few_rows(self) -> bool:
        return len(self.y) <= min(_FEW_ROWS, self.n_features)

    @property
    def has_classes(self) -> bool:
        return isinstance(self.target, Classes)

    @cached_property
    def residuals(self) -> np.ndarray:
        """The label as centred numbers of about unit variance, so that a rare class counts too."""
        residuals = self.target.residuals(self.y)
        return residuals / np.sqrt(residuals.var(axis=0) + _SMALL_CLASS / len(residuals))

    @property
    def response(self) -> np.ndarray:
        """The label as scikit-learn takes it: classes for a classifier, or else numbers for a regressor."""
        return self.y if self.has_classes else self.residuals[:, 0].astype(np.float64)

    @cached_property
    def folds(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """Fitted and held-out rows, each row held out once. Groups stay whole, unless there is only one."""
        rows, groups = np.arange(len(self.y)), self.split_groups
        groups = None if groups is None or (groups == groups[0]).all() else groups
        parts = stratified_split(self.strata, groups, rows, [1] * _FOLDS, self.seed)
        return [(np.setdiff1d(rows, held), held) for held in parts if len(held)]

    @cached_property
    def edges(self) -> np.ndarray:
        """Feature i's inputs are `edges[i]` up to `edges[i + 1]`."""
        return np.searchsorted(self.source, np.arange(self.n_features + 1))

    @cached_property
    def compound(self) -> dict[int, slice]:
        """The inputs of each feature that has several: a category, or a number and where it is missing."""
        several = np.flatnonzero(np.diff(self.edges) > 1)
        return {int(i): slice(self.edges[i], self.edges[i + 1]) for i in several}

    @cached_property
    def categories(self) -> dict[int, slice]:
        """Those of `compound` whose inputs are the indicators of levels."""
        flags = self.categorical
        return {i: inputs for i, inputs in self.compound.items() if flags is None or flags[i]}

    def levels(self, feature: int) -> np.ndarray:
        """Each row's level of one of `categories`, from 1; a missing value is 0."""
        indicators = self.X[:, self.categories[feature]]
        return np.where(indicators.max(axis=1) > 0, indicators.argmax(axis=1) + 1, 0)

    @cached_property
    def shares(self) -> np.ndarray:
        """Each input's share of its feature's variance."""
        shares = np.ones(len(self.source))
        for inputs in self.compound.values():
            variance = self.X[:, inputs].var(axis=0, dtype=np.float64) + 1e-12
            shares[inputs] = variance / variance.sum()
        return shares

    def pooled(self, weights: np.ndarray) -> np.ndarray:
        """The size of each feature's weights, from those of its inputs (inputs x units).

        A category's is the root mean square over its rows, which does not grow with its number of levels.
        """
        if not self.compound:
            return np.abs(weights)
        return np.sqrt(np.add.reduceat(weights**2 * self.shares[:, None], self.edges[:-1]))


@dataclass(frozen=True, eq=False)
class Ranking:
    """One finite score a feature; higher is better."""

    scores: np.ndarray
    subset_size: int | None = None  # where the method picks a subset: it is the top this many
    by_class: np.ndarray | None = None  # features x classes, where the method has such a view
    note: str = ""  # what the user should know, such as that rows were sampled
    history: dict[str, list[float]] | None = None  # a search's course, by generation
    usable: np.ndarray | None = None  # False for a feature that is banned, or constant in training
    seconds: float = 0.0  # what it cost, a baseline's training included; set by the caller

    @cached_property
    def order(self) -> np.ndarray:
        """Every feature, best first. Ties go to the earlier column, and unusable features come last."""
        unusable = np.zeros(len(self.scores), dtype=bool) if self.usable is None else ~self.usable
        return np.lexsort((-self.scores, unusable))

    def spread(self, features: np.ndarray, n_features: int, following: np.ndarray | None = None) -> "Ranking":
        """This ranking of `features`, and then the `following` ones in their order, as one of all `n_features`."""

        def placed(values: np.ndarray, rest: float) -> np.ndarray:
            full = np.full((n_features, *values.shape[1:]), rest, dtype=values.dtype)
            full[features] = values
            return full

        scores = placed(self.scores.astype(np.float64), min(0.0, self.scores.min()))
        usable = placed(np.ones(len(features), dtype=bool), False)
        if following is not None:
            scores[following] -= _LEAST_STEP * np.arange(1, len(following) + 1)
            usable[following] = True
        return replace(
            self,
            scores=scores,
            by_class=None if self.by_class is None else placed(self.by_class, 0.0),
            usable=usable,
        )

    def selection_order(self, pinned: Sequence[int] = ()) -> np.ndarray:
        """The features that can be kept, pinned ones first."""
        order = self.order if self.usable is None else self.order[self.usable[self.order]]
        return order[np.argsort(~np.isin(order, pinned), kind="stable")]

    def fits(self, dataset: Dataset) -> bool:
        count, usable, history = dataset.n_features, self.usable, self.history
        return (
            are_numbers(self.scores, count)
            and (self.by_class is None or are_numbers(self.by_class, count, dataset.target.n_outputs))
            and (usable is None or (usable.shape == (count,) and usable.dtype == bool and bool(usable.any())))
            and (self.subset_size is None or 0 < self.subset_size <= count)
            and is_search_history(history)
        )


def is_search_history(history: dict[str, list[float]] | None) -> bool:
    return not history or (
        set(history) == {"generation", "best", "mean"} and len(set(map(len, history.values()))) == 1
    )


def scores_from_order(order: Sequence[int] | np.ndarray) -> np.ndarray:
    """For a method that gives only an order, best first: evenly spaced scores from 1 down."""
    return 1 - np.argsort(order) / len(order)
