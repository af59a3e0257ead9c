"""Checks that reading a stranger's NPY or NPZ file cannot take far more memory than the file has bytes."""

import json
import math
import zipfile
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy

from fsdash.ingest.limits import check_memory, check_shape
from fsdash.study.storage.store import COLUMNS_SUFFIX
from fsdash.validation import require

_LARGEST_JSON_BYTES = 100 << 20
_JSON_SWELLING = 30  # "[]," takes about this many times its length as a Python list


def check_matrix_file(path: Path) -> None:
    """A dense matrix, or the values or the columns of a sparse one."""
    with path.open("rb") as file:
        shape, dtype = _declared(file, path.stat().st_size)
    if path.suffix == COLUMNS_SUFFIX:
        require(len(shape) == 1 and dtype == np.int32, "the sparse matrix's columns are not indices")
        return
    require(len(shape) in (1, 2) and dtype in (np.float32, np.float64), "the data is not a matrix of floats")
    if len(shape) == 2:
        check_shape(*shape)


def check_tree_file(path: Path) -> None:
    """A file as `write_tree` writes it."""
    size = path.stat().st_size
    with zipfile.ZipFile(path) as archive:
        members = archive.infolist()
        require(all(each.compress_type == zipfile.ZIP_STORED for each in members), "an array is compressed")
        require(sum(member.compress_size for member in members) <= size, "arrays overlap")
        for member in members:
            require(member.file_size == member.compress_size, "an array is not as long as it says")
            require(member.filename.endswith(".npy"), "a result holds something other than arrays")
            with archive.open(member) as file:
                _declared(file, member.file_size)
        json_size = archive.getinfo("json.npy").file_size
    require(json_size <= _LARGEST_JSON_BYTES, "a result is too long")
    check_memory(2 * size + _JSON_SWELLING * json_size, "The study holds a large result")
    referred: set[str] = set()

    def note(item: dict[str, Any]) -> None:
        # Each reference loads its array anew.
        if isinstance(reference := item.get("$array"), list) and len(item) == 1:
            require(str(reference) not in referred, "an array is used twice")
            referred.add(str(reference))

    with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
        json.loads(arrays["json"].tobytes(), object_hook=note)


def _declared(file: IO[bytes], size: int) -> tuple[tuple[int, ...], np.dtype[Any]]:
    require(npy.read_magic(file) == (1, 0), "an array has an unknown layout")
    shape, _, dtype = npy.read_array_header_1_0(file)
    require(dtype.kind in "biufU" and dtype.itemsize, "an array holds neither numbers nor text")
    # An empty array can declare a huge side too, and be looped over.
    fits = all(0 <= side <= size for side in shape)
    require(
        fits and file.tell() + math.prod(shape) * dtype.itemsize == size,
        f"an array of shape {shape} is not as long as it says",
    )
    return shape, dtype
