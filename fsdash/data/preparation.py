"""Impute, encode and scale, with statistics from training rows only."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from fsdash.data.chunks import spans
from fsdash.errors import InputError
from fsdash.validation import are_indices, are_numbers

NUMERIC = -1  # the `level` of an input that is not a category's indicator
_FEW_OF_THE_COLUMNS = 1 / 16  # below this, picking cells beats copying whole rows
# A column that barely varied in training can be thousands of deviations out in a new row.
_LEAST_LIMIT = 10.0


@dataclass(frozen=True, eq=False)
class Preparation:
    """One entry a network input. A feature that is constant in training has none; a category has several."""

    source: np.ndarray  # the feature behind the input
    level: np.ndarray
    mean: np.ndarray
    scale: np.ndarray
    limit: np.ndarray

    @classmethod
    def fit(cls, X: np.ndarray, categorical: np.ndarray, rows: np.ndarray) -> "Preparation":
        source, level = _inputs(X, categorical, rows)
        count, total, squares = np.zeros((3, len(source)))
        low, high = np.full((2, len(source)), np.nan, dtype=np.float32)
        for _, block in _encoded_blocks(X, rows, source, level):
            low, high = np.fmin(low, np.fmin.reduce(block)), np.fmax(high, np.fmax.reduce(block))
            gaps = np.isnan(block)
            count += len(block)
            if gaps.any():
                count -= gaps.sum(axis=0)
                block[gaps] = 0
            values = block.astype(np.float64)
            total += values.sum(axis=0)
            squares += np.einsum("ij,ij->j", values, values)
        varies = high > low
        if not varies.any():
            raise InputError("No column varies among the training rows. Add one that does, or more rows.")
        source, level, low, high = source[varies], level[varies], low[varies], high[varies]
        count, total, squares = count[varies], total[varies], squares[varies]
        mean = total / count
        # The floor is the least variance that this range allows; it guards against cancellation.
        variance = np.maximum(squares / count - mean**2, (high.astype(np.float64) - low) ** 2 / (2 * count))
        # A category's indicators share one scale, so that together they vary as much as one number.
        scale = np.sqrt(np.bincount(source, variance)[source])
        limit = np.maximum(_LEAST_LIMIT, 1.001 * np.maximum(high - mean, mean - low) / scale)
        return cls(source, level, mean.astype(np.float32), scale.astype(np.float32), limit.astype(np.float32))

    @property
    def features(self) -> np.ndarray:
        """The features that have an input, in column order."""
        return np.unique(self.source)

    def inputs_of(self, features: Sequence[int] | np.ndarray) -> np.ndarray:
        """The positions of these features' inputs, feature by feature in the order given."""
        features = np.asarray(features, dtype=np.int64)
        place = np.full(max(self.source.max(), features.max(initial=0)) + 1, -1)
        place[features] = np.arange(len(features))
        chosen = np.flatnonzero(place[self.source] >= 0)
        return chosen[np.argsort(place[self.source[chosen]], kind="stable")]

    def only(self, features: Sequence[int] | np.ndarray) -> "Preparation":
        chosen = self.inputs_of(features)
        return Preparation(**{name: values[chosen] for name, values in vars(self).items()})

    def suits(self, levels: Sequence[int]) -> bool:
        """Whether it can prepare features that have this many levels each, where a number has none."""
        return (
            all(are_numbers(values, len(self.source)) for values in vars(self).values())
            and are_indices(self.source, len(levels))
            and are_indices(self.level, max(levels, default=0), NUMERIC)
            and bool((self.level < np.take(levels, self.source)).all() and (self.scale > 0).all())
        )

    def transform(self, X: np.ndarray, rows: np.ndarray | None = None) -> np.ndarray:
        """Standardised float32 inputs. A gap becomes the training mean."""
        rows = np.arange(len(X)) if rows is None else rows
        prepared = np.empty((len(rows), len(self.source)), dtype=np.float32)
        for span, block in _encoded_blocks(X, rows, self.source, self.level):
            block -= self.mean
            block /= self.scale
            block[np.isnan(block)] = 0
            np.minimum(block, self.limit, out=block)
            np.maximum(block, -self.limit, out=prepared[span])
        return prepared


def _inputs(X: np.ndarray, categorical: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    source = [np.flatnonzero(~categorical)]
    level = [np.full(len(source[0]), NUMERIC)]
    for feature in np.flatnonzero(categorical):
        codes = X[rows, feature]
        seen = np.unique(codes[~np.isnan(codes)]).astype(np.int64)
        level.append(seen[1:] if len(seen) == 2 else seen)
        source.append(np.full(len(level[-1]), feature))
    order = np.argsort(np.concatenate(source), kind="stable")
    return np.concatenate(source)[order], np.concatenate(level)[order]


def _encoded_blocks(
    X: np.ndarray, rows: np.ndarray, source: np.ndarray, level: np.ndarray
) -> Iterator[tuple[slice, np.ndarray]]:
    """Fresh copies of a few rows at a time, so that a large matrix is never held twice."""
    indicators = np.flatnonzero(level != NUMERIC)
    every_column = np.array_equal(source, np.arange(X.shape[1]))
    few = len(source) < _FEW_OF_THE_COLUMNS * X.shape[1]
    for span in spans(len(rows), len(source) if few else max(X.shape[1], len(source))):
        block = np.asarray(X[np.ix_(rows[span], source)] if few else X[rows[span]], dtype=np.float32)
        if not (few or every_column):
            block = block.take(source, axis=1)
        if len(indicators):
            codes = block[:, indicators]
            block[:, indicators] = np.where(np.isnan(codes), np.nan, codes == level[indicators])
        yield span, block
