"""A quick model of a few features, whose held-out loss says how much of the label they explain."""

from collections.abc import Sequence
from itertools import product

import numpy as np
from scipy.linalg.lapack import dposv

from fsdash.methods.ranking import TrainingData
from fsdash.methods.reduction import even_sample, summary
from fsdash.progress import Progress

SIZES = (3, 6, 12, 25)  # two orders are compared by this many of their first features
_MOST_CENTRES = 96
_SHARPNESSES, _PENALTIES = (0.15, 0.5, 1.5), (0.1, 1.0, 10.0)
_MOST_INDICATORS = 8  # a category with more is read as one number

Features = Sequence[int] | np.ndarray


class SubsetModel:
    """Kernel ridge regression (Gaussian plus linear, on a few centres), cross-validated on the training rows."""

    def __init__(
        self,
        data: TrainingData,
        most_rows: int,
        progress: Progress,
        smoothness: tuple[float, float] = (0.5, 1.0),
    ) -> None:
        self.smoothness = smoothness  # the kernel's sharpness, and the ridge penalty
        self._data, self._progress = data, progress
        sample = even_sample(data, most_rows)
        folds = [held for _, rows in data.folds if len(held := np.intersect1d(rows, sample))]
        self.rows, ends = np.concatenate(folds), np.cumsum([len(rows) for rows in folds])
        self._folds = list(map(slice, [0, *ends], ends))
        self._residuals = data.residuals[self.rows] - data.residuals[self.rows].mean(axis=0)
        self._range = self._residuals.min(axis=0), self._residuals.max(axis=0)
        self.groups = None if data.split_groups is None else data.split_groups[self.rows]
        count = min(_MOST_CENTRES, len(sample) // 3 + 1)
        self._centres = np.random.default_rng(data.seed).permutation(len(sample))[:count]
        self._inputs: dict[int, np.ndarray] = {}

    def tune(self, order: np.ndarray) -> None:
        """Take the smoothness that suits the first features of `order`."""
        self.smoothness = min(
            product(_SHARPNESSES, _PENALTIES),
            key=lambda pair: sum(np.square(self._errors(order[:size], *pair)).sum() for size in (4, 10)),
        )

    def errors(self, features: Features) -> np.ndarray:
        """Rows x outputs, each row's when it is held out."""
        return self._errors(features, *self.smoothness) if len(features) else self._residuals

    def losses(self, features: Features) -> np.ndarray:
        return np.einsum("ij,ij->i", errors := self.errors(features), errors)

    def _errors(self, features: Features, sharpness: float, penalty: float) -> np.ndarray:
        self._progress.check()
        X = np.vstack([self._inputs_of(int(feature)) for feature in features]).T
        kernel = self._kernel(X / len(features) ** 0.5, sharpness)
        grams = [kernel[fold].T @ kernel[fold] for fold in self._folds]
        products = [kernel[fold].T @ self._residuals[fold] for fold in self._folds]
        gram, total = np.sum(grams, axis=0, dtype=np.float64) + penalty * kernel[self._centres], sum(products)
        # Equal centres make it singular, and single precision can then make it indefinite.
        gram.flat[:: len(gram) + 1] += 1e-6 * np.trace(gram) + 1e-3
        outputs = [
            kernel[fold] @ dposv(gram - own_gram, total - own)[1].astype(np.float32)
            for fold, own_gram, own in zip(self._folds, grams, products, strict=True)
        ]
        return self._residuals - np.clip(np.vstack(outputs), *self._range)

    def _kernel(self, X: np.ndarray, sharpness: float) -> np.ndarray:
        """Rows x centres."""
        linear, squares = X @ X[self._centres].T, sharpness * np.einsum("ij,ij->i", X, X)
        exponent = 2 * sharpness * linear
        exponent -= squares[:, None]
        exponent -= squares[self._centres]
        # The floor keeps products clear of denormal numbers, which are slow.
        linear += np.exp(np.maximum(exponent, -30, out=exponent), out=exponent)
        return linear

    def _inputs_of(self, feature: int) -> np.ndarray:
        """Inputs x rows."""
        if feature not in self._inputs:
            inputs = self._data.X[self.rows, slice(*self._data.edges[feature : feature + 2])].T
            many = len(inputs) > _MOST_INDICATORS
            self._inputs[feature] = summary(self._data, feature)[None, self.rows] if many else inputs
        return self._inputs[feature]


def standard_error(values: np.ndarray, groups: np.ndarray | None) -> np.ndarray:
    """Of the mean of each row of `values`, which has a column for each training row. Groups vary as wholes."""
    centred = values - values.mean(axis=1, keepdims=True)
    squares = np.square(centred).sum(axis=1)
    if groups is not None:
        group = np.unique(groups, return_inverse=True)[1]
        squares = np.maximum(squares, [np.square(np.bincount(group, row)).sum() for row in centred])
    return np.sqrt(squares) / values.shape[1] + 1e-9
