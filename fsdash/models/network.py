"""The small network."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from fsdash.data.matrix import is_sparse
from fsdash.data.training_rows import TrainingRows
from fsdash.models.table import Arrays
from fsdash.network.forward import Layer, count_weights, is_network, outputs_of
from fsdash.network.settings import NetworkSettings
from fsdash.progress import Progress

_WIDE = 5  # inputs for each row
_LEAST_ROTATED, _MOST_ROTATED_ROWS = 1_000, 2_000
_SPARSE_LENGTH = 10  # of the usual row. Uncentred rows that are longer switch every unit off in a few steps.


def fit(rows: TrainingRows, settings: NetworkSettings, progress: Progress) -> tuple[Arrays, int, float]:
    from fsdash.network.fit import fit_network

    monitored = settings.early_stopping or settings.schedule == "plateau"
    rows = rows.with_early_stop() if monitored else replace(rows, early_stop=None)
    rows, restore = _recast(rows, settings)
    trained = fit_network(rows, settings, progress)
    (first, bias), *later = trained.network.layers()
    layers = [(restore(first), bias), *later]
    return as_arrays(layers, settings.activation), count_weights(layers), trained.seconds / trained.epochs


def _recast(
    rows: TrainingRows, settings: NetworkSettings
) -> tuple[TrainingRows, Callable[[np.ndarray], np.ndarray]]:
    """Very many inputs in a form that trains well, and what turns its first weights into those of the inputs."""
    count, inputs = rows.X.shape
    if is_sparse(rows.X):
        factor = np.float32(_SPARSE_LENGTH * count**0.5 / (np.linalg.norm(rows.X.data) or 1))
        return replace(rows, device="cpu").with_inputs(lambda X: X * factor), lambda first: first * factor
    if settings.is_quick and count <= _MOST_ROTATED_ROWS and inputs >= max(_WIDE * count, _LEAST_ROTATED):
        axes = _axes(rows.X)
        return rows.with_inputs(lambda X: X @ axes.T), lambda first: first @ axes
    return rows, lambda first: first


def _axes(X: np.ndarray) -> np.ndarray:
    """The principal axes that the rows span (axes x inputs), scaled to keep the inputs' mean square.

    Weights in any other direction cannot be learnt: they would only cost time and add noise to new rows.
    """
    squares, patterns = np.linalg.eigh(X @ X.T)
    real = squares > 1e-5 * squares[-1]
    return (patterns[:, real] * np.sqrt(real.sum() / X.shape[1] / squares[real])).T.astype(np.float32) @ X


def sweep(
    rows: TrainingRows, columns: Sequence[slice], X: np.ndarray, settings: NetworkSettings, progress: Progress
) -> np.ndarray:
    from fsdash.network.fit import fit_network

    return fit_network(replace(rows, early_stop=None), settings, progress, columns).network.outputs(X)


def outputs(arrays: Arrays, X: np.ndarray) -> np.ndarray:
    return outputs_of(_layers(arrays), str(arrays["activation"]), X)


def is_valid(arrays: Arrays, inputs: int, outputs: int) -> bool:
    layers = _layers(arrays)
    return len(arrays) == 2 * len(layers) + 1 and is_network(
        layers, str(arrays["activation"]), inputs, outputs
    )


def adjusted(arrays: Arrays, shift: np.ndarray, factor: float) -> Arrays:
    arrays = {**arrays, "bias_0": (arrays["bias_0"] - arrays["weight_0"] @ shift).astype(np.float32)}
    last = [f"{part}_{len(arrays) // 2 - 1}" for part in ("weight", "bias")]
    return arrays | {name: arrays[name] * np.float32(factor) for name in last}


def as_arrays(layers: Sequence[Layer], activation: str) -> dict[str, np.ndarray]:
    arrays = {"activation": np.array(activation)}
    for depth, (weight, bias) in enumerate(layers):
        arrays |= {f"weight_{depth}": weight, f"bias_{depth}": bias}
    return arrays


def _layers(arrays: Arrays) -> list[Layer]:
    return [(arrays[f"weight_{depth}"], arrays[f"bias_{depth}"]) for depth in range(len(arrays) // 2)]
