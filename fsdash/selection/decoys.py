"""How many of the top k features pure noise would match."""

from dataclasses import dataclass

import numpy as np

from fsdash.data.dataset import Dataset
from fsdash.validation import are_numbers

SHUFFLES = 10


@dataclass(frozen=True, eq=False)
class Decoys:
    """From rankings of the features beside shuffled copies of them. It speaks of unrelated, not redundant, ones."""

    ahead: np.ndarray  # the mean number of decoys that outrank the best feature, the second best, and so on

    @property
    def false_shares(self) -> np.ndarray:
        """At each k from 1. The mean of a few shuffles is rough, so its standard error and one more decoy are added."""
        return (self.ahead + np.sqrt(self.ahead / SHUFFLES) + 1 / SHUFFLES) / np.arange(
            1, len(self.ahead) + 1
        )

    @property
    def first_rank(self) -> int:
        """From 0: where the best decoy would stand, in half of the shuffles. Its score is the noise floor."""
        return min(int(np.searchsorted(self.ahead, 0.5)), len(self.ahead) - 1)

    def by_chance(self, k: int) -> float:
        return min(float(self.ahead[min(k, len(self.ahead)) - 1]), k) if k > 0 else 0.0

    def fits(self, dataset: Dataset) -> bool:
        return (
            0 < self.ahead.size <= dataset.n_features
            and are_numbers(self.ahead, self.ahead.size)
            and self.ahead.min() >= 0
        )
