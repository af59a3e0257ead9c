"""What the selection benchmark compares. Each ranker gives, for each k, the k columns that it would keep.

For survival, the peers without a Cox model of their own learn the martingale residuals as a number.
"""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.feature_selection import RFE, f_classif, f_regression
from sklearn.linear_model import LogisticRegression, Ridge, lasso_path
from sklearn.preprocessing import TargetEncoder, scale

from fsdash.data.dataset import Dataset
from fsdash.data.split import MAIN, NO_ROWS, Fold
from fsdash.evaluation.pipeline import FitConfig, FoldPipeline
from fsdash.methods.table import METHODS
from fsdash.progress import Progress

Subsets = list[np.ndarray]


def _top(scores: np.ndarray, ks: Sequence[int]) -> Subsets:
    order = np.argsort(-np.nan_to_num(scores), kind="stable")
    return [order[:k] for k in ks]


def _own(method: str, data: Dataset, ks: Sequence[int], seed: int) -> Subsets:
    fold = Fold(MAIN, np.arange(data.n_rows), NO_ROWS)
    order = FoldPipeline(data, fold, FitConfig(method, seed=seed, device="cpu")).order(Progress())
    return [order[:k] for k in ks]


def _inputs(data: Dataset) -> tuple[np.ndarray, np.ndarray]:
    """Standardised columns, with categories target-encoded, and a label of one column."""
    y = data.y if data.kind == "classes" else scale(data.target.residuals(data.y)[:, 0].astype(np.float64))
    X = np.array(data.X)
    if data.categorical.any():
        encoder = TargetEncoder(target_type="continuous")
        X[:, data.categorical] = encoder.fit_transform(X[:, data.categorical], y)
    return scale(X), y


def _class_weight(data: Dataset) -> str | None:
    return "balanced" if data.target.is_imbalanced(data.y) else None


def survival_records(y: np.ndarray) -> np.ndarray:
    return np.rec.fromarrays([y[:, 1] == 1, y[:, 0]], names="event,time")


def _anova(data: Dataset, ks: Sequence[int], seed: int) -> Subsets:
    return _top((f_classif if data.kind == "classes" else f_regression)(*_inputs(data))[0], ks)


def _lasso(data: Dataset, ks: Sequence[int], seed: int) -> Subsets:
    """The largest coefficients at the first point of the path that has k. Classes share one penalty."""
    X = _inputs(data)[0].astype(np.float64)
    if data.kind == "survival":
        from sksurv.linear_model import CoxnetSurvivalAnalysis

        model = CoxnetSurvivalAnalysis(n_alphas=40, l1_ratio=0.9, alpha_min_ratio=0.1)
        path = np.abs(model.fit(X, survival_records(data.y)).coef_)
    else:
        Y = data.target.residuals(data.y).astype(np.float64)
        Y, X = Y[:, 0] if Y.shape[1] <= 2 else Y, np.asfortranarray(X)
        alpha = np.linalg.norm((X.T @ Y).reshape(X.shape[1], -1), axis=1).max() / len(X)
        sizes, weights = [], None
        while len(sizes) < 45 and (not sizes or np.count_nonzero(sizes[-1]) < min(max(ks), X.shape[1])):
            alpha *= 0.85
            weights = lasso_path(X, Y, alphas=[alpha], coef_init=weights, precompute=False, tol=1e-3)[1][
                ..., 0
            ]
            sizes.append(np.linalg.norm(np.atleast_2d(weights), axis=0))
        path = np.transpose(sizes)
    counts = np.count_nonzero(path, axis=0)
    return [_top(path[:, np.argmax(counts >= min(k, counts.max()))], [k])[0] for k in ks]


def _rfe(data: Dataset, ks: Sequence[int], seed: int) -> Subsets:
    """scikit-learn's, by tenths down to 60 columns and then one at a time."""
    X, y = _inputs(data)
    model = LogisticRegression(class_weight=_class_weight(data)) if data.kind == "classes" else Ridge()
    left = np.arange(X.shape[1])
    if len(left) > 60:
        left = RFE(model, n_features_to_select=60, step=0.1).fit(X, y).get_support(indices=True)
    ranks = RFE(model, n_features_to_select=min(ks)).fit(X[:, left], y).ranking_
    return [left[top] for top in _top(-ranks, ks)]


def _forest(data: Dataset, ks: Sequence[int], seed: int) -> Subsets:
    """Many columns need more trees before their importances settle."""
    if data.kind == "classes":
        forest = RandomForestClassifier(class_weight=_class_weight(data))
    else:
        forest = RandomForestRegressor(max_features=0.33, min_samples_leaf=5)
    forest.set_params(
        n_estimators=300 if data.n_features > 500 else 100,
        max_samples=min(data.n_rows, 8_000),
        random_state=seed,
    )
    return _top(forest.fit(*_inputs(data)).feature_importances_, ks)


def _lightgbm(data: Dataset, ks: Sequence[int], seed: int) -> Subsets:
    from lightgbm import LGBMClassifier, LGBMRegressor

    model = LGBMClassifier(class_weight=_class_weight(data)) if data.kind == "classes" else LGBMRegressor()
    leaf = min(20, max(5, data.n_rows // 15))
    model.set_params(n_estimators=60, min_child_samples=leaf, max_bin=63, importance_type="gain")
    model.set_params(n_jobs=1, random_state=seed, verbose=-1)
    return _top(model.fit(*_inputs(data)).feature_importances_, ks)


def _abess(data: Dataset, ks: Sequence[int], seed: int) -> Subsets:
    import abess

    X, y = _inputs(data)
    if data.kind == "survival":
        model, y = abess.CoxPHSurvivalAnalysis, np.array(data.y)
    elif data.kind == "number":
        model = abess.LinearRegression
    else:
        model = abess.LogisticRegression if y.max() == 1 else abess.MultinomialRegression
    fits = (model(support_size=[min(k, X.shape[1])], alpha=[0.001]).fit(X, y).coef_ for k in ks)
    return [
        _top(np.abs(fit).reshape(X.shape[1], -1).sum(axis=1), [k])[0] for fit, k in zip(fits, ks, strict=True)
    ]


PEERS = {
    "ANOVA": _anova,
    "lasso": _lasso,
    "RFE": _rfe,
    "Forest": _forest,
    "LightGBM": _lightgbm,
    "abess": _abess,
}
RANKERS: dict[str, Callable[[Dataset, Sequence[int], int], Subsets]] = {
    **{method: partial(_own, method) for method in METHODS},
    **PEERS,
}
