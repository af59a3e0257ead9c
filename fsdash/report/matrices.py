"""The whole ranking and the reduced matrix, as tables to write."""

import numpy as np
import pyarrow as pa

from fsdash.data.chunks import spans
from fsdash.data.dataset import Dataset
from fsdash.ingest.names import distinct
from fsdash.report.tables import feature_table
from fsdash.study.study import Study

_LOGGED_DIGITS = 6  # what survives a logarithm in float32


def ranking_table(study: Study) -> pa.Table:
    """Every feature, best first. Those that cannot be kept come last, with the reason."""
    selection, everything = study.choose(), study.rank().order
    order = selection.evidence.order
    rest = everything[~np.isin(everything, order)]
    table = feature_table(study, np.concatenate([order, rest]))
    table.insert(2, "Kept", table["Rank"] <= selection.k)
    if len(rest):
        reasons = np.where(np.isin(rest, study.config.banned), "banned", "constant in the training rows")
        table["Left out"] = [None] * len(order) + reasons.tolist()
    return pa.Table.from_pandas(table, preserve_index=False)


def reduced_shape(study: Study) -> tuple[int, int]:
    dataset = study.dataset
    return dataset.n_rows, study.choose().k + 3 + sum(
        each is not None for each in (dataset.groups, dataset.clips)
    )


def reduced_table(study: Study) -> pa.Table:
    """The kept columns as the source had them, best first, between each row's id and its label."""
    dataset, kept = study.dataset, study.choose().features
    names, logged = [dataset.feature_names[feature] for feature in kept], set(dataset.logged)
    features = [
        _source_column(values, dataset.categories.get(name), name in logged)
        for name, values in zip(names, _columns(dataset.X, kept), strict=True)
    ]
    named_units = (dataset.group or "group", dataset.groups), (dataset.clip or "clip", dataset.clips)
    roles = [
        (_id_name(dataset), pa.array(dataset.ids(np.arange(dataset.n_rows)))),
        (dataset.label, pa.array(dataset.class_names).take(dataset.y)),
        *((name, pa.array(values.tolist())) for name, values in named_units if values is not None),
        ("part", _parts(study)),
    ]
    id_name, *role_names = distinct((name for name, _ in roles), taken=names)
    ids, *role_columns = (column for _, column in roles)
    return pa.table([ids, *features, *role_columns], [id_name, *names, *role_names])


def _columns(X: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """Kept columns x rows, in one pass over the matrix."""
    columns = np.empty((len(kept), len(X)), dtype=np.float32)
    for span in spans(len(X), len(kept)):
        columns[:, span] = X[span].take(kept, axis=1).T
    return columns


def _source_column(values: np.ndarray, levels: list[str] | None, logged: bool) -> pa.Array:
    if levels is not None:
        codes = pa.array(np.nan_to_num(values).astype(np.int32), mask=np.isnan(values))
        return pa.array(levels).take(codes)
    if logged:
        size = np.expm1(np.abs(values.astype(np.float64)))
        unit = 10.0 ** (np.floor(np.log10(np.where(size > 0, size, 1))) + 1 - _LOGGED_DIGITS)
        values = (np.sign(values) * np.round(size / unit) * unit).astype(np.float32)
    return pa.array(values, from_pandas=True)


def _id_name(dataset: Dataset) -> str:
    ids = [name for name, reason in dataset.excluded.items() if reason.startswith("an id")]
    return ids[0] if len(ids) == 1 and dataset.row_ids is not None else "id"


def _parts(study: Study) -> pa.Array:
    split, part = study.split, np.zeros(study.dataset.n_rows, dtype=np.int8)
    for code, rows in enumerate((split.train, split.validation, split.test), 1):
        part[rows] = code
    return pa.array(["unused", "cross-validation" if split.folds else "train", "validation", "test"]).take(
        part
    )
