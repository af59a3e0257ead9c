"""Progressive pruning: train, drop the weakest features, let the survivors take over, repeat.

The fewer rows there are for each feature, the less a network can be trusted on its own, so the more
say a shrunk linear model gets. docs/methods.md gives the reason for each part.
"""

import math

import numpy as np
import torch

from fsdash.data.chunks import spans
from fsdash.methods.linear import echo, own_variance, ridge_strength
from fsdash.methods.ranking import Ranking, TrainingData, scores_from_order
from fsdash.methods.reduction import encoded_category, sampled
from fsdash.network.device import explaining_memory
from fsdash.network.model import Network
from fsdash.network.trainer import Trainer
from fsdash.progress import Progress
from fsdash.settings import Settings
from fsdash.targets.classes import IMBALANCE_RATIO

_MOST_ROWS, _MOST_CELLS = 50_000, 1 << 26
_FEW_ROWS = 500
_LEAST_ROWS_TO_REPEAT = 5  # repeating a smaller class would only teach its noise
_SCREENED = 1_000  # with few rows, the linear model alone cuts down to this many features
_MOST_SQUARED = 600  # the most rows or inputs for work that grows with their square
_MANY, _FEW = 400, 100  # surviving features
_PENALTY = 0.0125
_ENOUGH_ROWS_EACH = 50
_MEMORY = 0.5  # the part of a feature's score that it carries into the next round
_ECHO = 0.8  # the part of a feature's strength that an exact copy is credited with
_MOST_RIDGE_SAY = 0.7


def rank(data: TrainingData, settings: Settings, progress: Progress) -> Ranking:
    data, note = sampled(data, _MOST_ROWS, _MOST_CELLS)
    with explaining_memory():
        return Ranking(scores_from_order(_Pruning(data).order(progress)), note=note)


class _Survivors:
    """The features still in play, and their inputs."""

    def __init__(self, data: TrainingData) -> None:
        self.X, self.features = _damped(data), np.arange(data.n_features)
        self.source, self.shares = data.source, data.shares
        self.removed: list[int] = []
        if data.categories:
            # Each indicator is too faint to hold its own against noise and penalty, so a summary joins them.
            summaries = [encoded_category(data, feature).astype(np.float32) for feature in data.categories]
            self.X = np.column_stack([self.X, *summaries])
            self.source = np.append(data.source, list(data.categories))
            self.shares = np.append(data.shares, np.ones(len(summaries)))

    def pooled(self, strength: np.ndarray) -> np.ndarray:
        """From one strength an input to one a feature, with a mean of 1."""
        pooled = np.sqrt(np.bincount(self.source, self.shares * strength**2)[self.features])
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
    def __init__(self, data: TrainingData) -> None:
        self.data, self.left, self.y = data, _Survivors(data), data.y
        rows = len(data.y)
        self.wideness = data.n_features / (data.n_features + 2 * rows)  # from 0 to 1
        self.scarce = rows <= min(_FEW_ROWS, data.n_features)
        if self.scarce:
            # An input that moves with many others is mostly signal, so it is made louder against the noise.
            own = own_variance(self.left.X)
            self.left.X = self.left.X * (own / np.median(own)) ** np.float32(-0.75 * self.wideness)
        if len(repeated := _repeated_rows(data.y, data.seed)):
            everything = np.append(np.arange(rows), repeated)
            self.left.X, self.y = self.left.X[everything], data.y[everything]

    def order(self, progress: Progress) -> list[int]:
        """Every feature, best first."""
        left = self.left
        while self.scarce and (count := len(left.features)) > _SCREENED:
            progress.update(0, f"Screening, {count:,} features left")
            left.cut(left.pooled(ridge_strength(left.X, self.y)), min(count // 2, count - _SCREENED))
        trainer = self._trainer()
        start, scores = len(left.features), np.zeros(len(left.features))
        while (count := len(left.features)) > 1:
            progress.update(1 - math.log(count, start), f"Pruning, {count:,} features left")
            trainer.penalty = self._penalty(count)
            trainer.run(self._rates(count, first=count == start), progress)
            scores = _MEMORY * scores + self._scores(trainer.network)
            share = 0.25 if count > _MANY else 0.12 if count > _FEW or self.scarce else 0.05
            features, inputs = left.cut(scores, max(1, int(count * share)))
            scores = scores[features]
            trainer.keep_inputs(inputs)
        return [*left.features, *reversed(left.removed)]

    def _trainer(self) -> Trainer:
        data, X = self.data, self.left.X
        sizes = [64 if self.wideness > 0.5 else 128, data.target.n_outputs]
        network = Network([slice(0, X.shape[1])], sizes, "relu", data.seed, data.device)
        noise = 0.35 + 0.3 * self.wideness * self.scarce
        return Trainer(
            network,
            X,
            self.y,
            data.target,
            batch=128,
            seed=data.seed,
            dropout=0.4,
            noise=noise,
            smoothing=0.1,
        )

    def _penalty(self, count: int) -> float:
        # In full, it would silence more of many inputs than are cut, in no useful order.
        crowded = min(1, _FEW / count) ** 0.5
        # With many rows for each survivor, there is little overfitting left to prevent.
        needed = min(max(_ENOUGH_ROWS_EACH * count / len(self.data.y), 0.4), 1)
        return _PENALTY * crowded * needed

    def _rates(self, count: int, first: bool) -> np.ndarray:
        """One round's learning rates. Wide data gets fewer steps, as more would only fit its noise."""
        plenty = (1 - self.wideness) ** 2
        rate, steps = (0.005, 20 + 10 * plenty) if count <= _FEW else (0.003, 15 + 8 * plenty)
        # Ending at rest lets the weights, not the last batches, decide the cut.
        return rate * np.minimum(1, np.linspace(2, 0, round(steps) * (3 if first else 1), endpoint=False))

    def _scores(self, network: Network) -> np.ndarray:
        left = self.left
        outgoing = torch.linalg.vector_norm(network.weights.later[0][0], dim=1)
        strength = torch.linalg.vector_norm(network.weights.first * outgoing, dim=1).cpu().numpy()
        if len(left.features) > _FEW and len(strength) <= _MOST_SQUARED:
            # While there is room, a stand-in for a strong input should outlast pure noise.
            excess = strength - strength.min()
            strength = strength.min() + np.maximum(excess, _ECHO * echo(left.X, excess))
        say = _MOST_RIDGE_SAY * self.wideness**2
        if say < 0.05 or min(left.X.shape) > _MOST_SQUARED:
            return left.pooled(strength)
        return (1 - say) * left.pooled(strength) + say * left.pooled(ridge_strength(left.X, self.y))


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
