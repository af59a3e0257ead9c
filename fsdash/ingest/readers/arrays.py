"""Makes a table of named arrays, whichever container they came from."""

import math
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import sparse

from fsdash.errors import InputError
from fsdash.ingest.limits import check_shape
from fsdash.ingest.names import hint
from fsdash.ingest.options import LoadOptions
from fsdash.ingest.readers.frames import TableBuilder
from fsdash.ingest.readers.sheets import chosen_sheet
from fsdash.ingest.table.cells import spell
from fsdash.ingest.table.table import Table, check_size
from fsdash.wording import listing

_MATRIX = re.compile(r"(.*/)?(x|data|features?|feats?|fea|matrix|inputs?|embeddings?|images)", re.IGNORECASE)
_BY_COLUMN = re.compile(
    r"(.*/)?((feature|column|var|gene|attribute)_?(name|id|label)s?|columns|genes|features)", re.IGNORECASE
)
_CLASS_NAMES = ("target_names", "class_names", "label_names", "classes")
_PART = re.compile(r"(?:^|(?<=[a-z])|[_/-])(train|valid|val|test)(?:ing|ation)?(?:$|[_/-]|(?=[xy]$))", re.I)
_DECLARED = {"ids": "id", "groups": "group", "clips": "clip", "split": "split"}


def read_arrays(arrays: Mapping[str, Any], options: LoadOptions) -> Table:
    """Each value is a NumPy array or a sparse matrix whose size has been checked."""
    arrays = _joined_parts({name: _squeezed(array) for name, array in arrays.items()})
    matrices = [name for name, array in arrays.items() if array.ndim >= 2 and array.dtype.kind in "biuf"]
    matrices = matrices or [name for name, array in arrays.items() if array.ndim == 2]
    if not matrices:
        return _read_vectors(arrays, options)
    name = chosen_sheet(options, matrices) or max(matrices, key=lambda name: _likeness(name, arrays))
    matrix = arrays.pop(name)
    flip = options.transpose if options.transpose is not None else _labels_run_across(matrix, arrays)
    if flip and matrix.ndim > 2:
        matrix = np.moveaxis(matrix, -1, 0)
    elif flip:
        matrix = matrix.T
    table = _matrix_table(matrix, arrays, options)
    table.transposed, table.sheets, table.sheet = flip, matrices, name
    _attach_vectors(table, {key: arrays[key] for key in arrays if key != name})
    return table


def is_named_as_matrix(name: str) -> bool:
    return _MATRIX.fullmatch(name) is not None


def _is_label(path: str) -> bool:
    return hint(path.rpartition("/")[2]) == "label"


def _likeness(name: str, arrays: Mapping[str, Any]) -> tuple[bool, bool, bool, bool, int]:
    """How much a matrix looks like the data. A workspace may hold larger ones, such as an image or distances."""
    shape = arrays[name].shape
    vectors = {key: array for key, array in arrays.items() if array.ndim == 1 and len(array) > 1}
    fitting = [key for key, vector in vectors.items() if len(vector) in (shape[0], shape[-1])]
    labelled = any(_is_label(key) for key in fitting)
    may_be_data = not _is_label(name)
    if is_named_as_matrix(name):
        return True, labelled, True, True, math.prod(shape)
    is_square = shape == (shape[0], shape[0])
    return (
        False,
        labelled and may_be_data,
        bool(fitting) and may_be_data,
        bool(fitting) and not is_square,
        math.prod(shape),
    )


def _squeezed(array: Any) -> Any:
    """MATLAB has no vectors, only matrices one row high or one column wide."""
    is_vector = array.ndim == 2 and 1 in array.shape
    return (array.toarray() if sparse.issparse(array) else array).ravel() if is_vector else array


def _joined_parts(arrays: dict[str, Any]) -> dict[str, Any]:
    """X_train, X_test, y_train and y_test become X, y and a split."""
    stems: dict[str, dict[str, str]] = {}
    for name in arrays:
        if match := _PART.search(name):
            stems.setdefault(_PART.sub("", name, count=1) or "X", {})[match[1].lower()] = name
    stems = {stem: parts for stem, parts in stems.items() if "train" in parts and stem not in arrays}
    # A test part that lacks its labels cannot be scored, and is left out.
    order = [
        part for part in ("train", "val", "valid", "test") if all(part in parts for parts in stems.values())
    ]
    for stem, parts in stems.items():
        pieces = [arrays[parts[part]] for part in order]
        if len({piece.shape[1:] for piece in pieces}) > 1 or not all(piece.ndim for piece in pieces):
            continue
        for part in order:
            del arrays[parts[part]]
        arrays[stem] = sparse.vstack(pieces) if sparse.issparse(pieces[0]) else np.concatenate(pieces)
        if pieces[0].ndim > 1 and len(order) > 1:
            arrays["split"] = np.repeat(order, [piece.shape[0] for piece in pieces])
    return arrays


