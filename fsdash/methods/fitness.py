"""The genetic search's fitness: an RBF SVM's accuracy on training rows that it was not fitted on."""

from dataclasses import dataclass

import numpy as np
from sklearn import config_context
from sklearn.svm import SVC

from fsdash.data.stratify import stratified_split
from fsdash.errors import InputError
from fsdash.methods.ranking import TrainingData
from fsdash.progress import Progress

_FOLDS = 5
_ENOUGH_HELD_ROWS = 200


@dataclass(frozen=True, eq=False)
class Fitness:
    X: np.ndarray
    y: np.ndarray
    source: np.ndarray
    folds: list[tuple[np.ndarray, np.ndarray]]  # fitted rows and held rows
    class_weight: str | None  # "balanced" also makes the accuracy a balanced one

    @classmethod
    def on(cls, data: TrainingData, class_weight: str | None) -> "Fitness":
        """Holds out one fifth after another, until enough rows have been held out."""
        # libsvm works class by class, and reads the kernel faster when the rows come that way.
        rows = np.argsort(data.y, kind="stable")
        folds: list[tuple[np.ndarray, np.ndarray]] = []
        for held in stratified_split(data.y, data.split_groups, rows, [1] * _FOLDS, data.seed):
            fitted = rows[~np.isin(rows, held)]
            wanted = sum(len(earlier) for _, earlier in folds) < _ENOUGH_HELD_ROWS or class_weight
            if wanted and len(held) and len(np.unique(data.y[fitted])) > 1:
                folds.append((fitted, held))
        if not folds:
            raise InputError(
                "The genetic search cannot hold out any training rows and still have two classes to learn. "
                "Add rows or groups, or choose another method."
            )
        return cls(data.X, data.y, data.source, folds, class_weight)

    def of(self, subset: np.ndarray, progress: Progress) -> float:
        """`subset` has one flag a feature."""
        X = self.X.compress(subset[self.source], axis=1)
        predictions = []
        for fitted, held in self.folds:
            progress.check()
            predictions.append(self.predict(X[fitted], self.y[fitted], X[held]))
        truth = self.y[np.concatenate([held for _, held in self.folds])]
        weights = 1 / np.bincount(truth)[truth] if self.class_weight else None
        return float(np.average(np.concatenate(predictions) == truth, weights=weights))

    def predict(self, X: np.ndarray, y: np.ndarray, held: np.ndarray) -> np.ndarray:
        """What `SVC()` predicts, with the kernel from a matrix product instead of libsvm's pair by pair."""
        gamma = 1 / (X.shape[1] * float(X.var()) or 1)
        with config_context(assume_finite=True):
            model = SVC(kernel="precomputed", class_weight=self.class_weight).fit(_kernel(X, X, gamma), y)
            return model.predict(_kernel(held, X, gamma))


def _kernel(a: np.ndarray, b: np.ndarray, gamma: float) -> np.ndarray:
    """Worked out in single precision, which is also how libsvm holds a kernel while it fits."""
    kernel = a @ b.T
    kernel -= np.einsum("ij,ij->i", a, a)[:, None] / 2
    kernel -= np.einsum("ij,ij->i", b, b) / 2
    kernel *= 2 * gamma
    return np.exp(kernel, out=kernel).astype(np.float64)
