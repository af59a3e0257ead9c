"""Where each layer lies in a flat buffer, and the products of the first, whose members differ in size."""

import math
from itertools import pairwise

import torch
from torch import Tensor


class Views:
    """The layers' windows on a flat buffer."""

    def __init__(self, flat: Tensor, inputs: list[int], sizes: list[int]) -> None:
        shapes = self.shapes(inputs, sizes)
        runs = flat.split([math.prod(shape) for shape in shapes])
        pieces = [run.view(shape) for run, shape in zip(runs, shapes, strict=True)]
        self.flat = flat
        self.first = pieces[0]  # every member's inputs, stacked, by units
        self.first_by_member = self.first.split(inputs)
        self.first_transposed = [matrix.T for matrix in self.first_by_member]
        self.later = pieces[1 : len(sizes)]  # members x units x inputs
        self.biases = pieces[len(sizes) :]  # members x units x 1

    @staticmethod
    def shapes(inputs: list[int], sizes: list[int]) -> list[tuple[int, ...]]:
        later = [(len(inputs), b, a) for a, b in pairwise(sizes)]
        return [(sum(inputs), sizes[0]), *later, *[(len(inputs), size, 1) for size in sizes]]


class MemberProducts:
    """One product a member, with no wasted arithmetic: what a CPU wants."""

    def __init__(self, columns: list[slice]) -> None:
        self._columns = columns

    def forward(self, x: Tensor, weights: Views) -> Tensor:
        """Members x units x rows."""
        across, signal = x.T, x.new_empty(len(self._columns), weights.first.shape[1], len(x))
        for span, weight, out in zip(self._columns, weights.first_transposed, signal.unbind(), strict=True):
            torch.mm(weight, across[span], out=out)
        return signal

    def backward(self, x: Tensor, delta: Tensor, gradient: Views) -> None:
        across = x.T
        for span, member, out in zip(self._columns, delta.mT.unbind(), gradient.first_by_member, strict=True):
            torch.mm(across[span], member, out=out)


class PaddedProducts:
    """One product for all members, with zeros for the columns that a member does not read: what a GPU wants."""

    def __init__(self, columns: list[slice], device: torch.device) -> None:
        self._members, self._width = len(columns), max(span.stop for span in columns)
        places = [torch.arange(span.start, span.stop) + i * self._width for i, span in enumerate(columns)]
        self._places = torch.cat(places).to(device)

    def forward(self, x: Tensor, weights: Views) -> Tensor:
        padded = x.new_zeros(self._members * self._width, weights.first.shape[1])
        padded.index_copy_(0, self._places, weights.first)
        return torch.bmm(padded.view(self._members, self._width, -1).mT, self._for_each(x))

    def backward(self, x: Tensor, delta: Tensor, gradient: Views) -> None:
        padded = torch.bmm(self._for_each(x), delta.mT)
        torch.index_select(padded.flatten(0, 1), 0, self._places, out=gradient.first)

    def _for_each(self, x: Tensor) -> Tensor:
        return x.T[: self._width].expand(self._members, -1, -1)


def first_layer_products(columns: list[slice], device: torch.device) -> MemberProducts | PaddedProducts:
    if len(columns) > 1 and device.type == "cuda":
        return PaddedProducts(columns, device)
    return MemberProducts(columns)
