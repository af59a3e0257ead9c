"""Clocks, memory gauges and tables for the benchmarks."""

import gc
import os
import re
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

import numpy as np
import psutil

Result = TypeVar("Result")
Clock = Callable[[], float]


def timed(action: Callable[[], Result], clock: Clock = time.perf_counter) -> tuple[float, Result]:
    gc.collect()
    began = clock()
    result = action()
    return clock() - began, result


def seconds(*actions: Callable[[], object], turns: int = 1, clock: Clock = time.perf_counter) -> list[float]:
    """The time of each: the least of its turns, which alternate so that a busy spell slows all alike."""
    return np.min([[timed(action, clock)[0] for action in actions] for _ in range(turns)], axis=0).tolist()


def cpu_seconds(*actions: Callable[[], object], turns: int = 1) -> list[float]:
    return seconds(*actions, turns=turns, clock=time.process_time)


def table(*header: str) -> None:
    print()
    row(*header)
    row(*["---"] * len(header))


def row(*cells: object) -> None:
    print(
        "|",
        " | ".join(f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells),
        "|",
        flush=True,
    )


def ratio_table() -> None:
    table("Work", "Baseline", "Baseline, s", "fsdash, s", "Ratio", "Score of each, %")


def ratio_row(work: str, baseline: str, before: float, after: float, *scores: float) -> None:
    percents = ", ".join(f"{100 * score:.1f}" for score in scores)
    row(work, baseline, before, after, f"{before / after:.1f}x", percents)


def public_file(name: str) -> Path:
    path = Path(os.environ.get("FSDASH_DATA", "")) / name
    if not path.exists():
        raise SystemExit(f"Set FSDASH_DATA to the folder that holds {name}.")
    return path


def generated_file(folder: Path, rows: int, columns: int, classes: int = 3) -> Path:
    """Gaussian columns, of which up to 20 shift with the class."""
    random = np.random.default_rng(0)
    y, X = random.permutation(rows) % classes, random.standard_normal((rows, columns), dtype=np.float32)
    useful = random.choice(columns, min(20, columns // 2), replace=False)
    X[:, useful] += random.normal(0, 0.7, (classes, len(useful))).astype(np.float32)[y]
    np.savez(path := folder / f"{rows}x{columns}.npz", X=X, y=y)
    return path


def data_file(folder: Path, name: str) -> Path:
    """A public set's name, or a size to generate, such as 150x4."""
    size = re.fullmatch(r"(\d+)x(\d+)", name)
    return (
        generated_file(folder, int(size[1]), int(size[2])) if size else public_file(f"benchmarks/{name}.npz")
    )


def megabytes(processes: Sequence[psutil.Process]) -> float:
    """Resident memory, with pages that several share (such as the mapped matrix) counted once."""
    total = 0
    for process in processes:
        with suppress(psutil.Error):
            info = process.memory_full_info()
            total += getattr(info, "pss", info.rss)
    return total / 1e6


def family(pid: int) -> list[psutil.Process]:
    with suppress(psutil.Error):
        return [parent := psutil.Process(pid), *parent.children(recursive=True)]
    return []


@contextmanager
def memory_samples(pid: int) -> Iterator[list[float]]:
    """Fills with the megabytes of this process and its descendants, five times a second."""
    samples, done = [0.0], threading.Event()

    def watch() -> None:
        while not done.wait(0.2):
            samples.append(megabytes(family(pid)))

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield samples
    finally:
        done.set()
