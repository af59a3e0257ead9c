"""NPY and NPZ. An array of Python objects is a pickle, and is never opened."""

import math
import zipfile
from pathlib import Path
from typing import IO

import numpy as np
from numpy.lib import format as npy
from scipy import sparse

from fsdash.errors import InputError
from fsdash.ingest.limits import check_memory, check_shape
from fsdash.ingest.names import hint
from fsdash.ingest.options import LoadOptions
from fsdash.ingest.readers.arrays import is_named_as_matrix, read_arrays
from fsdash.ingest.table.table import Table
from fsdash.progress import Progress
from fsdash.wording import listing

_PICKLED = "Python objects, which fsdash never opens, since they can run code. Save text with astype(str)."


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
        for done, member in enumerate(members):
            progress.update(done / len(members))
            name = member.filename.removesuffix(".npy")
            with archive.open(member) as file:
                array = load_array(file, member.file_size)
            if array is None:
                pickled.append(name)
            else:
                arrays |= fields_of(name, array)
    if {"format", "shape", "data"} <= set(arrays):
        check_shape(*map(int, arrays["shape"]))
        return read_arrays({"X": sparse.load_npz(path)}, options)
    if pickled and not any(array.ndim > 1 for array in arrays.values()):
        raise InputError(f"{listing(pickled)} in this file holds {_PICKLED}")
    table = read_arrays(arrays, options)
    if pickled:
        table.notes.append(f"Skipped {listing(pickled)}: {_PICKLED}")
    if labels := [name for name in pickled if hint(name) == "label" or name.startswith("y_")]:
        table.lost_labels = f"The labels in {labels[0]!r} are {_PICKLED}"
    return table


def load_array(file: IO[bytes], size: int) -> np.ndarray | None:
    """None for a pickle. `size` is how many bytes the file has."""
    read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    shape, _, dtype = read_header(file)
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


def fields_of(name: str, array: np.ndarray) -> dict[str, np.ndarray]:
    """A record array is one array a field."""
    if array.dtype.kind == "c":
        raise InputError(f"{name!r} holds complex numbers. Save their magnitudes, or both parts as columns.")
    return {field: array[field] for field in array.dtype.names} if array.dtype.names else {name: array}
