"""The data files of SPSS, Stata and SAS, read by pyreadstat, and of R, read by rdata."""

import re
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fsdash.errors import InputError
from fsdash.ingest.limits import check_memory, check_shape
from fsdash.ingest.options import LoadOptions
from fsdash.ingest.readers.arrays import read_arrays
from fsdash.ingest.readers.frames import read_frame
from fsdash.ingest.readers.sheets import chosen_sheet
from fsdash.ingest.table.cells import spell
from fsdash.ingest.table.table import Table
from fsdash.ingest.table.text_cells import Level
from fsdash.progress import Progress

# How a file starts, the program that wrote it, and pyreadstat's function for it.
_FORMATS = (
    (rb"\$FL[23]@", "SPSS", "read_sav"),
    (rb".{40}ASCII SPSS PORT FILE", "SPSS", "read_por"),
    (rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\x00", "Stata", "read_dta"),
    (rb"\x00{12}\xc2\xea\x81\x60", "SAS", "read_sas7bdat"),
    (rb"HEADER RECORD\*{7}LIB", "SAS", "read_xport"),
)
R_START = re.compile(rb"RD[XA][23]\n|X\n\x00\x00\x00[\x02\x03]|A\r?\n[23]\r?\n\d{6}\r?\n")


def statistics_format(start: bytes) -> tuple[str, str] | None:
    return next(((name, read) for mark, name, read in _FORMATS if re.match(mark, start, re.DOTALL)), None)


def read_statistics(function: str, path: Path, options: LoadOptions, progress: Progress) -> Table:
    import pyreadstat

    read = getattr(pyreadstat, function)
    named = {"encoding": options.encoding} if options.encoding and function != "read_por" else {}
    declared = read(path, metadataonly=True, **named)[1]
    check_shape(declared.number_rows or 0, declared.number_columns, bytes_a_cell=40)
    # What the file declares to be a missing value arrives as one.
    frame, about = read(path, **named)
    nominal = set()
    for name, labels in about.variable_value_labels.items():
        found = frame[name].dropna().unique().tolist() if name in frame else []
        if not (labelled := [code for code in found if spell(labels.get(code))]):
            continue
        # A scale may have labels at its ends only, and an ordinal one is worth more as numbers.
        measure = about.variable_measure.get(name)
        if (len(labelled) == len(found) and measure != "ordinal") or measure == "nominal":
            nominal.add(name)
        levels = {
            code: Level(spell(labels[code]), np.nan if isinstance(code, str) else code) for code in labelled
        }
        frame[name] = frame[name].map({code: levels.get(code, code) for code in found}).astype(object)
    table = read_frame(frame, options, progress)
    table.nominal |= nominal
    table.describe(about.column_names_to_labels)
    table.settle_rows_as_samples(options)
    return table


def read_r(path: Path, options: LoadOptions, progress: Progress) -> Table:
    """An RDS or RData file. It is parsed as data: nothing in it is run."""
    import rdata

    check_memory(4 * path.stat().st_size, "The file is large")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of classes such as a tibble's, which are read as their base class
        content = rdata.conversion.convert(
            rdata.parser.parse_data(path.read_bytes()),
            {**rdata.conversion.DEFAULT_CLASS_MAP, "Date": _dates("D"), "POSIXct": _dates("s")},
            default_encoding=options.encoding or "utf-8",
        )
    objects = _flattened(content, "X")
    frames = {name: item for name, item in objects.items() if isinstance(item, pd.DataFrame)}
    if frames:
        name = chosen_sheet(options, list(frames)) or max(frames, key=lambda name: frames[name].size)
        if frames[name].size >= max(item.size for item in objects.values()) or options.sheet:
            table = read_frame(frames[name], options, progress)
            table.sheets, table.sheet = list(frames), name
            return table
    arrays = {name: _array(item) for name, item in objects.items() if name not in frames}
    if not any(array.size > 1 for array in arrays.values()):
        raise InputError("The R file holds no data frame or matrix. Save one with saveRDS.")
    matrices = [item for name, item in objects.items() if name in arrays and item.ndim == 2]
    largest = max(matrices, key=lambda item: item.size, default=None)
    if hasattr(largest, "to_pandas"):  # its rows or columns have names
        frame = largest.to_pandas().rename_axis(index=None, columns=None)  # type: ignore[union-attr]
        if len(arrays) == 1:
            return read_frame(frame, options, progress)
        across = not any(array.shape == (len(frame),) for array in arrays.values())
        rows, columns = frame.axes[::-1] if across else frame.axes
        names = {"ids": rows, "feature_names": columns}
        arrays = {key: axis.to_numpy() for key, axis in names.items() if axis.dtype.kind != "i"} | arrays
    return read_arrays(arrays, options)


def _dates(unit: str) -> Any:
    return lambda values, _: pd.to_datetime(np.ma.filled(values.astype(float), np.nan), unit=unit)


def _flattened(item: Any, name: str) -> dict[str, Any]:
    """The tables and vectors in a workspace or a named list."""
    if not isinstance(item, dict):
        return {name: item} if hasattr(item, "ndim") else {}
    prefix = "" if name == "X" else f"{name}/"
    return {path: found for key in item for path, found in _flattened(item[key], f"{prefix}{key}").items()}


def _array(item: Any) -> np.ndarray:
    """R's missing whole numbers and truth values arrive masked."""
    return np.ma.filled(item.astype(float), np.nan) if np.ma.isMaskedArray(item) else np.asarray(item)
