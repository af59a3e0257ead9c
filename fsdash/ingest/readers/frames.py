"""Data frames, and the builder that every reader of rows and columns fills."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from fsdash.data.chunks import spans
from fsdash.errors import InputError
from fsdash.ingest.limits import check_shape
from fsdash.ingest.names import ROW_NAMES, hint
from fsdash.ingest.options import LoadOptions
from fsdash.ingest.table.cells import MISSING, decimal_mark, number, spell
from fsdash.ingest.table.measurements import find_multiple_choices, read_measurements
from fsdash.ingest.table.precision import narrowed, same_type, widened
from fsdash.ingest.table.table import Table
from fsdash.ingest.table.text_cells import Level, TextCells, parse_cells
from fsdash.progress import Progress

CELLS_A_CHUNK = 1 << 21
# More columns of long whole numbers than this are counts, not ids.
_MOST_CODE_COLUMNS = 20
_CODE = re.compile(r"0\d+|\d{7,}")


class TableBuilder:
    """Collects a table a chunk of rows at a time, so that only one chunk is ever held in wider types."""

    def __init__(self, names: list[str], options: LoadOptions, *, named: bool = True) -> None:
        self.names, self.named = names, named
        self.decimal = options.decimal
        self.notes: list[str] = []
        self.rows = 0
        # A float would round a long id and lose the zeros of "007", so likely ids and labels stay text.
        asked = {name for name, role in options.named_columns() if role not in ("feature", "ignored")}
        self._wanted = np.array(
            [name in asked or str(place + 1) in asked or bool(hint(name)) for place, name in enumerate(names)]
        )
        self.exact = self._wanted.copy()
        self.exact[[0, -1]] = True
        self._numbers = np.empty((0, len(names)), dtype=np.float32)
        self._words: list[TextCells] = []

    def judge_by(self, columns: Sequence[Sequence[str]]) -> None:
        """Decide from a few cells of each column which ones hold codes, and which only measurements."""
        codes = [place for place, cells in enumerate(columns) if any(map(_CODE.fullmatch, cells[:3]))]
        self.exact[codes if len(codes) <= _MOST_CODE_COLUMNS else []] = True
        if len(columns) > 1 and not self._wanted[0] and all(number(cell) % 1 > 0 for cell in columns[0][:3]):
            self.exact[0] = False

    def add_frame(self, frame: pd.DataFrame) -> None:
        dtypes = frame.dtypes.tolist()
        plain = np.array([dtype.kind in "iuf" for dtype in dtypes]) & ~self.exact
        single = plain & [dtype.kind == "f" and dtype.itemsize < 8 for dtype in dtypes]
        rest = np.flatnonzero(~plain)
        cells = frame.iloc[:, rest].astype(object).to_numpy(copy=True)
        for place, dtype in enumerate(dtypes[column] for column in rest.tolist()):
            if isinstance(dtype, pd.CategoricalDtype):
                for level in MISSING.intersection(dtype.categories) - {"", "?"}:
                    cells[cells[:, place] == level, place] = Level(level)
            elif dtype == np.float32:
                cells[:, place] = widened(cells[:, place].astype(np.float32))
        numbers, words = self._parse(cells, self.exact[rest])
        parts = [(~plain, narrowed(numbers))] + [
            (
                columns,
                narrowed(frame.take(np.flatnonzero(columns), axis=1).to_numpy(precision, na_value=np.nan)),
            )
            for columns, precision in ((single, np.float32), (plain & ~single, np.float64))
            if columns.any()
        ]
        kind = np.result_type(*(values for _, values in parts))
        block = np.empty(frame.shape, dtype=kind, order="F")  # as the frame is, for a quick copy
        for columns, values in parts:
            block[:, columns] = values if values.dtype == kind else widened(values)
        self._add(block, words.placed(rest, len(self.names)))

    def add_cells(self, rows: Sequence[Sequence[Any]]) -> None:
        cells = np.array(rows, dtype=object).reshape(len(rows), len(self.names))
        numbers, words = self._parse(cells, self.exact)
        self._add(narrowed(numbers), words)

    def _parse(self, cells: np.ndarray, exact: np.ndarray) -> tuple[np.ndarray, TextCells]:
        # True equals 1, so the two would be taken for one value.
        truths = np.frompyfunc(type, 1, 1)(cells) == np.array(bool)
        cells[truths] = np.where(cells[truths], "True", "False")
        if self.decimal is None:
            uniques = (
                list(dict.fromkeys(c for c in column if isinstance(c, str))) for column in cells.T[:200]
            )
            self.find_decimal_mark((column[:200] for column in uniques), separator=",")
        return parse_cells(cells, exact, self.decimal or ".")

    def find_decimal_mark(self, columns: Iterable[Sequence[str]], separator: str) -> None:
        self.decimal, note = decimal_mark(columns, separator)
        self.notes += [note] if note else []

    def _add(self, numbers: np.ndarray, words: TextCells) -> None:
        self.rows += len(numbers)
        # What is already held no longer counts as free, and one more copy of it is still to come.
        check_shape(self.rows, len(self.names), max(numbers.itemsize, self._numbers.itemsize))
        self._numbers, numbers = same_type(self._numbers, numbers)
        # Growing one array in place leaves no freed chunks behind, which the process would keep.
        self._numbers.resize((self.rows, len(self.names)), refcheck=False)
        self._numbers[self.rows - len(numbers) :] = numbers
        self._words.append(words)

    def table(self) -> Table:
        if not self.rows:
            raise InputError("The file has column names but no rows. Save it again with its data.")
        table = Table.of(self._numbers, self.names, TextCells.joined(self._words, axis=0))
        table.named, table.notes = self.named, self.notes
        read_measurements(table, self.decimal or ".")
        find_multiple_choices(table, self.decimal or ".")
        return table


def read_frame(frame: pd.DataFrame, options: LoadOptions, progress: Progress) -> Table:
    check_shape(*frame.shape)
    chunks = (frame.iloc[span] for span in spans(len(frame), frame.shape[1], CELLS_A_CHUNK))
    return read_chunks(chunks, len(frame), options, progress)


def read_chunks(chunks: Iterable[pd.DataFrame], rows: int, options: LoadOptions, progress: Progress) -> Table:
    builder, nominal, with_index = None, [], False
    for chunk in chunks:
        if builder is None:
            index = chunk.index
            with_index = any(index.names) or index.dtype.kind not in "iu"
        frame = _spread_vectors(_index_as_columns(chunk) if with_index else chunk)
        if frame.empty:
            continue
        if builder is None:
            check_shape(rows, frame.shape[1])
            builder = _builder_for(frame, options)
            nominal = [isinstance(dtype, pd.CategoricalDtype) for dtype in frame.dtypes.tolist()]
        builder.add_frame(frame)
        progress.update(builder.rows / rows)
    if builder is None:
        raise InputError("The table is empty. Save it again with its data.")
    table = builder.table()
    table.nominal |= {name for name, is_nominal in zip(table.names, nominal, strict=True) if is_nominal}
    return table


def _builder_for(frame: pd.DataFrame, options: LoadOptions) -> TableBuilder:
    names = [" ".join(map(spell, name)) if isinstance(name, tuple) else spell(name) for name in frame.columns]
    builder = TableBuilder(names, options)
    builder.judge_by([list(map(spell, cells)) for cells in frame.iloc[:3].astype(object).to_numpy().T])
    return builder


def _index_as_columns(frame: pd.DataFrame) -> pd.DataFrame:
    index = frame.index.to_frame(index=False).set_axis(
        [name or ROW_NAMES for name in frame.index.names], axis=1
    )
    return pd.concat([index, frame.reset_index(drop=True)], axis=1)


def _spread_vectors(frame: pd.DataFrame) -> pd.DataFrame:
    """A column that holds a vector a row, such as an embedding, becomes one column an element."""
    objects = [place for place, dtype in enumerate(frame.dtypes.tolist()) if dtype == np.dtype(object)]
    for place in reversed(objects):
        cells = frame.iloc[:, place].tolist()
        if all(isinstance(cell, np.ndarray | list) for cell in cells) and len(set(map(len, cells))) == 1:
            names = [f"{frame.columns[place]}_{element + 1}" for element in range(len(cells[0]))]
            spread = pd.DataFrame(cells, index=frame.index, columns=names)
            frame = pd.concat([frame.iloc[:, :place], spread, frame.iloc[:, place + 1 :]], axis=1)
    return frame
