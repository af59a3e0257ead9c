"""Tells a source's format from its content, and hands it to its reader."""

import codecs
import dataclasses
import re
import zipfile
from collections.abc import Callable
from functools import partial
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeAlias

import pandas as pd

from fsdash.data import samples
from fsdash.errors import Cancelled, InputError
from fsdash.ingest.companions import companions, is_named_as_market
from fsdash.ingest.layouts.applying import apply_layout
from fsdash.ingest.limits import check_bytes
from fsdash.ingest.options import LoadOptions
from fsdash.ingest.readers import (
    arff,
    cls,
    delimited,
    excel,
    frames,
    geo,
    libsvm,
    matlab,
    numpy_files,
    orange,
    papers,
    parquet,
    statistics,
)
from fsdash.ingest.readers.arrays import read_arrays
from fsdash.ingest.readers.header import find_header
from fsdash.ingest.readers.packing import is_packed, unpack
from fsdash.ingest.readers.sheets import chosen_sheet
from fsdash.ingest.readers.text import NAME_THE_ENCODING, lines_of, open_text, recognise_encoding
from fsdash.ingest.table.table import Table
from fsdash.ingest.table.tidy import clear_margins
from fsdash.progress import Progress

TableSource: TypeAlias = str | Path | pd.DataFrame
Reader = Callable[[Path, LoadOptions, Progress], Table]

_HDF5 = b"\x89HDF\r\n\x1a\n"
_REFUSED = {
    b"\x80": "a Python pickle, which fsdash never opens, since it can run code",
    b"%PDF": "a PDF document",
    b"SQLite format": "a database",
}
_MEDIA = {".jpg", ".jpeg", ".png", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".avi", ".mp4", ".mov", ".mkv"}
_NOT_DATA = re.compile(
    r"readme.*|licen[cs]e.*|index|_SUCCESS|_(common_)?metadata|_(committed|started)_\d+|.*\.(names|md|pdf|docx?|html?|py|r|ipynb)",
    re.IGNORECASE,
)
_TRAINING = re.compile(r"(?<![a-z])train(ing)?(_?(set|data))?\.", re.IGNORECASE)
_LIBSVM_LINE = re.compile(r"[-+\d.,eE]++(\s++(qid|\d++):[-+\w.]++)*+\s*+(#.*)?")
_DEEPEST_PACKING = 3


def read_table(source: TableSource, options: LoadOptions, progress: Progress) -> Table:
    return apply_layout(_read_source(source, options, progress), options)


def _read_source(source: TableSource, options: LoadOptions, progress: Progress) -> Table:
    if isinstance(source, pd.DataFrame):
        return _labelled("data frame", frames.read_frame(source, options, progress))
    if str(source).startswith(samples.PREFIX):
        table = read_arrays(arrays := samples.sample_arrays(str(source)), options)
        table.declared.setdefault(list(arrays)[1], ("label", "the sample's label"))
        return _labelled("sample", table)
    try:
        path = Path(source).expanduser()
        if not (path.is_file() or path.is_dir()):
            raise InputError(f"There is no file or folder {str(source)!r}. Check the path.")
        progress.update(0, f"Reading {path.name}")
        return _read_path(path, options, progress, depth=0)
    except (InputError, Cancelled):
        raise
    except MemoryError as error:
        raise InputError("The file does not fit in memory. Save a sample of its rows.") from error
    except UnicodeDecodeError as error:
        raise InputError(
            f"The file is not {options.encoding or error.encoding} text: it has the byte "
            f"{error.object[error.start]:#x}. Save it as UTF-8, or {NAME_THE_ENCODING}."
        ) from error
    except PermissionError as error:
        raise InputError(f"You are not allowed to read {error.filename!r}. Check its permissions.") from error
    except Exception as error:  # each library has its own ways to fail on a damaged file
        reason = " ".join(str(error).split())[:200] or type(error).__name__
        raise InputError(
            f"{Path(source).name!r} cannot be read ({reason}). It may be damaged or cut short: save or "
            "download it again."
        ) from error


def _labelled(format_name: str, table: Table) -> Table:
    table.format = table.format or format_name
    return table


def _read_path(
    path: Path, options: LoadOptions, progress: Progress, depth: int, origin: Path | None = None
) -> Table:
    """`origin` is the packed file that this one came from."""
    if path.is_dir():
        return _read_folder(path, options, progress, depth)
    check_bytes(path.stat().st_size)
    with path.open("rb") as file:
        start = file.read(1024)
    if not start.strip():
        raise InputError("The file is empty. Choose one that holds a table.")
    if found := _binary_format(path, start):
        return _labelled(found[0], found[1](path, options, progress))
    if start.removeprefix(codecs.BOM_UTF8).lower().startswith(b"%%matrixmarket"):
        from fsdash.ingest.readers.market import read_market  # scipy.io is slow to import

        return _labelled("Matrix Market", read_market(path, origin or path, options, progress))
    if is_packed(start):
        if depth == _DEEPEST_PACKING:
            raise InputError("The file is an archive within archives. Unpack it yourself and open the table.")
        with TemporaryDirectory(prefix="fsdash-") as folder:
            unpacked = unpack(path, start, Path(folder), progress.part(0, 0.3))
            return _read_path(unpacked, options, progress.part(0.3, 1), depth + 1, origin or path)
    for signature, what in _REFUSED.items():
        if start.startswith(signature) and (signature != b"\x80" or start[1:2] < b"\x06"):
            raise InputError(f"The file is {what}. Save the table as CSV, Parquet or NPZ.")
    encoding, notes = (options.encoding, []) if options.encoding else recognise_encoding(path)
    table = _read_text(path, dataclasses.replace(options, encoding=encoding), progress)
    table.encoding, table.notes = encoding, notes + table.notes
    return table


