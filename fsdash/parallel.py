"""Independent tasks on local cores or on a Dask cluster, with the same results on either."""

import os
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any, TypeVar

from fsdash.errors import Cancelled, FsdashError, InputError
from fsdash.progress import Progress

Result = TypeVar("Result")
Task = Callable[[Any, Any, Progress], Result]

# For the environment, before torch loads: idle threads that spin for long stall all else on a busy machine.
BRIEF_SPIN = {"GOMP_SPINCOUNT": "20000"}

_client: ContextVar[Any] = ContextVar("dask_client", default=None)
_inside_task = ContextVar("inside_task", default=False)
_POLL_SECONDS = 0.1
_POOL_IDLE_SECONDS = 120
# Work expected to take less than this stays in the calling process. Starting a pool means importing torch.
_COLD_POOL_SECONDS, _WARM_POOL_SECONDS = 6.0, 0.3
_pool_last_used = _inline_last_used = -float("inf")
_inline_seconds = 0.0  # spent lately without a pool: many short rounds, such as generations, add up


@contextmanager
def cluster(address: str | None) -> Iterator[None]:
    """Send tasks to the Dask scheduler at `address`; None keeps them local."""
    if address is None:
        yield
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError('A scheduler needs Dask. In the fsdash folder, run: pip install ".[dask]"') from None
    try:
        client = Client(address, timeout=5, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}. Check the address.") from error
    token = _client.set(client)
    try:
        yield
    finally:
        _client.reset(token)
        client.close()


def run_tasks(
    function: Task[Result],
    shared: Any,
    items: Sequence[Any],
    progress: Progress,
    *,
    one_process: bool = False,
) -> Iterator[tuple[int, Result]]:
    """Yield `(index, function(shared, item, progress))` as each finishes. `shared` is sent once.

    A lone task gets every core and reports its own progress. Otherwise each task gets one thread, since
    the number of threads changes rounding. `one_process` is for work that shares one GPU, or is large.
    """
    if len(items) == 1 or _inside_task.get():
        for index, item in enumerate(items):
            yield index, function(shared, item, progress.part(index / len(items), (index + 1) / len(items)))
    elif _client.get() is not None:
        yield from _on_cluster(function, shared, items, progress)
    else:
        yield from _on_local_cores(function, shared, items, progress, one_process)


def _single_threaded(function: Task[Result], shared: Any, item: Any, progress: Progress) -> Result:
    from threadpoolctl import threadpool_limits

    torch = sys.modules.get("torch")
    threads = torch and torch.get_num_threads()
    token = _inside_task.set(True)
    try:
        with threadpool_limits(1):
            if torch:
                torch.set_num_threads(1)
            return function(shared, item, progress)
    finally:
        _inside_task.reset(token)
        if torch:
            torch.set_num_threads(threads)


def _on_local_cores(
    function: Task[Result], shared: Any, items: Sequence[Any], progress: Progress, one_process: bool
) -> Iterator[tuple[int, Result]]:
    import joblib

    global _pool_last_used, _inline_last_used, _inline_seconds
    if time.monotonic() - _inline_last_used > _COLD_POOL_SECONDS:
        _inline_seconds = 0.0
    warm = time.monotonic() - _pool_last_used < _POOL_IDLE_SECONDS
    worthwhile = _WARM_POOL_SECONDS if warm else max(_COLD_POOL_SECONDS - _inline_seconds, _WARM_POOL_SECONDS)
    one_process = one_process or joblib.cpu_count() == 1
    done, seconds = 0, 0.0
    while done < len(items) and (one_process or seconds * (len(items) - done) < worthwhile):
        began = time.monotonic()
        result = _single_threaded(function, shared, items[done], progress.quiet())
        seconds = time.monotonic() - began
        _inline_seconds, _inline_last_used = _inline_seconds + seconds, time.monotonic()
        yield done, result
        done += 1
    if done == len(items):
        return
    config = joblib.parallel_config("loky", inner_max_num_threads=1, idle_worker_timeout=_POOL_IDLE_SECONDS)
    with _stop_file(progress) as stop, config:
        pool = joblib.Parallel(
            -1, return_as="generator_unordered", batch_size=1, initializer=_exit_with, initargs=(os.getpid(),)
        )
        try:
            yield from pool(
                joblib.delayed(_pooled)(function, shared, index, items[index], stop)
                for index in range(done, len(items))
            )
        except joblib.externals.loky.BrokenProcessPool as error:
            raise FsdashError(
                "A helper process was killed, perhaps for lack of memory. Run it again."
            ) from error
    _pool_last_used = time.monotonic()


def _pooled(function: Task[Result], shared: Any, index: int, item: Any, stop: Path) -> tuple[int, Result]:
    return index, _single_threaded(function, shared, item, Progress(stopped=stop.exists))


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


def _on_cluster(
    function: Task[Result], shared: Any, items: Sequence[Any], progress: Progress
) -> Iterator[tuple[int, Result]]:
    client = _client.get()
    # As a task's result rather than scattered data, the scheduler can restore it when a worker dies.
    sent = client.submit(_Sealed.open, _Sealed(shared), pure=False)
    pending = {
        index: client.submit(_remote, function, sent, _Sealed(item), pure=False)
        for index, item in enumerate(items)
    }
    try:
        while pending:
            progress.check()
            for index in [index for index, future in pending.items() if future.done()]:
                yield index, pending.pop(index).result()
            time.sleep(_POLL_SECONDS / 5)
    finally:
        client.cancel([sent, *pending.values()])


class _Sealed:
    """Keeps Dask from searching inside a value, and rebuilding it."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def open(self) -> Any:
        return self.value


def _remote(function: Task[Result], shared: Any, item: _Sealed) -> Result:
    return _single_threaded(function, shared, item.open(), Progress())
