"""The scikit-learn entrance: any ranking method as a feature selector, in memory."""

import numbers
import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from fsdash.data.split import MAIN, NO_ROWS, Fold
from fsdash.errors import InputError
from fsdash.evaluation.nested_cv import chosen_k, validation_curve
from fsdash.evaluation.pipeline import FitConfig, FoldPipeline
from fsdash.ingest.in_memory import dataset_of
from fsdash.methods.table import method_named
from fsdash.network.settings import NetworkSettings
from fsdash.progress import Progress
from fsdash.study.settings import StudySettings

_RATE = StudySettings.controls()["fdr"]


class FeatureSelector(SelectorMixin, BaseEstimator):
    """Keep the k best features for predicting classes, a number or a survival time.

    Parameters
    ----------
    method : the id of a ranking method, such as "pruning", "contribution" or "anova".
    k : how many features to keep, or "auto" for the fewest within one standard error of the best.
    random_state : seeds the ranking and the choice of k.
    settings : the method's own settings by name, such as `{"trees": 500}` for "forest".
    baseline : the baseline network's settings by name, for "contribution" and "magnitude".
    device : "auto", "cpu", "cuda" or "mps".
    target : "auto", "classes", "number" or "survival", for which y is a record array of event and time.
    fdr : a false discovery rate, which then sets how many features are kept in place of k. That may be none.

    Attributes
    ----------
    order_ : every column index, best first.
    scores_ : one score a column; higher is better.
    k_ : how many columns are kept.
    target_ : the kind of label that y was taken for.
    ranking_ : the method's whole result, with its note, by-class view or search history.
    """

    def __init__(
        self,
        method: str = "pruning",
        k: int | str = 30,
        random_state: int | np.random.RandomState | None = 0,
        *,
        settings: Mapping[str, Any] | None = None,
        baseline: Mapping[str, Any] | None = None,
        device: str = "auto",
        target: str = "auto",
        fdr: float | None = None,
    ) -> None:
        self.method = method
        self.k = k
        self.random_state = random_state
        self.settings = settings
        self.baseline = baseline
        self.device = device
        self.target = target
        self.fdr = fdr

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """`X` may have missing values, and a DataFrame text columns. Inner splits keep each of `groups` whole."""
        config = self._config()
        dataset = dataset_of(X, y, groups, self.target, self)
        validate_data(self, X if isinstance(X, pd.DataFrame) else dataset.X, skip_check_array=True)
        self.target_ = dataset.kind
        pipeline = FoldPipeline(dataset, Fold(MAIN, np.arange(dataset.n_rows), NO_ROWS), config)
        self.ranking_ = ranking = pipeline.ranking(Progress())
        self.order_, self.scores_ = ranking.order, ranking.scores
        self.k_ = min(
            _automatic_k(pipeline) if self.k == "auto" or self.fdr else int(self.k), dataset.n_features
        )
        return self

    def _config(self) -> FitConfig:
        counted = isinstance(self.k, numbers.Integral) and not isinstance(self.k, bool) and int(self.k) >= 1
        if not counted and self.k != "auto":
            raise InputError(f'k must be a whole number from 1, or "auto", not {self.k!r}.')
        kind = method_named(self.method).settings
        budget = {"budget": self.k} if counted and "budget" in kind.controls() else {}
        random = check_random_state(self.random_state)
        given = isinstance(self.random_state, numbers.Integral)
        return FitConfig(
            self.method,
            kind.from_dict({**budget, **(self.settings or {})}),
            NetworkSettings.from_dict(self.baseline or {}),
            seed=int(self.random_state if given else random.randint(2**31)),  # type: ignore[arg-type]
            device=self.device,
            **({} if self.fdr is None else {"chosen_rule": "fdr", "fdr": _RATE.checked(self.fdr)}),
        )

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self, "order_")
        return np.argsort(self.order_) < self.k_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _automatic_k(pipeline: FoldPipeline) -> int:
    dataset, rule = pipeline.dataset, pipeline.config.rule
    if not rule.needs_curve:
        return chosen_k(None, pipeline, Progress())
    # A class with one row or group cannot be both learnt and checked, so it plays no part in choosing k.
    split_groups = np.arange(dataset.n_rows) if dataset.split_groups is None else dataset.split_groups
    counts = np.bincount(np.unique([dataset.strata, split_groups], axis=1)[0])
    if (counts >= 3).sum() < 2 if dataset.class_names else len(np.unique(split_groups)) < 6:
        warnings.warn(
            'k="auto" needs six rows (or groups), and three in each of two classes, so every feature is kept. '
            "Give k as a number.",
            stacklevel=3,
        )
        return dataset.n_features
    if dataset.class_names and (counts == 1).any():
        rows = counts[dataset.strata] > 1
        groups = None if dataset.groups is None else dataset.groups[rows]
        dataset = replace(dataset, X=dataset.X[rows], y=dataset.y[rows], groups=groups)
    return chosen_k(validation_curve(dataset, pipeline.config, Progress()), pipeline, Progress())
