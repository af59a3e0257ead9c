"""A whole training run: schedule, pretraining, live curves, early stopping and the divergence check."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fsdash.data.matrix import is_sparse
from fsdash.data.stratify import sample_rows
from fsdash.data.training_rows import TrainingRows
from fsdash.errors import TrainingError
from fsdash.network.device import computing, describe_device, explaining_memory, resident
from fsdash.network.model import Network
from fsdash.network.settings import NetworkSettings
from fsdash.network.trainer import Trainer
from fsdash.progress import Progress

_MOST_CHECKS = 60  # on tiny data an epoch is one step, and checking each would double the time
_TRAIN_ROWS_CHECKED = 1_000
_VALIDATION_ROWS_CHECKED = 20_000
_DIVERGED_RATIO = 50
_PLATEAU_CHECKS = 2


@dataclass
class Trained:
    network: Network
    history: dict[str, list[float]]
    epochs: int = 0
    best_epoch: int = 0
    seconds: float = 0.0  # in training steps alone


class LossMonitor:
    """The first member's loss (with the penalty, as that is what training lowers) and score on fixed rows."""

    def __init__(self, X: np.ndarray, y: np.ndarray, most: int, run: "_Run", network: Network) -> None:
        self._target, self._run, self._network = run.rows.target, run, network
        strata = self._target.strata(y)
        if len(y) > most:
            # Each class's first row is added, so that a rare class is not sampled away.
            rows = sample_rows(strata, np.arange(len(y)), most, 0)
            rows = np.union1d(rows, np.unique(strata, return_index=True)[1])
            X, y, strata = X[rows], y[rows], strata[rows]
        self._X, self._y = resident(X, network.device, network.dtype), y
        self._weights = 1 / np.bincount(strata)[strata] if run.balanced else None
        self._scorer = self._target.scorer(y, None, np.arange(len(y)), 0)
        self._measure = self._target.signal_measure if run.balanced else self._target.training_measure

    def read(self) -> tuple[float, float]:
        (centre, scale), network, penalty = self._run.scaling, self._network, self._run.penalty
        with computing(len(network.weights.flat)):
            outputs = network.outputs(self._X, exact=False)[0] * scale + centre
            size = float(network.member_norms()[0]) if penalty else 0
        with np.errstate(all="ignore"):  # a diverged network is reported by the caller
            loss = np.average(self._target.losses(self._y, outputs), weights=self._weights) / scale**2
            score = self._scorer.score(self._measure, outputs)[0]
        return float(loss + penalty * size), float(np.nan_to_num(score))


@explaining_memory()
def fit_network(
    rows: TrainingRows, settings: NetworkSettings, progress: Progress, columns: Sequence[slice] | None = None
) -> Trained:
    """Train one network on all inputs, or one for each slice in `columns` (then without `early_stop`)."""
    run, seed, measure = _Run(rows, settings), rows.seed, rows.target.training_measure
    depth = 1 if settings.pretraining else settings.layers
    sizes = [*[run.width] * depth, rows.target.n_outputs]
    columns = columns or [slice(0, rows.X.shape[1])]
    network = Network(columns, sizes, settings.activation, seed, rows.device, run.batch, is_sparse(rows.X))
    curves = ("epoch", "train_loss", "validation_loss", f"train_{measure}", f"validation_{measure}")
    trained = Trained(network, {name: [] for name in curves})
    progress.update(0, device=describe_device(rows.device))
    # Each shallower stage gets a quarter of the epochs, on top of the final network's own.
    stages = [max(1, run.epochs // 4)] * (settings.layers - depth) + [run.epochs]
    edges = np.cumsum([0, *stages]) / sum(stages)
    for index, epochs in enumerate(stages):
        if index:
            trained.network = trained.network.deepened(seed + index)
        run.stage(trained, epochs, progress.part(edges[index], edges[index + 1]))
    trained.network.rescale_outputs(*run.scaling)
    return trained


class _Run:
    def __init__(self, rows: TrainingRows, settings: NetworkSettings) -> None:
        self.rows, self.settings, self.scaling = rows, settings, rows.target.scaling(rows.y)
        self.width, self.batch, self.epochs = settings.sized(
            rows.X.shape[0], rows.X.shape[1], is_sparse(rows.X)
        )
        self.penalty = settings.penalty_for(len(rows.y))
        self.balanced = settings.balances(rows.target, rows.y)

    def stage(self, trained: Trained, epochs: int, progress: Progress) -> None:
        rows, settings, network = self.rows, self.settings, trained.network
        trainer = Trainer(
            network,
            rows.X,
            rows.y,
            rows.target,
            batch=self.batch,
            seed=rows.seed,
            dropout=settings.dropout,
            penalty=self.penalty,
            balanced=self.balanced,
        )
        on_train = LossMonitor(rows.X, rows.y, _TRAIN_ROWS_CHECKED, self, network)
        on_validation = rows.early_stop and LossMonitor(
            *rows.early_stop, _VALIDATION_ROWS_CHECKED, self, network
        )
        ceiling = _DIVERGED_RATIO * max(on_train.read()[0], 1.0)
        steps = math.ceil(len(rows.y) / self.batch)
        rates = np.full(epochs * steps, settings.learning_rate)
        if settings.schedule == "decay":
            rates *= np.minimum(1, np.linspace(2, 0, len(rates), endpoint=False))
        stride = math.ceil(epochs / (_MOST_CHECKS if on_validation else 4))
        best_loss, best_weights, stalled = math.inf, None, 0
        for start in range(0, epochs, stride):
            end = min(start + stride, epochs)
            began = time.perf_counter()
            trainer.run(rates[start * steps : end * steps], progress)
            finite = bool(network.weights.flat.sum().isfinite())  # also waits for a GPU to finish
            trained.seconds += time.perf_counter() - began
            trained.epochs += end - start
            if finite and not on_validation and end < epochs:
                progress.update(end / epochs)
                continue
            loss, score = on_train.read()
            if not finite or not loss < ceiling:
                raise TrainingError(
                    f"The network diverged in epoch {trained.epochs}: its loss rose to {loss:.3g}, so its weights "
                    f"say nothing about the features. Lower the learning rate (now {settings.learning_rate:g})."
                )
            if not on_validation:
                progress.update(1)
                break
            validation_loss, validation_score = on_validation.read()
            point = (trained.epochs, loss, validation_loss, score, validation_score)
            for name, value in zip(trained.history, point, strict=True):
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
