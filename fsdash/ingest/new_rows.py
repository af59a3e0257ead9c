"""Reads another file's rows the way a data set's own were read, so that its model can be applied to them."""

import dataclasses
import re
from dataclasses import dataclass

import numpy as np

from fsdash.data.dataset import Dataset
from fsdash.errors import InputError
from fsdash.ingest.columns.classes import class_key, final_class, label_cells
from fsdash.ingest.columns.labels import new_survival
from fsdash.ingest.columns.profile import profile_columns
from fsdash.ingest.columns.roles import coded_as
from fsdash.ingest.columns.structure import take_logarithms
from fsdash.ingest.joins.label_file import join_labels, read_labels, with_own_labels
from fsdash.ingest.joins.second_file import number_around, read_matching
from fsdash.ingest.names import hint
from fsdash.ingest.options import LoadOptions
from fsdash.ingest.readers.formats import TableSource
from fsdash.ingest.table.missing_codes import read_values_like
from fsdash.ingest.table.table import Table
from fsdash.progress import Progress
from fsdash.wording import counted, listing


@dataclass(frozen=True, eq=False)
class NewRows:
    X: np.ndarray  # rows x the wanted features, coded as in the data set
    row_ids: list[str]
    labels: list[str | None] | None  # classes, which may be new to the data set; None where the file has none
    notes: list[str]
    y: np.ndarray | None = None  # numeric or survival labels, as a Dataset holds them; NaN where unknown


def read_new_rows(
    source: TableSource, options: LoadOptions, like: Dataset, features: list[str], progress: Progress
) -> NewRows:
    """`options.labels`, where given, must hold the labels of these rows."""
    options = dataclasses.replace(options, label=options.label or like.label)
    table = read_matching(source, options, like.feature_names, progress)
    if not table.named:
        _check_numbering(table, like)
    with with_own_labels(table, options) as options:
        if options.labels:
            join_labels(table, read_labels(options, progress), options, progress)
    read_values_like(table, like)
    ids, label = _row_ids(table, like), _label_column(table, options, like)
    labels = _classes(table, label, options, like) if label is not None and like.class_names else None
    y = _amounts(table, label, like) if label is not None and not like.class_names else None
    return NewRows(_features(table, like, features), ids, labels, table.notes, y)


def _check_numbering(table: Table, like: Dataset) -> None:
    """Without names, only the count of columns shows that they are the same ones."""
    known = [*like.feature_names, *like.excluded, like.label]
    numbers = [int(match[1]) for name in known if (match := re.fullmatch(r"column (\d+)", name))]
    if not numbers or table.width == max(numbers):
        return
    if table.width != max(numbers) - 1 or not like.label.startswith("column "):
        raise InputError(
            f"The file has {counted(table.width, 'column')} and the study's data had {max(numbers):,}, and "
            "they have no names to match by. Save it with the same columns in the same order."
        )
    number_around(table, like.label)


def _features(table: Table, like: Dataset, features: list[str]) -> np.ndarray:
    place = table.positions()
    columns = np.array([place.get(name, -1) for name in features])
    if (missing := [name for name in features if name not in place]) and not table.omits_zeros:
        raise InputError(
            f"The file lacks {counted(len(missing), 'column')} that the model needs: {listing(missing)}. Add "
            "them under exactly these names."
        )
    rows = np.arange(table.n_rows)
    profile = profile_columns(table, rows)
    X = table.matrix(rows, columns)
    X[:, columns < 0] = 0
    for index, (name, column) in enumerate(zip(features, columns.tolist(), strict=True)):
        if column >= 0 and name in like.categories:
            cells = table.cells(column)
            codes = coded_as(cells, like.categories[name])
            X[:, index] = np.where(codes < 0, np.nan, codes)
            if unseen := sorted(set(cells[codes < 0]) - {""}):
                table.notes.append(f"New levels of {name!r} were read as missing values: {listing(unseen)}.")
        elif column >= 0 and profile.dirty[column] > max(1, profile.numbers[column]):
            raise InputError(
                f"The column {name!r} holds text here, but the model needs numbers. Check the file."
            )
        elif column >= 0 and profile.dirty[column]:
            table.notes.append(
                f"Read {counted(int(profile.dirty[column]), 'word')} in {name!r} as missing values."
            )
    logged = set(like.logged)
    take_logarithms(X, np.flatnonzero([name in logged for name in features]))
    return X


def _label_column(table: Table, options: LoadOptions, like: Dataset) -> int | None:
    declared = [name for name, (role, _) in table.declared.items() if role == "label"]
    name = like.label if like.label in table.names else declared[0] if options.labels else None
    return None if name is None else table.find(name)


def _amounts(table: Table, column: int, like: Dataset) -> np.ndarray | None:
    y = table.values(column)
    if like.event is not None:
        if like.event not in table.names:
            return None
        if (y < 0).any():
            raise InputError(f"The time {like.label!r} is negative in some rows. Correct them.")
        y = new_survival(table, y, like.event, like.event_values)
    return None if np.isnan(y).all() else y


def _classes(table: Table, column: int, options: LoadOptions, like: Dataset) -> list[str | None] | None:
    known = {class_key(name): name for name in like.class_names}
    cells = label_cells(table, column)
    merged = {cell: final_class(cell, options) or cell for cell in set(cells)}
    labels = [known.get(class_key(merged[cell]), merged[cell]) or None for cell in cells]
    return labels if any(labels) else None


def _row_ids(table: Table, like: Dataset) -> list[str]:
    ids = [name for name, (role, _) in table.declared.items() if role == "id"]
    ids += [like.id_name] if like.id_name else []
    ids += [name for name in table.names[:3] if hint(name) in ("id", "subject")]
    name = next((name for name in ids if name in table.names), None)
    cells = table.cells(table.find(name)) if name else [""] * table.n_rows
    return [cell or f"row {row + 1}" for row, cell in enumerate(cells)]
