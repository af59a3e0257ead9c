"""A label that names each row's class. `y` holds indices into `class_names`, and outputs are logits."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from scipy.special import log_softmax, softmax

from fsdash.errors import InputError
from fsdash.targets.calibration import Calibration
from fsdash.targets.class_details import ClassDetails
from fsdash.targets.scoring import RESAMPLES, Interval, Measure, Scorer
from fsdash.targets.target import Target
from fsdash.validation import are_indices

if TYPE_CHECKING:
    from torch import Tensor

IMBALANCE_RATIO = 3
_AUC_BINS = 512


class Classes(Target):
    id = "classes"
    effect_name = "Cohen's d"
    loss_name = "cross-entropy"
    measures: ClassVar = {
        "accuracy": Measure("accuracy", "the share of rows that are classed correctly"),
        "balanced_accuracy": Measure("balanced accuracy", "accuracy with every class counting equally"),
        "macro_f1": Measure("macro F1", "the balance of precision and recall, averaged over the classes"),
        "auc": Measure("AUC", "how often a row of a class is ranked above a row of another"),
    }
    training_measure, signal_measure = "accuracy", "balanced_accuracy"
    details_type = ClassDetails

    def checked(self, y: np.ndarray, label: str) -> np.ndarray:
        y = np.asarray(y, dtype=np.int64)
        if not len(y) or not are_indices(y, self.n_outputs):
            raise InputError("The rows have no valid labels. Choose another label column.")
        if y.min() == y.max():
            raise InputError(
                f"The label {label!r} has only one class, so there is nothing to tell apart. "
                "Choose another label column, or add rows of a second class."
            )
        return y

    def strata(self, y: np.ndarray) -> np.ndarray:
        return y

    @property
    def n_outputs(self) -> int:
        return len(self.class_names)

    def is_imbalanced(self, y: np.ndarray) -> bool:
        counts = np.bincount(y)
        return bool(counts.max() >= IMBALANCE_RATIO * counts[counts > 0].min())

    def main_measure(self, y: np.ndarray) -> str:
        return "balanced_accuracy" if self.is_imbalanced(y) else "accuracy"

    def chance(self, y: np.ndarray) -> float:
        return 1 / len(np.unique(y))

    def description(self, y: np.ndarray) -> str:
        return f"one of {self.n_outputs:,} classes"

    def legend(self, y: np.ndarray) -> tuple[np.ndarray, dict[int, str]]:
        return y, {int(code): self.class_names[code] for code in np.unique(y)}

    def label_columns(self, y: np.ndarray) -> list[np.ndarray]:
        return [np.array(self.class_names, dtype=object)[y]]

    def predictions(
        self, outputs: np.ndarray, reference: Mapping[str, Any], at: float | None
    ) -> dict[str, np.ndarray]:
        """The class is the model's own first choice, unless a threshold was set."""
        chances = Calibration(1, reference.get("class_offset", 0)).probabilities(outputs)
        predicted = outputs.argmax(axis=1)
        if "threshold" in reference:
            positive = list(self.class_names).index(str(reference["positive"]))
            predicted = np.where(chances[:, positive] >= reference["threshold"], positive, 1 - positive)
        by_class = {f"p({name})": p for name, p in zip(self.class_names, chances.T, strict=True)}
        return {"predicted": self.label_columns(predicted)[0]} | by_class

    def effect(self, x: np.ndarray, y: np.ndarray) -> tuple[str, float]:
        """Of the class with the highest mean, against the rest."""
        top = max(np.unique(y), key=lambda code: x[y == code].mean())
        inside, outside = x[y == top], x[y != top]
        within = np.sqrt((len(inside) * inside.var() + len(outside) * outside.var()) / len(x))
        return self.class_names[top], float((inside.mean() - outside.mean()) / max(within, 0.01))

    def encoded(self, y: np.ndarray) -> np.ndarray:
        return np.eye(self.n_outputs, dtype=np.float32)[y]

    def gradient(self, outputs: "Tensor", encoded: "Tensor") -> "Tensor":
        # Classes first: softmax is several times faster along a long axis than across a short one.
        return outputs.mT.contiguous().softmax(dim=1).mT.sub_(encoded)

    def losses(self, y: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        return -log_softmax(outputs, axis=1)[np.arange(len(y)), y]

    def residuals(self, y: np.ndarray) -> np.ndarray:
        indicators = self.encoded(y)
        return indicators - indicators.mean(axis=0)

    def link(self, outputs: np.ndarray) -> np.ndarray:
        return softmax(outputs, axis=-1)

    def scorer(
        self, y: np.ndarray, groups: np.ndarray | None, rows: np.ndarray, resamples: int = RESAMPLES
    ) -> Scorer:
        return _ClassScorer(self.n_outputs, y, groups, rows, resamples)


class _ClassScorer(Scorer):
    measures = Classes.measures

    def __init__(
        self, n_classes: int, y: np.ndarray, groups: np.ndarray | None, rows: np.ndarray, resamples: int
    ) -> None:
        super().__init__(y, groups, rows, resamples)
        self._n_classes, self._actual = n_classes, self.tally(self.y, n_classes)
        distinct = np.bincount(y[np.unique(rows)])
        self._sizes = distinct[distinct > 0]

    def score(self, measure: str, outputs: np.ndarray) -> np.ndarray:
        """Over the classes that occur."""
        if measure == "auc":
            return self._auc(softmax(outputs, axis=1))
        predicted = outputs.argmax(axis=1)
        right = self.tally(self.y, self._n_classes, predicted == self.y)
        if measure == "accuracy":
            return right.sum(axis=0) / self._actual.sum(axis=0)
        if measure == "balanced_accuracy":
            return _mean_ratio(right, self._actual)
        return _mean_ratio(2 * right, self._actual + self.tally(predicted, self._n_classes))

    def _auc(self, probabilities: np.ndarray) -> np.ndarray:
        """The mean of one-against-the-rest areas; NaN where only one class occurs."""
        classes = [1] if self._n_classes == 2 else np.unique(self.y)
        wins, pairs = zip(*(self._wins(self.y == c, probabilities[:, c]) for c in classes), strict=True)
        return _mean_ratio(np.array(wins), np.array(pairs))

    def _wins(self, positive: np.ndarray, score: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        values, rank = np.unique(score, return_inverse=True)
        bins = min(len(values), _AUC_BINS)
        cell = rank * bins // len(values)
        wins, pairs = _count_wins(self.tally(cell, bins, positive), self.tally(cell, bins, ~positive))
        # Resamples are binned for speed, then moved by what binning cost the exact observed value.
        exact, _ = _count_wins(
            *(np.bincount(rank[side], minlength=len(values)) for side in (positive, ~positive))
        )
        return np.clip(wins + (exact - wins[0]) * pairs / max(pairs[0], 1), 0, pairs), pairs

    def lead_over_chance(self, outputs: np.ndarray) -> tuple[np.ndarray, float]:
        counts = np.unique(self.independent_labels(), return_counts=True)[1]
        chance = 1 / len(counts)
        guessing = chance * np.sqrt(chance * (1 - chance) * (1 / counts).sum())
        return self.score("balanced_accuracy", outputs) - chance, float(guessing)

    def error(self, measure: str, scores: np.ndarray) -> float:
        """Never below that of independent rows: few groups resample too narrowly."""
        rows = self._rows_behind(measure)
        share = (scores[0] * rows + 0.5) / (rows + 1)
        return max(super().error(measure, scores), float(np.sqrt(share * (1 - share) / rows)))

    def interval(self, measure: str, scores: np.ndarray) -> Interval | None:
        resampled = super().interval(measure, scores)
        if resampled is None or (resampled.low < resampled.high and "accuracy" not in measure):
            return resampled
        return self.share_interval(scores, self._rows_behind(measure))

    def _rows_behind(self, measure: str) -> float:
        sizes = self._sizes
        return float(sizes.sum() if measure == "accuracy" else len(sizes) ** 2 / (1 / sizes).sum())


def _count_wins(positives: np.ndarray, negatives: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    below = np.cumsum(negatives, axis=0) - negatives / 2
    return (positives * below).sum(axis=0), positives.sum(axis=0) * negatives.sum(axis=0)


def _mean_ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """The mean over classes of top / bottom, leaving out classes where bottom is 0."""
    with np.errstate(invalid="ignore"):
        return (top / np.maximum(bottom, 1)).sum(axis=0) / (bottom > 0).sum(axis=0)
