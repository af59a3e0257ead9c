"""A label that is an amount. `y` and the one output are in the label's own units."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from scipy.special import huber

from fsdash.errors import InputError
from fsdash.targets.scoring import RESAMPLES, Interval, Measure, Scorer
from fsdash.targets.target import Target, quantile_bins, ramp_of
from fsdash.validation import are_numbers

if TYPE_CHECKING:
    from torch import Tensor

_HUBER = 2.0  # standard deviations, past which an error counts in proportion and not by its square
_FENCE = 2.0  # lengths of the middle 90% of the labels, beyond it, past which a label is an outlier
_MOST_DRAWN = 2_000


@dataclass(frozen=True, eq=False)
class NumberDetails:
    """Held-out predictions of one round of the folds, evenly thinned."""

    observed: np.ndarray
    predicted: np.ndarray

    @classmethod
    def of(
        cls, y: np.ndarray, predicted: np.ndarray, repeat: np.ndarray, clips: np.ndarray | None
    ) -> "NumberDetails":
        rows = np.flatnonzero(repeat == 0)
        rows = rows[:: -(-len(rows) // _MOST_DRAWN)]
        return cls(y[rows], predicted[rows, 0])

    def fits(self, n_outputs: int) -> bool:
        return all(are_numbers(each, max(1, self.observed.size)) for each in (self.observed, self.predicted))


class Number(Target):
    id = "number"
    effect_name = "Correlation"
    loss_name = "Huber loss"
    measures: ClassVar = {
        "r2": Measure(
            "R²",
            "the share of the label's variance that is explained; 0 is as good as its mean",
            ".3f",
            -np.inf,
        ),
        "mae": Measure("MAE", "the mean size of an error, in the label's units", ",.5g", most=np.inf),
        "rmse": Measure(
            "RMSE", "the root of the mean squared error, in the label's units", ",.5g", most=np.inf
        ),
    }
    training_measure = signal_measure = "r2"
    details_type = NumberDetails

    def checked(self, y: np.ndarray, label: str) -> np.ndarray:
        y = np.asarray(y, dtype=np.float64)
        if not len(y) or not are_numbers(y, len(y)) or np.abs(y).max() > 1e15:
            raise InputError(
                f"The label {label!r} must be a number in every row, and below 1e15. Choose another."
            )
        if y.min() == y.max():
            raise InputError(
                f"The label {label!r} is the same in every row, so there is nothing to predict. Choose another."
            )
        return y

    def strata(self, y: np.ndarray) -> np.ndarray:
        return quantile_bins(y, 5)

    def chance(self, y: np.ndarray) -> float:
        return 0.0

    def description(self, y: np.ndarray) -> str:
        return f"a number from {y.min():,.6g} to {y.max():,.6g}"

    def legend(self, y: np.ndarray) -> tuple[np.ndarray, dict[int, str]]:
        return ramp_of(y, 5)

    def effect(self, x: np.ndarray, y: np.ndarray) -> tuple[str, float]:
        correlation = float(np.mean(x * self.encoded(y)[:, 0]))
        return f"a {'higher' if correlation >= 0 else 'lower'} label", correlation

    def without_outliers(self, y: np.ndarray) -> np.ndarray:
        low, high = np.quantile(y, 0.05, method="higher"), np.quantile(y, 0.95, method="lower")
        return np.clip(y, low - _FENCE * (high - low), high + _FENCE * (high - low)) if high > low else y

    def scaling(self, y: np.ndarray) -> tuple[float, float]:
        fenced = self.without_outliers(y)
        return float(fenced.mean()), float(fenced.std()) or 1.0

    def encoded(self, y: np.ndarray) -> np.ndarray:
        centre, scale = self.scaling(y)
        return ((self.without_outliers(y) - centre) / scale).astype(np.float32)[:, None]

    def gradient(self, outputs: "Tensor", encoded: "Tensor") -> "Tensor":
        return outputs.sub_(encoded).clamp_(-_HUBER, _HUBER)

    def losses(self, y: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        return huber(_HUBER * self.scaling(y)[1], outputs[:, 0] - self.without_outliers(y))

    def residuals(self, y: np.ndarray) -> np.ndarray:
        return self.encoded(y)

    def scorer(
        self, y: np.ndarray, groups: np.ndarray | None, rows: np.ndarray, resamples: int = RESAMPLES
    ) -> Scorer:
        return _NumberScorer(y, groups, rows, resamples)


class _NumberScorer(Scorer):
    measures = Number.measures

    def score(self, measure: str, outputs: np.ndarray) -> np.ndarray:
        errors, centred = outputs[:, 0] - self.y, self.y - self.y.mean()
        if measure == "mae":
            return self.mean(np.abs(errors))
        if measure == "rmse":
            return np.sqrt(self.mean(errors**2))
        variance = self.mean(centred**2) - self.mean(centred) ** 2
        return 1 - self.mean(errors**2) / np.where(variance > 1e-12 * variance[0], variance, np.nan)

    def lead_over_chance(self, outputs: np.ndarray) -> tuple[np.ndarray, float]:
        """By the correlation of ranks, which one outlier can neither make nor hide."""
        first, second = (_standard_ranks(values) for values in (self.y, outputs[:, 0]))
        correlation = self.mean(first * second) - self.mean(first) * self.mean(second)
        return correlation, len(self.independent_labels()) ** -0.5

    def interval(self, measure: str, scores: np.ndarray) -> Interval | None:
        """Errors are skewed, and resampling misses the large ones not yet seen. A log scale allows for that."""
        size = 1 - scores if measure == "r2" else scores
        if not size[0] > 0 or len(size) == 1:
            return super().interval(measure, scores)
        reach = self.widening * 1.96 * np.nanstd(np.log(np.maximum(size[1:], 1e-6 * size[0])))
        ends = size[0] * np.exp([-reach, reach])
        return Interval(float(scores[0]), *(1 - ends[::-1] if measure == "r2" else ends).tolist())


def _standard_ranks(values: np.ndarray) -> np.ndarray:
    ordered = np.sort(values)
    ranks = (ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right")) / 2
    return (ranks - ranks.mean()) / (ranks.std() or 1)
