"""Writes two large sparse matrices with known informative columns, in four formats.

python -m benchmarks.sparse_files FOLDER
"""

import gzip
import sys
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import io, sparse

from fsdash.data.chunks import spans

SIZES = {"words": (20_000, 100_000, 0.001), "cells": (50_000, 20_000, 0.05)}  # rows, columns, share filled
CLASSES = np.array(["a", "b", "c", "d"])
PLANTED = 20


@dataclass(frozen=True)
class Counts:
    X: sparse.csr_array
    y: np.ndarray  # indices into CLASSES
    planted: np.ndarray  # the informative columns; each is more often filled in one class


def counts(rows: int, columns: int, share: float, seed: int = 0) -> Counts:
    """A few columns are common and most are rare, as with words and genes."""
    random = np.random.default_rng(seed)
    y, planted = random.integers(len(CLASSES), size=rows), np.sort(random.permutation(columns)[:PLANTED])
    rates = random.lognormal(0, 1.5, columns)
    for _ in range(20):
        rates = np.minimum(rates * share / rates.mean(), 0.9)
    rates, blocks = rates.astype(np.float32), []
    for span in spans(rows, columns, 1 << 23):
        draws = random.random((span.stop - span.start, columns), dtype=np.float32)
        filled = draws < rates
        marks = y[span, None] == np.arange(PLANTED) % len(CLASSES)
        filled[:, planted] = draws[:, planted] < np.where(marks, 0.45, 0.05)
        row, column = np.divmod(np.flatnonzero(filled).astype(np.int32), columns)
        values = random.geometric(1 / (1.3 + 10 * rates[column])).astype(np.float32)
        blocks.append(sparse.csr_array((values, (row, column)), shape=filled.shape))
    return Counts(sparse.vstack(blocks, format="csr"), y, planted)


def sources(folder: Path, name: str) -> dict[str, tuple[Path, Path | None]]:
    """Format -> its file or folder, and its label file."""
    return {
        "NPZ": (folder / f"{name}.npz", folder / f"{name}-labels.txt"),
        "LIBSVM": (folder / f"{name}.svm", None),
        "h5ad": (folder / f"{name}.h5ad", None),
        "Matrix Market": (folder / f"{name}-10x", folder / f"{name}-labels.csv"),
    }


def write(data: Counts, folder: Path, name: str) -> None:
    X, labels, paths = data.X, CLASSES[data.y], sources(folder, name)
    cells = [f"cell{row}" for row in range(X.shape[0])]
    genes = [f"{'M' if column in data.planted else 'G'}{column + 1}" for column in range(X.shape[1])]
    (folder / f"{name}-planted.txt").write_text("".join(f"{column + 1}\n" for column in data.planted))
    (folder / f"{name}-labels.txt").write_text("\n".join(labels) + "\n")
    rows = (f"{cell},{label}\n" for cell, label in zip(cells, labels, strict=True))
    (folder / f"{name}-labels.csv").write_text("barcode,label\n" + "".join(rows))
    sparse.save_npz(paths["NPZ"][0], X, compressed=False)
    _write_h5ad(data, cells, genes, paths["h5ad"][0])
    _write_libsvm(data, paths["LIBSVM"][0])
    _write_10x(X, cells, genes, paths["Matrix Market"][0])


def _write_h5ad(data: Counts, cells: list[str], genes: list[str], path: Path) -> None:
    with h5py.File(path, "w") as file:
        for part in ("data", "indices", "indptr"):
            file[f"X/{part}"] = getattr(data.X, part)
        file["X"].attrs.update({"encoding-type": "csr_matrix", "shape": data.X.shape})
        file["obs/_index"], file["var/_index"] = cells, genes
        file["obs/cell_type/codes"], file["obs/cell_type/categories"] = data.y, CLASSES.tolist()
        file["obs"].attrs.update({"_index": "_index", "column-order": ["cell_type"]})
        file["var"].attrs["_index"] = "_index"


def _write_libsvm(data: Counts, path: Path) -> None:
    with path.open("w") as file:
        for span in spans(len(data.y), 1, 1000):
            some = data.X[span]
            parts = (pa.array(part).cast(pa.string()) for part in (some.indices + 1, some.data))
            pairs = pa.ListArray.from_arrays(some.indptr, pc.binary_join_element_wise(*parts, ":"))
            lines = pc.binary_join(pairs, " ").to_pylist()
            file.writelines(f"{label} {line}\n" for label, line in zip(data.y[span], lines, strict=True))


def _write_10x(X: sparse.csr_array, cells: list[str], genes: list[str], folder: Path) -> None:
    """As Cell Ranger does: genes by cells, and gzipped."""
    folder.mkdir(exist_ok=True)
    features = [f"ENSG{place:011}\t{gene}\tGene Expression" for place, gene in enumerate(genes)]
    for name, lines in (("features", features), ("barcodes", cells)):
        (folder / f"{name}.tsv.gz").write_bytes(gzip.compress("\n".join([*lines, ""]).encode()))
    with gzip.open(folder / "matrix.mtx.gz", "wb", compresslevel=1) as file:
        io.mmwrite(file, X.T.astype(np.int32), symmetry="general")


def write_all(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, size in SIZES.items():
        write(counts(*size), folder, name)


if __name__ == "__main__":
    write_all(Path(sys.argv[1]))
