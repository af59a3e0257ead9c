"""c+ by the sorted path against direct evaluation, at the size of Liu's data and network."""

import time
import tracemalloc

import numpy as np

from benchmarks.measuring import row, table
from fsdash import activation_contribution

ROWS, INPUTS, UNITS = 45_438, 2_048, 1_500
DIRECT_ROWS = 200  # its time is linear in the rows, and all of them would take minutes


def direct(X: np.ndarray, weight: np.ndarray, bias: np.ndarray) -> np.ndarray:
    """Equations 4 to 7 row by row, in float32, a few inputs at a time so that the work stays in cache."""
    positive, potential = np.zeros((2, INPUTS, UNITS), dtype=np.float32)
    share = bias / INPUTS
    for start in range(0, INPUTS, 32):
        span = slice(start, start + 32)
        w = np.ascontiguousarray(weight[:, span].T)
        a, scratch = np.empty((2, *w.shape), dtype=np.float32)
        for x in X[:, span]:
            np.multiply(w, x[:, None], out=a)
            a += share
            potential[span] += np.abs(a, out=scratch)
            positive[span] += np.maximum(a, 0, out=scratch)
    return (positive / potential.sum(axis=0)).sum(axis=1)


def main() -> None:
    random = np.random.default_rng(0)
    X, weight, bias = (
        random.standard_normal(shape, dtype=np.float32) for shape in ((ROWS, INPUTS), (UNITS, INPUTS), UNITS)
    )
    began = time.process_time()
    expected = direct(X[:DIRECT_ROWS], weight, bias)
    slow = (time.process_time() - began) * ROWS / DIRECT_ROWS
    np.testing.assert_allclose(activation_contribution(X[:DIRECT_ROWS], weight, bias), expected, rtol=1e-4)
    tracemalloc.start()
    began = time.process_time()
    activation_contribution(X, weight, bias)
    fast = time.process_time() - began
    peak = tracemalloc.get_traced_memory()[1] / 1e6
    table("c+", f"Direct, CPU s (from {DIRECT_ROWS} rows)", "Sorted, CPU s", "Ratio", "MB beyond the data")
    row(f"{ROWS:,} × {INPUTS:,} × {UNITS:,}", slow, fast, slow / fast, peak)


if __name__ == "__main__":
    main()
