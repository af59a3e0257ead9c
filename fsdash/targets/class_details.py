"""Which classes a model mixes up: confusion matrices, votes by clip, and two-class curves."""

from dataclasses import dataclass

import numpy as np

from fsdash.validation import are_numbers

_CURVE_POINTS = 200


@dataclass(frozen=True, eq=False)
class TwoClassCurves:
    roc: np.ndarray  # 2 x points
    precision_recall: np.ndarray
    average_precision: float
    prevalence: float


@dataclass(frozen=True, eq=False)
class ClassDetails:
    """Counts are means over the repeats of the folds."""

    confusion: np.ndarray
    clip_confusion: np.ndarray | None = None
    curves: tuple[TwoClassCurves, TwoClassCurves] | None = None  # by positive class

    @classmethod
    def of(
        cls, y: np.ndarray, probabilities: np.ndarray, repeat: np.ndarray, clips: np.ndarray | None
    ) -> "ClassDetails":
        n_classes, repeats, by_clip, curves = probabilities.shape[1], repeat.max() + 1, None, None
        if clips is not None:
            clip = np.unique(clips, return_inverse=True)[1] * repeats + repeat
            by_clip = confusion_matrix(*majority_vote(clip, y, probabilities), n_classes) / repeats
        if n_classes == len(np.unique(y)) == 2:
            curves = (
                _two_class_curves(y == 0, probabilities[:, 0]),
                _two_class_curves(y == 1, probabilities[:, 1]),
            )
        return cls(confusion_matrix(y, probabilities.argmax(axis=1), n_classes) / repeats, by_clip, curves)

    @property
    def confusions(self) -> dict[str, np.ndarray]:
        """By what is counted."""
        return {"row": self.confusion} | (
            {} if self.clip_confusion is None else {"clip": self.clip_confusion}
        )

    @property
    def clip_accuracy(self) -> float | None:
        return None if self.clip_confusion is None else accuracy_of(self.clip_confusion)

    @property
    def confused_pair(self) -> list[int]:
        """By each class's share, so that a rare class counts."""
        shares = self.confusion / np.maximum(self.confusion.sum(axis=1, keepdims=True), 1)
        first, second = np.triu_indices(len(shares), 1)
        worst = np.argmax(shares[first, second] + shares[second, first])
        return [int(first[worst]), int(second[worst])]

    def fits(self, n_outputs: int) -> bool:
        lines = [line for each in self.curves or () for line in (each.roc, each.precision_recall)]
        return all(
            are_numbers(each, n_outputs, n_outputs) and each.sum() > 0 for each in self.confusions.values()
        ) and all(n_outputs == 2 and are_numbers(line, 2, line.shape[-1]) for line in lines)


def confusion_matrix(y: np.ndarray, predicted: np.ndarray, n_classes: int) -> np.ndarray:
    return np.bincount(y * n_classes + predicted, minlength=n_classes**2).reshape(n_classes, n_classes)


def accuracy_of(confusion: np.ndarray) -> float:
    return float(np.trace(confusion) / confusion.sum())


def majority_vote(
    clip: np.ndarray, y: np.ndarray, probabilities: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each clip's label, and the class that most of its rows got. A tie goes to the more probable class."""
    _, first, clip = np.unique(clip, return_index=True, return_inverse=True)
    votes = np.zeros((len(first), probabilities.shape[1]))
    np.add.at(votes, (clip, probabilities.argmax(axis=1)), 1)
    np.add.at(votes, clip, probabilities / (2 * len(clip)))
    return y[first], votes.argmax(axis=1)


def _two_class_curves(positive: np.ndarray, score: np.ndarray) -> TwoClassCurves:
    from sklearn.metrics import average_precision_score, precision_recall_curve, roc_curve

    def thinned(*lines: np.ndarray) -> np.ndarray:
        # Evenly along the line, not by threshold, so that a rare class keeps its detail.
        length = np.cumsum(np.abs(np.diff(lines, prepend=0)).sum(axis=0))
        kept = np.searchsorted(length, np.linspace(0, length[-1], _CURVE_POINTS))
        return np.array(lines)[:, np.unique([*np.minimum(kept, len(length) - 1), len(length) - 1])]

    precision, recall, _ = precision_recall_curve(positive, score)
    roc, area = roc_curve(positive, score)[:2], float(average_precision_score(positive, score))
    return TwoClassCurves(thinned(*roc), thinned(recall, precision), area, float(positive.mean()))
