"""MAT files up to version 7. Version 7.3 is HDF5."""

from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from fsdash.errors import InputError
from fsdash.ingest.limits import check_sparse
from fsdash.ingest.options import LoadOptions
from fsdash.ingest.readers.arrays import read_arrays
from fsdash.ingest.readers.numpy_files import can_pass_over, check_declared, fields_of, note_passed_over
from fsdash.ingest.table.table import Table
from fsdash.progress import Progress


def read_matlab(path: Path, options: LoadOptions, progress: Progress) -> Table:
    from scipy.io import loadmat, whosmat

    with path.open("rb") as file:
        variables = whosmat(file)
        has_choice = sum(len(shape) > 1 and min(shape) > 1 for _, shape, _ in variables) > 1
        passed = [
            name for name, shape, _ in variables if has_choice and can_pass_over(name, shape, False, options)
        ]
        for name, shape, kind in variables:
            if name not in passed and kind == "sparse":
                check_sparse(max(shape), min(shape), stored=0)  # the file does not say how many
            elif name not in passed:
                check_declared(shape, itemsize=8)
        progress.update(0.1)
        wanted = [name for name, _, _ in variables if name not in passed]
        found = _flattened(loadmat(file, simplify_cells=True, variable_names=wanted))
    passed += [
        name for name, array in found.items() if can_pass_over(name, (), array.dtype.kind == "c", options)
    ]
    arrays = {
        key: array
        for name in found
        if name not in passed
        for key, array in fields_of(name, found[name]).items()
    }
    if not arrays and variables:
        raise InputError(
            "The file holds no plain matrix. If it holds a MATLAB table, save that with writetable; or save "
            "arrays X and Y."
        )
    table = read_arrays(arrays, options)
    table.column_major = True
    note_passed_over(table, passed)
    return table


def _flattened(struct: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    arrays: dict[str, Any] = {}
    for name, value in struct.items():
        if name.startswith("__"):
            continue
        if isinstance(value, dict):
            arrays |= _flattened(value, f"{prefix}{name}/")
        elif sparse.issparse(value) or (
            type(value) is np.ndarray and (value.dtype != object or _holds_scalars(value))
        ):
            arrays[prefix + name] = value
    return arrays


def _holds_scalars(cell_array: np.ndarray) -> bool:
    """Also turns MATLAB's empty cells into missing values."""
    for index, cell in np.ndenumerate(cell_array):
        if isinstance(cell, np.ndarray) and cell.size == 0:
            cell_array[index] = None
        elif not np.isscalar(cell):
            return False
    return True
