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
        self.later = pieces[1 : len(sizes)]  # members x inputs x units
        self.biases = pieces[len(sizes) :]  # members x 1 x units

    @staticmethod
    def shapes(inputs: list[int], sizes: list[int]) -> list[tuple[int, ...]]:
        later = [(len(inputs), a, b) for a, b in pairwise(sizes)]
        return [(sum(inputs), sizes[0]), *later, *[(len(inputs), 1, size) for size in sizes]]


class MemberProducts:
    """One product a member, with no wasted arithmetic: what a CPU wants."""

    def __init__(self, columns: list[slice]) -> None:
        self._columns = columns

    def forward(self, x: Tensor, weights: Views) -> Tensor:
        """Members x rows x units."""
        signal = x.new_empty(len(self._columns), len(x), weights.first.shape[1])
        for span, weight, out in zip(self._columns, weights.first_by_member, signal.unbind(), strict=True):
            torch.mm(x[:, span], weight, out=out)
        return signal

    def backward(self, x: Tensor, delta: Tensor, gradient: Views) -> None:
        across = x.T
        for span, member, out in zip(self._columns, delta.unbind(), gradient.first_by_member, strict=True):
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
        return torch.bmm(self._for_each(x), padded.view(self._members, self._width, -1))

    def backward(self, x: Tensor, delta: Tensor, gradient: Views) -> None:
        padded = torch.bmm(self._for_each(x).mT, delta)
        torch.index_select(padded.flatten(0, 1), 0, self._places, out=gradient.first)

    def _for_each(self, x: Tensor) -> Tensor:
        return x[:, : self._width].expand(self._members, -1, -1)


def first_layer_products(columns: list[slice], device: torch.device) -> MemberProducts | PaddedProducts:
    if len(columns) > 1 and device.type == "cuda":
        return PaddedProducts(columns, device)
    return MemberProducts(columns)
