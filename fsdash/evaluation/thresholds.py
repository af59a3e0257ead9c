"""What a threshold on the positive class's probability does, and how reliable the probabilities are."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fsdash.targets.scoring import Interval, Resampler, Z

_MOST_THRESHOLDS = 200
_BAND_POINTS = 51
_RESAMPLES = 400


class OperatingPoint(NamedTuple):
    threshold: float
    sensitivity: Interval
    specificity: Interval

    def predictive_values(self, prevalence: float) -> tuple[float, float]:
        """Positive and negative. NaN where no row gets that call."""
        found, cleared = prevalence * self.sensitivity.value, (1 - prevalence) * self.specificity.value
        with np.errstate(invalid="ignore"):
            return tuple(
                np.divide([found, cleared], [found + 1 - prevalence - cleared, cleared + prevalence - found])
            )


class Roc:
    """A row is called positive when its probability is at least the threshold."""

    def __init__(
        self, positive: np.ndarray, chance: np.ndarray, groups: np.ndarray | None, rows: np.ndarray
    ) -> None:
        """`positive` and `chance` have an entry for each of `rows`, and `groups` for every row."""
        self._positive, self._chance, self._resampler = positive, chance, Resampler(groups, rows, _RESAMPLES)
        self._sizes = [len(np.unique(rows[side])) for side in (positive, ~positive)]
        # Halfway between neighbouring rows, so that a new row has the same room on either side.
        values = np.unique(np.quantile(chance, np.linspace(0, 1, _MOST_THRESHOLDS), method="lower"))
        self.thresholds = np.concatenate([[0], (values[1:] + values[:-1]) / 2, [1 + 1e-9]])
        self._true, self._false = self._called(self.thresholds)
        self.sensitivities, self.specificities = self._true[:, 0], 1 - self._false[:, 0]
        self.prevalence = float(positive.mean())

    def _called(self, thresholds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Of the positive rows and of the others, the share that is called positive: thresholds x resamples."""
        cell = np.searchsorted(thresholds, self._chance, "right")
        true, false = (
            self._resampler.tally(cell, len(thresholds) + 1, side)[::-1].cumsum(axis=0)[::-1]
            for side in (self._positive, ~self._positive)
        )
        with np.errstate(invalid="ignore"):  # a resample may lack a class
            return true[1:] / true[0], false[1:] / false[0]

    def band(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """False positive rates, and the ends of a 95% interval of the sensitivity at each."""
        rates = np.linspace(0, 1, _BAND_POINTS)
        curves = zip(self._false[::-1].T, self._true[::-1].T, strict=True)
        reached = np.array([np.interp(rates + 1e-9, *curve) for curve in curves]).T
        _, low, high = np.array([self._resampler.share_interval(each, self._sizes[0]) for each in reached]).T
        return rates, low, high

    def points(self, thresholds: np.ndarray) -> list[OperatingPoint]:
        """For rising thresholds."""
        true, false = self._called(thresholds)
        return [
            OperatingPoint(threshold, *map(self._resampler.share_interval, shares, self._sizes))
            for threshold, *shares in zip(thresholds.tolist(), true, 1 - false, strict=True)
        ]

    def at(self, threshold: float) -> OperatingPoint:
        return self.points(np.array([threshold]))[0]

    def threshold_for(self, specificity: float) -> float:
        """The lowest that reaches it, which is the most sensitive."""
        return min(float(self.thresholds[np.argmax(self.specificities >= specificity - 1e-9)]), 1.0)


@dataclass(frozen=True, eq=False)
class Reliability:
    """Rows in bins by the probability that the model gave."""

    predicted: np.ndarray
    observed: np.ndarray
    rows: np.ndarray

    @classmethod
    def of(cls, happened: np.ndarray, chance: np.ndarray, repeats: int = 1) -> "Reliability":
        bins = np.array_split(np.argsort(chance), int(np.clip(len(chance) // repeats // 15, 3, 10)))
        means = [
            (chance[rows].mean(), happened[rows].mean(), len(rows) / repeats) for rows in bins if len(rows)
        ]
        return cls(*np.array(means).T)

    def ends(self) -> np.ndarray:
        """Wilson's 95% interval of each bin's observed share, as lows and highs."""
        spread = Z * np.sqrt(self.observed * (1 - self.observed) / self.rows + (Z / (2 * self.rows)) ** 2)
        return (self.observed + Z**2 / (2 * self.rows) + np.outer([-1, 1], spread)) / (1 + Z**2 / self.rows)
