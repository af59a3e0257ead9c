"""How the features hang together: as the pixels of an image, in named blocks, or as skewed counts."""

import math
import re
from collections import Counter

import numpy as np

from fsdash.data.chunks import spans
from fsdash.data.matrix import Matrix, is_sparse
from fsdash.ingest.columns.roles import Columns

_SAMPLE_ROWS, _SAMPLE_CELLS = 400, 500_000
_PIXEL_NAME = re.compile(r"\D*\d+(\D\d+)?")
_BLOCK_NAME = re.compile(r"[^\W\d_]{2,}(?=[-_.:( \d])")
_MOST_BLOCKS = 30


def _some_rows(columns: Columns, width: int) -> np.ndarray:
    count = min(len(columns.rows), _SAMPLE_ROWS, max(30, _SAMPLE_CELLS // max(1, width)))
    return columns.rows[np.linspace(0, len(columns.rows) - 1, count).astype(int)]


def image_map(columns: Columns, features: np.ndarray) -> tuple[list[int], np.ndarray] | None:
    """The image's height and width, and each feature's row-major place in it."""
    table = columns.table
    # Pixels that are set aside still take up their place.
    grid = columns.having("number", "ignored")
    grid = grid[(grid < table.width) & ~columns.profile.text[grid]]
    if not np.isin(features, grid).all():
        return None
    places = np.searchsorted(grid, features)
    if table.image_shape is not None:
        return (table.image_shape, features) if math.prod(table.image_shape) == table.width else None
    side = math.isqrt(len(grid))
    if side < 8 or side * side != len(grid) or not all(_PIXEL_NAME.fullmatch(table.names[c]) for c in grid):
        return None
    if not _neighbours_agree(table.matrix(_some_rows(columns, len(grid)), grid).reshape(-1, side, side)):
        return None
    return [side, side], (places % side) * side + places // side if table.column_major else places


def _neighbours_agree(images: np.ndarray) -> bool:
    """In a spectrum, values one image row apart are less alike than those half a row apart."""
    images = np.nan_to_num(images).astype(float)
    images -= images.mean(axis=0)
    flat, side = images.reshape(len(images), -1), images.shape[1]

    def likeness(lag: int) -> float:
        first, second = flat[:, :-lag], flat[:, lag:]
        return float((first * second).sum() / (math.sqrt((first**2).sum() * (second**2).sum()) or 1))

    return likeness(1) > 0.15 and likeness(side) > max(0.3, likeness(side // 2) + 0.15)


def feature_blocks(names: list[str], declared: dict[str, str]) -> list[str] | None:
    if declared:
        return [declared.get(name, "other") for name in names]
    if len({match[0] for name in names[:500] if (match := _BLOCK_NAME.match(name))}) > 3 * _MOST_BLOCKS:
        return None
    prefixes = [match[0] if (match := _BLOCK_NAME.match(name)) else "" for name in names]
    sizes = {prefix: size for prefix, size in Counter(prefixes).items() if prefix and size >= 3}
    if not 2 <= len(sizes) <= _MOST_BLOCKS or sum(sizes.values()) < 0.9 * len(names):
        return None
    return [prefix if prefix in sizes else "other" for prefix in prefixes]


def skewed_counts(columns: Columns) -> np.ndarray:
    """The features that a logarithm would help: never negative, and with a long tail of large values."""
    numbers, profile = columns.having("number"), columns.profile
    positive = numbers[profile.low[numbers] >= 0]
    large = positive[profile.high[positive] >= 30]
    if not len(large) or profile.high[large].max() == 255:  # that is the top of a grey scale
        return large[:0]
    sample = columns.table.matrix(_some_rows(columns, len(large)), large).astype(float)
    known = np.maximum(1, (~np.isnan(sample)).sum(axis=0))
    centred = np.nan_to_num(sample - np.nansum(sample, axis=0) / known)
    squares = centred * centred
    skewed = large[(squares * centred).sum(axis=0) / known > 2 * (squares.sum(axis=0) / known) ** 1.5]
    # Columns of one kind, such as genes, should stay on one scale.
    return positive if len(positive) > 50 and len(skewed) > len(large) / 5 and len(large) > 10 else skewed


def take_logarithms(X: Matrix, columns: np.ndarray) -> None:
    if is_sparse(X):
        chosen = np.isin(np.arange(X.shape[1]), columns)
        for span in spans(X.nnz, 1):
            np.copyto(X.data[span], _logarithm(X.data[span]), where=chosen[X.indices[span]])
        return
    for span in spans(len(X), len(columns)):
        X[span, columns] = _logarithm(X[span, columns])


def _logarithm(values: np.ndarray) -> np.ndarray:
    return np.sign(values) * np.log1p(np.abs(values))
