"""Scores of held-out predictions, with uncertainty from resampling whole groups."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse, special

RESAMPLES = 1_000
Z = 1.96
_MOST_GROUPS = 2_000  # more are bundled at random, which leaves the variance as it is
_A_POINT = 0.01


class Interval(NamedTuple):
    """An estimate and the ends of its 95% interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Measure:
    name: str  # as in the middle of a sentence
    meaning: str
    style: str = ".1%"  # for `format`
    least: float = 0.0
    most: float = 1.0

    @property
    def title(self) -> str:
        return self.name[0].upper() + self.name[1:]

    @property
    def is_share(self) -> bool:
        return self.style.endswith("%")

    def text(self, value: float) -> str:
        return format(value, self.style)

    def lead(self, difference: float) -> str:
        """The size of a difference between two scores."""
        return f"{100 * abs(difference):.1f} points" if self.is_share else self.text(abs(difference))


class Resampler:
    """Each statistic is a vector: the observed value, then one a resample.

    All statistics share the resamples, so a difference of two vectors is a paired comparison. A row
    may appear several times (once a repeat); its appearances are resampled together.
    """

    def __init__(self, groups: np.ndarray | None, rows: np.ndarray, resamples: int = RESAMPLES) -> None:
        """`groups` has an entry for every row, and `rows` are those that were predicted."""
        random = np.random.default_rng(0)
        names, self.group = np.unique(rows if groups is None else groups[rows], return_inverse=True)
        self.n_groups = len(names)
        # Resampling a few groups understates their spread, just as z does where Student's t is due.
        freedom = max(len(names) - 1, 1)
        self.widening = float(special.stdtrit(freedom, 0.975) / Z * np.sqrt(1 + 1 / freedom))
        count = min(len(names), _MOST_GROUPS)
        self._bundle = (random.permutation(len(names)) % count)[self.group]
        draws = random.integers(count, size=(resamples, count)) + count * np.arange(resamples)[:, None]
        drawn = np.bincount(draws.ravel(), minlength=resamples * count).reshape(resamples, count)
        self._weights = np.vstack([np.ones(count), drawn]).T.copy()

    def tally(self, cells: np.ndarray, n_cells: int, where: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Cells x resamples: how many of the predictions in `where` fall in each cell."""
        cells, bundle = cells[where], self._bundle[where]
        counts = sparse.csr_array((np.ones(len(cells)), (cells, bundle)), shape=(n_cells, len(self._weights)))
        return counts @ self._weights

    def mean(self, values: np.ndarray, weights: np.ndarray | float = 1.0) -> np.ndarray:
        """Of one value a prediction."""
        weights = np.broadcast_to(weights, len(values))
        top, bottom = (
            np.bincount(self._bundle, each) @ self._weights for each in (values * weights, weights)
        )
        with np.errstate(invalid="ignore"):
            return top / bottom

    def resampled_interval(self, values: np.ndarray, least: float, most: float) -> Interval | None:
        """None where the statistic is undefined."""
        if not np.isfinite(value := values[0]):
            return None
        ends = value + self.widening * (np.percentile(values[np.isfinite(values)], [2.5, 97.5]) - value)
        return Interval(float(value), *np.clip(ends, least, most).tolist())

    def share_interval(self, shares: np.ndarray, rows: float) -> Interval:
        """Resampling a perfect score gives no width, so Wilson's interval for so many rows is a floor."""
        value, low, high = self.resampled_interval(shares, 0, 1) or (0.0, 0.0, 1.0)
        centre = (value + Z**2 / (2 * rows)) / (1 + Z**2 / rows)
        half = Z * (abs(value * (1 - value)) / rows + (Z / (2 * rows)) ** 2) ** 0.5 / (1 + Z**2 / rows)
        return Interval(value, max(0.0, min(low, centre - half)), min(1.0, max(high, centre + half)))


class Scorer(Resampler, ABC):
    """A target's measures of a model's outputs (rows x outputs) for `rows`."""

    measures: dict[str, Measure]

    def __init__(
        self, y: np.ndarray, groups: np.ndarray | None, rows: np.ndarray, resamples: int = RESAMPLES
    ) -> None:
        super().__init__(groups, rows, resamples)
        self.y, self._distinct = y[rows], np.unique(rows, return_index=True)[1]

    @abstractmethod
    def score(self, measure: str, outputs: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def lead_over_chance(self, outputs: np.ndarray) -> tuple[np.ndarray, float]:
        """The lead with its resamples, and the spread that it would have if the model only guessed."""

    def beats_chance(self, outputs: np.ndarray, errors: float) -> bool:
        """By so many standard errors, and by the whole of its interval, which few groups make the harder test."""
        lead, guessing = self.lead_over_chance(outputs)
        spread = float(np.nanstd(lead[1:]))
        return bool(lead[0] > max(errors * guessing, errors * spread, Z * self.widening * spread))

    def independent_labels(self) -> np.ndarray:
        """One label a row; or one a group where each has only one, as it may be guessed right as a whole."""
        first = np.unique(self.group, return_index=True)[1]
        return self.y[first if np.array_equal(self.y[first][self.group], self.y) else self._distinct]

    def error(self, measure: str, scores: np.ndarray) -> float:
        """The standard error."""
        return float(np.nanstd(scores[1:]))

    def margin(self, measure: str, best: np.ndarray, other: np.ndarray) -> float:
        """The best score's standard error, less what it shares with the other: a hard group is hard for both.

        That leaves at least a point, since retraining alone moves a flat curve enough to put its best k anywhere.
        """
        whole, paired = self.error(measure, best), self.error(measure, np.append(best[0], (best - other)[1:]))
        return min(whole, max(paired, _A_POINT, whole * (self.n_groups / len(self._distinct)) ** 0.5))

    def interval(self, measure: str, scores: np.ndarray) -> Interval | None:
        return self.resampled_interval(scores, self.measures[measure].least, self.measures[measure].most)

    def difference(self, measure: str, first: np.ndarray, second: np.ndarray) -> Interval | None:
        reach = self.measures[measure].most - self.measures[measure].least
        return self.resampled_interval(first - second, -reach, reach)
