"""Two large sparse matrices through `fsdash run --out` and the selector. Takes a folder that holds them, or none."""

import multiprocessing
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy import sparse

from benchmarks import sparse_files
from benchmarks.measuring import memory_samples, row, table
from benchmarks.scale import command
from fsdash import FeatureSelector, Study


def select(path: Path, labels: Path, kept: Path) -> None:
    selector = FeatureSelector(k="auto").fit(sparse.load_npz(path), np.loadtxt(labels, str))
    np.save(kept, selector.get_support(indices=True) + 1)


def measure(folder: Path, name: str, aside: Path) -> None:
    (rows, columns, share), sources = sparse_files.SIZES[name], sparse_files.sources(folder, name)
    planted = np.loadtxt(folder / f"{name}-planted.txt")

    def report(entrance: str, seconds: float, peak: float, kept: list[int]) -> None:
        found = f"{np.isin(kept, planted).sum()} of {len(planted)}, in {len(kept)}"
        row(f"{rows:,} × {columns:,} at {share:.1%}", entrance, f"{seconds:.0f}", f"{peak:,.0f}", found)

    for kind, (path, labels) in sources.items():
        out = aside / f"{name} {kind}"
        taken = command("run", path, "--out", out, *(("--labels", labels) if labels else ()))
        # Every format's names end in the column's number.
        report(kind, *taken, [int("".join(filter(str.isdigit, each))) for each in Study.open(out).select()])
    process = multiprocessing.get_context("spawn").Process(
        target=select, args=(*sources["NPZ"], aside / "kept.npy")
    )
    began = time.perf_counter()
    process.start()
    with memory_samples(process.pid) as samples:
        process.join()
    report(
        'Selector, `k="auto"`',
        time.perf_counter() - began,
        max(samples),
        np.load(aside / "kept.npy").tolist(),
    )


if __name__ == "__main__":
    with TemporaryDirectory() as aside:
        folder = Path(sys.argv[1] if sys.argv[1:] else aside)
        if not sys.argv[1:]:
            sparse_files.write_all(folder)
        table("Matrix", "From", "Seconds", "Peak, MB", "Useful columns kept")
        for name in sparse_files.SIZES:
            measure(folder, name, Path(aside))
