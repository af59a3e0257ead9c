"""The closed-form linear parts of pruning. `X` is always rows x centred inputs."""

import math

import numpy as np
from scipy.linalg import solve

_RIDGE = 1.5  # for each row: the same as noise of this variance on every input
_SHARED = 0.4  # a pattern across rows is half explained away at this part of the average pattern's strength
_ECHO_ROWS = 1_000


def ridge_strength(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The length of each input's coefficients in a heavily shrunk regression on the class indicators."""
    rows, inputs = X.shape
    targets = np.eye(y.max() + 1, dtype=np.float32)[y]
    targets -= targets.mean(axis=0)
    if inputs > rows:
        coefficients = X.T @ _solved(X @ X.T, _RIDGE * rows, targets)
    else:
        coefficients = _solved(X.T @ X, _RIDGE * rows, X.T @ targets)
    return np.linalg.norm(coefficients, axis=1)


def own_variance(X: np.ndarray) -> np.ndarray:
    """The share of each input that the patterns common to many inputs leave unexplained."""
    unexplained = _solved(X @ X.T / X.shape[1], _SHARED, _SHARED * np.eye(len(X))) @ X
    shares = np.einsum("ij,ij->j", unexplained, X) / np.maximum(np.einsum("ij,ij->j", X, X), 1e-12)
    return np.maximum(shares, 1e-3)


def echo(X: np.ndarray, strength: np.ndarray) -> np.ndarray:
    """For each input, the largest of any input's strength times their squared correlation."""
    X = X[:: math.ceil(len(X) / _ECHO_ROWS)]
    gram = X.T @ X
    squares = np.maximum(np.diag(gram), 1e-12)
    return (gram**2 * (strength / squares)).max(axis=1) / squares


def _solved(gram: np.ndarray, ridge: float, right: np.ndarray) -> np.ndarray:
    return solve(gram + ridge * np.eye(len(gram)), right, assume_a="pos").astype(np.float32)
