"""Workbooks: xlsx, xls and ods."""

import re
import zipfile
from pathlib import Path
from typing import Any

from fsdash.data.chunks import spans
from fsdash.errors import InputError
from fsdash.ingest.limits import check_memory, check_shape, check_unpacked
from fsdash.ingest.options import LoadOptions
from fsdash.ingest.readers.frames import CELLS_A_CHUNK, TableBuilder
from fsdash.ingest.readers.header import find_header
from fsdash.ingest.readers.sheets import chosen_sheet
from fsdash.ingest.table.cells import spell
from fsdash.ingest.table.table import Table
from fsdash.ingest.table.tidy import clear_margins
from fsdash.progress import Progress

_BYTES_A_CELL = 80  # in the library's grid and as a Python object
_ADDRESS = re.compile(rb"""\sr=["']([A-Z]{1,7})(\d{1,10})["'][^>]*(?<!/)>""")


def read_excel(path: Path, options: LoadOptions, progress: Progress) -> Table:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    is_open_document = False
    if zipfile.is_zipfile(path):
        _check_extent(path, progress.part(0, 0.2))
        is_open_document = zipfile.Path(path, "mimetype").exists()
    with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
        sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        names = [sheet.name for sheet in sheets]
        visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
        chosen = chosen_sheet(options, names)
        grids = {}
        for name in [chosen] if chosen else visible or names:
            progress.update(0.2, f"Reading the sheet {name}")
            sheet = book.get_sheet_by_name(name, load_merged_cells=not is_open_document)
            check_shape(sheet.total_height + 1, sheet.total_width + 1, _BYTES_A_CELL)
            grids[name] = sheet.to_python(skip_empty_area=False) if sheet.height else []
            if not is_open_document:
                _fill_merged(grids[name], sheet.merged_cell_ranges or [])
    sizes = {name: sum(len(row) - row.count("") for row in grid) for name, grid in grids.items()}
    if not any(sizes.values()):
        raise InputError(f"{f'The sheet {chosen!r}' if chosen else 'The workbook'} is empty. Choose another.")
    # The first sheet that is not small beside the others: notes and summaries often come before the data.
    name = next(name for name, size in sizes.items() if size >= max(sizes.values()) / 3)
    table = _read_grid(grids[name], options, progress.part(0.6, 1))
    clear_margins(table)
    table.sheets, table.sheet = names, name
    return table


def _fill_merged(grid: list[list[Any]], ranges: list[tuple[tuple[int, int], tuple[int, int]]]) -> None:
    """A class or a subject is often written once, in a cell merged down over its rows."""
    for (top, left), (bottom, right) in ranges:
        if left == right and top < len(grid) and left < len(grid[top]):
            for row in grid[top + 1 : bottom + 1]:
                row[left] = grid[top][left]


def _read_grid(grid: list[list[Any]], options: LoadOptions, progress: Progress) -> Table:
    width = len(grid[0])
    start = next(index for index, row in enumerate(grid) if row.count("") < width)
    head = [list(map(spell, row)) for row in grid[start : start + (200 if width < 500 else 20)]]
    header = find_header([[]] * start + head, options.header)
    builder = TableBuilder(header.names, options, named=header.named)
    builder.notes += header.notes
    builder.judge_by(list(zip(*head[len(head) // 2 :][:3], strict=True)))
    body = grid[header.first_row :]
    for span in spans(len(body), width, CELLS_A_CHUNK // 8):
        builder.add_cells(body[span])
        progress.update(span.stop / len(body))
    return builder.table()


def _check_extent(path: Path, progress: Progress) -> None:
    """The library lays a sheet out as a full grid, so one cell in the far corner would ask for terabytes."""
    with zipfile.ZipFile(path) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
        check_unpacked(unpacked, path.stat().st_size)
        check_memory(3 * unpacked, "The workbook is large")
        for name in archive.namelist():
            if not name.endswith(".xml"):
                continue
            rows = columns = 0
            with archive.open(name) as member:
                while block := member.read(1 << 22):
                    progress.check()
                    if addresses := _ADDRESS.findall(block):
                        letters, digits = (set(part) for part in zip(*addresses, strict=True))
                        rows = max(rows, *map(int, digits))
                        columns = max(columns, *map(_column_number, letters))
            check_shape(rows, columns, _BYTES_A_CELL)


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))
