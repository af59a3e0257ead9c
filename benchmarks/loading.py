"""Loading against the bare read of the library underneath, and peak memory against the matrix."""

import multiprocessing
import resource
import time
import tracemalloc
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks import sparse_files
from benchmarks.measuring import cpu_seconds, row, table
from fsdash.ingest.load import load_dataset
from fsdash.study.storage.store import Store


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


def load_and_store(path: Path, labels: Path | None) -> tuple[float, float]:
    """CPU seconds, and the process's peak megabytes on Linux."""
    began = time.process_time()
    with TemporaryDirectory() as folder:
        (store := Store(Path(folder))).create()
        store.write_dataset(load_dataset(path, labels=labels))
    return time.process_time() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000


def measure_sparse(folder: Path) -> None:
    table("Sparse matrix", "Format", "Load and store, CPU s", "Peak of the process, MB")
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as fresh:
        fresh.submit(sparse_files.write_all, folder).result()
        for name, (rows, columns, share) in sparse_files.SIZES.items():
            for kind, paths in sparse_files.sources(folder, name).items():
                seconds, peak = fresh.submit(load_and_store, *paths).result()
                row(f"{rows:,} x {columns:,} at {share:.1%}", kind, f"{seconds:.1f}", f"{peak:,.0f}")


def main() -> None:
    with TemporaryDirectory() as name:
        folder = Path(name)
        measure_sparse(folder)  # first, since a child's peak starts at its parent's
        table("CSV", "pandas.read_csv, CPU s", "load_dataset, CPU s", "Ratio")
        for shape in ((10_299, 561), (200, 20_000)):
            time_csv(folder, *shape)
        table("NPZ", "Matrix, MB", "Peak while loading, MB", "Ratio")
        for shape in ((500_000, 426), (76_000, 2_048), (200, 60_000)):
            measure_memory(folder, *shape)


if __name__ == "__main__":
    main()
