"""Logistic, ridge or Cox regression, each with a mild ridge penalty. It is stored as one layer."""

import warnings
from collections.abc import Callable

import numpy as np

from fsdash.data.matrix import is_sparse
from fsdash.data.training_rows import TrainingRows
from fsdash.models.network import adjusted
from fsdash.models.table import Arrays
from fsdash.progress import Progress
from fsdash.settings import Settings
from fsdash.targets.survival import expected_events
from fsdash.validation import are_numbers

__all__ = ["adjusted", "fit", "is_valid", "outputs"]
_ABSENT_CLASS = -30.0  # the logit of a class without training rows

Coefficients = tuple[np.ndarray, np.ndarray]  # outputs x inputs, and an intercept an output


def fit(rows: TrainingRows, settings: Settings, progress: Progress) -> tuple[Arrays, int, None]:
    progress.check()
    X = rows.X if rows.X.shape[1] else np.zeros((len(rows.y), 1))  # the libraries want a column
    weight, bias = _REGRESSIONS[rows.target.id](X, rows)
    arrays = {"weight_0": weight[:, : rows.X.shape[1]].astype(np.float32), "bias_0": bias.astype(np.float32)}
    return arrays, arrays["weight_0"].size, None


def outputs(arrays: Arrays, X: np.ndarray) -> np.ndarray:
    return X @ arrays["weight_0"].T + arrays["bias_0"]


def is_valid(arrays: Arrays, inputs: int, outputs: int) -> bool:
    return (
        len(arrays) == 2
        and are_numbers(arrays["weight_0"], outputs, inputs)
        and are_numbers(arrays["bias_0"], outputs)
    )


def _logistic(X: np.ndarray, rows: TrainingRows) -> Coefficients:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression

    model = LogisticRegression(class_weight=rows.class_weight, max_iter=200, tol=1e-3)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit(X, rows.y)
    weight, bias = (
        np.zeros((rows.target.n_outputs, X.shape[1])),
        np.full(rows.target.n_outputs, _ABSENT_CLASS),
    )
    bias[model.classes_] = 0
    fitted = model.classes_[-len(model.coef_) :]  # of two classes, the first is the reference
    weight[fitted], bias[fitted] = model.coef_, model.intercept_
    return weight, bias


def _ridge(X: np.ndarray, rows: TrainingRows) -> Coefficients:
    from sklearn.linear_model import RidgeCV
    from sklearn.model_selection import ShuffleSplit

    centre, scale = rows.target.scaling(rows.y)
    if is_sparse(X):  # leaving out each row in turn would take a dense square matrix
        model = RidgeCV(np.logspace(2, 6, 5), cv=ShuffleSplit(1, test_size=0.2, random_state=0))
    else:
        model, X = RidgeCV(np.logspace(-3, 5, 17)), X.astype(np.float64)
    model.fit(X, rows.target.encoded(rows.y)[:, 0])
    return scale * model.coef_[None], np.array([centre + scale * model.intercept_])


def _cox(X: np.ndarray, rows: TrainingRows) -> Coefficients:
    from scipy.optimize import minimize

    # More shrinking as inputs outnumber events, where the plain estimate runs away.
    penalty = max(1.0, X.shape[1] ** 2 / rows.y[:, 1].sum())

    def loss(weight: np.ndarray) -> tuple[float, np.ndarray]:
        risk = X @ weight
        value = rows.target.losses(rows.y, risk[:, None]).sum() + penalty * weight @ weight / 2
        return value, (expected_events(rows.y, risk - risk.max()) - rows.y[:, 1]) @ X + penalty * weight

    weight = minimize(loss, np.zeros(X.shape[1]), jac=True, method="L-BFGS-B", options={"ftol": 1e-7}).x
    return weight[None], np.zeros(1)


_REGRESSIONS: dict[str, Callable[[np.ndarray, TrainingRows], Coefficients]] = {
    "classes": _logistic,
    "number": _ridge,
    "survival": _cox,
}
