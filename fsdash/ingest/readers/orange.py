"""Orange's tab format: names, types and flags in three rows, or flags before each name as in "cD#iris"."""

import re
from pathlib import Path

import numpy as np

from fsdash.ingest.options import LoadOptions
from fsdash.ingest.readers.delimited import Head, read_body
from fsdash.ingest.readers.header import Header
from fsdash.ingest.table.table import Table
from fsdash.progress import Progress

_TYPES = {"c": "C", "continuous": "C", "d": "D", "discrete": "D", "s": "S", "string": "S", "text": "S"}
_TYPES |= {"t": "T", "time": "T"}
_FLAGS = {"class": "c", "c": "c", "meta": "m", "m": "m", "ignore": "i", "i": "i", "weight": "i", "w": "i"}
_UNKNOWN = ["~", "."]
_PREFIXED = re.compile(r"([cmi]?[CDST]|[CDST]?[cmi])#(.+)")
_ROLES = {
    "c": ("label", "the file marks it as the class"),
    "m": ("ignored", "the file marks it as a meta attribute"),
    "i": ("ignored", "the file marks it as not a feature"),
}


def is_orange(path: Path, head: Head) -> bool:
    if _has_three_rows(head.grid):
        return True
    # One name such as "i#x" may be chance; a marked class, most names or the file's suffix are not.
    names = head.grid[0] if head.grid else []
    marks = [match[1] for name in names if (match := _PREFIXED.fullmatch(name))]
    typed_class = any("c" in mark and len(mark) == 2 for mark in marks)
    return bool(marks) and (typed_class or len(marks) > len(names) / 2 or path.suffix == ".tab")


def _has_three_rows(grid: list[list[str]]) -> bool:
    if len(grid) < 4:
        return False
    types, flags = grid[1], [flag for cell in grid[2] for flag in cell.split()]
    if not ("class" in flags or any(cell in _TYPES for cell in types)) or len(types) > len(grid[0]):
        return False
    if not all(cell in _TYPES or " " in cell or not cell for cell in types):
        return False
    is_data = len(grid[2]) == len(flags) and all(len(flag) == 1 for flag in flags) and all(grid[2])
    return not (is_data and flags) and all(flag in _FLAGS or "=" in flag for flag in flags)


def read_orange(path: Path, head: Head, options: LoadOptions, progress: Progress) -> Table:
    """A column's marks are its flags' small letters and its type's capital one."""
    names, three_rows = head.grid[0], _has_three_rows(head.grid)
    if three_rows:
        types, flags = (row + [""] * len(names) for row in head.grid[1:3])
        marks = [
            _TYPES.get(kind, "D" if kind else "") + "".join(_FLAGS.get(word, "") for word in flag.split())
            for _, kind, flag in zip(names, types, flags, strict=False)
        ]
    else:
        matches = [_PREFIXED.fullmatch(name) for name in names]
        marks = [match[1] if match else "" for match in matches]
        names = [match[2] if match else name for match, name in zip(matches, names, strict=True)]
    table = read_body(path, head, Header(names, 3 if three_rows else 1, True, []), options, progress)
    for name, mark in zip(table.names, marks, strict=False):
        for flag in sorted(set(mark) & set(_ROLES), reverse=True):
            table.declared[name] = _ROLES[flag]
        if "S" in mark:
            table.declared.setdefault(name, ("ignored", "the file marks it as text"))
        if "D" in mark:
            table.nominal.add(name)
        if "D" in mark and (unknown := np.isin(table.cells(table.find(name)), _UNKNOWN)).any():
            table.clear(table.find(name), unknown)
    table.settle_rows_as_samples(options)
    table.format = "Orange"
    return table
