"""What the selection benchmark compares. Each ranker gives every column's index, best first."""

from collections.abc import Callable
from functools import partial

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from fsdash import FeatureSelector
from fsdash.methods.table import METHODS


def _own(method: str, X: np.ndarray, y: np.ndarray, seed: int) -> np.ndarray:
    return FeatureSelector(method, random_state=seed, device="cpu").fit(X, y).order_


def _forest(X: np.ndarray, y: np.ndarray, seed: int) -> np.ndarray:
    forest = RandomForestClassifier(300, random_state=seed).fit(X, y)
    return np.argsort(-forest.feature_importances_, kind="stable")


def _lightgbm(X: np.ndarray, y: np.ndarray, seed: int) -> np.ndarray:
    from lightgbm import LGBMClassifier

    model = LGBMClassifier(n_estimators=60, importance_type="gain", n_jobs=1, random_state=seed, verbose=-1)
    return np.argsort(-model.fit(X, y).feature_importances_, kind="stable")


def _boruta(X: np.ndarray, y: np.ndarray, seed: int) -> np.ndarray:
    from boruta import BorutaPy

    # Its defaults (1,000 trees, 100 rounds) would take hours over the ten sets.
    forest = RandomForestClassifier(max_depth=7)
    boruta = BorutaPy(forest, n_estimators=50, max_iter=20, random_state=seed).fit(X, y)
    # All confirmed features share rank 1, so their mean importance orders them.
    return np.lexsort((-np.nan_to_num(boruta.importance_history_).mean(axis=0), boruta.ranking_))


def _lassonet(X: np.ndarray, y: np.ndarray, seed: int) -> np.ndarray:
    from lassonet import LassoNetClassifier

    model = LassoNetClassifier(verbose=0, device="cpu", random_state=seed, torch_seed=seed)
    model.path(X, y, return_state_dicts=False)
    return np.argsort(-model.feature_importances_.numpy(), kind="stable")


RANKERS: dict[str, Callable[[np.ndarray, np.ndarray, int], np.ndarray]] = {
    **{method: partial(_own, method) for method in METHODS},
    # scikit-learn's forest as it comes, in one process, so that its CPU seconds are all counted.
    "forest": _forest,
    "lightgbm": _lightgbm,
    "boruta": _boruta,
    "lassonet": _lassonet,
}
