"""Loading against the bare read of the library underneath, and peak memory against the matrix."""

import tracemalloc
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.measuring import cpu_seconds, row, table
from fsdash.ingest.load import load_dataset


def time_csv(folder: Path, rows: int, columns: int) -> None:
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(rows, columns)).round(6)).add_prefix("feature_")
    frame = pd.concat([frame, pd.Series(random.choice(["walk", "sit", "run"], rows), name="label")], axis=1)
    path = folder / "table.csv"
    frame.to_csv(path, index=False)
    bare, ours = cpu_seconds(lambda: pd.read_csv(path), lambda: load_dataset(path), turns=5)
    row(f"{rows:,} x {columns:,}", bare, ours, ours / bare)


def measure_memory(folder: Path, rows: int, columns: int) -> None:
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
    row(f"{rows:,} x {columns:,}", f"{size / 1e6:,.0f}", f"{peak / 1e6:,.0f}", peak / size)


def main() -> None:
    with TemporaryDirectory() as name:
        folder = Path(name)
        table("CSV", "pandas.read_csv, CPU s", "load_dataset, CPU s", "Ratio")
        for shape in ((10_299, 561), (200, 20_000)):
            time_csv(folder, *shape)
        table("NPZ", "Matrix, MB", "Peak while loading, MB", "Ratio")
        for shape in ((500_000, 426), (76_000, 2_048), (200, 60_000)):
            measure_memory(folder, *shape)


if __name__ == "__main__":
    main()
