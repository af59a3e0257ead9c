"""Delimited text. The first rows show how it is laid out, and pandas reads the rest."""

import csv
import math
import re
import warnings
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO

import pandas as pd

from fsdash.errors import InputError
from fsdash.ingest.limits import MAX_COLUMNS, MAX_ROWS, check_shape
from fsdash.ingest.options import SEPARATORS, LoadOptions
from fsdash.ingest.readers.frames import CELLS_A_CHUNK, TableBuilder
from fsdash.ingest.readers.header import Header
from fsdash.ingest.readers.text import bytes_read, lines_of, open_text
from fsdash.ingest.table.cells import MISSING, number
from fsdash.ingest.table.table import Table
from fsdash.progress import Progress

_SPACES = " "
_ABSENT = " "  # is missing later, but is first told apart from an NA that was written out
_COMMENT = re.compile(r"\s*(#(?!N/A|DIV)|%|//|sep=.$)")
_MARKED_HEADER = re.compile(r"#(sample|feature|otu) ?id\b", re.IGNORECASE)
_HEAD_LINES, _HEAD_LINES_IF_WIDE, _HEAD_CHARACTERS = 200, 12, 100_000


@dataclass(frozen=True)
class Head:
    """The first rows of a file."""

    separator: str
    grid: list[list[str]]  # comments are empty rows
    lines_before: list[int]  # for each row and for the end; a quoted cell can span lines
    characters_a_line: float
    padded: bool  # spaces follow the separators, and mean nothing


def read_head(path: Path, options: LoadOptions, skip: int = 0) -> Head:
    lines: list[str] = []
    data: list[str] = []
    size = 0
    with open_text(path, options) as stream:
        for index, line in enumerate(lines_of(stream)):
            lines.append(line if index >= skip else "")
            if lines[-1].strip() and not _COMMENT.match(line):
                data.append(line)
                size += len(line)
            if len(data) >= (_HEAD_LINES_IF_WIDE if size > _HEAD_CHARACTERS else _HEAD_LINES):
                break
            if index > 100_000:
                raise InputError("The file starts with 100,000 lines that hold no table. Remove them.")
    # Where every row starts with "#" or "%", those are ids and not comments.
    has_comments = len(data) > 1 or (len(lines) < 3 and bool(data))
    data = data if has_comments else [line for line in lines if line.strip()][:_HEAD_LINES]
    separator = options.separator or max(SEPARATORS, key=lambda candidate: _fit(data, candidate))
    if any(line.count(separator) > MAX_COLUMNS for line in data):
        check_shape(len(data), max(line.count(separator) for line in data))
    if has_comments:
        _blank_comments(lines, data, separator)
    padded = _is_padded(data, separator)
    reader = _rows(lines, separator, padded)
    grid, lines_before = [], [0]
    for row in reader:
        grid.append(list(map(str.strip, row)))
        lines_before.append(reader.line_num)
    return Head(separator, grid, lines_before, sum(map(len, data)) / max(1, len(data)), padded)


def _rows(lines: list[str], separator: str, padded: bool = True) -> Any:
    csv.field_size_limit(1 << 30)
    if separator == _SPACES and padded:
        lines = [line.replace("\t", " ").strip() for line in lines]
    return csv.reader(lines, delimiter=separator, skipinitialspace=padded)


