"""A data set from the arrays or the data frame that scikit-learn hands to the selector. No column is set aside."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import check_array, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from fsdash.data.dataset import Dataset
from fsdash.data.matrix import Matrix, with_values
from fsdash.errors import InputError
from fsdash.ingest.columns.label_kind import propose_kind
from fsdash.ingest.limits import check_sparse
from fsdash.ingest.table.cells import as_numbers
from fsdash.ingest.table.table import compact
from fsdash.targets.table import TARGETS

_MOST_LEVELS = 100  # each is a network input, so a column of ids must not get one a row
_OFFSET_RATIO = 1_000  # of a column's size to its range, past which float32 would blur it


def dataset_of(X: Any, y: Any, groups: Any, target: str, estimator: Any) -> Dataset:
    values, categories = _coded(X) if isinstance(X, pd.DataFrame) and not _omits_zeros(X) else (X, {})
    values = check_array(
        values,
        "csr",
        dtype=[np.float64, np.float32],
        ensure_all_finite="allow-nan",
        estimator=estimator,
        input_name="X",
    )
    if y is None:
        raise InputError(f"{type(estimator).__name__} requires y to be passed, but the target y is None.")
    kind, labels, classes = _labels(y, target)
    groups = None if groups is None else column_or_1d(groups).astype(str)
    check_consistent_length(values, labels, groups)
    return Dataset(
        _compact(values) if sparse.issparse(values) else _in_float32(values),
        labels,
        [str(column) for column in range(values.shape[1])],
        classes,
        label="y",
        categories=categories,
        group=None if groups is None else "groups",
        groups=groups,
        kind=kind,
    )


def _labels(y: Any, target: str) -> tuple[str, np.ndarray, list[str]]:
    if target not in ("auto", *TARGETS):
        raise InputError(f"The target must be one of auto, {', '.join(TARGETS)}, not {target!r}.")
    is_category, y = isinstance(getattr(y, "dtype", None), pd.CategoricalDtype), np.asarray(y)
    if y.dtype.names or target == "survival":
        return "survival", _times_and_events(y, target), []
    y = column_or_1d(y, warn=True)
    if missing := int(pd.isna(y).sum()):
        raise InputError(f"y is NaN or missing in {missing:,} of the rows. Leave those rows out.")
    if target == "number" or (target == "auto" and not is_category and propose_kind(y) == "number"):
        return "number", check_array(y, ensure_2d=False, dtype=np.float64, input_name="y"), []
    if y.dtype.kind == "f":
        check_array(y, ensure_2d=False, input_name="y")
    else:
        check_classification_targets(y)
    classes, codes = np.unique(y, return_inverse=True)
    return "classes", codes, [str(name) for name in classes]


def _times_and_events(y: np.ndarray, target: str) -> np.ndarray:
    fields = sorted(y.dtype.names or (), key=lambda name: y.dtype[name].kind == "b")
    if target not in ("auto", "survival") or [y.dtype[name].kind == "b" for name in fields] != [False, True]:
        raise InputError(
            'For survival, y is a record array of an event (bool) and a time, and target "auto" or "survival".'
        )
    return np.column_stack([y[name] for name in fields])


def _omits_zeros(frame: pd.DataFrame) -> bool:
    return all(isinstance(dtype, pd.SparseDtype) and dtype.fill_value == 0 for dtype in set(frame.dtypes))


def _compact(values: Matrix) -> Matrix:
    check_sparse(values.shape[0], values.shape[1], values.nnz, held=values.nnz)
    is_single = values.dtype == np.float32
    return compact(with_values(values, values.data if is_single else _clipped(values.data)))


def _in_float32(values: np.ndarray) -> np.ndarray:
    """Only the ranking sees these, so a large offset can go, and a huge value need only stay huge."""
    if values.dtype == np.float32:
        return values
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    offset = np.where(np.abs(low) > _OFFSET_RATIO * (high - low), low, 0)
    return _clipped(values - offset if offset.any() else values)


def _clipped(values: np.ndarray) -> np.ndarray:
    result, largest = np.empty(values.shape, dtype=np.float32), np.finfo(np.float32).max / 4
    return np.clip(values, -largest, largest, out=result, casting="same_kind")


def _coded(frame: pd.DataFrame) -> tuple[np.ndarray, dict[str, list[str]]]:
    """The frame as numbers, and the levels of each categorical column by its position."""
    frame = frame.infer_objects()
    numeric = np.array([pd.api.types.is_numeric_dtype(dtype) for dtype in frame.dtypes], dtype=bool)
    values, categories = np.empty(frame.shape), {}
    values[:, numeric] = frame.iloc[:, numeric].to_numpy(np.float64, na_value=np.nan)
    for position in np.flatnonzero(~numeric):
        column = frame.iloc[:, position]
        if column.dtype.kind in "mM":
            values[:, position] = (column - column.min()).dt.total_seconds()
        elif (numbers := as_numbers(column)) is not None:
            values[:, position] = numbers
        else:
            text = column.astype("string")
            common = text.value_counts().index[:_MOST_LEVELS]
            values[:, position], levels = pd.factorize(
                text.where(text.isin(common) | text.isna(), ""), sort=True
            )
            values[text.isna(), position] = np.nan
            categories[str(position)] = list(levels)
    return values, categories
