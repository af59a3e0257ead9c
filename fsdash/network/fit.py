"""A whole training run: schedule, pretraining, live curves, early stopping and the divergence check."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import torch
from torch.nn.functional import cross_entropy

from fsdash.data.stratify import sample_rows
from fsdash.errors import TrainingError
from fsdash.network.device import computing, describe_device, explaining_memory, resident
from fsdash.network.model import Network
from fsdash.network.settings import NetworkSettings
from fsdash.network.trainer import Trainer
from fsdash.progress import Progress

CURVES = ("epoch", "train_loss", "validation_loss", "train_accuracy", "validation_accuracy")
_MOST_CHECKS = 60  # on tiny data an epoch is one step, and checking each would double the time
_TRAIN_ROWS_CHECKED = 1_000
_VALIDATION_ROWS_CHECKED = 20_000
_DIVERGED_RATIO = 50
_PLATEAU_CHECKS = 2


@dataclass
class Trained:
    network: Network
    history: dict[str, list[float]] = field(default_factory=lambda: {name: [] for name in CURVES})
    epochs: int = 0
    best_epoch: int = 0
    seconds: float = 0.0  # in training steps alone


class LossMonitor:
    """Loss (with the penalty, as that is what training lowers) and accuracy of the first member on fixed rows."""

    def __init__(self, X: np.ndarray, y: np.ndarray, most: int, balanced: bool, device: torch.device) -> None:
        if len(y) > most:
            # Each class's first row is added, so that a rare class is not sampled away.
            rows = np.union1d(sample_rows(y, np.arange(len(y)), most, 0), np.unique(y, return_index=True)[1])
            X, y = X[rows], y[rows]
        weight = 1 / np.bincount(y)[y] if balanced else np.ones(len(y))
        self._X, self._y = resident(torch.as_tensor(X), device), torch.tensor(y, device=device)
        self._weight = torch.tensor(weight / weight.sum(), dtype=torch.float32, device=device)

    def read(self, network: Network, penalty: float) -> tuple[float, float]:
        with computing(len(network.weights.flat)):
            logits = network.logits(self._X, exact=False)[0]
            loss = cross_entropy(logits, self._y, reduction="none") @ self._weight
            accuracy = (logits.argmax(dim=1) == self._y).float() @ self._weight
            return float(loss + penalty * network.member_norms()[0] if penalty else loss), float(accuracy)


@explaining_memory()
def fit_network(
    X: np.ndarray,
    y: np.ndarray,
    n_classes: int,
    settings: NetworkSettings,
    *,
    seed: int,
    device: str,
    progress: Progress,
    validation: tuple[np.ndarray, np.ndarray] | None = None,
    columns: Sequence[slice] | None = None,
) -> Trained:
    """Train one network on all of `X`, or one for each slice in `columns` (then without `validation`)."""
    run = _Run(X, y, settings, seed, validation)
    depth = 1 if settings.pretraining else settings.layers
    sizes = [*[run.width] * depth, n_classes]
    columns = columns or [slice(0, X.shape[1])]
    trained = Trained(Network(columns, sizes, settings.activation, seed, device, run.batch))
    progress.update(0, device=describe_device(device))
    # Each shallower stage gets a quarter of the epochs, on top of the final network's own.
    stages = [max(1, run.epochs // 4)] * (settings.layers - depth) + [run.epochs]
    edges = np.cumsum([0, *stages]) / sum(stages)
    for index, epochs in enumerate(stages):
        if index:
            trained.network = trained.network.deepened(seed + index)
        run.stage(trained, epochs, progress.part(edges[index], edges[index + 1]))
    return trained


class _Run:
    def __init__(
        self,
        X: np.ndarray,
        y: np.ndarray,
        settings: NetworkSettings,
        seed: int,
        validation: tuple[np.ndarray, np.ndarray] | None,
    ) -> None:
        self.X, self.y, self.settings, self.seed, self.validation = X, y, settings, seed, validation
        self.width, self.batch, self.epochs = settings.sized(*X.shape)
        self.balanced = settings.balances(y)

    def stage(self, trained: Trained, epochs: int, progress: Progress) -> None:
        settings, network = self.settings, trained.network
        trainer = Trainer(
            network,
            self.X,
            self.y,
            batch=self.batch,
            seed=self.seed,
            dropout=settings.dropout,
            penalty=settings.penalty,
            balanced=self.balanced,
        )
        on_train = LossMonitor(self.X, self.y, _TRAIN_ROWS_CHECKED, self.balanced, network.device)
        watched = self.validation and LossMonitor(
            *self.validation, _VALIDATION_ROWS_CHECKED, self.balanced, network.device
        )
        ceiling = _DIVERGED_RATIO * max(on_train.read(network, settings.penalty)[0], 1.0)
        steps = math.ceil(len(self.y) / self.batch)
        rates = np.full(epochs * steps, settings.learning_rate)
        if settings.schedule == "decay":
            rates *= np.minimum(1, np.linspace(2, 0, len(rates), endpoint=False))
        stride = math.ceil(epochs / (_MOST_CHECKS if watched else 4))
        best_loss, best_weights, stalled = math.inf, None, 0
        for start in range(0, epochs, stride):
            end = min(start + stride, epochs)
            began = time.perf_counter()
            trainer.run(rates[start * steps : end * steps], progress)
            finite = bool(network.weights.flat.sum().isfinite())  # also waits for a GPU to finish
            trained.seconds += time.perf_counter() - began
            trained.epochs += end - start
            loss, accuracy = on_train.read(network, settings.penalty)
            if not finite or not loss < ceiling:
                raise TrainingError(
                    f"The network diverged in epoch {trained.epochs}: its loss rose to {loss:.3g}, so its weights "
                    f"say nothing about the features. Lower the learning rate (now {settings.learning_rate:g})."
                )
            if not watched:
                progress.update(end / epochs)
                continue
            validation_loss, validation_accuracy = watched.read(network, settings.penalty)
            point = (trained.epochs, loss, validation_loss, accuracy, validation_accuracy)
            for name, value in zip(CURVES, point, strict=True):
                trained.history[name].append(round(value, 5))
            progress.update(end / epochs, f"Training, epoch {end} of {epochs}", history=trained.history)
            stalled += 1
            if validation_loss < best_loss:
                best_loss, stalled, trained.best_epoch = validation_loss, 0, trained.epochs
                best_weights = network.weights.flat.clone() if settings.early_stopping else None
            if settings.schedule == "plateau" and stalled and stalled % _PLATEAU_CHECKS == 0:
                rates /= 2
            # A decaying rate earns most of its gain at the end, so it is given until then to show it.
            patient = settings.schedule == "decay" and end < 0.8 * epochs
            if settings.early_stopping and not patient and stalled >= max(5, epochs / stride / 4):
                break
        if best_weights is None:
            trained.best_epoch = trained.epochs
        else:
            network.weights.flat.copy_(best_weights)
