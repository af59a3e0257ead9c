"""The baseline: the network on all features whose weights c+ and magnitude read. Imports no torch."""

from dataclasses import dataclass

import numpy as np

from fsdash.data.dataset import Dataset
from fsdash.data.training_rows import TrainingRows
from fsdash.network.forward import Layer, count_weights, is_network, outputs_of
from fsdash.network.settings import NetworkSettings
from fsdash.progress import Progress

VERSION = 2


@dataclass(frozen=True, eq=False)
class Baseline:
    """As plain arrays, with the record of its training."""

    layers: list[Layer]
    activation: str
    penalty: float  # the group penalty that it was trained with
    history: dict[str, list[float]]
    epochs: int
    best_epoch: int
    seconds: float
    device: str  # in words

    @property
    def weights(self) -> int:
        return count_weights(self.layers)

    def outputs(self, X: np.ndarray) -> np.ndarray:
        return outputs_of(self.layers, self.activation, X)

    def fits(self, dataset: Dataset) -> bool:
        inputs, measure = self.layers[0][0].shape[1], dataset.target.training_measure
        curves = {
            "epoch",
            *(f"{part}_{what}" for part in ("train", "validation") for what in ("loss", measure)),
        }
        return (
            is_network(self.layers, self.activation, inputs, dataset.target.n_outputs)
            and self.epochs > 0
            and (not self.history or set(self.history) == curves)
            and len(set(map(len, self.history.values()))) <= 1
        )


def train_baseline(rows: TrainingRows, settings: NetworkSettings, progress: Progress) -> Baseline:
    from fsdash.network.device import describe_device
    from fsdash.network.fit import fit_network

    trained = fit_network(rows.with_early_stop(), settings, progress)
    record = (
        trained.history,
        trained.epochs,
        trained.best_epoch,
        trained.seconds,
        describe_device(rows.device),
    )
    return Baseline(trained.network.layers(), settings.activation, settings.penalty, *record)
