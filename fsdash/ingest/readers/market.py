"""Matrix Market, with the files beside it that name its features and its samples."""

import csv
import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import numpy as np
from scipy.io import mminfo, mmread

from fsdash.data.matrix import Matrix, is_sparse
from fsdash.errors import InputError
from fsdash.ingest.companions import companions
from fsdash.ingest.limits import check_memory, check_sparse
from fsdash.ingest.options import LoadOptions
from fsdash.ingest.readers.arrays import read_arrays
from fsdash.ingest.readers.numpy_files import check_declared, fields_of
from fsdash.ingest.readers.packing import is_packed, unpack
from fsdash.ingest.readers.text import open_text, recognise_encoding
from fsdash.ingest.table.cells import number
from fsdash.ingest.table.precision import narrowed
from fsdash.ingest.table.table import Table
from fsdash.progress import Progress
from fsdash.wording import counted, listing

_BLOCK = 1 << 20
_HEADING = re.compile(
    r"|x|0|v1|.*(id|index|name|symbol|gene|feature|word|term|barcode|cell|sample|document)s?", re.IGNORECASE
)


def read_market(path: Path, origin: Path, options: LoadOptions, progress: Progress) -> Table:
    """`origin` is where the file was before it was unpacked."""
    shape, beside = _checked_shape(path), companions(origin)
    labels = beside.pop("labels", None)
    lines = {kind: _lines(file, shape, options, progress) for kind, file in beside.items()}
    turn = _are_in_rows(lines, *shape) if options.transpose is None else options.transpose
    arrays = {"X": _matrix(path, by_column=bool(turn))}
    # A list of genes has an id and then a symbol, which is the better name.
    names = _text_columns(lines.get("features", []))[:2]
    arrays |= {"feature_names": names[-1]} if names else {}
    arrays |= {"ids": _text_columns(lines["samples"])[0]} if "samples" in lines else {}
    table = read_arrays(arrays, LoadOptions(transpose=turn))
    if len(names) > 1 and table.named:
        table.describe(dict(zip(table.names, names[0], strict=False)))
    if beside:
        table.notes.append(f"The names are from {listing([file.name for file in beside.values()])}.")
    table.label_file = (labels.name, labels.read_bytes()) if labels else None
    return table


@contextmanager
def _opened(path: Path) -> Iterator[SimpleNamespace]:
    """SciPy's reader crashes on a last line without its end, and on seeking in a file that has been closed."""
    with path.open("rb") as file:
        # As an integer, it would read R's 2e+05 as 2.
        banner = re.sub(rb"(?i)(unsigned-)?integer", b"real", file.readline(_BLOCK).removeprefix(BOM_UTF8))
        first, last = BytesIO(banner), BytesIO(b"\n")
        yield SimpleNamespace(read=lambda size: first.read(size) or file.read(size) or last.read(size))


def _check_characters(path: Path) -> None:
    """SciPy's reader would take 1,5 for 1, and crash on a zero byte."""
    with path.open("rb") as file:
        while (line := file.readline(_BLOCK)) and not line.lstrip()[:1].isdigit():
            pass  # comments
        while block := file.read(_BLOCK):
            if b"\0" in block:
                raise InputError("The file is damaged: it has zero bytes. Save or download it again.")
            if b"," in block:
                raise InputError(
                    "The file has commas. Save it with decimal points, and spaces between numbers."
                )


def _checked_shape(path: Path) -> tuple[int, int]:
    with _opened(path) as stream:
        rows, columns, stored, layout, *_ = mminfo(stream)
    if layout == "array":
        check_declared((rows, columns), itemsize=8)
    else:
        check_sparse(max(rows, columns), min(rows, columns), stored)
    if stored > path.stat().st_size:
        raise InputError(f"The file declares {stored:,} values, but is cut short. Save or download it again.")
    return rows, columns


def _matrix(path: Path, by_column: bool) -> Matrix:
    _check_characters(path)
    with _opened(path) as stream:
        matrix = fields_of("X", mmread(stream, spmatrix=False))["X"]
    if not is_sparse(matrix):
        return matrix
    matrix.data = narrowed(matrix.data)
    return matrix.tocsc() if by_column else matrix.tocsr()


def _are_in_rows(lines: dict[str, list[list[str]]], rows: int, columns: int) -> bool | None:
    """Whether the features are the matrix's rows. None where no names show it."""
    if "features" in lines:
        return len(lines["features"]) == rows
    return len(lines["samples"]) == columns if lines else None


def _lines(path: Path, shape: tuple[int, int], options: LoadOptions, progress: Progress) -> list[list[str]]:
    """One for each row of the matrix, or for each column."""
    with TemporaryDirectory(prefix="fsdash-") as folder:
        with path.open("rb") as file:
            start = file.read(1024)
        plain = unpack(path, start, Path(folder), progress.quiet()) if is_packed(start) else path
        check_memory(20 * plain.stat().st_size, f"{path.name!r} is large")
        encoding = options.encoding or recognise_encoding(plain)[0]
        with open_text(plain, LoadOptions(encoding=encoding)) as stream:
            texts = list(islice(filter(str.strip, stream), max(shape) + 2))
    separator = next((mark for mark in "\t,;" if all(mark in text for text in texts)), "\t")
    # In a plain list, a word may be a quotation mark.
    rows = csv.reader(
        texts, delimiter=separator, quoting=csv.QUOTE_NONE if separator == "\t" else csv.QUOTE_MINIMAL
    )
    lines = [[_unquoted(cell.strip()) for cell in row] for row in rows]
    if len(lines) in shape:
        return lines
    if len(lines) - 1 in shape and any(map(_HEADING.fullmatch, lines[0])):
        return lines[1:]
    count = "more names" if len(lines) > max(shape) + 1 else counted(len(lines), "name")
    raise InputError(
        f"The matrix is {shape[0]:,} x {shape[1]:,}, but {path.name!r} beside it has {count}. Put the file "
        "that belongs to it there, or move this one away."
    )


def _unquoted(cell: str) -> str:
    return cell[1:-1] if len(cell) > 2 and cell[0] == cell[-1] == '"' else cell


def _text_columns(lines: list[list[str]]) -> list[np.ndarray]:
    """Without those of numbers, such as R's row numbers or a word's count, unless there are no others."""
    columns = [np.array(cells, dtype=object) for cells in zip(*lines, strict=False)]
    texts = [cells for cells in columns if np.isnan([number(cell) for cell in cells[-50:]]).any()]
    return texts or columns[:1]
