"""Pruning's linear order: elimination by ridge regression, shrunk as far as held-out rows allow.

`X` is always rows x centred inputs. Shrinkage is counted for each row, so that 1 acts as noise of variance 1 on
every input. Infinite shrinkage scores one feature at a time.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from fsdash.methods.ranking import TrainingData
from fsdash.methods.reduction import even_sample, one_column_each
from fsdash.methods.subset_model import SIZES, standard_error
from fsdash.progress import Progress

_SHRINKAGES = (math.inf, 2.0, 0.2, 0.01)  # from the least flexible
_MOST_FEATURES = 1_000  # the rest keep their order of one feature at a time
_MOST_CHECKED_ROWS = 3_000


def linear_order(data: TrainingData, progress: Progress) -> np.ndarray:
    """The least flexible order whose held-out loss is within one standard error of the best."""
    losses, sample = [], data.take(even_sample(data, _MOST_CHECKED_ROWS))
    for outputs in _held_out_outputs(sample, progress):
        # Only the choice of features is compared, so each model's outputs get their best scale.
        agreement = np.maximum((outputs * sample.residuals).sum(axis=(1, 2), keepdims=True), 0)
        outputs *= agreement / (np.square(outputs).sum(axis=(1, 2), keepdims=True) + 1e-9)
        losses.append(np.square(outputs - sample.residuals).sum(axis=2).mean(axis=0))
    excess = np.array(losses) - min(losses, key=np.mean)
    chosen = np.argmax(excess.mean(axis=1) <= standard_error(excess, sample.split_groups))
    return next(_orders(one_column_each(data), data.residuals, [_SHRINKAGES[chosen]], progress))


def ridge(X: np.ndarray, residuals: np.ndarray, shrinkage: float) -> np.ndarray:
    """Coefficients, inputs x outputs."""
    if X.shape[1] > len(X):
        return X.T @ solved(X @ X.T, shrinkage * len(X), residuals)
    return solved(X.T @ X, shrinkage * len(X), X.T @ residuals)


def solved(gram: np.ndarray, diagonal: float, right: np.ndarray) -> np.ndarray:
    matrix = gram.astype(np.float64)
    matrix.flat[:: len(matrix) + 1] += diagonal
    factor = cho_factor(matrix.T, overwrite_a=True, check_finite=False)
    return cho_solve(factor, right, check_finite=False).astype(np.float32)


def _held_out_outputs(data: TrainingData, progress: Progress) -> np.ndarray:
    """Shrinkages x sizes x rows x outputs, from features that were ordered without the row."""
    X, outputs = one_column_each(data), np.zeros((len(_SHRINKAGES), len(SIZES), *data.residuals.shape))
    for fitted, held in data.folds:
        rows, residuals = X[fitted], data.residuals[fitted] - data.residuals[fitted].mean(axis=0)
        orders = _orders(rows, residuals, _SHRINKAGES, progress)
        for by_size, shrinkage, order in zip(outputs, _SHRINKAGES, orders, strict=True):
            for output, size in zip(by_size, SIZES, strict=True):
                top = order[:size]
                output[held] = X[np.ix_(held, top)] @ ridge(rows[:, top], residuals, min(shrinkage, 0.1))
    return outputs


def _orders(
    X: np.ndarray, residuals: np.ndarray, shrinkages: Sequence[float], progress: Progress
) -> Iterator[np.ndarray]:
    products = X.T @ residuals
    alone = np.argsort(-np.linalg.norm(products, axis=1), kind="stable")
    top, gram = X[:, alone[:_MOST_FEATURES]], None
    for shrinkage in shrinkages:
        places, count = np.arange(len(alone)), top.shape[1]
        while count > 1 and shrinkage < math.inf:
            progress.check()
            left = places[:count]
            if count > len(X):
                coefficients = ridge(top[:, left], residuals, shrinkage)
            else:
                gram = top.T @ top if gram is None else gram
                coefficients = solved(gram[left][:, left], shrinkage * len(X), products[alone[left]])
            places[:count] = left[np.argsort(-np.linalg.norm(coefficients, axis=1), kind="stable")]
            count = int(count * (0.5 if count > 200 else 0.8))
        yield alone[places]
