"""What a user can set about a network, and what is chosen from the data. Imports no torch."""

import math
from dataclasses import dataclass, replace

import numpy as np

from fsdash.settings import Settings, setting
from fsdash.targets.target import Target


@dataclass(frozen=True)
class NetworkSettings(Settings):
    layers: int = setting(1, "Hidden layers", "More layers can learn more tangled patterns.", low=1, high=6)
    width: int | None = setting(
        None,
        "Width",
        "Units in each hidden layer. Auto is 256, or fewer on wide data.",
        low=2,
        high=4096,
        kind=int,
    )
    epochs: int | None = setting(
        None,
        "Epochs",
        "Passes over the training rows. Auto suits their number.",
        low=1,
        high=100_000,
        kind=int,
    )
    penalty: float | None = setting(
        None,
        "Group penalty",
        "Pushes unneeded features' weights to zero, which sharpens the curve. Auto is higher on fewer rows.",
        low=0,
        high=1,
        kind=float,
        introduced=0.015,
    )
    activation: str = setting(
        "relu",
        "Activation",
        "What each hidden unit applies.",
        choices=("relu", "sigmoid", "tanh"),
        advanced=True,
    )
    dropout: float = setting(
        0.2, "Dropout", "The share of hidden units switched off at each step.", low=0, high=0.9, advanced=True
    )
    learning_rate: float = setting(
        0.003, "Learning rate", "The size of Adam's steps.", low=1e-6, high=1000, advanced=True
    )
    batch: int | None = setting(
        None,
        "Batch",
        "Rows a step. Auto is 64 or 128, or 512 on long data.",
        low=1,
        high=65_536,
        kind=int,
        advanced=True,
    )
    schedule: str = setting(
        "decay",
        "Schedule",
        "Decay takes the rate to zero over the second half; plateau halves it when validation stalls.",
        choices=("decay", "plateau", "constant"),
        advanced=True,
    )
    class_weights: str = setting(
        "auto",
        "Class weights",
        "Balanced counts each class equally. Auto does so when one is three times another's size.",
        choices=("auto", "balanced", "none"),
        advanced=True,
    )
    pretraining: bool = setting(
        False, "Layer-wise pretraining", "Grow the network one hidden layer at a time.", advanced=True
    )
    early_stopping: bool = setting(
        True, "Early stopping", "Keep the epoch with the lowest validation loss.", advanced=True
    )

    def balances(self, target: Target, y: np.ndarray) -> bool:
        return self.class_weights == "balanced" or (self.class_weights == "auto" and target.is_imbalanced(y))

    def penalty_for(self, rows: int) -> float:
        """Auto follows the pull that noise has on a weight, which falls with the root of the rows."""
        return round(min(max(0.75 / rows**0.5, 0.015), 0.05), 3) if self.penalty is None else self.penalty

    @property
    def is_quick(self) -> bool:
        """Whether it is trained like the small network: briefly, at a high rate and without a penalty."""
        return self.epochs is None and self.penalty == 0 and self.learning_rate >= 0.01

    def sized(self, rows: int, inputs: int, sparse: bool = False) -> tuple[int, int, int]:
        """Width, batch and epochs, with each "auto" filled in."""
        width = self.width or (256 if inputs <= 4_000 else 128 if inputs <= 10_000 else 64)
        # Each step updates every weight, so a sparse matrix's many inputs call for few, large steps.
        batch = min(rows, self.batch or (512 if sparse or rows > 100_000 else 64 if self.is_quick else 128))
        steps_an_epoch = math.ceil(rows / batch)
        # Learning is counted in steps, not epochs. The penalty needs more of them to do its work;
        # without it, and at a high rate, many would only memorise a small table.
        if self.penalty_for(rows):
            passes, least = 30, 600 if inputs <= 4_000 else 250
        else:
            passes, least = (3 if sparse else 10, 150) if self.is_quick else (20, 250)
        steps = min(max(passes * steps_an_epoch, least), 3_000)
        return width, batch, self.epochs or max(3, math.ceil(steps / steps_an_epoch))


# The network that is retrained on a selection.
SMALL_NETWORK = replace(
    NetworkSettings(), width=100, penalty=0.0, dropout=0.3, learning_rate=0.01, early_stopping=False
)
