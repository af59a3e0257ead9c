"""The baseline: the network on all features whose weights c+ and magnitude read. Imports no torch."""

from dataclasses import dataclass, replace

import numpy as np

from fsdash.data.dataset import Dataset
from fsdash.data.stratify import sample_rows
from fsdash.data.training_rows import TrainingRows
from fsdash.network.forward import Layer, count_weights, is_network, outputs_of
from fsdash.network.settings import NetworkSettings
from fsdash.progress import Progress

VERSION = 3
_EASINGS = (4, 30)  # an automatic penalty is divided by these in turn, while nothing is learnt
_NOTHING = 0.02  # of the loss of a constant output
_CLEAR_GAIN = 3.0  # standard errors
_CHECKED_ROWS = 5_000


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
    """Where an automatic penalty stops all learning, a lighter one replaces it if held-out rows clearly gain."""
    rows = rows.with_early_stop()
    penalty = settings.penalty_for(len(rows.y))
    first = _trained(rows, replace(settings, penalty=penalty), progress.part(0, 0.9))
    if settings.penalty is not None or rows.early_stop is None:
        return first
    sample = rows.take(sample_rows(rows.strata, np.arange(len(rows.y)), _CHECKED_ROWS, rows.seed))
    if _gains(first, sample, settings).mean() > _NOTHING:
        return first
    held, seconds = replace(rows, X=rows.early_stop[0], y=rows.early_stop[1]), first.seconds
    for turn, easing in enumerate(_EASINGS):
        part = progress.part(0.9 + 0.05 * turn, 0.95 + 0.05 * turn)
        eased = _trained(rows, replace(settings, penalty=round(penalty / easing, 4)), part)
        gains, seconds = _gains(eased, held, settings), seconds + eased.seconds
        if gains.mean() > max(_NOTHING, _CLEAR_GAIN * gains.std() / len(gains) ** 0.5):
            return replace(eased, seconds=seconds)
    progress.update(1, history=first.history)
    return replace(first, seconds=seconds)


def _trained(rows: TrainingRows, settings: NetworkSettings, progress: Progress) -> Baseline:
    from fsdash.network.device import describe_device
    from fsdash.network.fit import fit_network

    trained = fit_network(rows, settings, progress)
    record = (
        trained.history,
        trained.epochs,
        trained.best_epoch,
        trained.seconds,
        describe_device(rows.device),
    )
    return Baseline(trained.network.layers(), settings.activation, settings.penalty_for(len(rows.y)), *record)


def _gains(baseline: Baseline, rows: TrainingRows, settings: NetworkSettings) -> np.ndarray:
    """What each row's loss gains over giving every row the mean output, as a share of that mean loss."""
    outputs, losses = baseline.outputs(rows.X), rows.target.losses
    weights = 1 / np.bincount(rows.strata)[rows.strata] if settings.balances(rows.target, rows.y) else 1
    constant = losses(rows.y, np.zeros_like(outputs) + outputs.mean(axis=0))
    return weights * (constant - losses(rows.y, outputs)) / (np.mean(weights * constant) or 1)
