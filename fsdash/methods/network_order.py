"""Pruning's flexible order: train a network, drop the weakest features, let the others take over, repeat."""

import math

import numpy as np

from fsdash.data.chunks import spans
from fsdash.methods.linear import MOST_SQUARED, SCREENED, SHRINKAGE, ridge, screened
from fsdash.methods.ranking import TrainingData, scores_from_order
from fsdash.methods.reduction import summary
from fsdash.network.forward import Layer
from fsdash.network.model import Network
from fsdash.network.trainer import Trainer
from fsdash.progress import Progress
from fsdash.targets.classes import IMBALANCE_RATIO

_LEAST_ROWS_TO_REPEAT = 5  # repeating a smaller class would only teach its noise
_MANY, _FEW = 400, 100  # surviving features
_MEASURED_ROWS = 2_000
_MOST_STEPS = 600
_MEMORISED_ROWS, _NEGLIGIBLE = 1_500, 0.1
_MOST_ATTRIBUTED = 150  # features
_PENALTY = 0.0125
_ENOUGH_ROWS_EACH = 50
_LONG = 200  # the penalty fades once there are over half this many rows for each feature
_MEMORY = 0.5  # the part of a feature's score that it carries into the next round
_COPY_CREDIT = 0.8  # the part of a feature's strength that an exact copy is credited with


def network_order(data: TrainingData, scales: np.ndarray, progress: Progress) -> np.ndarray:
    """Every feature, best first. `scales` has one number a feature."""
    return np.array(_Pruning(data, scales).order(progress))


