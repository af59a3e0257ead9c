"""Multilayer perceptrons that run side by side.

A `Network` holds one or more members with the same hidden layers, each reading its own slice of the
input columns. All parameters share one flat buffer, so an optimiser step is one call, and gradients
are written straight into its twin: on small networks autograd costs more than the arithmetic.
Signals are members x units x rows, as products with a few outputs are several times faster that way round.
"""

import math
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor

from fsdash.data.chunks import block_length
from fsdash.network.device import explaining_memory, prefers_bfloat16
from fsdash.network.forward import Layer, forward
from fsdash.network.layout import Views, first_layer_products
from fsdash.network.sparse import SparseProducts
from fsdash.targets.target import Target

_ACTIVATE = {"relu": torch.relu_, "sigmoid": torch.sigmoid_, "tanh": torch.tanh_}
_PREDICTION_CELLS = 1 << 22


class Network:
    def __init__(
        self,
        columns: Sequence[slice],
        sizes: Sequence[int],
        activation: str,
        seed: int,
        device: str,
        batch: int = 128,
        sparse: bool = False,
    ) -> None:
        """`sizes` are the hidden widths, then the number of outputs. `batch` only decides the precision."""
        self.sizes, self.activation, self.device = list(sizes), activation, torch.device(device)
        self._batch, self._sparse = batch, sparse
        self._allocate(columns)
        # Drawn on the CPU, member by member: the start depends on neither the device nor the neighbours.
        for member in range(len(self.inputs)):
            generator = torch.Generator().manual_seed(seed)
            for matrix in self._matrices(member):
                bound = max(matrix.shape[1], 1) ** -0.5
                matrix.T.copy_(torch.empty(matrix.T.shape).uniform_(-bound, bound, generator=generator))

    def _allocate(self, columns: Sequence[slice]) -> None:
        self.columns = list(columns)
        self.inputs = [span.stop - span.start for span in columns]
        size = sum(math.prod(shape) for shape in Views.shapes(self.inputs, self.sizes))
        halved = not self._sparse and prefers_bfloat16(self.device, size, len(columns), self._batch)
        self.dtype = torch.bfloat16 if halved else torch.float32
        self.weights = self.views(torch.zeros(size, device=self.device))
        self.gradient = self.views(torch.zeros_like(self.weights.flat))
        # Products run on these; in float32 they are the same buffers.
        self._working = self.views(self.weights.flat.to(self.dtype))
        self._working_gradient = self.views(self.gradient.flat.to(self.dtype))
        self._first_layer: Any = (
            SparseProducts() if self._sparse else first_layer_products(self.columns, self.device)
        )

    def views(self, flat: Tensor) -> Views:
        return Views(flat, self.inputs, self.sizes)

    def _matrices(self, member: int) -> list[Tensor]:
        """Each is units x inputs."""
        return [self.weights.first_transposed[member], *(layer[member] for layer in self.weights.later)]

    def layers(self, member: int = 0) -> list[Layer]:
        return [
            (matrix.cpu().numpy().copy(), bias[member, :, 0].cpu().numpy().copy())
            for matrix, bias in zip(self._matrices(member), self.weights.biases, strict=True)
        ]

    def input_norms(self) -> Tensor:
        """The length of each input's first-layer weights: what the group penalty adds up."""
        return torch.linalg.vector_norm(self.weights.first, dim=1)

    def member_norms(self) -> Tensor:
        norms = self.input_norms()
        return torch.stack([norms[a:b].sum() for a, b in pairwise(accumulate(self.inputs, initial=0))])

    def cut(self, flat: Tensor, keep: Tensor) -> Tensor:
        """A buffer laid out like the weights, without the dropped inputs' rows."""
        first = self.views(flat).first
        return torch.cat([first[keep].flatten(), flat[first.numel() :]])

    def keep_inputs(self, keep: Tensor) -> None:
        """Shrink a one-member network to these inputs."""
        flat = self.cut(self.weights.flat, keep)
        self._allocate([slice(0, len(keep))])
        self.weights.flat.copy_(flat)

    def deepened(self, seed: int) -> "Network":
        """These hidden layers, with a fresh one and a fresh output layer on top."""
        sizes = [*self.sizes[:-1], *self.sizes[-2:]]
        deeper = Network(
            self.columns, sizes, self.activation, seed, str(self.device), self._batch, self._sparse
        )
        trained = [self.weights.first, *self.weights.later[:-1], *self.weights.biases[:-1]]
        fresh = [deeper.weights.first, *deeper.weights.later[:-2], *deeper.weights.biases[:-2]]
        for source, target in zip(trained, fresh, strict=True):
            target.copy_(source)
        return deeper

    def _forward(
        self, x: Tensor, views: Views, masks: Sequence[Tensor]
    ) -> tuple[Tensor, list[Tensor], list[Tensor]]:
        """Outputs (members x rows x outputs), and each hidden layer before and after dropout."""
        active: list[Tensor] = []
        passed: list[Tensor] = []

        def activate(signal: Tensor) -> Tensor:
            active.append(_ACTIVATE[self.activation](signal))
            if masks:
                # ReLU's slope can be read from the dropped-out values, which saves a buffer.
                mask = masks[len(passed)]
                signal = signal.mul_(mask) if self.activation == "relu" else signal * mask
            passed.append(signal)
            return signal

        signal = self._first_layer.forward(x, views).add_(views.biases[0])
        later = zip(views.later, views.biases[1:], strict=True)
        return forward(signal, later, activate, torch.baddbmm).float().mT, active, passed

    def backpropagate(self, x: Tensor, encoded: Tensor, target: Target, masks: Sequence[Tensor]) -> None:
        """Fill `gradient` with that of each member's mean loss against the `encoded` labels."""
        weights, gradient = self._working, self._working_gradient
        if halved := self.dtype != torch.float32:
            weights.flat.copy_(self.weights.flat)
        outputs, active, passed = self._forward(x, weights, masks)
        delta = target.gradient(outputs, encoded).mT.div_(len(x)).to(self.dtype)
        for depth in reversed(range(len(weights.later))):
            torch.bmm(delta, passed[depth].mT, out=gradient.later[depth])
            torch.sum(delta, dim=2, keepdim=True, out=gradient.biases[depth + 1])
            delta = torch.bmm(weights.later[depth].mT, delta)
            if masks:
                delta *= masks[depth]
            delta = self._through_activation(delta, active[depth])
        torch.sum(delta, dim=2, keepdim=True, out=gradient.biases[0])
        self._first_layer.backward(x, delta, gradient)
        if halved:
            self.gradient.flat.copy_(gradient.flat)

    def _through_activation(self, delta: Tensor, active: Tensor) -> Tensor:
        if self.activation == "relu":
            return torch.ops.aten.threshold_backward.grad_input(delta, active, 0, grad_input=delta)
        return delta.mul_(active * (1 - active) if self.activation == "sigmoid" else 1 - active * active)

    def rescale_outputs(self, centre: float, scale: float) -> None:
        self.weights.later[-1].mul_(scale)
        self.weights.biases[-1].mul_(scale).add_(centre)

    @explaining_memory()
    def outputs(self, X: np.ndarray | Tensor, *, exact: bool = True) -> np.ndarray:
        """Members x rows x outputs. Without `exact`, in the training precision."""
        views = self.weights if exact else self._working
        views.flat.copy_(self.weights.flat)
        widest = max(0 if self._sparse else X.shape[1], len(self.columns) * max(self.sizes))
        step = block_length(widest, _PREDICTION_CELLS)
        rows = torch.as_tensor(X) if isinstance(X, np.ndarray) else X
        blocks = (block.to(self.device, views.flat.dtype) for block in rows.split(step))
        return torch.cat([self._forward(block, views, ())[0] for block in blocks], dim=1).cpu().numpy()
