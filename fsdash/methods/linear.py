"""Pruning's linear order: elimination by ridge regression, shrunk as far as held-out rows allow.

`X` is always rows x centred inputs. Shrinkage is counted for each row, so that 1 acts as noise of variance 1 on
every input.
"""

from collections.abc import Sequence

import numpy as np
from scipy.linalg.lapack import dposv

from fsdash.methods.ranking import TrainingData
from fsdash.methods.reduction import even_sample, one_column_each
from fsdash.methods.subset_model import SIZES, standard_error
from fsdash.progress import Progress

SHRINKAGE = 1.5  # where it is not chosen
SCREENED = 1_000  # features
MOST_SQUARED = 600  # the most rows or inputs for repeated work that grows with their square
_SHRINKAGES = (np.inf, 2.0, 0.2, 0.01)  # the first scores one feature at a time
_MOST_CHECKED_ROWS = 3_000
_SHARED = 0.4  # a pattern across rows is half explained away at this part of the average pattern's strength


def linear_order(data: TrainingData, scales: np.ndarray, progress: Progress) -> tuple[np.ndarray, float]:
    """The most shrunk order whose held-out loss is within a standard error of the best.

    Also the standard errors by which ridge regression leads one feature at a time.
    """
    sample = data.take(even_sample(data, _MOST_CHECKED_ROWS))
    outputs = _held_out_outputs(sample, scales, progress)
    # Only the choice of features is compared, so each model's outputs get their best scale.
    agreement = np.maximum(np.einsum("abij,ij->ab", outputs, sample.residuals), 0)
    outputs *= (agreement / (np.einsum("abij,abij->ab", outputs, outputs) + 1e-9))[:, :, None, None]
    losses = np.square(outputs - sample.residuals).sum(axis=3).mean(axis=1)
    excess = losses - min(losses, key=np.mean)
    behind = excess.mean(axis=1) / standard_error(excess, sample.split_groups)
    chosen = [_SHRINKAGES[np.argmax(behind <= 1)]]
    return _orders(one_column_each(data), scales, data.residuals, chosen, progress)[0], float(behind[0])


def shared_scales(X: np.ndarray, wideness: float) -> np.ndarray:
    """Above 1 for an input that patterns common to many explain well, as such an input is mostly signal."""
    unexplained = _solved(X @ X.T / X.shape[1], _SHARED, _SHARED * np.eye(len(X))) @ X
    own = (np.einsum("ij,ij->j", unexplained, X) + 1e-9) / (np.einsum("ij,ij->j", X, X) + 1e-9)
    own = np.maximum(own, 1e-3)
    return (own / np.median(own)) ** np.float32(-0.75 * wideness)


def ridge(X: np.ndarray, residuals: np.ndarray, shrinkage: float) -> np.ndarray:
    """Coefficients, inputs x outputs."""
    if X.shape[1] > len(X):
        return X.T @ _solved(X @ X.T, shrinkage * len(X), residuals)
    return _solved(X.T @ X, shrinkage * len(X), X.T @ residuals)


def screened(X: np.ndarray, residuals: np.ndarray, progress: Progress) -> np.ndarray:
    """Every column, with the best `SCREENED` first: by ridge regression on few rows, or else each on its own."""
    if len(X) > MOST_SQUARED:
        return _strongest_first(X.T @ residuals)
    order, count = np.arange(X.shape[1]), X.shape[1]
    while count > SCREENED:
        progress.check()
        places = _strongest_first(ridge(X, residuals, SHRINKAGE))
        order[:count], count = order[places], max(count // 2, SCREENED)
        X = X[:, places[:count]]
    return order


def _solved(gram: np.ndarray, diagonal: float, right: np.ndarray) -> np.ndarray:
    matrix = gram.astype(np.float64)
    matrix.flat[:: len(matrix) + 1] += diagonal
    return dposv(matrix.T, right, overwrite_a=True)[1].astype(np.float32)


def _strongest_first(coefficients: np.ndarray) -> np.ndarray:
    return np.argsort(-np.einsum("ij,ij->i", coefficients, coefficients), kind="stable")


def _held_out_outputs(data: TrainingData, scales: np.ndarray, progress: Progress) -> np.ndarray:
    """Shrinkages x sizes x rows x outputs, from features that were ordered without the row."""
    X = one_column_each(data)
    outputs = np.zeros((len(_SHRINKAGES), len(SIZES), *data.residuals.shape), dtype=np.float32)
    for fitted, held in data.folds:
        rows, residuals = X[fitted], data.residuals[fitted] - data.residuals[fitted].mean(axis=0)
        orders = _orders(rows, scales, residuals, _SHRINKAGES, progress)
        for by_size, shrinkage, order in zip(outputs, _SHRINKAGES, orders, strict=True):
            for output, size in zip(by_size, SIZES, strict=True):
                top = order[:size]
                output[held] = X[np.ix_(held, top)] @ ridge(rows[:, top], residuals, min(shrinkage, 0.1))
    return outputs


def _orders(
    X: np.ndarray, scales: np.ndarray, residuals: np.ndarray, shrinkages: Sequence[float], progress: Progress
) -> list[np.ndarray]:
    orders = [_strongest_first(X.T @ residuals)] if np.inf in shrinkages else []
    if len(orders) == len(shrinkages):
        return orders
    X = np.multiply(X, scales, order="F")  # columns are picked again and again
    start = screened(X, residuals, progress)
    X = X[:, start[:SCREENED]]
    gram, products = X.T @ X if len(X) > MOST_SQUARED else None, X.T @ residuals
    for shrinkage in shrinkages[len(orders) :]:
        places, count = np.arange(len(start)), X.shape[1]
        while count > 1:
            progress.check()
            left = places[:count]
            if gram is None:
                coefficients = ridge(X[:, left], residuals, shrinkage)
            else:
                coefficients = _solved(gram[left].take(left, axis=1), shrinkage * len(X), products[left])
            places[:count] = left[_strongest_first(coefficients)]
            count = int(count * (0.5 if count > 200 else 0.8))
        orders.append(start[places])
    return orders