def _binary_format(path: Path, start: bytes) -> tuple[str, Reader] | None:
    if _HDF5 in (start[:8], start[512:520]):
        from fsdash.ingest.readers.hdf5 import read_hdf5  # h5py is needed for these files only

        return "HDF5", read_hdf5
    if start.startswith(b"PK\x03\x04"):
        with zipfile.ZipFile(path) as archive:
            members = archive.namelist()
        if "xl/workbook.bin" in members:  # its extent cannot be checked before it is read
            raise InputError("The file is a binary Excel workbook (xlsb). Save it as xlsx.")
        if "mimetype" in members or "xl/workbook.xml" in members:
            return "workbook", excel.read_excel
        is_npz = all(name.endswith(".npy") and "/" not in name for name in members)
        return ("NPZ", numpy_files.read_npz) if is_npz else None
    if start[124:128] in (b"\x00\x01IM", b"\x01\x00MI") or (path.suffix == ".mat" and b"\0" in start[:4]):
        return "MATLAB", matlab.read_matlab
    if program := statistics.statistics_format(start):
        return program[0], partial(statistics.read_statistics, program[1])
    if statistics.R_START.match(start):
        return "R", statistics.read_r
    signatures: dict[bytes, tuple[str, Reader]] = {
        b"\x93NUMPY": ("NPY", numpy_files.read_npy),
        b"PAR1\x15": ("Parquet", parquet.read_parquet),
        b"ARROW1\0": ("Feather", parquet.read_feather),
        b"\xd0\xcf\x11\xe0": ("workbook", excel.read_excel),
    }
    return next((found for signature, found in signatures.items() if start.startswith(signature)), None)


def _read_text(path: Path, options: LoadOptions, progress: Progress) -> Table:
    with open_text(path, options) as stream:
        content = filter(None, (line.strip() for line in islice(lines_of(stream), 5000)))
        preamble = list(islice(content, 2))
        lines = list(islice((line for line in chain(preamble, content) if line[0] not in "%#"), 3))
    if cls.is_cls(preamble):
        return _labelled("CLS", cls.read_cls(path, options))
    first = lines[0] if lines else ""
    if first.lower().startswith(("@relation", "@attribute")):
        return _labelled("ARFF", arff.read_arff(path, options, progress))
    if first.lstrip('"').startswith(("!Series_", "!Sample_", "!series_matrix")):
        return geo.read_geo(path, options, progress)
    if any(":" in line for line in lines) and all(_LIBSVM_LINE.fullmatch(line) for line in lines):
        return _labelled("LIBSVM", libsvm.read_libsvm(path, options, progress))
    if re.match(r'<(!doctype|html|table|\?xml)|\[?\s*\{\s*("|$)|\[$', first, re.IGNORECASE):
        raise InputError(
            "The file is a web page, XML or JSON, not a table. Save the table as CSV or Parquet."
        )
    head = delimited.read_head(path, options)
    if options.header is None and orange.is_orange(path, head):
        return orange.read_orange(path, head, options, progress)
    table = delimited.read_body(path, head, find_header(head.grid, options.header), options, progress)
    clear_margins(table)
    table.preamble = [line[:200] for line in preamble]
    return table


def _read_folder(folder: Path, options: LoadOptions, progress: Progress, depth: int) -> Table:
    files = []
    for file in folder.rglob("*"):
        progress.check()
        if not any(part.startswith((".", "__MACOSX", "~$")) for part in file.relative_to(folder).parts):
            files += [file] if file.is_file() else []
    files.sort()
    if options.sheet is None and papers.vector_files(files):
        return papers.read_vectors(folder, files, progress)
    if sum(file.suffix.lower() in _MEDIA for file in files) > len(files) / 2:
        raise InputError(
            "These are images or clips, not a table. Extract features from them first, on the Data page or "
            "with `fsdash extract`."
        )
    if clips := papers.trajectory_files(files):
        return papers.read_trajectories(folder, clips, progress)
    files = [file for file in files if not _NOT_DATA.fullmatch(file.name)]
    for matrix in filter(is_named_as_market, files.copy()):
        files = sorted(set(files).difference(companions(matrix).values()))
    in_parts = parquet.parquet_tables(folder, files)
    whole = set(files).difference(*in_parts.values())
    tables = {file.relative_to(folder).as_posix(): [file] for file in sorted(whole)} | in_parts
    if not tables:
        raise InputError("There is no data file in it. Choose a table, or a folder that holds one.")
    # A competition's test file may be the larger, and has no labels.
    training = [name for name in tables if _TRAINING.search(f"{Path(name).name}.")]
    name = max(training or tables, key=lambda name: sum(file.stat().st_size for file in tables[name]))
    if len(tables) > 1:
        name, options = chosen_sheet(options, list(tables)) or name, dataclasses.replace(options, sheet=None)
    if name in in_parts:
        table = parquet.read_parts(folder, in_parts[name], options, progress)
    else:
        table = _read_path(tables[name][0], options, progress, depth)
    if len(tables) > 1:
        table.sheets, table.sheet = list(tables)[:1000], name
    return table
