"""Impute, encode and scale, with statistics from training rows only."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import chdtri

from fsdash.data.chunks import spans
from fsdash.data.dataset import Dataset
from fsdash.data.matrix import ALL, Matrix, cells, is_sparse, stored_a_row
from fsdash.data.scaling import fit_scaling, fit_sparse_scaling, signed_log
from fsdash.errors import InputError
from fsdash.settings import Settings, setting
from fsdash.validation import are_indices, are_numbers

# The `level` of an input that holds a number, and of one that says whether there is a value.
NUMERIC, PRESENT = -1, -2
_FEW_OF_THE_COLUMNS = 1 / 16  # below this, picking cells beats copying whole rows
_FITTED_CELLS = 1 << 19  # fitting takes many passes, which should stay in the processor's cache
_MISSING_BY_CHANCE = 0.01

Inputs = dict[str, np.ndarray]  # some of a preparation's inputs, by field


@dataclass(frozen=True)
class PreparationSettings(Settings):
    scaling: str = setting(
        "robust",
        "Scaling",
        "Robust takes logarithms of skewed columns, clips outliers and marks missing values that follow the label. "
        "Plain only standardises.",
        choices=("robust", "plain"),
    )
    imputation: str = setting(
        "mean",
        "Missing values become",
        "The training mean; or, where missing means below detection, the training rows' 1st percentile.",
        choices=("mean", "lowest"),
    )
    most_missing: float = setting(
        1.0,
        "Most missing",
        "Leave out a feature that is missing in a larger share of the training rows.",
        low=0,
        high=1,
    )


@dataclass(frozen=True, eq=False)
class Preparation:
    """One entry a network input: `clip((x - mean) / scale, -limit, limit)`, 0 where x is missing, less `shift`.

    A feature that is constant in training has no input. A category has one a level, whose x is 0 or 1. A feature
    whose missing values follow the label has one more, whose x is 1 or missing.
    """

    source: np.ndarray  # the feature behind the input
    level: np.ndarray
    log: np.ndarray  # whether x is sign(x) * log(1 + |x|) of the feature
    mean: np.ndarray
    scale: np.ndarray
    limit: np.ndarray
    shift: np.ndarray

    @classmethod
    def fit(
        cls, dataset: Dataset, rows: np.ndarray, settings: PreparationSettings | None = None
    ) -> "Preparation":
        settings, strata = settings or PreparationSettings(), dataset.target.strata(dataset.y[rows])
        if dataset.is_sparse:
            parts = [_fit_sparse_inputs(dataset, rows, settings)]
        else:
            runs = spans(dataset.n_features, len(rows), _FITTED_CELLS)
            parts = [part for span in runs for part in _fit_inputs(dataset, rows, span, strata, settings)]
        fields = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        if not len(fields["source"]):
            raise InputError(
                "No column varies among the training rows. Add one, add rows, or allow more missing values."
            )
        return cls(**fields)._picked(np.argsort(fields["source"], kind="stable"))

    @property
    def features(self) -> np.ndarray:
        """The features that have an input, in column order."""
        return np.unique(self.source)

    def only(self, features: Sequence[int] | np.ndarray) -> "Preparation":
        """These features' inputs, feature by feature in the order given. Its own must be in column order."""
        starts, stops = self.source.searchsorted(features), self.source.searchsorted(features, "right")
        sizes = stops - starts
        return self._picked(np.repeat(stops - sizes.cumsum(), sizes) + np.arange(sizes.sum()))

    def _picked(self, inputs: np.ndarray) -> "Preparation":
        return Preparation(**{name: values[inputs] for name, values in vars(self).items()})

    def suits(self, levels: Sequence[int]) -> bool:
        """Whether it can prepare features that have this many levels each, where a number has none."""
        return (
            self.log.dtype == bool
            and all(are_numbers(1 * values, len(self.source)) for values in vars(self).values())
            and are_indices(self.source, len(levels))
            and are_indices(self.level, max(levels, default=0), PRESENT)
            and bool((self.level < np.take(levels, self.source)).all() and (self.scale > 0).all())
        )

    def transform(self, X: Matrix, rows: np.ndarray | None = None) -> np.ndarray:
        """Standardised float32 inputs."""
        rows = np.arange(X.shape[0]) if rows is None else rows
        prepared = np.empty((len(rows), len(self.source)), dtype=np.float32)
        scaling = self._scaling(np.result_type(X.dtype, np.float32))
        for span, block in self._encoded_blocks(X, rows, scaling.dtype):
            prepared[span] = _scaled(block, *scaling)
        return prepared

    @property
    def at_zero(self) -> np.ndarray:
        """The inputs of a row of zeros, where all features are numbers."""
        return _scaled(np.zeros(len(self.source)), *self._scaling(np.dtype(float))).astype(np.float32)

    def sparse_blocks(self, X: Matrix, rows: np.ndarray) -> Iterator[Matrix]:
        """For a CSR matrix: runs of rows of `transform` less `at_zero`, in which zeros stay zeros."""
        scaling, at_zero = self._scaling(X.dtype), self.at_zero
        for block in _row_blocks(X, rows):
            block = block[:, self.source]
            inputs, values = block.indices, block.data
            values = _scaled(
                np.where(self.log[inputs], signed_log(values), values), *scaling.take(inputs, axis=1)
            )
            block.data = values.astype(np.float32, copy=False) - at_zero[inputs]
            yield block

    def sparse_inputs(self, X: Matrix, rows: np.ndarray) -> Matrix:
        return sparse.vstack(list(self.sparse_blocks(X, rows)), format="csr")

    def _scaling(self, dtype: np.dtype) -> np.ndarray:
        return np.array([self.mean, self.scale, self.limit, self.shift], dtype=dtype)

    def _encoded_blocks(
        self, X: Matrix, rows: np.ndarray, dtype: np.dtype
    ) -> Iterator[tuple[slice, np.ndarray]]:
        """Fresh copies of a few rows at a time, so that a large matrix is never held twice."""
        source, logged = self.source, np.flatnonzero(self.log)
        indicators = np.flatnonzero(self.level != NUMERIC)
        every_column = np.array_equal(source, np.arange(X.shape[1]))
        few = not is_sparse(X) and len(source) < _FEW_OF_THE_COLUMNS * X.shape[1]
        for span in spans(len(rows), len(source) if few else max(stored_a_row(X), len(source))):
            picked = (X, rows[span], source) if few else (X[rows[span]], ALL, ALL if every_column else source)
            block = np.asarray(cells(*picked), dtype=dtype)
            codes, level = block[:, indicators], self.level[indicators]
            block[:, indicators] = np.where(np.isnan(codes), np.nan, (codes == level) | (level == PRESENT))
            block[:, logged] = signed_log(block[:, logged])
            yield span, block


