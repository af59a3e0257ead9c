"""NPY and NPZ. An array of Python objects is a pickle, and is never opened."""

import math
import zipfile
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy
from scipy import sparse

from fsdash.errors import InputError
from fsdash.ingest.limits import check_memory, check_shape, check_sparse
from fsdash.ingest.names import hint
from fsdash.ingest.options import LoadOptions
from fsdash.ingest.readers.arrays import is_named_as_matrix, read_arrays
from fsdash.ingest.table.table import Table
from fsdash.progress import Progress
from fsdash.wording import listing

_PICKLED = "Python objects, which fsdash never opens, since they can run code. Save text with astype(str)."
_SPARSE_PARTS = {
    "format",
    "shape",
    "data",
    "indices",
    "indptr",
    "row",
    "col",
    "coords",
    "offsets",
    "_is_array",
}


def read_npy(path: Path, options: LoadOptions, progress: Progress) -> Table:
    with path.open("rb") as file:
        array = load_array(file, path.stat().st_size)
    if array is None:
        raise InputError(f"The file holds {_PICKLED}")
    return read_arrays(fields_of("X", array), options)


def read_npz(path: Path, options: LoadOptions, progress: Progress) -> Table:
    arrays: dict[str, np.ndarray] = {}
    pickled = []
    with zipfile.ZipFile(path) as archive:
        members = [member for member in archive.infolist() if not member.filename.startswith("media_")]
        named = {member.filename.removesuffix(".npy"): member for member in members}
        if {"shape", "data"} <= set(named) and {"format", "indptr"} & set(named):
            parts = {name: named.pop(name) for name in _SPARSE_PARTS & set(named)}
            arrays["X"] = _sparse_matrix(path, archive, parts)
        for done, (name, member) in enumerate(named.items()):
            progress.update(done / len(named))
            with archive.open(member) as file:
                array = load_array(file, member.file_size)
            if array is None:
                pickled.append(name)
            else:
                arrays |= fields_of(name, array)
    if pickled and not any(array.ndim > 1 for array in arrays.values()):
        raise InputError(f"{listing(pickled)} in this file holds {_PICKLED}")
    table = read_arrays(arrays, options)
    if pickled:
        table.notes.append(f"Skipped {listing(pickled)}: {_PICKLED}")
    if labels := [name for name in pickled if hint(name) == "label" or name.startswith("y_")]:
        table.lost_labels = f"The labels in {labels[0]!r} are {_PICKLED}"
    return table


def _sparse_matrix(path: Path, archive: zipfile.ZipFile, parts: dict[str, zipfile.ZipInfo]) -> Any:
    """As scipy's `save_npz` writes it, or as people save its three arrays and its shape."""
    check_memory(sum(member.file_size for member in parts.values()), "The sparse matrix is large")
    with archive.open(parts["data"]) as file:
        stored = math.prod(_header(file)[0])
    with np.load(path, allow_pickle=False) as arrays:
        shape = tuple(map(int, arrays["shape"]))
        check_sparse(max(shape), min(shape), stored)
        if "format" in parts:
            return fields_of("X", sparse.load_npz(path))["X"]
        kind = sparse.csr_array if len(arrays["indptr"]) == shape[0] + 1 else sparse.csc_array
        return kind((arrays["data"], arrays["indices"], arrays["indptr"]), shape=shape)


def _header(file: IO[bytes]) -> tuple[tuple[int, ...], np.dtype[Any]]:
    read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    shape, _, dtype = read_header(file)
    return shape, dtype


def load_array(file: IO[bytes], size: int) -> np.ndarray | None:
    """None for a pickle. `size` is how many bytes the file has."""
    shape, dtype = _header(file)
    if dtype.hasobject:
        return None
    check_declared(shape, dtype.itemsize)
    if math.prod(shape) * dtype.itemsize > size:
        raise InputError(f"The file declares an array of shape {shape}, but is cut short. Save it again.")
    file.seek(0)
    return npy.read_array(file, allow_pickle=False)


def check_declared(shape: tuple[int, ...], itemsize: int) -> None:
    if shape:
        # The longer side counts as the rows, since the matrix may lie either way.
        longer, shorter = sorted((shape[0], math.prod(shape[1:])), reverse=True)
        check_shape(longer, shorter, bytes_a_cell=itemsize + 4)
    else:
        check_memory(itemsize, "The file declares a huge value")


def can_pass_over(name: str, shape: tuple[int, ...], is_complex: bool, options: LoadOptions) -> bool:
    """Whether this variable of a workspace cannot be read, and nothing says that it is the data."""
    unreadable = is_complex
    try:
        check_declared(shape, itemsize=8)
    except InputError:
        unreadable = True
    return unreadable and not is_named_as_matrix(name) and name != options.sheet


def note_passed_over(table: Table, names: list[str]) -> None:
    if names:
        table.notes.append(f"Not read, being too large or of complex numbers: {listing(names)}.")


def fields_of(name: str, array: Any) -> dict[str, Any]:
    """A record array is one array a field."""
    if array.dtype.kind == "c":
        raise InputError(f"{name!r} holds complex numbers. Save their magnitudes, or both parts as columns.")
    return {field: array[field] for field in array.dtype.names} if array.dtype.names else {name: array}