def _is_padded(lines: list[str], separator: str) -> bool:
    """Two spaces in a row may align the columns, or hold a missing value between them."""
    if separator != _SPACES:
        return any(separator + " " in line for line in lines)
    rows = list(_rows(lines[len(lines) // 2 :], separator, padded=False))
    if any("\t" in line for line in lines) or len(set(map(len, rows))) != 1:
        return True
    aligned = len(set(map(len, _rows(lines[len(lines) // 2 :], separator)))) == 1 and not all(map(all, rows))
    return aligned or not all(map(any, zip(*rows, strict=True)))


def _fit(lines: list[str], separator: str) -> float:
    """A separator fits when it gives rows of one width, and cells with no other separator left in them."""
    lines = lines[-40:] if sum(map(len, lines[-40:])) < 100_000 else lines[-3:]
    if not any(separator in line or (separator == _SPACES and "\t" in line) for line in lines):
        return 0.45 if separator == "," else 0  # a single column
    rows = [row for row in _rows(lines, separator, _is_padded(lines, separator)) if row]
    width, count = Counter(map(len, rows)).most_common(1)[0] if rows else (1, 0)
    if width == 1:
        return 0.45 if separator == "," else 0
    cells = [cell.strip() for row in rows for cell in row[:30]]
    numbers = sum(not math.isnan(number(cell)) for cell in cells) / len(cells)
    # Inside a cell the separator itself was quoted, which does not count against it.
    others = set('\t;|,"') - {separator}
    leftovers = sum(not others.isdisjoint(cell) and math.isnan(number(cell)) for cell in cells)
    # Spaces also occur inside cells, so they have to do better than the others.
    handicap = 0 if separator != _SPACES else 0.02 if numbers else 0.15 if width > 3 else 0.4
    return count / len(rows) + 0.02 * numbers - 0.08 * leftovers / len(cells) - handicap


def _blank_comments(lines: list[str], data: list[str], separator: str) -> None:
    """Keeps the leading comment that names the columns, as NumPy and QIIME write their header."""
    first = lines.index(data[0])
    row = next(_rows(data[:1], separator))

    def uncommented(line: str) -> str:
        return re.sub(r"^\s*# ?(?! |of |[,;\t|])", "", line)

    def fits(line: str) -> bool:
        return len(next(_rows([line], separator), [])) == len(row) > 1 and "sep=" not in line

    # Remarks and a tool's rows about the columns may stand between such a header and the data.
    starts_with_data = any(not math.isnan(number(cell.strip())) for cell in row[:50])
    marked = [index for index in range(first) if _MARKED_HEADER.match(lines[index]) and fits(lines[index])]
    header = marked[-1] if marked else first - 1
    if header < 0 or not (marked or starts_with_data or not re.match(r"\s*[#%] ", lines[header])):
        header = first
    for index, line in enumerate(lines):
        if _COMMENT.match(line):
            kept = uncommented(line) if index == header else line
            lines[index] = kept if index >= header and fits(kept) else ""


def read_body(path: Path, head: Head, header: Header, options: LoadOptions, progress: Progress) -> Table:
    sample = [row for row in head.grid[header.first_row :] if any(row)]
    names = header.names + [""] * (max(map(len, sample), default=0) - len(header.names))
    _check_widths(head, header)
    check_shape(_expected_rows(path, head, header, options), len(names))
    builder = TableBuilder(names, options, named=header.named)
    builder.notes += header.notes
    whole_rows = [row for row in sample if len(row) >= len(header.names)]
    columns = list(zip(*whole_rows, strict=False))
    if builder.decimal is None:
        builder.find_decimal_mark(columns, head.separator)
    builder.judge_by(columns)
    skipped = head.lines_before[header.first_row]
    with open_text(path, options) as stream:
        for _ in range(skipped):
            stream.readline()
        try:
            _read_chunks(stream, head, builder, progress, path.stat().st_size)
        except (pd.errors.ParserError, pd.errors.ParserWarning) as error:
            raise _explained(str(error), skipped, head.separator) from None
    table = builder.table()
    _check_quotes(table, head.separator)
    table.format, table.separator = f"text separated by {SEPARATORS[head.separator]}", head.separator
    return table


def _expected_rows(path: Path, head: Head, header: Header, options: LoadOptions) -> int:
    """Estimated from the first lines; or, anywhere near the limit, counted, which is far quicker than parsing."""
    estimate = int(path.stat().st_size / max(1.0, head.characters_a_line))
    if estimate < MAX_ROWS / 4:
        return estimate
    lines, last = 0, ""
    with open_text(path, options) as stream:
        while block := stream.read(1 << 22):
            lines, last = lines + block.count("\n"), block
    lines += 1 - (len(last) - len(last.rstrip("\n")))
    above = head.lines_before[header.first_row]
    rows_a_line = sum(map(any, head.grid[header.first_row :])) / max(1, head.lines_before[-1] - above)
    return int((lines - above) * rows_a_line)


def _read_chunks(stream: TextIO, head: Head, builder: TableBuilder, progress: Progress, size: int) -> None:
    width, separator = len(builder.names), head.separator
    aligned = separator == _SPACES and head.padded
    converters: dict[int, Any] = dict.fromkeys(builder.exact.nonzero()[0].tolist(), str)
    converters[width - 1] = lambda cell: cell or _ABSENT
    with warnings.catch_warnings():
        warnings.simplefilter("error", pd.errors.ParserWarning)  # it would cut a long row short
        chunks = pd.read_csv(
            stream,
            sep=r"\s+" if aligned else separator,
            names=range(width),
            index_col=False,
            converters=converters,
            decimal="," if builder.decimal == "," != separator else ".",
            na_values=MISSING,
            keep_default_na=False,
            skipinitialspace=head.padded,
            low_memory=False,
            chunksize=max(250, CELLS_A_CHUNK // width),
        )
        for chunk in chunks:
            if aligned and width > 2:
                _check_no_cell_missing(chunk)
            builder.add_frame(chunk)
            progress.update(bytes_read(stream) / size)


def _check_widths(head: Head, header: Header) -> None:
    """A row with a cell too many has its values under the wrong names."""
    width = len(header.names)
    for index in range(header.first_row, len(head.grid)):
        row = head.grid[index]
        is_prose = all(math.isnan(number(cell)) for cell in row[:1]) and index >= len(head.grid) - 5
        if any(row[width:]) and not (is_prose and sum(math.isnan(number(c)) for c in row) > 0.7 * len(row)):
            raise _too_many_cells(head.lines_before[index] + 1, len(row), width, head.separator)


def _check_no_cell_missing(chunk: pd.DataFrame) -> None:
    """Where runs of spaces separate, a blank cell moves the later ones under the wrong names."""
    short = chunk[chunk.iloc[:, -1] == _ABSENT]
    if len(short) > len(chunk) / 2:
        return  # an occasional remark in the last column
    for row, cells in short[:50].iterrows():
        numbers = sum(not math.isnan(number(str(cell))) for cell in cells)
        if numbers >= len(cells) / 2:
            raise InputError(
                f"Row {row + 1:,} of the data has too few cells, and with spaces "
                "between them there is no telling which is missing. Write NA for each missing value."
            )


def _check_quotes(table: Table, separator: str) -> None:
    """Two stray quotation marks turn the rows between them into one cell."""
    for text in table.words.texts:
        if "\n" in text and table.width > 3:
            inner = text.split("\n")[1:-1]
            if inner and all(line.count(separator) == table.width - 1 for line in inner):
                raise InputError(
                    f"A quotation mark before {text[:30]!r} is not closed, so that several rows read as one "
                    "cell. Remove or close it."
                )


def _too_many_cells(line: int, found: int, expected: int, separator: str) -> InputError:
    return InputError(
        f"Line {line:,} has {found:,} cells, but the table has {expected:,} columns. Remove the extra "
        f"{SEPARATORS[separator]}, or put quotation marks around the cell that holds them."
    )


def _explained(message: str, skipped: int, separator: str) -> InputError:
    if match := re.search(r"Expected (\d+) fields in line (\d+), saw (\d+)", message):
        return _too_many_cells(int(match[2]) + skipped, int(match[3]), int(match[1]), separator)
    if match := re.search(r"EOF inside string starting at row (\d+)", message):
        line = int(match[1]) + skipped + 1
        return InputError(f"A quotation mark near line {line:,} is never closed. Remove or close it.")
    return InputError(
        f"A row has more cells than the table has columns. Remove its extra {SEPARATORS[separator]}."
    )
