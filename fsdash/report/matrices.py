"""The whole ranking and the reduced matrix, as tables to write."""

import numpy as np
import pyarrow as pa

from fsdash.data.dataset import Dataset
from fsdash.ingest.limits import check_shape
from fsdash.ingest.names import distinct
from fsdash.ingest.table.precision import decimals
from fsdash.report.panel import FOLDS, panel_table
from fsdash.report.tables import feature_table
from fsdash.study.results import STABLE_SHARE, held_out_columns
from fsdash.study.study import Study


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


def panel_export(study: Study) -> pa.Table:
    """The Results page's table, with its numbers unrounded."""
    table = panel_table(study)
    if FOLDS in table:
        table.insert(table.columns.get_loc(FOLDS) + 1, "Unstable", table[FOLDS] < STABLE_SHARE)
    return pa.Table.from_pandas(table, preserve_index=False)


def held_out_table(study: Study) -> pa.Table:
    return pa.table({name: pa.array(values) for name, values in held_out_columns(study).items()})


def reduced_shape(study: Study) -> tuple[int, int]:
    dataset = study.dataset
    units = sum(each is not None for each in (dataset.groups, dataset.clips))
    return dataset.n_rows, study.choose().k + 2 + len(_label_names(dataset)) + units


def _label_names(dataset: Dataset) -> list[str]:
    """An event is written as 1 or 0, so its column is renamed where the file coded it otherwise."""
    if dataset.event is None:
        return [dataset.label]
    return [dataset.label, dataset.event + " (1 = event)" * (dataset.event_values not in ([], ["1"]))]


def reduced_table(study: Study) -> pa.Table:
    """The kept columns as the source had them, best first, between each row's id and its label."""
    dataset, kept = study.dataset, study.choose().features
    check_shape(dataset.n_rows, len(kept))  # a sparse matrix may not fit once it is dense
    names = [dataset.feature_names[feature] for feature in kept]
    features = [
        _source_column(values, dataset.categories.get(name))
        for name, values in zip(names, dataset.source_values(kept), strict=True)
    ]
    named_units = (dataset.group or "group", dataset.groups), (dataset.clip or "clip", dataset.clips)
    roles = [
        (dataset.id_name or "id", pa.array(dataset.ids(np.arange(dataset.n_rows)))),
        *zip(_label_names(dataset), map(pa.array, dataset.target.label_columns(dataset.y)), strict=True),
        *((name, pa.array(values.tolist())) for name, values in named_units if values is not None),
        ("part", _parts(study)),
    ]
    id_name, *role_names = distinct((name for name, _ in roles), taken=names)
    ids, *role_columns = (column for _, column in roles)
    return pa.table([ids, *features, *role_columns], [id_name, *names, *role_names])


def _source_column(values: np.ndarray, levels: list[str] | None) -> pa.Array:
    if levels is not None:
        codes = pa.array(np.nan_to_num(values).astype(np.int32), mask=np.isnan(values))
        return pa.array(levels).take(codes)
    if values.dtype == np.float32:
        # Values that are not short decimals were float32 in the source too.
        short = decimals(values)
        values = short if np.array_equal(short.astype(np.float32), values, equal_nan=True) else values
    return pa.array(values, from_pandas=True)


def _parts(study: Study) -> pa.Array:
    split, part = study.split, np.zeros(study.dataset.n_rows, dtype=np.int8)
    for code, rows in enumerate((split.train, split.validation, split.test), 1):
        part[rows] = code
    return pa.array(["unused", "cross-validation" if split.folds else "train", "validation", "test"]).take(
        part
    )
