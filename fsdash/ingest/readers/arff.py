"""Weka's ARFF, dense and sparse. SciPy's reader takes neither sparse rows nor text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fsdash.errors import InputError
from fsdash.ingest.limits import check_shape
from fsdash.ingest.options import LoadOptions
from fsdash.ingest.readers.frames import CELLS_A_CHUNK, TableBuilder
from fsdash.ingest.readers.text import bytes_read, lines_of, open_text
from fsdash.ingest.table.cells import MISSING
from fsdash.ingest.table.table import Table
from fsdash.ingest.table.text_cells import Level
from fsdash.progress import Progress

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\S.*)", re.IGNORECASE)
_FIELD = re.compile(rf"\s*+((?:\d++\s++)?(?:{_QUOTED})|[^,]*+)\s*+(?:,|$)")
_TOKEN = re.compile(rf"{_QUOTED}|[^\s,]+")
# A quotation mark opens a text only at the start of a value: O'Brien has none.
_BEFORE_COMMENT = re.compile(rf"(?:(?<![^\s,{{])(?:{_QUOTED})|[^%]|(?<=\d)%(?=\s*,))*+")
_WEIGHT = re.compile(r"[,\s]\s*\{[\d.\s]+\}$")
_NUMERIC = ("numeric", "real", "integer")


@dataclass(frozen=True)
class _Attribute:
    name: str
    levels: list[str] | None
    omitted: str  # what a sparse row means by leaving it out


def read_arff(path: Path, options: LoadOptions, progress: Progress) -> Table:
    size = path.stat().st_size
    with open_text(path, options) as stream:
        rows = sum(1 for line in lines_of(stream) if line.strip()[:1] not in "%@")
    with open_text(path, options) as stream:
        lines = (
            (number, line) for number, line in enumerate(map(_uncommented, lines_of(stream)), start=1) if line
        )
        attributes = _read_attributes(lines)
        check_shape(rows, len(attributes))
        builder = TableBuilder([attribute.name for attribute in attributes], options)
        builder.decimal = "."
        omitted, chunk = [attribute.omitted for attribute in attributes], []
        # Only "?" is a missing value: a level may be called NA.
        literal = [
            (place, level)
            for place, attribute in enumerate(attributes)
            for level in MISSING.intersection(attribute.levels or ()) - {"", "?"}
        ]
        for number, line in lines:
            cells: list[Any] = _row(_WEIGHT.sub("", line) if line[-1] == "}" else line, number, omitted)
            for place, level in literal:
                if str(cells[place]).strip() == level:
                    cells[place] = Level(level)
            chunk.append(cells)
            if len(chunk) * len(attributes) > CELLS_A_CHUNK // 8:
                builder.add_cells(chunk)
                chunk = []
                progress.update(bytes_read(stream) / size)
    if chunk:
        builder.add_cells(chunk)
    table = builder.table()
    # A flag of 0 and 1 is the same column as a number or as a category, and a number is far cheaper.
    table.nominal |= {
        name
        for name, attribute in zip(table.names, attributes, strict=True)
        if attribute.levels and set(attribute.levels) != {"0", "1"}
    }
    table.settle_rows_as_samples(options)
    return table


def _uncommented(line: str) -> str:
    match = _BEFORE_COMMENT.match(line) if "%" in line else None
    return (match[0] if match else line).strip()


def _read_attributes(lines: Iterator[tuple[int, str]]) -> list[_Attribute]:
    attributes: list[_Attribute] = []
    for number, line in lines:
        if line.lower().startswith("@data") and attributes:
            return attributes
        if line.lower().startswith(("@relation", "@input", "@output")):
            continue
        match = _ATTRIBUTE.fullmatch(line)
        if match is None:
            raise InputError(f"Line {number:,} is not an ARFF declaration. Write: @attribute NAME TYPE")
        name, kind = _unquoted(match[1]), match[2]
        if kind.startswith("{"):
            while "}" not in kind and (more := next(lines, None)):
                kind += more[1]
            listed = kind[1 : kind.rfind("}")]
            levels = list(
                map(_unquoted, _fields(listed) if "," in listed else _TOKEN.findall(listed) or [""])
            )
            attributes.append(_Attribute(name, levels, levels[0]))
        elif kind.lower().startswith("relational"):
            raise InputError(
                f"Line {number:,} gives {name!r} the type 'relational', a table in each cell. Flatten it first, "
                "as Weka's filter MultiInstanceToPropositional does."
            )
        else:  # text, a date, or a type that the writer left open, as openSMILE does
            attributes.append(_Attribute(name, None, "0" if kind.lower().startswith(_NUMERIC) else ""))
    raise InputError("The ARFF file has no @data line after its attributes. Save it again.")


def _row(line: str, number: int, omitted: list[str]) -> list[str]:
    if not line.startswith("{"):
        cells = _fields(line if "," in line else line.replace("\t", ","))
        if len(cells) != len(omitted) and len(tokens := _TOKEN.findall(line)) == len(omitted):
            cells = tokens  # to Weka, spaces separate as commas do
        if len(cells) != len(omitted) and (len(cells) < len(omitted) or any(cells[len(omitted) :])):
            raise InputError(
                f"Line {number:,} has {len(cells):,} values, but the file declares {len(omitted):,} "
                "attributes. Mend or remove that line."
            )
        return (
            cells[: len(omitted)]
            if "'" not in line and '"' not in line
            else list(map(_unquoted, cells[: len(omitted)]))
        )
    if not line.endswith("}"):
        raise InputError(f"Line {number:,} opens a sparse row and does not close it. Mend or remove it.")
    cells = omitted.copy()
    for entry in filter(str.strip, _fields(line[1:-1])):
        match = re.fullmatch(r"(\d{1,9})\s+(.+)", entry.strip())
        if match is None or int(match[1]) >= len(cells):
            raise InputError(
                f"Line {number:,} has the entry {entry.strip()[:30]!r}. A sparse entry is an attribute's "
                f"number, from 0 to {len(cells) - 1:,}, and a value."
            )
        cells[int(match[1])] = _unquoted(match[2])
    return cells


def _fields(text: str) -> list[str]:
    if "'" not in text and '"' not in text:
        return text.split(",")
    return _FIELD.findall(text + ",")[:-1]


def _unquoted(text: str) -> str:
    text = text.strip()
    if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"":
        return re.sub(r"\\(.)", r"\1", text[1:-1])
    return text
