"""The one list of models. The curve, every arm of a comparison and the export use the same one.

Its module has `fit`, `outputs`, `adjusted` and `is_valid`, and `sweep` if it has a quicker way than one by one.
"""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from typing import Any

import numpy as np

from fsdash.data.training_rows import TrainingRows
from fsdash.progress import Progress
from fsdash.settings import Settings

Arrays = Mapping[str, np.ndarray]


@dataclass(frozen=True, eq=False)
class Fitted:
    """A trained model as named arrays, which are also what model.npz holds."""

    model: str
    arrays: dict[str, np.ndarray]
    weights: int
    seconds_an_epoch: float  # of the whole fit, for a model without epochs

    def outputs(self, X: np.ndarray) -> np.ndarray:
        """Rows x outputs, from prepared inputs. It needs no torch, so the server can call it."""
        return MODELS[self.model].module.outputs(self.arrays, X)

    def adjusted(self, shift: np.ndarray, factor: float = 1) -> Arrays:
        """Its arrays for inputs from which `shift` has not been taken, with its outputs times `factor`."""
        return MODELS[self.model].module.adjusted(self.arrays, shift, factor)

    def has_shape(self, inputs: int, outputs: int) -> bool:
        return MODELS[self.model].module.is_valid(self.arrays, inputs, outputs)


@dataclass(frozen=True)
class Model:
    id: str  # also its module's name in this package
    title: str
    description: str  # completes "The model was ..."
    settings: str | None = None  # the study's setting that configures it
    version: int = 1

    @property
    def module(self) -> Any:
        return import_module(f"fsdash.models.{self.id}")

    def fit(self, rows: TrainingRows, settings: Settings, progress: Progress) -> Fitted:
        began = time.perf_counter()
        arrays, weights, seconds = self.module.fit(rows, settings, progress)
        return Fitted(self.id, dict(arrays), weights, seconds or time.perf_counter() - began)

    def sweep(
        self,
        rows: TrainingRows,
        columns: Sequence[slice],
        X: np.ndarray,
        settings: Settings,
        progress: Progress,
    ) -> np.ndarray:
        """Slices x rows of `X` x outputs, from one model on each slice of the inputs."""
        if hasattr(self.module, "sweep"):
            return self.module.sweep(rows, columns, X, settings, progress)
        swept = []
        for done, span in enumerate(columns):
            progress.update(done / len(columns))
            swept.append(self.fit(replace(rows, X=rows.X[:, span]), settings, progress).outputs(X[:, span]))
        return np.array(swept)


MODELS = {
    model.id: model
    for model in (
        Model("network", "Small network", "a small network", "small"),
        Model("linear", "Linear", "linear: logistic, ridge or Cox regression, with a mild ridge penalty"),
        Model("trees", "Boosted trees", "scikit-learn's histogram gradient-boosted trees"),
    )
}