def _row_blocks(X: Matrix, rows: np.ndarray) -> Iterator[Matrix]:
    return (X[rows[span]] for span in spans(len(rows), stored_a_row(X), _FITTED_CELLS))


def _scaled(
    values: np.ndarray, mean: np.ndarray, scale: np.ndarray, limit: np.ndarray, shift: np.ndarray
) -> np.ndarray:
    """In place."""
    with np.errstate(over="ignore"):
        values -= mean
        values /= scale
    np.copyto(values, 0, where=np.isnan(values))
    np.minimum(values, limit, out=values)
    np.maximum(values, -limit, out=values)
    values -= shift
    return values


def _fit_sparse_inputs(dataset: Dataset, rows: np.ndarray, settings: PreparationSettings) -> Inputs:
    features = np.arange(dataset.n_features)
    scaling, missing = fit_sparse_scaling(
        lambda: _row_blocks(dataset.X, rows),
        ~np.isin(features, dataset.columns_named(dataset.logged)),
        settings.scaling == "robust",
        settings.imputation == "lowest",
    )
    usable = (scaling.scale > 0) & (missing <= settings.most_missing)
    return {name: values[usable] for name, values in _inputs(features, NUMERIC, **scaling._asdict()).items()}


def _fit_inputs(
    dataset: Dataset, rows: np.ndarray, span: slice, strata: np.ndarray, settings: PreparationSettings
) -> Iterator[Inputs]:
    """For a run of features."""
    features, columns = np.arange(span.start, span.stop), np.ascontiguousarray(dataset.X[rows, span].T)
    missing, categorical = np.isnan(columns), dataset.categorical[span]
    robust, allowed = settings.scaling == "robust", missing.mean(axis=1) <= settings.most_missing
    varies = allowed & (np.fmax.reduce(columns, axis=1) > np.fmin.reduce(columns, axis=1))
    for place in np.flatnonzero(categorical & varies):
        yield _levels(features[place], columns[place][~missing[place]])
    numbers = ~categorical & varies
    loggable = ~np.isin(features[numbers], dataset.columns_named(dataset.logged))
    scaling = fit_scaling(
        columns if numbers.all() else columns[numbers], loggable, robust, settings.imputation == "lowest"
    )
    fitted = _inputs(features[numbers], NUMERIC, **scaling._asdict())
    yield {name: values[scaling.scale > 0] for name, values in fitted.items()}
    partly = np.flatnonzero(allowed & missing.any(axis=1) & ~missing.all(axis=1))
    if robust and len(partly):
        marked = partly[~varies[partly] | _follows_label(missing[partly], strata)]
        share = 1 - missing[marked].mean(axis=1)
        size = (share * (1 - share)) ** -0.5
        yield _inputs(features[marked], PRESENT, mean=0.0, scale=1 / size, limit=size, shift=share * size)


def _levels(feature: int, codes: np.ndarray) -> Inputs:
    """A category's indicators share one scale, so that together they vary as much as one number."""
    levels, counts = np.unique(codes.astype(np.int64), return_counts=True)
    first = int(len(levels) == 2)  # one indicator says all there is to say of two levels
    levels, shares = levels[first:], counts[first:] / len(codes)
    scale = np.sqrt((shares * (1 - shares)).sum())
    return _inputs(np.full(len(levels), feature), levels, mean=shares, scale=scale, limit=1 / scale)


def _inputs(source: np.ndarray, level: int | np.ndarray, **fields: float | np.ndarray) -> Inputs:
    given = {"source": source, "level": level, "log": False, "shift": 0.0} | fields
    return {name: np.broadcast_to(values, len(source)) for name, values in given.items()}


def _follows_label(missing: np.ndarray, strata: np.ndarray) -> np.ndarray:
    """Pearson's test of each column's missing values against the strata."""
    members = (strata[:, None] == np.unique(strata)).astype(np.float32)
    share = missing.mean(axis=1, keepdims=True)
    expected = share * members.sum(axis=0)
    statistic = ((missing @ members - expected) ** 2 / (expected * (1 - share))).sum(axis=1)
    return statistic > chdtri(max(members.shape[1] - 1, 1), _MISSING_BY_CHANCE)
