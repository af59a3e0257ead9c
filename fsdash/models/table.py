"""The one list of models. The curve, every arm of a comparison and the export use the same one.

A model's module has `fit`, `sweep`, `outputs`, `shifted` and `is_valid`; see docs/architecture.md.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np

from fsdash.data.training_rows import TrainingRows
from fsdash.progress import Progress
from fsdash.settings import Settings


@dataclass(frozen=True, eq=False)
class Fitted:
    """A trained model as named arrays, which are also what model.npz holds."""

    model: str
    arrays: dict[str, np.ndarray]
    weights: int
    seconds_an_epoch: float

    def outputs(self, X: np.ndarray) -> np.ndarray:
        """Rows x outputs, from prepared inputs. It needs no torch, so the server can call it."""
        return MODELS[self.model].module.outputs(self.arrays, X)

    def shifted(self, shift: np.ndarray) -> dict[str, np.ndarray]:
        """The arrays of the same model for inputs from which `shift` has not been taken."""
        return MODELS[self.model].module.shifted(self.arrays, shift)

    def has_shape(self, inputs: int, outputs: int) -> bool:
        return MODELS[self.model].module.is_valid(self.arrays, inputs, outputs)


@dataclass(frozen=True)
class Model:
    id: str  # also its module's name in this package
    title: str
    settings: str | None  # the study's setting that configures it
    version: int = 1

    @property
    def module(self) -> Any:
        return import_module(f"fsdash.models.{self.id}")

    def fit(self, rows: TrainingRows, settings: Settings, progress: Progress) -> Fitted:
        return Fitted(self.id, *self.module.fit(rows, settings, progress))

    def sweep(
        self, rows: TrainingRows, widths: Sequence[int], X: np.ndarray, settings: Settings, progress: Progress
    ) -> np.ndarray:
        """Widths x rows of `X` x outputs, from one model on the first so many inputs for each width."""
        return self.module.sweep(rows, widths, X, settings, progress)


MODELS = {model.id: model for model in (Model("network", "Small network", "small"),)}
