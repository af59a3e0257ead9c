"""The one forward pass, for torch's tensors in training and NumPy's arrays after it."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from scipy.special import expit

from fsdash.data.chunks import spans
from fsdash.data.matrix import Matrix
from fsdash.validation import are_numbers

# One layer of one network: weight (units x inputs) and bias.
Layer = tuple[np.ndarray, np.ndarray]

_ACTIVATE: dict[str, Any] = {"relu": lambda signal: np.maximum(signal, 0), "sigmoid": expit, "tanh": np.tanh}


def forward(
    signal: Any,
    later: Iterable[tuple[Any, Any]],
    activate: Callable[[Any], Any],
    affine: Callable[[Any, Any, Any], Any] = lambda bias, weight, x: x @ weight.T + bias,
) -> Any:
    """From the first layer's sums to the outputs, through each later weight (units x inputs) and bias."""
    for weight, bias in later:
        signal = affine(bias, weight, activate(signal))
    return signal


def outputs_of(layers: Sequence[Layer], activation: str, X: Matrix) -> np.ndarray:
    """Rows x outputs, from prepared inputs."""
    (first, first_bias), *later = layers
    first = np.ascontiguousarray(first.T)  # or a sparse product would copy it for each block
    blocks = spans(X.shape[0], len(first_bias))
    return np.vstack([forward(X[rows] @ first + first_bias, later, _ACTIVATE[activation]) for rows in blocks])


def count_weights(layers: Sequence[Layer]) -> int:
    """Connections, without biases, as Roy et al. count them."""
    return sum(weight.size for weight, _ in layers)


def is_network(layers: Sequence[Layer], activation: str, inputs: int, outputs: int) -> bool:
    sizes = [inputs, *(len(bias) for _, bias in layers)]
    chained = all(
        are_numbers(weight, units, width)
        and are_numbers(bias, units)
        and weight.dtype == bias.dtype == np.float32
        for (weight, bias), width, units in zip(layers, sizes, sizes[1:], strict=False)
    )
    return (
        len(layers) > 1
        and min(sizes[1:]) > 0
        and chained
        and activation in _ACTIVATE
        and sizes[-1] == outputs
    )
