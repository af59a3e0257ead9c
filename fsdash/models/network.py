"""The small network."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fsdash.data.training_rows import TrainingRows
from fsdash.models.table import Arrays
from fsdash.network.forward import Layer, count_weights, is_network, outputs_of
from fsdash.network.settings import NetworkSettings
from fsdash.progress import Progress


def fit(rows: TrainingRows, settings: NetworkSettings, progress: Progress) -> tuple[Arrays, int, float]:
    from fsdash.network.fit import fit_network

    monitored = settings.early_stopping or settings.schedule == "plateau"
    trained = fit_network(
        rows.with_early_stop() if monitored else replace(rows, early_stop=None), settings, progress
    )
    layers = trained.network.layers()
    return as_arrays(layers, settings.activation), count_weights(layers), trained.seconds / trained.epochs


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
