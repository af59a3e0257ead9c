"""Numbers are held as float32 where that keeps every digit that the file has, and otherwise as float64."""

import numpy as np

from fsdash.data.chunks import spans
from fsdash.data.matrix import Matrix, is_sparse, with_values

# For each exponent of a float32, ten to the power of the decimal places that it tells apart.
_SCALES = np.array([float(f"1e{int(np.floor((150 - exponent) * np.log10(2)))}") for exponent in range(256)])
_CACHED_CELLS = 1 << 15


def decimals(values: np.ndarray) -> np.ndarray:
    """The short decimals that float32 values stand for, as float64: 0.1 and not 0.10000000149."""
    scales = _SCALES.take((values.view(np.uint32) >> 23).astype(np.uint8))
    rounded = np.rint(values * scales)
    rounded /= scales
    return rounded


def widened(values: Matrix) -> Matrix:
    """As float64, with the digits that the file has."""
    if is_sparse(values):
        return with_values(values, widened(values.data))
    if values.dtype != np.float32:
        return np.asarray(values, dtype=np.float64)
    wide = np.empty(values.shape)
    with np.errstate(over="ignore", invalid="ignore"):
        for span in spans(len(values), values[:1].size, _CACHED_CELLS):
            short = decimals(values[span])
            wide[span] = np.where(short.astype(np.float32) == values[span], short, values[span])
    return wide


def narrowed(values: Matrix) -> Matrix:
    """As float32 if `widened` gives the same values back, else as float64."""
    if is_sparse(values):
        return with_values(values, narrowed(values.data))
    if np.can_cast(values.dtype, np.float32):
        return np.asarray(values, dtype=np.float32)
    if values.ndim == 2 and values.flags.f_contiguous and not values.flags.c_contiguous:
        return narrowed(values.T).T
    narrow = np.empty(values.shape, dtype=np.float32)
    with np.errstate(over="ignore", invalid="ignore"):
        for span in spans(len(values), values[:1].size, _CACHED_CELLS):
            narrow[span] = block = values[span]
            changed = decimals(narrow[span]) != block
            if changed.any() and not np.isnan(block[changed]).all():
                return np.asarray(values, dtype=np.float64)
    return narrow


def same_type(first: Matrix, second: Matrix) -> tuple[Matrix, Matrix]:
    return (first, second) if first.dtype == second.dtype else (widened(first), widened(second))
