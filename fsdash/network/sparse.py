"""Sparse inputs for a network of one member, on the CPU. The work follows the stored values, not the zeros."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from fsdash.data.chunks import spans
from fsdash.data.matrix import Matrix
from fsdash.network.layout import Views


class SparseRows:
    """A CSR matrix, with the few parts of a tensor that training uses."""

    device, dtype, is_cuda = torch.device("cpu"), torch.float32, False

    def __init__(self, matrix: Matrix) -> None:
        self.matrix, self.shape = matrix, matrix.shape

    def __len__(self) -> int:
        return self.shape[0]

    def to(self, *_: object) -> "SparseRows":
        return self

    def index_select(self, _dimension: int, rows: Tensor) -> "SparseRows":
        return SparseRows(self.matrix[rows.numpy()])

    def split(self, rows: int) -> Iterator["SparseRows"]:
        return (SparseRows(self.matrix[span]) for span in spans(len(self), 1, rows))


class SparseProducts:
    def forward(self, x: SparseRows, weights: Views) -> Tensor:
        return _product(x.matrix, weights.first).T.contiguous()[None]

    def backward(self, x: SparseRows, delta: Tensor, gradient: Views) -> None:
        gradient.first.copy_(_product(x.matrix.T.tocsr(), delta[0].T.contiguous()))


def _product(matrix: Matrix, dense: Tensor) -> Tensor:
    columns, starts = (
        torch.as_tensor(part.astype(np.int64)) for part in (matrix.indices, matrix.indptr[:-1])
    )
    values = torch.as_tensor(matrix.data)
    return torch.nn.functional.embedding_bag(columns, dense, starts, mode="sum", per_sample_weights=values)
