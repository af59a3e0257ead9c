"""HDF5 and the formats built on it: MATLAB 7.3, AnnData's h5ad and Cell Ranger's matrices."""

from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pandas as pd
from scipy import sparse

from fsdash.errors import InputError
from fsdash.ingest.limits import check_sparse
from fsdash.ingest.options import LoadOptions
from fsdash.ingest.readers.arrays import read_arrays
from fsdash.ingest.readers.frames import read_frame
from fsdash.ingest.readers.numpy_files import can_pass_over, check_declared, fields_of, note_passed_over
from fsdash.ingest.readers.sheets import chosen_sheet
from fsdash.ingest.table.cells import spell
from fsdash.ingest.table.orientation import DESCRIBES
from fsdash.ingest.table.table import Table
from fsdash.progress import Progress

_ELSEWHERE = "is stored in another file. Save everything in one file."


def read_hdf5(path: Path, options: LoadOptions, progress: Progress) -> Table:
    with h5py.File(path, "r", locking=False) as file:
        if outside := file.visititems_links(
            lambda name, link: name if isinstance(link, h5py.ExternalLink) else None
        ):
            raise InputError(f"{outside!r} {_ELSEWHERE}")
        if "obs" in file and "var" in file:
            return _read_anndata(file, options)
        if all(f"matrix/{key}" in file for key in ("barcodes", "features", "indptr")):
            return _read_cell_ranger(file["matrix"])
        nodes: dict[str, Any] = {}
        file.visititems(
            lambda name, node: None if name.startswith(("#", "media_")) else nodes.update({name: node})
        )
        if frames := [name for name, node in nodes.items() if "pandas_type" in node.attrs]:
            name = chosen_sheet(options, frames) or frames[0]
            table = read_frame(_pandas_frame(nodes[name]), options, progress)
            table.sheets, table.sheet = frames, name
            return table
        shapes = {name: _shape(node) for name, node in nodes.items()}
        has_choice = sum(len(shape) > 1 and min(shape) > 1 for shape in shapes.values()) > 1
        arrays, passed = {}, []
        for done, (name, node) in enumerate(nodes.items()):
            progress.update(done / len(nodes))
            shape = shapes[name]
            is_complex = isinstance(node, h5py.Dataset) and node.dtype.names == ("real", "imag")
            if has_choice and can_pass_over(name, shape, is_complex, options):
                passed.append(name)
            elif "MATLAB_sparse" in node.attrs:
                arrays[name] = _sparse(sparse.csc_array, [node[key] for key in ("data", "ir", "jc")], shape)
            elif isinstance(node, h5py.Dataset) and "MATLAB_sparse" not in node.parent.attrs:
                arrays |= fields_of(name, _matlab(node) if "MATLAB_class" in node.attrs else _values(node))
        table = read_arrays(arrays, options)
        note_passed_over(table, passed)
        table.column_major = any("MATLAB_class" in node.attrs for node in nodes.values())
    table.format = "MATLAB 7.3" if table.column_major else ""
    return table


def _shape(node: Any) -> tuple[int, ...]:
    if "MATLAB_sparse" in node.attrs:
        return int(node.attrs["MATLAB_sparse"]), len(node["jc"]) - 1
    return getattr(node, "shape", None) or ()


def _values(node: h5py.Dataset) -> np.ndarray:
    check_declared(node.shape or (), node.dtype.itemsize)
    return _read(node)


def _read(node: h5py.Dataset) -> np.ndarray:
    if node.external or node.is_virtual:
        raise InputError(f"{node.name!r} {_ELSEWHERE}")
    return np.asarray(node[()])


def _sparse(kind: type, parts: list[h5py.Dataset], shape: tuple[int, ...]) -> Any:
    check_sparse(shape[0], shape[1], max(part.size for part in parts))
    return kind(tuple(map(_read, parts)), shape=shape)


def _matlab(node: h5py.Dataset) -> np.ndarray:
    """MATLAB stores its axes in reverse, text as UTF-16 codes, and a cell as a reference."""
    if node.attrs.get("MATLAB_empty"):
        return np.array("")
    values, kind = _values(node).T, spell(node.attrs["MATLAB_class"])
    if kind == "char":
        return np.array(
            [row.astype("<u2").tobytes().decode("utf-16-le", "backslashreplace") for row in values]
        )
    if kind != "cell":
        return values
    cells = np.full(values.shape, None)
    for index, reference in np.ndenumerate(values):
        cell = node.file[reference]
        if isinstance(cell, h5py.Dataset) and cell.dtype != object and (content := _matlab(cell)).size == 1:
            cells[index] = content.item()
    return cells