class _Survivors:
    """The features still in play, and their inputs."""

    def __init__(self, data: TrainingData) -> None:
        self.X, self.features = _damped(data), np.arange(data.n_features)
        self.source, self.shares = data.source, data.shares
        self.removed: list[int] = []
        if data.categories:
            # Each indicator is too faint against noise and penalty, so a summary joins them.
            self.X = np.column_stack([self.X, *(summary(data, feature) for feature in data.categories)])
            self.source = np.append(data.source, list(data.categories))
            self.shares = np.append(data.shares, np.ones(len(data.categories)))

    def pooled(self, squares: np.ndarray) -> np.ndarray:
        """From a squared strength for each input to a strength for each feature, with a mean of 1."""
        pooled = np.sqrt(np.bincount(self.source, squares)[self.features])
        return pooled / (pooled.mean() or 1)

    def cut(self, scores: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Drop the weakest features, of equals the later. Returns the places of the features and inputs kept."""
        order = np.argsort(-scores, kind="stable")
        self.removed.extend(self.features[order[: -count - 1 : -1]])
        kept = np.sort(order[:-count])
        self.features = self.features[kept]
        inputs = np.flatnonzero(np.isin(self.source, self.features))
        self.X, self.source, self.shares = (
            self.X.take(inputs, axis=1),
            self.source[inputs],
            self.shares[inputs],
        )
        return kept, inputs


class _Pruning:
    def __init__(self, data: TrainingData, scales: np.ndarray) -> None:
        self.data, self.left, self.y, self.residuals = data, _Survivors(data), data.y, data.residuals
        if data.has_few_rows:
            self.left.X = self.left.X * scales[self.left.source]
        if data.has_classes and len(repeated := _repeated_rows(data.y, data.seed)):
            everything = np.append(np.arange(len(data.y)), repeated)
            self.left.X, self.y = self.left.X[everything], data.y[everything]
            self.residuals = self.residuals[everything] - self.residuals[everything].mean(axis=0)
        # Many rows can tell finer differences apart.
        self.last_cut = 0.08 if len(self.y) <= _MEMORISED_ROWS else 0.05
        self.measured = np.random.default_rng(data.seed).permutation(len(self.y))[:_MEASURED_ROWS]

    def order(self, progress: Progress) -> list[int]:
        left = self.left
        if self.data.has_few_rows and (excess := len(left.features) - SCREENED) > 0:
            scores = np.zeros(len(left.features))
            np.maximum.at(scores, left.source, scores_from_order(screened(left.X, self.residuals, progress)))
            left.cut(scores, excess)
        trainer = self._trainer()
        start, scores = len(left.features), np.zeros(len(left.features))
        while (count := len(left.features)) > 1:
            progress.update(1 - math.log(count, start), f"Pruning, {count:,} features left")
            trainer.penalty = self._penalty(count)
            trainer.run(self._rates(count, first=count == start), progress)
            scores = _MEMORY * scores + self._scores(trainer.network.layers())
            share = (
                0.25 if count > _MANY else 0.12 if count > _FEW or self.data.has_few_rows else self.last_cut
            )
            features, inputs = left.cut(scores, max(1, int(count * share)))
            scores = scores[features]
            trainer.keep_inputs(inputs)
        return [*left.features, *reversed(left.removed)]

    def _trainer(self) -> Trainer:
        data, X = self.data, self.left.X
        sizes = [64 if self.data.wideness > 0.5 else 128, data.target.n_outputs]
        network = Network([slice(0, X.shape[1])], sizes, "relu", data.seed, data.device)
        noise, smoothing = 0.35 + 0.3 * self.data.wideness * self.data.has_few_rows, 0.1 * data.has_classes
        return Trainer(
            network,
            X,
            self.y,
            data.target,
            batch=128,
            seed=data.seed,
            dropout=0.4,
            noise=noise,
            smoothing=smoothing,
        )

    def _penalty(self, count: int) -> float:
        # In full, it would silence more of many inputs than are cut, in no useful order.
        crowded = min(1, _FEW / count) ** 0.5
        # With many rows for each survivor, there is little overfitting left to prevent.
        needed = min(max(_ENOUGH_ROWS_EACH * count / len(self.data.y), 0.4), 1)
        # On a long, narrow table it would silence the inputs of an interaction before that is learnt.
        return _PENALTY * crowded * needed * min(1, _LONG * self.data.wideness)

    def _rates(self, count: int, first: bool) -> np.ndarray:
        """One round's learning rates. Wide data gets fewer steps, as more would only fit its noise."""
        plenty = (1 - self.data.wideness) ** 2
        rate, steps = (0.005, 20 + 10 * plenty) if count <= _FEW else (0.003, 15 + 8 * plenty)
        if first:  # many rows for each feature can show an interaction, which takes long to learn
            steps = max(3 * steps, min(len(self.y) / count, _MOST_STEPS))
        # Ending at rest lets the weights, not the last batches, decide the cut.
        return rate * np.minimum(1, np.linspace(2, 0, round(steps), endpoint=False))

    def _scores(self, layers: list[Layer]) -> np.ndarray:
        left, ((first, bias), (second, _)) = self.left, layers
        strength = np.linalg.norm(first.T * np.linalg.norm(second, axis=0), axis=1)
        if len(left.features) > _FEW and len(strength) <= MOST_SQUARED:
            # While there is room, a redundant feature should outlast pure noise.
            excess = strength - strength.min()
            copied = copied_strength(left.X[self.measured], excess)
            strength = strength.min() + np.maximum(excess, _COPY_CREDIT * copied)
        scores = left.pooled(left.shares * strength**2)
        # Memorising noise takes large weights too. Two measures that it misleads less count where it can happen.
        risk = min(1, _MEMORISED_ROWS / len(self.y)) ** 2
        if risk > _NEGLIGIBLE and len(left.features) <= _MOST_ATTRIBUTED:
            X = left.X[self.measured]
            slopes = ((self.residuals[self.measured] @ second) * (X @ first.T + bias > 0)) @ first
            towards_labels = left.pooled(np.maximum(np.einsum("ij,ij->j", slopes, X), 0))
            scores += risk / 2 * (towards_labels - scores)
        if risk > _NEGLIGIBLE and min(left.X.shape) <= MOST_SQUARED:
            linear = left.pooled(
                left.shares * np.square(ridge(left.X, self.residuals, SHRINKAGE)).sum(axis=1)
            )
            scores += risk * max(0.3, 0.7 * self.data.wideness**2) * (linear - scores)
        return scores


def copied_strength(X: np.ndarray, strength: np.ndarray) -> np.ndarray:
    """For each input, the largest of any input's strength times their squared correlation."""
    gram = X.T @ X
    squares = np.maximum(np.diag(gram), 1e-12)
    return (gram**2 * (strength / squares)).max(axis=1) / squares


def _damped(data: TrainingData) -> np.ndarray:
    """The inputs, with the square root taken of those that sit at their minimum in most rows.

    Such a column is a count, and that a word occurs says more than how often.
    """
    low = data.X.min(axis=0)
    counts = (np.equal(data.X, low).mean(axis=0) > 0.5) & (data.shares == 1)
    if not counts.any():
        return data.X
    X = data.X.copy()
    for span in spans(*X.shape):
        np.copyto(X[span], np.sqrt(X[span] - low), where=counts)
    X -= np.where(counts, X.mean(axis=0), 0)
    X /= np.where(counts, np.sqrt(np.einsum("ij,ij->j", X, X) / len(X)) + 1e-12, 1)
    return X


def _repeated_rows(y: np.ndarray, seed: int) -> np.ndarray:
    """Rows to use again, so that no class has much less than a third of an equal share."""
    counts, random = np.bincount(y), np.random.default_rng(seed)
    least = len(y) // (IMBALANCE_RATIO * np.count_nonzero(counts))
    rare = np.flatnonzero((counts >= _LEAST_ROWS_TO_REPEAT) & (counts < least))
    repeats = [np.resize(random.permutation(np.flatnonzero(y == c)), least - counts[c]) for c in rare]
    return np.concatenate(repeats) if repeats else rare
