"""Writes a table as CSV, Parquet or Excel. Text stays text, and a missing value stays empty."""

from collections.abc import Callable, Iterator
from tempfile import TemporaryDirectory
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv, parquet

from fsdash.errors import InputError

EXCEL_ROWS, EXCEL_COLUMNS = 1_048_576, 16_384
# Excel is written a cell at a time, and a browser gives up on a download that takes minutes to begin.
EXCEL_CELLS = 5_000_000
_BATCH_CELLS = 1 << 20
# What a spreadsheet would run. A lone sign and a plain number are harmless, and are real class names.
_FORMULA = r"^(?:\s*[=+\-@]|[\t\r])"
_HARMLESS = r"^[+\-](?:(?:\d+\.?\d*|\.\d+)(?:[eE][+\-]?\d+)?)?$"


def excel_problem(rows: int, columns: int) -> str | None:
    """Why a table of this size, under a header, is not written as Excel."""
    limits = (
        (rows, EXCEL_ROWS - 1, "rows", "An Excel sheet holds"),
        (columns, EXCEL_COLUMNS, "columns", "An Excel sheet holds"),
        (rows * columns, EXCEL_CELLS, "cells", "To stay quick, an Excel export has"),
    )
    for size, limit, what, subject in limits:
        if size > limit:
            return f"{subject} at most {limit:,} {what}, and this table has {size:,}. Use CSV or Parquet."
    return None


def write_csv(table: pa.Table, file: IO[bytes]) -> None:
    """Text that a spreadsheet would take for a formula gets an apostrophe in front."""
    columns = [_inert(column) if _is_text(column.type) else column for column in table.columns]
    names = _inert(pa.array(table.column_names)).to_pylist()
    csv.write_csv(pa.table(columns, names), file)


def write_parquet(table: pa.Table, file: IO[bytes]) -> None:
    texts = [field.name for field in table.schema if _is_text(field.type)]
    parquet.write_table(table, file, use_dictionary=texts)


def write_excel(table: pa.Table, file: IO[bytes]) -> None:
    from xlsxwriter import Workbook

    if problem := excel_problem(table.num_rows, table.num_columns):
        raise InputError(problem)
    with TemporaryDirectory() as aside, Workbook(file, {"constant_memory": True, "tmpdir": aside}) as book:
        sheet, bold = book.add_worksheet(), book.add_format({"bold": True})
        sheet.freeze_panes(1, 0)
        for place, name in enumerate(table.column_names):
            sheet.set_column(place, place, min(max(len(name) + 3, 11), 40))
            sheet.write_string(0, place, name, bold)
        # Never `sheet.write`, which looks for formulas and links in text.
        writers = {str: sheet.write_string, bool: sheet.write_boolean}
        for number, row in enumerate(_rows(table), 1):
            for place, cell in enumerate(row):
                if cell is not None:
                    writers.get(type(cell), sheet.write_number)(number, place, cell)


FORMATS: dict[str, tuple[str, Callable[[pa.Table, IO[bytes]], None]]] = {
    ".csv": ("CSV", write_csv),
    ".parquet": ("Parquet", write_parquet),
    ".xlsx": ("Excel", write_excel),
}


def _is_text(kind: pa.DataType) -> bool:
    return pa.types.is_string(kind) or pa.types.is_large_string(kind) or pa.types.is_dictionary(kind)


def _inert(texts: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    texts = texts.cast(pa.string())
    risky = pc.and_not(pc.match_substring_regex(texts, _FORMULA), pc.match_substring_regex(texts, _HARMLESS))
    return pc.if_else(risky, pc.binary_join_element_wise("'", texts, ""), texts)


def _rows(table: pa.Table) -> Iterator[tuple[str | float | bool | None, ...]]:
    for batch in table.to_batches(max(1, _BATCH_CELLS // table.num_columns)):
        # Through its shortest text, so that a float32 0.1 does not become 0.100000001490116.
        columns = (
            column.cast(pa.string()).cast(pa.float64()) if pa.types.is_float32(column.type) else column
            for column in batch.columns
        )
        yield from zip(*(column.to_pylist() for column in columns), strict=True)
