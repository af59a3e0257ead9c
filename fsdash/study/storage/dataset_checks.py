"""Checks that an imported data set has the types, shapes and indices that it claims."""

import math
from pathlib import Path

import numpy as np

from fsdash.data.chunks import spans
from fsdash.data.dataset import TEST, Dataset
from fsdash.data.matrix import Matrix, csr
from fsdash.ingest.limits import check_sparse
from fsdash.study.storage.store import COLUMNS_SUFFIX, mapped, read_tree
from fsdash.validation import are_indices, require, validated

_MOST_PIXELS = 4_000_000
_MOST_CLASSES = 5_000  # a confusion matrix has their square


def check_dataset(matrix: Path, rest: Path) -> None:
    fields = read_tree(rest)
    require(len(fields["class_names"]) <= _MOST_CLASSES, "it has too many classes")
    require("X" not in fields, "the data is there twice")
    X = np.load(matrix, mmap_mode="r", allow_pickle=False)
    if "row_starts" in fields:
        X = _sparse_matrix(
            X, matrix.with_suffix(COLUMNS_SUFFIX), fields.pop("row_starts"), len(fields["feature_names"])
        )
    dataset = validated(Dataset, fields | {"X": X})
    names, count = set(dataset.feature_names), dataset.n_features
    require(len(set(dataset.class_names)) == dataset.n_classes, "two classes have one name")
    require({*dataset.categories, *dataset.always_keep, *dataset.logged} <= names, "a feature is unknown")
    unlogged, held = (
        dataset.unlogged,
        (X.nnz,) if dataset.is_sparse else (len(dataset.unlogged_names), dataset.n_rows),
    )
    require(
        not dataset.unlogged_names
        if unlogged is None
        else unlogged.shape == held and unlogged.dtype.kind == "f",
        "the values before the logarithm do not match the features",
    )
    require(dataset.row_ids is None or dataset.row_ids.dtype.kind == "U", "the ids are not text")
    require(dataset.parts is None or are_indices(dataset.parts, TEST + 1), "a row is in an unknown part")
    require(dataset.times is None or dataset.times.dtype.kind == "f", "the times are not numbers")
    require(dataset.blocks is None or len(dataset.blocks) == count, "the blocks do not match the features")
    if (shape := dataset.image_shape) is not None:
        require(
            len(shape) == 2 and min(shape) > 0 and math.prod(shape) <= _MOST_PIXELS, "the image is too large"
        )
        pixels = np.arange(count) if dataset.pixels is None else dataset.pixels
        require(
            pixels.shape == (count,) and are_indices(pixels, math.prod(shape)), "a pixel is outside the image"
        )
    _check_cells(dataset)


def _sparse_matrix(values: np.ndarray, columns_file: Path, starts: np.ndarray, width: int) -> Matrix:
    """SciPy trusts the indices, and would read and write outside its arrays."""
    require(columns_file.exists(), "the sparse matrix's columns are missing")
    columns = mapped(columns_file)
    require(values.shape == columns.shape, "the sparse matrix's values do not match their columns")
    require(are_indices(columns, width), "a value of the sparse matrix is outside its columns")
    require(
        are_indices(starts, len(values) + 1)
        and (starts[0], starts[-1]) == (0, len(values))
        and (np.diff(starts) >= 0).all(),
        "the sparse matrix's rows do not match its values",
    )
    check_sparse(len(starts) - 1, width, len(values))
    X = csr(values, columns, starts, width)
    require(X.has_canonical_format and values.all(), "the sparse matrix's values are out of order, or zero")
    return X


def _check_cells(dataset: Dataset) -> None:
    if dataset.is_sparse:
        require(not np.isinf(dataset.X.data).any(), "a cell is infinite")
        require(not dataset.categories, "a sparse matrix has categories")
        return
    levels = [len(dataset.categories[name]) for name in dataset.feature_names if name in dataset.categories]
    for span in spans(*dataset.X.shape):
        block = dataset.X[span]
        require(not np.isinf(block).any(), "a cell is infinite")
        codes = block[:, dataset.categorical]
        known = (codes >= 0) & (codes < levels) & (codes % 1 == 0)
        require((known | np.isnan(codes)).all(), "a cell is not one of its column's categories")
