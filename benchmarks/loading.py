"""Loading against the bare read of the library underneath, and peak memory against the matrix."""

import gc
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from fsdash.data.load import load_dataset

REPEATS = 5


def cpu_seconds(*actions: Callable[[], object]) -> list[float]:
    """The least of several turns, taken in alternation so that a busy machine slows all alike."""
    seconds = np.empty((REPEATS, len(actions)))
    for turn, place in np.ndindex(seconds.shape):
        gc.collect()
        start = time.process_time()
        actions[place]()
        seconds[turn, place] = time.process_time() - start
    return seconds.min(axis=0).tolist()


def time_csv(folder: Path, rows: int, columns: int) -> str:
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(rows, columns)).round(6)).add_prefix("feature_")
    frame = pd.concat([frame, pd.Series(random.choice(["walk", "sit", "run"], rows), name="label")], axis=1)
    path = folder / "table.csv"
    frame.to_csv(path, index=False)
    bare, ours = cpu_seconds(lambda: pd.read_csv(path), lambda: load_dataset(path))
    return f"| {rows:,} x {columns:,} | {bare:.2f} | {ours:.2f} | {ours / bare:.2f} |"


def measure_memory(folder: Path, rows: int, columns: int) -> str:
    random = np.random.default_rng(0)
    X = random.random((rows, columns), dtype=np.float32)
    X[:, 3] = 0  # a column to set aside forces the one copy
    path, size = folder / "matrix.npz", X.nbytes
    np.savez(path, X=X, y=random.choice(["walk", "sit", "run"], rows))
    del X
    tracemalloc.start()
    load_dataset(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return f"| {rows:,} x {columns:,} | {size / 1e6:,.0f} | {peak / 1e6:,.0f} | {peak / size:.2f} |"


def main() -> None:
    with TemporaryDirectory() as name:
        folder = Path(name)
        print("| CSV | pandas.read_csv, CPU s | load_dataset, CPU s | Ratio |\n|---|---|---|---|")
        for shape in ((10_299, 561), (200, 20_000)):
            print(time_csv(folder, *shape), flush=True)
        print("\n| NPZ | Matrix, MB | Peak while loading, MB | Ratio |\n|---|---|---|---|")
        for shape in ((500_000, 426), (76_000, 2_048), (200, 60_000)):
            print(measure_memory(folder, *shape), flush=True)


if __name__ == "__main__":
    main()
