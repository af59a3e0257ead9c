"""The one training loop: Adam on mini-batches, with dropout, input noise and the group penalty."""

import math
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.optim.adam import adam

from fsdash.data.chunks import spans
from fsdash.data.matrix import Matrix, is_sparse
from fsdash.network.device import computing, resident
from fsdash.network.graphs import StepGraph
from fsdash.network.model import Network
from fsdash.progress import Progress
from fsdash.targets.target import Target

_POOL_SLACK = 1 << 15
_PLANNED_ROWS = 1 << 18  # steps are drawn this far ahead
_ADAM: dict[str, Any] = {
    "beta1": 0.9,
    "beta2": 0.999,
    "weight_decay": 0.0,
    "fused": True,
    "amsgrad": False,
    "maximize": False,
}
# Adam gives a rare input the same steps as a common one, and so learns its noise. A large epsilon prevents that.
_EPSILON, _SPARSE_EPSILON = 1e-8, 1e-2
_GPU_ADAM_PIECES = 32  # the fused kernel gives a tensor of under 65,536 numbers to a single multiprocessor


class _Pool:
    """Random values drawn once and read at a random offset: drawing afresh would cost more than the step."""

    def __init__(self, values: np.ndarray, device: torch.device) -> None:
        self._values = torch.as_tensor(values).to(device)

    def take(self, offset: int | Tensor, rows: int, columns: int, dtype: torch.dtype) -> Tensor:
        self._values = self._values.to(dtype)
        if isinstance(offset, int):
            return self._values.as_strided((rows, columns), (columns, 1), offset)
        return self._values.as_strided((_POOL_SLACK, rows, columns), (1, columns, 1))[offset[None]][0]


def _batch_rows(
    y: np.ndarray, batch: int, balanced: bool, random: np.random.Generator
) -> Iterator[np.ndarray]:
    """Not a method: a generator that held its trainer would keep the data alive until a full collection."""
    # Drawing rare classes more often equals weighting their loss, without batches that lack them.
    chance = 1 / np.bincount(y)[y]
    chance /= chance.sum()
    size = -(-len(y) // batch) * batch
    while True:
        # The last batch wraps round, so that every step has one shape and the same noise.
        rows = (
            random.choice(len(y), size, p=chance) if balanced else np.resize(random.permutation(len(y)), size)
        )
        yield from rows.reshape(-1, batch)


def _rows_of(table: Tensor, rows: Tensor) -> Tensor:
    # On a GPU, `index_select` copies up to 16 rows one after another. Otherwise it is the quicker way.
    return table[rows] if table.is_cuda and len(rows) <= 16 else table.index_select(0, rows)


class Trainer:
    """Takes steps; the caller decides when to stop. It uses no global random state."""

    def __init__(
        self,
        network: Network,
        X: Matrix,
        y: np.ndarray,
        target: Target,
        *,
        batch: int,
        seed: int,
        dropout: float = 0.0,
        penalty: float = 0.0,
        noise: float = 0.0,
        smoothing: float = 0.0,
        balanced: bool = False,
    ) -> None:
        self.network, self.penalty, self._target = network, penalty, target
        self._batch = min(batch, len(y))
        self._X = resident(X, network.device, network.dtype)
        labels = torch.as_tensor(target.encoded(y))
        self._labels = (labels * (1 - smoothing) + smoothing / labels.shape[1]).to(self._X.device)
        order, self._dropping, self._jitter = np.random.default_rng(seed).spawn(3)
        self._batches = _batch_rows(target.strata(y), self._batch, balanced, order)
        self._masks = self._noise = None
        self._epsilon = _SPARSE_EPSILON if is_sparse(X) else _EPSILON
        if dropout:
            values = self._dropping.random(self._batch * max(network.sizes) + _POOL_SLACK, dtype=np.float32)
            self._masks = _Pool((values >= dropout) / np.float32(1 - dropout), network.device)
        if noise:
            values = self._jitter.standard_normal(self._batch * X.shape[1] + _POOL_SLACK, dtype=np.float32)
            self._noise = _Pool(values * np.float32(noise), network.device)
        self._moments = [torch.zeros_like(network.weights.flat) for _ in range(2)]
        self._steps_taken = torch.zeros(1, device=network.device)
        self._bind()

    def run(self, rates: np.ndarray, progress: Progress) -> None:
        """One step for each learning rate. Nothing here waits for the device."""
        network = self.network
        with computing(len(network.weights.flat)), torch.inference_mode():
            for span in spans(len(rates), self._batch, _PLANNED_ROWS):
                block = rates[span]
                rows, offsets = self._draw(len(block))
                if self._X.is_cuda:
                    # The penalty is a constant of the recording.
                    graph = self._graphs.setdefault(self.penalty, StepGraph(network.device))
                    graph.run(self._step, (rows, offsets, block[:, None].astype(np.float32)), progress)
                    continue
                batches = torch.as_tensor(rows).to(self._X.device)
                for arguments in zip(batches, offsets.tolist(), block.tolist(), strict=True):
                    progress.check()
                    self._step(*arguments)

    def _draw(self, steps: int) -> tuple[np.ndarray, np.ndarray]:
        """For each step, its rows, and where to read the noise and then each hidden layer's mask."""
        hidden = len(self.network.sizes) - 1
        places = np.hstack([self._jitter.random((steps, 1)), self._dropping.random((steps, hidden))])
        return np.stack(list(islice(self._batches, steps))), (places * _POOL_SLACK).astype(np.int64)

    def _step(self, rows: Tensor, offsets: list[int] | Tensor, rate: float | Tensor) -> None:
        network = self.network
        x = _rows_of(self._X, rows).to(network.device, network.dtype)
        if self._noise:
            x += self._noise.take(offsets[0], len(x), x.shape[1], x.dtype)
        widths = enumerate(network.sizes[:-1], 1)
        masks = [self._masks.take(offsets[i], n, len(x), x.dtype) for i, n in widths] if self._masks else []
        network.backpropagate(x, _rows_of(self._labels, rows).to(network.device), self._target, masks)
        if self.penalty:
            pull = network.input_norms().clamp_min_(1e-12).reciprocal_()
            network.gradient.first.addcmul_(network.weights.first, pull[:, None], value=self.penalty)
        self._adam(lr=rate)

    def _bind(self) -> None:
        """Point the optimiser at the network's present buffers, and drop recordings that use others."""
        buffers = [self.network.weights.flat, self.network.gradient.flat, *self._moments]
        pieces = _GPU_ADAM_PIECES if self.network.device.type == "cuda" else 1
        size = 16 * math.ceil(len(buffers[0]) / pieces / 16)  # whole 16s keep each aligned for wide loads
        weights, gradient, first, second = (list(buffer.split(size)) for buffer in buffers)
        self._steps_taken = self._steps_taken[:1].repeat(len(weights))
        self._adam = partial(
            adam, weights, gradient, first, second, [], list(self._steps_taken), eps=self._epsilon, **_ADAM
        )
        self._graphs: dict[float, StepGraph] = {}

    def keep_inputs(self, keep: np.ndarray) -> None:
        """Cut all but these inputs from the data, the weights and the optimiser's state."""
        columns = torch.as_tensor(keep, device=self.network.device)
        self._X = self._X.index_select(1, columns.to(self._X.device))
        self._moments = [self.network.cut(moment, columns) for moment in self._moments]
        self.network.keep_inputs(columns)
        self._bind()
