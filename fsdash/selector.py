"""The scikit-learn entrance: any ranking method as a feature selector, in memory."""

import numbers
import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags, check_consistent_length, check_random_state, check_X_y, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from fsdash.data.dataset import Dataset
from fsdash.data.split import MAIN, NO_ROWS, Fold
from fsdash.errors import InputError
from fsdash.evaluation.nested_cv import validation_curve
from fsdash.evaluation.pipeline import FitConfig, FoldPipeline
from fsdash.methods.table import method_named
from fsdash.network.settings import NetworkSettings
from fsdash.progress import Progress

_MOST_LEVELS = 100  # each is a network input, so a column of ids must not get one a row


class FeatureSelector(SelectorMixin, BaseEstimator):
    """Keep the k best features for telling classes apart.

    Parameters
    ----------
    method : the id of a ranking method, such as "pruning", "contribution" or "anova".
    k : how many features to keep, or "auto" for the fewest within one standard error of the best.
    random_state : seeds the ranking and the choice of k.
    settings : the method's own settings by name, such as `{"trees": 500}` for "forest".
    baseline : the baseline network's settings by name, for "contribution" and "magnitude".
    device : "auto", "cpu", "cuda" or "mps".

    Attributes
    ----------
    order_ : every column index, best first.
    scores_ : one score a column; higher is better.
    k_ : how many columns are kept.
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
    ) -> None:
        self.method = method
        self.k = k
        self.random_state = random_state
        self.settings = settings
        self.baseline = baseline
        self.device = device

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """`X` may have gaps, and a DataFrame text columns. Inner splits keep each of `groups` whole."""
        config = self._config()
        dataset = self._dataset(X, y, groups)
        pipeline = FoldPipeline(dataset, Fold(MAIN, np.arange(dataset.n_rows), NO_ROWS), config)
        self.ranking_ = ranking = pipeline.ranking(Progress())
        self.order_, self.scores_ = ranking.order, ranking.scores
        self.k_ = min(_chosen_k(pipeline) if self.k == "auto" else int(self.k), dataset.n_features)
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
        )

    def _dataset(self, X: Any, y: Any, groups: Any) -> Dataset:
        values, categories = _coded(X) if isinstance(X, pd.DataFrame) else (X, {})
        values, labels = check_X_y(
            values, y, accept_sparse="csr", dtype=np.float32, ensure_all_finite="allow-nan", estimator=self
        )
        validate_data(self, X if isinstance(X, pd.DataFrame) else values, skip_check_array=True)
        check_classification_targets(labels)
        classes, codes = np.unique(labels, return_inverse=True)
        if groups is not None:
            groups = column_or_1d(groups).astype(str)
            check_consistent_length(labels, groups)
        return Dataset(
            values.toarray() if sparse.issparse(values) else values,
            codes,
            [str(column) for column in range(values.shape[1])],
            [str(name) for name in classes],
            label="y",
            categories=categories,
            group=None if groups is None else "groups",
            groups=groups,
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


def _coded(frame: pd.DataFrame) -> tuple[np.ndarray, dict[str, list[str]]]:
    """The frame as numbers, and the levels of each categorical column by its position."""
    frame = frame.infer_objects()
    numeric = np.array([pd.api.types.is_numeric_dtype(dtype) for dtype in frame.dtypes], dtype=bool)
    values, categories = np.empty(frame.shape, dtype=np.float32), {}
    values[:, numeric] = frame.iloc[:, numeric].to_numpy(np.float32, na_value=np.nan)
    for position in np.flatnonzero(~numeric):
        column = frame.iloc[:, position]
        if column.dtype.kind in "mM":
            values[:, position] = (column - column.min()).dt.total_seconds()
            continue
        text = column.astype("string")
        common = text.value_counts().index[:_MOST_LEVELS]
        values[:, position], levels = pd.factorize(text.where(text.isin(common) | text.isna(), ""), sort=True)
        values[text.isna(), position] = np.nan
        categories[str(position)] = list(levels)
    return values, categories


def _chosen_k(pipeline: FoldPipeline) -> int:
    dataset, rule = pipeline.dataset, pipeline.config.rule
    if not rule.needs_curve:
        return rule.select(pipeline.evidence(Progress())).k
    # A class with one row or group cannot be both learnt and checked, so it plays no part in choosing k.
    units = np.arange(dataset.n_rows) if dataset.split_groups is None else dataset.split_groups
    counts = np.bincount(np.unique([dataset.strata, units], axis=1)[0])
    if (counts >= 3).sum() < 2:
        warnings.warn(
            'k="auto" needs two classes with three rows (or groups) each, so every feature is kept. '
            "Give k as a number.",
            stacklevel=3,
        )
        return dataset.n_features
    if (counts == 1).any():
        rows = counts[dataset.strata] > 1
        groups = None if dataset.groups is None else dataset.groups[rows]
        dataset = replace(dataset, X=dataset.X[rows], y=dataset.y[rows], groups=groups)
    return rule.select(
        pipeline.evidence(Progress(), validation_curve(dataset, pipeline.config, Progress()))
    ).k
