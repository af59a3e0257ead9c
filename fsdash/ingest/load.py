"""A source and its options in, a data set out."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fsdash.data.dataset import Dataset
from fsdash.data.samples import PREFIX
from fsdash.errors import InputError
from fsdash.ingest.assembly import build_dataset
from fsdash.ingest.interpretation import Interpretation, noting
from fsdash.ingest.joins.label_file import id_columns, join_labels, read_labels, with_own_labels
from fsdash.ingest.joins.second_file import append_rows, read_matching
from fsdash.ingest.options import CHECK, LoadOptions
from fsdash.ingest.readers.formats import TableSource, read_table
from fsdash.ingest.summary import summarise
from fsdash.ingest.table.measurements import clear_error_texts
from fsdash.ingest.table.missing_codes import Codes, clear_codes, find_codes
from fsdash.ingest.table.orientation import features_in_rows, flip, name_column, runs_across, sample_columns
from fsdash.ingest.table.precision import same_type
from fsdash.ingest.table.table import Table
from fsdash.ingest.table.tidy import clear_infinities, clear_summary_rows, note_huge_values
from fsdash.progress import Progress
from fsdash.wording import counted, listing


@dataclass(frozen=True)
class Reading:
    dataset: Dataset | None
    problem: str | None  # why there is no data set
    summary: dict[str, Any]


def load_dataset(source: TableSource, **options: Any) -> Dataset:
    """Read a file, a folder, a data frame or "sample:NAME". The options are the fields of `LoadOptions`."""
    reading = read_source(source, LoadOptions.from_dict(options), Progress())
    if reading.dataset is None:
        raise InputError(reading.problem)
    return reading.dataset


def read_source(source: TableSource, options: LoadOptions, progress: Progress) -> Reading:
    """Raises `InputError` only where there is no table to show."""
    table = read_table(source, options, progress.part(0, 0.6 if options.test else 0.85))
    problems: list[str] = []
    absent: list[str] = []
    labels, test_rows = None, 0
    with with_own_labels(table, options) as options:
        with noting(problems):
            labels = read_labels(options, progress) if options.labels else None
        with noting(problems):
            table = _oriented(table, labels, options)
        with noting(problems):
            test_rows, absent = _add_test_file(table, options, progress.part(0.6, 0.85))
        with noting(problems):
            if labels is not None:
                join_labels(table, labels, options, progress)
    progress.update(0.85, "Looking at the columns")
    clear_infinities(table)
    note_huge_values(table)
    earlier, notes = len(problems), len(table.notes)
    reading = Interpretation(table, options, test_rows, problems)
    codes = _clear_missing_values(reading)
    if len(table.notes) > notes:  # cells have changed, and with them perhaps the roles
        del problems[earlier:]
        reading = Interpretation(table, options, test_rows, problems)
    needed = [*reading.features, *filter(table.only_counts, reading.columns.holder.values())]
    if lacking := sorted(set(absent) & {table.names[column] for column in needed}):
        problems.append(
            f"The test file lacks {counted(len(lacking), 'column')}: {listing(lacking)}. Add them, or set "
            "them aside."
        )
    progress.update(0.95)
    summary, dataset = summarise(reading, labels), None
    with noting(problems):
        dataset = None if problems else build_dataset(reading, _name(source), codes)
    progress.update(1)
    return Reading(dataset, problems[0] if problems else None, summary)


def _clear_missing_values(reading: Interpretation) -> Codes:
    """Error texts and codes among numbers. They are judged by the same rows as the roles are."""
    table, options, columns = reading.table, reading.options, reading.columns
    rows, profile = columns.rows, columns.profile
    chosen = {name: role for name, role in options.named_columns() if role != "feature"}
    free = np.array([name not in chosen and name not in table.nominal for name in table.names])
    clear_error_texts(table, np.flatnonzero(free & profile.text), rows)
    numeric = np.intersect1d(columns.having("number"), np.flatnonzero(free))
    numeric = numeric[numeric >= table.width] if table.is_sparse else numeric  # see `Table.only_counts`
    if reading.labels is not None and not reading.labels.class_names:  # a class may be called 99
        numeric = np.append(numeric, columns.holder["label"])
    codes = find_codes(table, numeric, rows, np.stack([profile.low, profile.high])[:, numeric])
    if not codes:
        return {}
    place = {table.names[column]: column for column in numeric.tolist()}
    clear_codes(table, codes, lambda name: table.values(place[name])[rows] if name in place else None)
    return codes | {name: [] for name, role in chosen.items() if role == "number"}


def _oriented(table: Table, labels: Table | None, options: LoadOptions) -> Table:
    if options.transpose and not table.can_flip:
        raise InputError(f"In this format ({table.format}) a row is always a sample. Do not flip it.")
    if table.transposed is not None:
        return table
    turn = options.transpose
    if turn is None and labels is not None:
        turn = _labels_run_across(table, labels)
    if turn is None:
        turn = features_in_rows(table, options.label)
    if turn:
        return flip(table)
    if table.free_form:
        clear_summary_rows(table)
    table.transposed = False
    return table


def _labels_run_across(table: Table, labels: Table) -> bool | None:
    for ids in id_columns(labels).values() if len(labels.names) > 1 else []:
        if (across := runs_across(table, ids)) is not None:
            return across
    if abs(labels.n_rows - table.n_rows) <= 1:
        return False
    return labels.n_rows == len(sample_columns(table, name_column(table))) or None


def _add_test_file(table: Table, options: LoadOptions, progress: Progress) -> tuple[int, list[str]]:
    """How many rows it has, and the columns that it lacks."""
    if not options.test:
        return 0, []
    like = LoadOptions.from_dict(options.to_dict() | {"transpose": table.transposed})
    try:
        test = read_matching(options.test, like, table.names[: table.width], progress)
    except InputError as error:
        raise InputError(f"In the test file: {error}") from error
    table.numbers, test.numbers = same_type(table.numbers, test.numbers)
    absent = append_rows(table, test)
    table.notes += [f"{note} (In the test file.)" for note in test.notes if note.startswith(CHECK)]
    table.notes.append(f"The test file adds {counted(test.n_rows, 'row')}.")
    return test.n_rows, absent


def _name(source: TableSource) -> str:
    if isinstance(source, pd.DataFrame):
        return "data"
    path = Path(str(source).removeprefix(PREFIX)).resolve()
    return (path.with_suffix("") if path.suffix in (".gz", ".bz2", ".xz") else path).stem
