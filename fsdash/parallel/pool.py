"""Tasks on this machine's cores, through joblib, which keeps its processes for the next call."""

import multiprocessing
import os
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from fsdash.errors import Cancelled, FsdashError
from fsdash.memory import free_memory
from fsdash.parallel.threads import Result, TaskFunction, run_on_one_core
from fsdash.progress import Progress

# Work is counted in the values that tasks are given. Less than this takes a few seconds, and so does
# starting a process that imports torch.
_LEAST_POOLED_VALUES, _LEAST_VALUES_A_TASK = 2_000_000, 20_000
_BYTES_A_PROCESS = 10**9  # torch, and a prepared fold


def run(
    function: TaskFunction[Result], shared: Any, items: Sequence[Any], progress: Progress
) -> Iterator[tuple[int, Result]]:
    import joblib

    alive = len(multiprocessing.active_children())  # their memory is already spent
    size = min(joblib.cpu_count(), max(alive, len(items)), alive + free_memory() // _BYTES_A_PROCESS)
    work = sum(max(_values((shared, item)), _LEAST_VALUES_A_TASK) for item in items)
    if size < 2 or work < _LEAST_POOLED_VALUES:
        for index, item in enumerate(items):
            yield index, run_on_one_core(function, shared, item, progress.quiet())
        return
    config = joblib.parallel_config("loky", n_jobs=size, inner_max_num_threads=1, idle_worker_timeout=120)
    with _stop_file(progress) as stop, config:
        pool = joblib.Parallel(
            return_as="generator_unordered", batch_size=1, initializer=_exit_with, initargs=(os.getpid(),)
        )
        try:
            yield from pool(joblib.delayed(_run)(function, shared, *task, stop) for task in enumerate(items))
        except joblib.externals.loky.BrokenProcessPool as error:
            raise FsdashError(
                "A worker process was killed, perhaps for lack of memory. Run it again."
            ) from error


def _values(given: Any) -> int:
    """In an array, in a table's matrix `X`, or in a tuple of them."""
    return (
        sum(map(_values, given))
        if isinstance(given, tuple)
        else getattr(getattr(given, "X", given), "size", 0)
    )


def _run(
    function: TaskFunction[Result], shared: Any, index: int, item: Any, stop: Path
) -> tuple[int, Result]:
    return index, run_on_one_core(function, shared, item, Progress(stopped=stop.exists))


@contextmanager
def _stop_file(progress: Progress) -> Iterator[Path]:
    """A path that appears after Stop, for other processes to see."""
    finished = threading.Event()

    def watch() -> None:
        try:
            while not finished.wait(0.1):
                progress.check()
        except Cancelled:
            stop.touch()

    with tempfile.TemporaryDirectory(prefix="fsdash-") as folder:
        stop = Path(folder) / "stop"
        (watcher := threading.Thread(target=watch, daemon=True)).start()
        try:
            yield stop
        finally:
            finished.set()
            watcher.join()


def _exit_with(parent: int) -> None:
    """joblib's processes would outlive a killed parent by minutes."""
    import psutil

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            psutil.Process(parent).wait()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
