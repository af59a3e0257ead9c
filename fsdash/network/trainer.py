"""The one training loop: Adam on mini-batches, with dropout, input noise and the group penalty."""

from collections.abc import Iterable, Iterator

import numpy as np
import torch
from torch import Tensor
from torch.optim.adam import adam

from fsdash.network.device import computing, resident
from fsdash.network.model import Network
from fsdash.progress import Progress

_POOL_SLACK = 1 << 15


class _Pool:
    """Random values drawn once and read at a random offset: drawing afresh would cost more than the step."""

    def __init__(self, values: np.ndarray, device: torch.device, random: np.random.Generator) -> None:
        self._values = torch.as_tensor(values).to(device)
        self._random = random

    def take(self, rows: int, columns: int, dtype: torch.dtype) -> Tensor:
        self._values = self._values.to(dtype)
        return self._values.as_strided(
            (rows, columns), (columns, 1), int(self._random.random() * _POOL_SLACK)
        )


def _batch_rows(
    y: np.ndarray, batch: int, balanced: bool, device: torch.device, random: np.random.Generator
) -> Iterator[Tensor]:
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
        yield from torch.as_tensor(rows).to(device).split(batch)


class Trainer:
    """Takes steps; when to stop is the caller's business. It uses no global random state."""

    def __init__(
        self,
        network: Network,
        X: np.ndarray,
        y: np.ndarray,
        *,
        batch: int,
        seed: int,
        dropout: float = 0.0,
        penalty: float = 0.0,
        noise: float = 0.0,
        smoothing: float = 0.0,
        balanced: bool = False,
    ) -> None:
        self.network, self.penalty = network, penalty
        self._batch = min(batch, len(y))
        self._X = resident(torch.as_tensor(X), network.device)
        targets = torch.eye(network.sizes[-1]) * (1 - smoothing) + smoothing / network.sizes[-1]
        self._targets = targets[torch.tensor(y)].to(self._X.device)
        order, masks, jitter = np.random.default_rng(seed).spawn(3)
        self._batches = _batch_rows(y, self._batch, balanced, self._X.device, order)
        self._masks = self._noise = None
        if dropout:
            kept = masks.random(self._batch * max(network.sizes) + _POOL_SLACK, dtype=np.float32) >= dropout
            self._masks = _Pool(kept / np.float32(1 - dropout), network.device, masks)
        if noise:
            values = jitter.standard_normal(self._batch * X.shape[1] + _POOL_SLACK, dtype=np.float32)
            self._noise = _Pool(values * np.float32(noise), network.device, jitter)
        self._moments = [torch.zeros_like(network.weights.flat) for _ in range(2)]
        self._steps_taken = torch.zeros((), device=network.device)

    def run(self, rates: Iterable[float], progress: Progress) -> None:
        """One step for each learning rate. Nothing here waits for the device."""
        network = self.network
        with computing(len(network.weights.flat)):
            for rate in rates:
                progress.check()
                rows = next(self._batches)
                x = self._X.index_select(0, rows).to(network.device, network.dtype)
                if self._noise:
                    x += self._noise.take(len(x), x.shape[1], x.dtype)
                widths = network.sizes[:-1]
                masks = [self._masks.take(len(x), width, x.dtype) for width in widths] if self._masks else []
                network.backpropagate(x, self._targets.index_select(0, rows).to(network.device), masks)
                if self.penalty:
                    pull = network.input_norms().clamp_min_(1e-12).reciprocal_()
                    network.gradient.first.addcmul_(network.weights.first, pull[:, None], value=self.penalty)
                self._adam(rate)

    def _adam(self, rate: float) -> None:
        adam(
            [self.network.weights.flat],
            [self.network.gradient.flat],
            self._moments[:1],
            self._moments[1:],
            [],
            [self._steps_taken],
            fused=True,
            amsgrad=False,
            beta1=0.9,
            beta2=0.999,
            lr=float(rate),
            weight_decay=0.0,
            eps=1e-8,
            maximize=False,
        )

    def keep_inputs(self, keep: np.ndarray) -> None:
        """Cut every other input from the data, the weights and the optimiser's state."""
        columns = torch.as_tensor(keep, device=self.network.device)
        self._X = self._X.index_select(1, columns.to(self._X.device))
        self._moments = [self.network.cut(moment, columns) for moment in self._moments]
        self.network.keep_inputs(columns)
