"""All that depends on the kind of label. Other code asks the target, and does not branch on the kind."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from fsdash.targets.scoring import RESAMPLES, Measure, Scorer

if TYPE_CHECKING:
    from torch import Tensor

RAMP_STEPS = 5


@dataclass(frozen=True)
class Target(ABC):
    """It holds no rows: `y` is always passed in. Outputs are a model's last layer, rows x `n_outputs`."""

    id: ClassVar[str]
    measures: ClassVar[dict[str, Measure]]
    loss_name: ClassVar[str]
    effect_name: ClassVar[str]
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

    @abstractmethod
    def description(self, y: np.ndarray) -> str:
        """Completes "The label is ..."."""

    @abstractmethod
    def legend(self, y: np.ndarray) -> tuple[np.ndarray, dict[int, str]]:
        """How rows are coloured: a style number each, and the styles' names. Negative ones are steps of a ramp."""

    def label_columns(self, y: np.ndarray) -> list[np.ndarray]:
        """As a table shows the label."""
        return list(y.reshape(len(y), -1).T)

    @abstractmethod
    def effect(self, x: np.ndarray, y: np.ndarray) -> tuple[str, float]:
        """What higher values of a standardised column go with, and the size of that effect."""

    # Learning

    def without_outliers(self, y: np.ndarray) -> np.ndarray:
        return y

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

    # Predicting

    def reference(self, y: np.ndarray, outputs: np.ndarray) -> dict[str, np.ndarray]:
        """What `predictions` needs to know of the training rows. It is exported with the model."""
        return {}

    def predictions(
        self, outputs: np.ndarray, reference: Mapping[str, Any], at: float | None
    ) -> dict[str, np.ndarray]:
        """Columns by name, the main one first."""
        return {"predicted": outputs[:, 0]}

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


def ramp_of(values: np.ndarray, steps: int) -> tuple[np.ndarray, dict[int, str]]:
    """Steps of the ramp for ranges of these values, with about as many in each."""
    edges = np.unique(np.quantile(values, np.arange(1, steps) / steps, method="lower"))
    ranges = np.unique(np.searchsorted(edges, values), return_inverse=True)[1]
    styles = np.linspace(-RAMP_STEPS, -1, ranges.max() + 1).round().astype(int)[ranges]
    ends = {int(style): np.unique(values[styles == style])[[0, -1]] for style in np.unique(styles)}
    return styles, {
        style: " to ".join(dict.fromkeys(f"{end:,.6g}" if abs(end) >= 1000 else f"{end:.3g}" for end in pair))
        for style, pair in ends.items()
    }