def _read_anndata(file: h5py.File, options: LoadOptions) -> Table:
    matrices = [name for name in ("X", "raw/X") if name in file]
    matrices += [f"layers/{name}" for name in file.get("layers", [])]
    if not matrices:
        raise InputError("The AnnData file holds no matrix. Save it again with X.")
    name = chosen_sheet(options, matrices) or matrices[0]
    node = file[name]
    if isinstance(node, h5py.Dataset):
        matrix = _values(node)
    else:
        layout = spell(node.attrs.get("encoding-type", node.attrs.get("h5sparse_format")))
        shape = tuple(map(int, node.attrs.get("shape", node.attrs.get("h5sparse_shape"))))
        parts = [node[key] for key in ("data", "indices", "indptr")]
        matrix = _sparse(sparse.csc_array if layout.startswith("csc") else sparse.csr_array, parts, shape)
    genes, about_genes = _anndata_frame(file["raw/var" if name == "raw/X" else "var"])
    cells, annotations = _anndata_frame(file["obs"])
    if matrix.shape != (len(cells), len(genes)):
        raise InputError("The AnnData file's matrix does not match its cells and genes. Save it again.")
    table = read_arrays({"X": matrix, "feature_names": genes}, LoadOptions(transpose=False))
    if described := next(filter(DESCRIBES.search, about_genes), None):
        table.describe(dict(zip(table.names, about_genes[described], strict=True)))
    ids = table.attach({"cell": cells} | annotations)[0]
    table.declared[ids] = ("id", "the cells' names")
    table.format, table.sheets, table.sheet, table.can_flip = "AnnData", matrices, name, False
    return table


def _read_cell_ranger(group: h5py.Group) -> Table:
    parts = [group[key] for key in ("data", "indices", "indptr")]
    genes, cells = map(int, _values(group["shape"]))
    arrays = {"X": _sparse(sparse.csr_array, parts, (cells, genes))}
    arrays |= {"feature_names": _values(group["features/name"]), "ids": _values(group["barcodes"])}
    table = read_arrays(arrays, LoadOptions(transpose=False))
    table.describe(dict(zip(table.names, _values(group["features/id"]), strict=False)))
    table.format, table.can_flip = "Cell Ranger HDF5", False
    return table


def _anndata_frame(node: Any) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Its index, and its columns."""
    if isinstance(node, h5py.Dataset):  # before AnnData 0.7
        columns = fields_of("index", _values(node))
        for name, codes in columns.items():
            if f"uns/{name}_categories" in node.file:
                columns[name] = _decoded(codes, node.file[f"uns/{name}_categories"])
        return columns.pop(next(iter(columns))), columns
    order = [spell(name) for name in node.attrs.get("column-order", [])]
    return _anndata_column(node, spell(node.attrs["_index"])), {n: _anndata_column(node, n) for n in order}


def _anndata_column(frame: h5py.Group, name: str) -> np.ndarray:
    node = frame[name]
    if isinstance(node, h5py.Dataset):
        is_coded = f"__categories/{name}" in frame
        return _decoded(_values(node), frame[f"__categories/{name}"]) if is_coded else _values(node)
    if "codes" in node:
        return _decoded(_values(node["codes"]), node["categories"])
    return np.where(_values(node["mask"]), "", _values(node["values"]).astype(object))


def _decoded(codes: np.ndarray, levels: Any) -> np.ndarray:
    """The code -1 is a missing value."""
    names = _values(levels if isinstance(levels, h5py.Dataset) else levels["values"])
    return np.append(names.astype(object), [None])[codes]


def _pandas_frame(group: h5py.Group) -> pd.DataFrame:
    """pandas' fixed format, which stores numbers in plain blocks and everything else as pickles."""
    blocks = [name.removesuffix("_values") for name in group if name.endswith("_values")]
    if not blocks or any(group[f"{block}_values"].dtype.kind not in "biuf" for block in blocks):
        raise InputError(
            "pandas stored this table's text as pickles, which fsdash never opens. Save it with to_parquet."
        )
    parts = [
        pd.DataFrame(_values(group[f"{block}_values"]), columns=map(spell, _values(group[f"{block}_items"])))
        for block in blocks
    ]
    return pd.concat(parts, axis=1)[[spell(name) for name in _values(group["axis0"])]]
