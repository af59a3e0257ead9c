"""The validated, read-only table that every step works on."""

import dataclasses
import hashlib
import json
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from fsdash.data.chunks import spans
from fsdash.errors import InputError

# The values of `Dataset.parts`.
TRAIN, VALIDATION, TEST = 0, 1, 2


@dataclass(frozen=True, eq=False)
class Dataset:
    """Labelled rows by source columns. Every field is a NumPy array or plain JSON."""

    X: np.ndarray  # float32; NaN is a gap; a categorical column holds indices into its `categories`
    y: np.ndarray  # indices into `class_names`
    feature_names: list[str]  # distinct
    class_names: list[str]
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

    def __post_init__(self) -> None:
        object.__setattr__(self, "X", np.asanyarray(self.X, dtype=np.float32))
        object.__setattr__(self, "y", np.asarray(self.y, dtype=np.int64))
        for name, array in self.arrays().items():
            view = array.view()
            view.flags.writeable = False
            object.__setattr__(self, name, view)
        self._validate()

    def _validate(self) -> None:
        if self.X.ndim != 2 or self.X.shape[1] != len(self.feature_names):
            raise InputError("The feature names do not match the matrix's columns.")
        if len(set(self.feature_names)) != self.n_features:
            raise InputError("Two features have the same name.")
        by_row = (self.y, self.row_ids, self.groups, self.clips, self.parts, self.times)
        if any(values is not None and values.shape != (self.n_rows,) for values in by_row):
            raise InputError(f"The matrix has {self.n_rows:,} rows, but its labels or ids do not.")
        if self.n_features == 0:
            raise InputError("No column is usable as a feature. Add one that varies from row to row.")
        if self.n_rows == 0 or self.y.min() < 0 or self.y.max() >= self.n_classes:
            raise InputError("The rows have no valid labels. Choose another label column.")
        if np.count_nonzero(self.class_counts) < 2:
            raise InputError(
                f"The label {self.label!r} has only one class, so there is nothing to tell apart. "
                "Choose another label column, or add rows of a second class."
            )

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

    def columns_named(self, names: Collection[str]) -> tuple[int, ...]:
        """In column order. A name that is no feature's is passed over."""
        return tuple(sorted(self._columns[name] for name in names if name in self._columns))

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {name: column for column, name in enumerate(self.feature_names)}

    def ids(self, rows: np.ndarray | list[int]) -> list[str]:
        return [f"row {row + 1}" for row in rows] if self.row_ids is None else self.row_ids[rows].tolist()

    def arrays(self) -> dict[str, np.ndarray]:
        return {name: value for name, value in self._fields().items() if isinstance(value, np.ndarray)}

    def description(self) -> dict[str, Any]:
        """The fields that are not arrays: `Dataset(**arrays, **description)` is this data set."""
        return {name: value for name, value in self._fields().items() if not isinstance(value, np.ndarray)}

    def _fields(self) -> dict[str, Any]:
        return {item.name: getattr(self, item.name) for item in dataclasses.fields(self)}

    @cached_property
    def hash(self) -> str:
        """Covers every byte, so that results can be keyed on it."""
        digest = hashlib.sha256(json.dumps(self.description(), sort_keys=True).encode())
        for name, array in self.arrays().items():
            digest.update(f"{name}{array.dtype}{array.shape}".encode())
            for span in spans(len(array), array[:1].size):
                digest.update(np.ascontiguousarray(array[span]).view(np.uint8).data)
        return digest.hexdigest()
