"""Builds the data set from an interpreted table."""

from typing import Any

import numpy as np

from fsdash.data.chunks import spans
from fsdash.data.dataset import Dataset, undo_logarithm
from fsdash.data.matrix import Matrix, is_sparse
from fsdash.errors import InputError
from fsdash.ingest.columns.classes import group_cells
from fsdash.ingest.columns.roles import CHOSEN, FEATURES
from fsdash.ingest.columns.structure import feature_blocks, image_map, take_logarithms
from fsdash.ingest.interpretation import Interpretation, row_names
from fsdash.ingest.table.missing_codes import Codes
from fsdash.ingest.table.precision import narrowed, same_type
from fsdash.wording import counted, listing


def build_dataset(reading: Interpretation, name: str, missing_codes: Codes) -> Dataset:
    """Takes over the table's numbers."""
    table, columns, features, labels = reading.table, reading.columns, reading.features, reading.labels
    assert labels is not None and reading.label.column is not None
    event = None if reading.label.event is None else table.names[reading.label.event]
    excluded = {
        table.names[column]: _why(role, columns.reasons.get(column, ""))
        for column, role in enumerate(columns.roles)
        if role not in (*FEATURES, "label")
    }
    if event is not None:
        excluded[event] = f"the event, which happened where it is {listing(labels.event_values)}"
    if not len(features):
        some = "; ".join(f"{column!r}: {why}" for column, why in list(excluded.items())[:3])
        raise InputError(
            f"No column is usable as a feature{f' ({some})' if some else ''}. Add columns that vary from "
            "row to row, check the separator, or give a column the role of a feature."
        )
    names = [table.names[column] for column in features]
    image, by_row = image_map(columns, features), _by_row(reading)
    X, categories = table.exact_matrix(reading.rows, features), {}
    for place in np.flatnonzero(np.isin(features, columns.having("category"))):
        if is_sparse(X):
            raise InputError(
                f"A large sparse matrix cannot have a categorical feature, such as {names[place]!r}. Set it "
                "aside, or give it another role."
            )
        codes, categories[names[place]] = columns.levels(int(features[place]))
        X[:, place] = np.where(codes < 0, np.nan, codes)[reading.rows]
    logged = np.flatnonzero(np.isin(features, reading.skewed if reading.options.log else []))
    if len(logged):
        reading.notes.append(f"Took the logarithm of {counted(len(logged), 'feature')}.")
    logarithms = _log(X, logged, names) if len(logged) else {}
    keep = {table.find(name) for name in reading.options.keep}
    return Dataset(
        X=X,
        y=labels.y[reading.rows],
        kind=labels.kind,
        event=event,
        event_values=labels.event_values,
        feature_names=names,
        class_names=labels.class_names,
        name=name,
        label=table.names[reading.label.column],
        categories=categories,
        descriptions={name: table.descriptions[name] for name in names if name in table.descriptions},
        always_keep=[table.names[column] for column in features.tolist() if column in keep],
        blocks=feature_blocks(names, table.blocks),
        image_shape=image and image[0],
        pixels=image and image[1],
        excluded=excluded,
        missing_codes=missing_codes,
        notes=reading.notes,
        **logarithms,
        **by_row,
    )


def _log(X: Matrix, columns: np.ndarray, names: list[str]) -> dict[str, Any]:
    """Takes these columns' logarithms in place. For exports, it keeps the values that this would round."""
    logged = [names[place] for place in columns]
    if is_sparse(X):
        values = X.data.copy()
        take_logarithms(X, columns)
        changed = ((values[span], X.data[span]) for span in spans(X.nnz, 1))
        lost = any((_are_lost(old, new) & (old != new)).any() for old, new in changed)
        return {"logged": logged, "unlogged": values if lost else None}
    before, rounded = X.T[columns], np.zeros(len(columns), dtype=bool)
    take_logarithms(X, columns)
    for span in spans(len(columns), len(X)):
        rounded[span] = _are_lost(before[span], X[:, columns[span]].T).any(axis=1)
    return {
        "logged": logged,
        "unlogged_names": [names[place] for place in columns[rounded]],
        "unlogged": narrowed(before[rounded]) if rounded.any() else None,
    }


def _are_lost(values: np.ndarray, logarithms: np.ndarray) -> np.ndarray:
    wanted, found = same_type(values, undo_logarithm(logarithms))
    return (found != wanted) & ~np.isnan(wanted)


def _by_row(reading: Interpretation) -> dict[str, Any]:
    table, rows = reading.table, reading.rows
    fields: dict[str, Any] = {"group": reading.group, "groups": reading.groups, "times": reading.times}
    if reading.parts is not None:
        fields["parts"] = reading.parts[rows]
    if reading.id_column is not None:
        fields["row_ids"] = row_names(rows, table.cells(reading.id_column, rows))
        fields["id_name"] = table.names[reading.id_column]
    elif len(rows) < table.n_rows:
        fields["row_ids"] = row_names(rows)
    if reading.batch is not None:
        fields["batch"] = table.names[reading.batch]
        fields["batches"] = np.array([c[:200] or "(none)" for c in group_cells(table, reading.batch)[rows]])
    if reading.clips is not None:
        fields |= {"clip": table.names[reading.columns.holder["clip"]], "clips": reading.clips}
    return fields


def _why(role: str, reason: str) -> str:
    if role == "ignored":
        return "set aside by you" if reason == CHOSEN else reason
    return f"{'an id' if role == 'id' else f'the {role}'}: {reason}"