def _labels_run_across(matrix: Any, arrays: Mapping[str, Any]) -> bool | None:
    """None where no other array shows which way the matrix lies."""
    vectors = {name: array for name, array in arrays.items() if array.ndim == 1}
    labels = [array for name, array in vectors.items() if _is_label(name)]
    others = [array for name, array in vectors.items() if not _BY_COLUMN.fullmatch(name) and name != "blocks"]
    for lengths in ({len(array) for array in group} for group in (labels, others)):
        if matrix.shape[0] in lengths or matrix.shape[-1] in lengths:
            return matrix.shape[0] not in lengths
    return None


def _matrix_table(matrix: Any, arrays: dict[str, Any], options: LoadOptions) -> Table:
    rows, width = matrix.shape[0], math.prod(matrix.shape[1:])
    check_size(matrix, rows, width, bytes_a_cell=4)
    if rows == 0 or width == 0:
        raise InputError("The matrix is empty. Save it again with its data.")

    def by_column(name: str) -> list[str] | None:
        return (
            list(map(spell, arrays.pop(name))) if name in arrays and arrays[name].shape == (width,) else None
        )

    names = next(
        (found for key in list(arrays) if _BY_COLUMN.fullmatch(key) and (found := by_column(key))), None
    )
    if sparse.issparse(matrix):
        # Conversions trust the indices, and wrong ones would write outside their arrays.
        if hasattr(matrix, "check_format"):
            matrix.check_format()
        table = Table.of(matrix, names)
    elif matrix.dtype.kind in "biuf":
        table = Table.of(matrix.reshape(rows, width), names)
    else:
        builder = TableBuilder(names or [""] * width, options, named=names is not None)
        builder.add_cells(matrix.tolist())
        table = builder.table()
    picture = [side for side in matrix.shape[1:] if side > 1]
    table.image_shape = picture if len(picture) == 2 else None
    if blocks := by_column("blocks"):
        table.blocks = dict(zip(table.names, blocks, strict=True))
    return table


def _attach_vectors(table: Table, arrays: dict[str, Any]) -> None:
    class_names = next((arrays[key] for key in _CLASS_NAMES if key in arrays), np.empty(0))
    columns: dict[str, Any] = {}
    unused = []
    for name, array in arrays.items():
        if array.ndim == 2 and _is_label(name) and array.shape[0] == table.n_rows and array.shape[1] < 1000:
            columns |= _label_columns(name, array.toarray() if sparse.issparse(array) else array)
        elif array.shape == (table.n_rows,):
            columns[name] = array
        elif array.ndim and array is not class_names:
            unused.append(f"{name} ({' x '.join(map(str, array.shape))})")
            if _is_label(name):
                table.lost_labels = (
                    f"The matrix has {table.n_rows:,} rows, but {name!r} has {array.shape[0]:,} labels. "
                    "Save one label a row, or flip the matrix."
                )
    labels = [name for name in columns if _is_label(name)]
    codes: Any = columns[labels[0]] if labels else np.empty(0)
    if (
        class_names.ndim == 1
        and codes.dtype.kind in "iu"
        and codes.min() == 0
        and codes.max() < len(class_names)
    ):
        columns[labels[0]] = class_names[codes]
    others = [name for name in columns if name not in _DECLARED]
    for name, given in zip(columns, table.attach(columns), strict=True):
        if name in _DECLARED:
            table.declared[given] = (_DECLARED[name], f"the file's array {name!r}")
        elif [name] in (labels[:1], others):
            table.declared[given] = ("label", "the file's array of labels")
    if unused:
        table.notes.append(f"Not used, since the matrix has {table.n_rows:,} rows: {listing(unused)}.")


def _label_columns(name: str, array: np.ndarray) -> dict[str, np.ndarray]:
    marks = array == 1
    if (marks.sum(axis=1) == 1).all() and len(np.unique(array)) == 2:
        return {name: marks.argmax(axis=1)}
    return {f"{name} {place + 1}": column for place, column in enumerate(array.T)}


def _read_vectors(arrays: dict[str, Any], options: LoadOptions) -> Table:
    """One array a column, as in a file of labels."""
    lengths = [len(array) for array in arrays.values() if array.ndim == 1 and len(array)]
    if not lengths:
        raise InputError("The file holds no matrix of numbers. Save the features as X and the labels as y.")
    rows = max(lengths, key=lengths.count)
    columns = {name: array for name, array in arrays.items() if array.shape == (rows,)}
    check_shape(rows, len(columns), bytes_a_cell=60)
    builder = TableBuilder(list(columns), options)
    builder.add_cells(list(zip(*(array.tolist() for array in columns.values()), strict=True)))
    return builder.table()
