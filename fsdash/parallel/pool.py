"""Tasks on this machine's cores: in the calling process, until a pool of others is worth its start."""

import os
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from fsdash.errors import Cancelled, FsdashError
from fsdash.memory import free_memory
from fsdash.parallel.threads import Result, TaskFunction, run_on_one_core
from fsdash.progress import Progress

_POLL_SECONDS = 0.1
_IDLE_SECONDS = 120
# Work expected to take less than this stays in the calling process. Starting a pool means importing torch.
_COLD_SECONDS, _WARM_SECONDS = 6.0, 0.3
_IMPORT_SECONDS = 1.0  # of a task that loaded a library, which the next one will not spend
_BYTES_A_PROCESS = 10**9  # torch, and a prepared fold

_processes = 0  # of the pool, while it is warm
_pool_last_used = _inline_last_used = -float("inf")
_inline_seconds = 0.0  # spent lately without a pool: many short rounds, such as generations, add up


def run(
    function: TaskFunction[Result], shared: Any, items: Sequence[Any], progress: Progress
) -> Iterator[tuple[int, Result]]:
    global _processes, _inline_last_used, _inline_seconds
    if time.monotonic() - _inline_last_used > _COLD_SECONDS:
        _inline_seconds = 0.0
    if time.monotonic() - _pool_last_used > _IDLE_SECONDS:
        _processes = 0
    worthwhile = _WARM_SECONDS if _processes else max(_COLD_SECONDS - _inline_seconds, _WARM_SECONDS)
    seconds = 0.0
    for done, item in enumerate(items):
        left = len(items) - done
        if seconds * left >= worthwhile and (size := _size(left)) > 1:
            yield from _pooled(function, shared, list(enumerate(items))[done:], progress, size)
            return
        began, modules = time.monotonic(), len(sys.modules)
        result = run_on_one_core(function, shared, item, progress.quiet())
        seconds = max(0.0, time.monotonic() - began - _IMPORT_SECONDS * (len(sys.modules) > modules))
        _inline_seconds, _inline_last_used = _inline_seconds + seconds, time.monotonic()
        yield done, result


def _size(tasks: int) -> int:
    """As many processes as there are cores, tasks and memory for. A warm pool is not shrunk."""
    import joblib

    more = min(free_memory() / _BYTES_A_PROCESS, max(0, tasks - _processes))
    return min(joblib.cpu_count(), _processes + int(more))


def _pooled(
    function: TaskFunction[Result],
    shared: Any,
    numbered: list[tuple[int, Any]],
    progress: Progress,
    size: int,
) -> Iterator[tuple[int, Result]]:
    import joblib

    global _processes, _pool_last_used
    config = joblib.parallel_config("loky", inner_max_num_threads=1, idle_worker_timeout=_IDLE_SECONDS)
    with _stop_file(progress) as stop, config:
        pool = joblib.Parallel(
            size,
            return_as="generator_unordered",
            batch_size=1,
            initializer=_exit_with,
            initargs=(os.getpid(),),
        )
        try:
            yield from pool(joblib.delayed(_in_process)(function, shared, *task, stop) for task in numbered)
        except joblib.externals.loky.BrokenProcessPool as error:
            raise FsdashError(
                "A helper process was killed, perhaps for lack of memory. Run it again."
            ) from error
    _processes, _pool_last_used = size, time.monotonic()


def _in_process(
    function: TaskFunction[Result], shared: Any, index: int, item: Any, stop: Path
) -> tuple[int, Result]:
    return index, run_on_one_core(function, shared, item, Progress(stopped=stop.exists))


@contextmanager
def _stop_file(progress: Progress) -> Iterator[Path]:
    """A path that appears after Stop, which is how other processes hear of it."""
    finished = threading.Event()

    def watch() -> None:
        try:
            while not finished.wait(_POLL_SECONDS):
                progress.check()
        except Cancelled:
            stop.touch()

    with tempfile.TemporaryDirectory(prefix="fsdash-") as folder:
        stop = Path(folder) / "stop"
        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        try:
            yield stop
        finally:
            finished.set()
            watcher.join()


def _exit_with(parent: int) -> None:
    """A pool's process would outlive a killed parent by minutes."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(5 * _POLL_SECONDS)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
