"""Scores of held-out predictions, with uncertainty from resampling whole groups."""

import numpy as np
from scipy import sparse, special

from fsdash.data.dataset import Dataset

MEASURES = {
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced accuracy",
    "macro_f1": "macro F1",
    "auc": "AUC",
}
RESAMPLES = 1_000
_MOST_UNITS = 2_000  # more are bundled at random, which leaves the variance as it is
_AUC_BINS = 512
_Z = 1.96
# Standard errors above chance that count as signal. Two arms get a try, and folds share training rows.
_SIGNAL_ERRORS = 2.75


def measure_title(measure: str) -> str:
    return MEASURES[measure][0].upper() + MEASURES[measure][1:]


class Scorer:
    """Each score is a vector: the observed value, then one a resample.

    All predictions share the resamples, so a difference of two vectors is a paired comparison. A row
    may appear several times (once a repeat); its appearances are resampled together.
    """

    def __init__(
        self,
        y: np.ndarray,
        n_classes: int,
        units: np.ndarray | None,
        rows: np.ndarray,
        resamples: int = RESAMPLES,
    ) -> None:
        """`y` and `units` have an entry for every row, and `rows` are those that were predicted."""
        self.y, self.n_classes = y[rows], n_classes
        random = np.random.default_rng(0)
        units, unit = np.unique(rows if units is None else units[rows], return_inverse=True)
        self.n_units = len(units)
        # Resampling a few units understates their spread, just as z does where Student's t is due.
        freedom = max(len(units) - 1, 1)
        self._widening = float(special.stdtrit(freedom, 0.975) / _Z * np.sqrt(1 + 1 / freedom))
        count = min(len(units), _MOST_UNITS)
        self._unit = (random.permutation(len(units)) % count)[unit]
        draws = random.integers(count, size=(resamples, count)) + count * np.arange(resamples)[:, None]
        drawn = np.bincount(draws.ravel(), minlength=resamples * count).reshape(resamples, count)
        self._weights = np.vstack([np.ones(count), drawn]).T.copy()
        self._actual = self._tally(self.y, self.n_classes)
        distinct = np.bincount(y[np.unique(rows)])
        distinct = distinct[distinct > 0]
        # A group with one label may be guessed right as a whole.
        labelled = len(np.unique(unit * self.n_classes + self.y))
        self._guesses = len(units) if labelled == len(units) else distinct.sum()
        self.chance = 1 / len(distinct)
        self._rows = {"accuracy": distinct.sum(), "balanced": len(distinct) ** 2 / (1 / distinct).sum()}

    @classmethod
    def of(cls, dataset: Dataset, rows: np.ndarray, resamples: int = RESAMPLES) -> "Scorer":
        return cls(dataset.y, dataset.n_classes, dataset.split_groups, rows, resamples)

    def _tally(self, cells: np.ndarray, n_cells: int, where: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Cells x resamples: how many of the predictions in `where` fall in each cell."""
        cells, unit = cells[where], self._unit[where]
        counts = sparse.csr_array((np.ones(len(cells)), (cells, unit)), shape=(n_cells, len(self._weights)))
        return counts @ self._weights

    def score(self, measure: str, predicted: np.ndarray) -> np.ndarray:
        """Any measure but AUC, over the classes that occur."""
        right = self._tally(self.y, self.n_classes, predicted == self.y)
        if measure == "accuracy":
            return right.sum(axis=0) / self._actual.sum(axis=0)
        if measure == "balanced_accuracy":
            return _mean_ratio(right, self._actual)
        return _mean_ratio(2 * right, self._actual + self._tally(predicted, self.n_classes))

    def auc(self, probabilities: np.ndarray) -> np.ndarray:
        """The mean of one-against-the-rest areas; NaN where only one class occurs."""
        classes = [1] if self.n_classes == 2 else np.unique(self.y)
        wins, pairs = zip(*(self._wins(self.y == c, probabilities[:, c]) for c in classes), strict=True)
        return _mean_ratio(np.array(wins), np.array(pairs))

    def _wins(self, positive: np.ndarray, score: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        values, rank = np.unique(score, return_inverse=True)
        bins = min(len(values), _AUC_BINS)
        cell = rank * bins // len(values)
        wins, pairs = _count_wins(self._tally(cell, bins, positive), self._tally(cell, bins, ~positive))
        # Resamples are binned for speed, then moved by what binning cost the exact observed value.
        exact, _ = _count_wins(
            *(np.bincount(rank[side], minlength=len(values)) for side in (positive, ~positive))
        )
        return np.clip(wins + (exact - wins[0]) * pairs / max(pairs[0], 1), 0, pairs), pairs

    def measures(self, probabilities: np.ndarray) -> dict[str, np.ndarray]:
        predicted = probabilities.argmax(axis=1)
        return {
            name: self.auc(probabilities) if name == "auc" else self.score(name, predicted)
            for name in MEASURES
        }

    def error(self, measure: str, scores: np.ndarray) -> float:
        """The standard error, never below that of independent rows: few groups resample too narrowly."""
        return max(float(np.nanstd(scores[1:])), self._row_error(measure, scores[0]))

    def beats_chance(self, balanced: np.ndarray) -> bool:
        """Judged by the spread that guessing would have, where that is larger than the resamples'."""
        guessing = np.sqrt(self.chance * (1 - self.chance) / self._guesses)
        error = max(self._widening * self.error("balanced_accuracy", balanced), guessing)
        return bool(balanced[0] - self.chance > _SIGNAL_ERRORS * error)

    def margin(self, measure: str, best: np.ndarray, other: np.ndarray) -> float:
        """The best score's standard error, less what it shares with the other: a hard group is hard for both."""
        paired = max(float(np.nanstd((best - other)[1:])), self._row_error(measure, best[0]))
        return min(paired, self.error(measure, best))

    def _row_error(self, measure: str, score: float) -> float:
        rows = self._rows_behind(measure)
        share = (score * rows + 0.5) / (rows + 1)
        return float(np.sqrt(share * (1 - share) / rows))

    def resampled_interval(self, scores: np.ndarray) -> list[float | None]:
        """Value, low and high of a 95% interval, for a score or a difference; None where it is undefined."""
        if np.isnan(value := scores[0]):
            return [None, None, None]
        ends = value + self._widening * (np.nanpercentile(scores, [2.5, 97.5]) - value)
        return [float(value), *np.clip(ends, -1, 1).tolist()]

    def interval(self, measure: str, scores: np.ndarray) -> list[float | None]:
        """Value, low, high. Resampling a perfect score gives no width, so Wilson's interval is a floor."""
        value, low, high = self.resampled_interval(scores)
        if value is None or low is None or high is None:
            return [value, low, high]
        if low < high and "accuracy" not in measure:
            return [value, max(low, 0.0), high]
        rows = self._rows_behind(measure)
        centre = (value + _Z**2 / (2 * rows)) / (1 + _Z**2 / rows)
        half = _Z * np.sqrt(value * (1 - value) / rows + (_Z / (2 * rows)) ** 2) / (1 + _Z**2 / rows)
        return [value, max(0.0, min(low, float(centre - half))), min(1.0, max(high, float(centre + half)))]

    def _rows_behind(self, measure: str) -> float:
        return float(self._rows["accuracy" if measure == "accuracy" else "balanced"])


def confusion_matrix(y: np.ndarray, predicted: np.ndarray, n_classes: int) -> np.ndarray:
    return np.bincount(y * n_classes + predicted, minlength=n_classes**2).reshape(n_classes, n_classes)


def most_confused_pair(confusion: np.ndarray) -> list[int]:
    shares = confusion / np.maximum(confusion.sum(axis=1, keepdims=True), 1)
    first, second = np.triu_indices(len(confusion), 1)
    worst = np.argmax(shares[first, second] + shares[second, first])
    return [int(first[worst]), int(second[worst])]


def _count_wins(positives: np.ndarray, negatives: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    below = np.cumsum(negatives, axis=0) - negatives / 2
    return (positives * below).sum(axis=0), positives.sum(axis=0) * negatives.sum(axis=0)


def _mean_ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """The mean over classes of top / bottom, leaving out classes where bottom is 0."""
    with np.errstate(invalid="ignore"):
        return (top / np.maximum(bottom, 1)).sum(axis=0) / (bottom > 0).sum(axis=0)
