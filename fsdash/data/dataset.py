"""The validated, read-only table that every step works on."""

import dataclasses
import hashlib
import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from fsdash.data.chunks import spans
from fsdash.data.matrix import ALL, Matrix, Places, canonical, cells, is_sparse, read_only, with_values
from fsdash.errors import InputError
from fsdash.targets.scoring import RESAMPLES, Scorer
from fsdash.targets.table import TARGETS
from fsdash.targets.target import Target

# The values of `Dataset.parts`.
TRAIN, VALIDATION, TEST = 0, 1, 2
# Fields that are only ever shown, so that no result depends on them.
_WORDING = ("name", "excluded", "notes", "descriptions", "id_name")
_LOGGED_DIGITS = 6  # what survives a logarithm in float32


@dataclass(frozen=True, eq=False)
class Dataset:
    """Labelled rows by source columns. Every field is an array or plain JSON."""

    # float32, or float64 where the values need it. NaN is a missing value, and a categorical column holds
    # indices into its `categories`. A large table of mostly zeros is canonical CSR, and has no categories.
    X: Matrix
    y: np.ndarray  # as the target holds labels
    feature_names: list[str]  # distinct
    class_names: list[str]  # empty for other kinds of label
    name: str = "data"
    label: str = "label"
    categories: dict[str, list[str]] = field(default_factory=dict)  # feature name -> sorted levels
    row_ids: np.ndarray | None = None  # text; None means the row's number
    group: str | None = None  # the name of the column behind `groups`
    groups: np.ndarray | None = None  # text, one a row
    clip: str | None = None
    clips: np.ndarray | None = None  # text; each clip has one label
    parts: np.ndarray | None = None  # the file's own split: TRAIN, VALIDATION or TEST a row
    times: np.ndarray | None = None  # float64; asks for a past/future split
    always_keep: list[str] = field(default_factory=list)
    logged: list[str] = field(default_factory=list)  # features that hold sign(x) * log(1 + |x|)
    blocks: list[str] | None = None  # one block name a feature
    image_shape: list[int] | None = None  # height and width, where the features are pixels
    pixels: np.ndarray | None = None  # each feature's row-major place in that image
    excluded: dict[str, str] = field(default_factory=dict)  # column -> why it is set aside
    notes: list[str] = field(default_factory=list)  # what the reader did that the user should know
    descriptions: dict[str, str] = field(default_factory=dict)  # feature name -> what the file says of it
    kind: str = "classes"  # of the label: one of TARGETS
    event: str | None = None  # for survival, the name of the column that says whether the event happened
    event_values: list[str] = field(default_factory=list)  # those of its values that mean yes
    id_name: str | None = None  # of the column behind `row_ids`
    batch: str | None = None
    batches: np.ndarray | None = None  # text, one a row
    # Column -> the numbers that were read as missing values. An empty list: the user keeps them all.
    missing_codes: dict[str, list[float]] = field(default_factory=dict)
    unlogged_names: list[str] = field(default_factory=list)  # logged features that lost digits by it
    # Their values in the source, one row a feature. Beside a sparse matrix, one for each value that it stores.
    unlogged: np.ndarray | None = None

    def __post_init__(self) -> None:
        X = self.X if self.is_sparse else np.asanyarray(self.X)
        dtype = np.float64 if X.dtype == np.float64 else np.float32
        object.__setattr__(self, "X", canonical(X, dtype) if self.is_sparse else X.astype(dtype, copy=False))
        object.__setattr__(self, "y", self.target.checked(self.y, self.label))
        for name, array in self.arrays().items():
            object.__setattr__(self, name, read_only(array))
        self._validate()

    def _validate(self) -> None:
        if self.X.ndim != 2 or self.X.shape[1] != len(self.feature_names):
            raise InputError("The feature names do not match the matrix's columns.")
        if len(set(self.feature_names)) != self.n_features:
            raise InputError("Two features have the same name.")
        by_row = (self.row_ids, self.groups, self.clips, self.batches, self.parts, self.times)
        if len(self.y) != self.n_rows or any(v is not None and v.shape != (self.n_rows,) for v in by_row):
            raise InputError(f"The matrix has {self.n_rows:,} rows, but its labels or ids do not.")
        if self.n_features == 0:
            raise InputError("No column is usable as a feature. Add one that varies from row to row.")

    @cached_property
    def target(self) -> Target:
        return TARGETS[self.kind](self.class_names)

    @cached_property
    def strata(self) -> np.ndarray:
        return self.target.strata(self.y)

    @property
    def is_sparse(self) -> bool:
        return is_sparse(self.X)

    def cells(self, rows: Places = ALL, features: Places = ALL) -> np.ndarray:
        """Dense, rows by features. Ask for many features at once: a sparse matrix is passed over each time."""
        return cells(self.X, rows, features)

    @property
    def n_rows(self) -> int:
        return self.X.shape[0]

    @property
    def n_features(self) -> int:
        return self.X.shape[1]

    @property
    def n_classes(self) -> int:
        return len(self.class_names)

    @property
    def class_counts(self) -> np.ndarray:
        return np.bincount(self.y, minlength=self.n_classes)

    @cached_property
    def categorical(self) -> np.ndarray:
        """One flag a feature."""
        return np.array([name in self.categories for name in self.feature_names])

    @cached_property
    def split_groups(self) -> np.ndarray | None:
        """One code a row for what must never straddle a split: the group, else the clip."""
        names = self.groups if self.groups is not None else self.clips
        return None if names is None else np.unique(names, return_inverse=True)[1]

    def scorer(self, rows: np.ndarray, resamples: int = RESAMPLES) -> Scorer:
        """Of a model's outputs for these rows."""
        return self.target.scorer(self.y, self.split_groups, rows, resamples)

    def columns_named(self, names: Collection[str]) -> tuple[int, ...]:
        """In column order. A name that is no feature's is passed over."""
        return tuple(sorted(self._columns[name] for name in names if name in self._columns))

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {name: column for column, name in enumerate(self.feature_names)}

    def source_values(self, features: Sequence[int] | np.ndarray) -> list[np.ndarray]:
        """These features' values before any logarithm, from one pass over the matrix."""
        X, logged, kept = self.X, set(self.logged), {}
        if self.unlogged is not None and self.is_sparse:
            X, logged = with_values(X, self.unlogged), set()
        elif self.unlogged is not None:
            kept = dict(zip(self.unlogged_names, self.unlogged, strict=True))
        columns = np.empty((len(features), self.n_rows), dtype=X.dtype)
        for span in spans(self.n_rows, len(features)):
            columns[:, span] = cells(X, span, features).T
        names = [self.feature_names[feature] for feature in features]
        return [
            kept[name] if name in kept else undo_logarithm(values) if name in logged else values
            for name, values in zip(names, columns, strict=True)
        ]

    def ids(self, rows: np.ndarray | list[int]) -> list[str]:
        return [f"row {row + 1}" for row in rows] if self.row_ids is None else self.row_ids[rows].tolist()

    def arrays(self) -> dict[str, Matrix]:
        return {name: value for name, value in self._fields().items() if _is_array(value)}

    def description(self) -> dict[str, Any]:
        """The fields that are not arrays: `Dataset(**arrays, **description)` is this data set."""
        return {name: value for name, value in self._fields().items() if not _is_array(value)}

    def _fields(self) -> dict[str, Any]:
        return {item.name: getattr(self, item.name) for item in dataclasses.fields(self)}

    @cached_property
    def hash(self) -> str:
        """Covers every byte of content, so that results can be keyed on it. An unused field adds nothing."""
        content = {
            name: value for name, value in self.description().items() if value and name not in _WORDING
        }
        digest = hashlib.sha256(json.dumps(content, sort_keys=True).encode())
        for name, array in self.arrays().items():
            digest.update(f"{name}{array.dtype}{array.shape}".encode())
            for part in (array.indptr, array.indices, array.data) if is_sparse(array) else (array,):
                for span in spans(len(part), part[:1].size):
                    digest.update(np.ascontiguousarray(part[span]).view(np.uint8).data)
        return digest.hexdigest()


def _is_array(value: Any) -> bool:
    return isinstance(value, np.ndarray) or is_sparse(value)


def undo_logarithm(values: np.ndarray) -> np.ndarray:
    """As float32, and exact for values of a few digits, such as most counts."""
    with np.errstate(over="ignore"):
        size = np.expm1(np.abs(values.astype(np.float64)))
        unit = 10.0 ** (np.floor(np.log10(np.where(size > 0, size, 1))) + 1 - _LOGGED_DIGITS)
        return (np.sign(values) * np.round(size / unit) * unit).astype(np.float32)
