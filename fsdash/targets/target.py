"""All that depends on the kind of label. Other code asks the target, and does not branch on the kind."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from fsdash.targets.scoring import RESAMPLES, Measure, Scorer

if TYPE_CHECKING:
    from torch import Tensor


@dataclass(frozen=True)
class Target(ABC):
    """It holds no rows: `y` is always passed in. Outputs are a model's last layer, rows x `n_outputs`."""

    id: ClassVar[str]
    measures: ClassVar[dict[str, Measure]]
    training_measure: ClassVar[str]  # drawn beside the loss while a network trains
    signal_measure: ClassVar[str]  # whose level by chance is known
    details_type: ClassVar[Any]  # what a comparison stores of each arm's predictions

    class_names: Sequence[str] = ()

    @abstractmethod
    def checked(self, y: np.ndarray, label: str) -> np.ndarray:
        """`y` in its stored type. Raises `InputError` where there is nothing to learn."""

    @abstractmethod
    def strata(self, y: np.ndarray) -> np.ndarray:
        """A small whole number a row, whose proportions each part of a split keeps."""

    @property
    def n_outputs(self) -> int:
        return 1

    def is_imbalanced(self, y: np.ndarray) -> bool:
        """Whether strata should count equally in training and in scores."""
        return False

    def main_measure(self, y: np.ndarray) -> str:
        """What cutoffs and findings go by."""
        return self.signal_measure

    @abstractmethod
    def chance(self, y: np.ndarray) -> float:
        """The `signal_measure` of a model that knows nothing."""

    # Learning

    def scaling(self, y: np.ndarray) -> tuple[float, float]:
        """The centre and the scale of the outputs. A network learns without them."""
        return 0.0, 1.0

    @abstractmethod
    def encoded(self, y: np.ndarray) -> np.ndarray:
        """The training rows' labels as the float32 matrix that `gradient` reads."""

    @abstractmethod
    def gradient(self, outputs: "Tensor", encoded: "Tensor") -> "Tensor":
        """Of the loss summed over a batch, for members x rows x outputs. It must not read a tensor's value."""

    @abstractmethod
    def losses(self, y: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        """One a row."""

    @abstractmethod
    def residuals(self, y: np.ndarray) -> np.ndarray:
        """Rows x outputs, centred: what is left to explain before any feature. Linear methods fit these."""

    # Scoring

    def link(self, outputs: np.ndarray) -> np.ndarray:
        """Outputs as a user reads them."""
        return outputs

    @abstractmethod
    def scorer(
        self, y: np.ndarray, groups: np.ndarray | None, rows: np.ndarray, resamples: int = RESAMPLES
    ) -> Scorer:
        """`y` and `groups` have an entry for every row, and `rows` are those that were predicted."""


def quantile_bins(values: np.ndarray, most: int) -> np.ndarray:
    """Bins of equal size, and of at least ten rows. Equal values may be divided, so that no bin is tiny."""
    count = max(1, min(most, len(values) // 10))
    return np.argsort(np.argsort(values, kind="stable")) * count // max(1, len(values))
