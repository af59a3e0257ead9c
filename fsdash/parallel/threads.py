"""One thread a task, since the number of threads changes rounding."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from typing import Any, TypeVar

from fsdash.progress import Progress

Result = TypeVar("Result")
TaskFunction = Callable[[Any, Any, Progress], Result]

# For the environment, before torch loads: idle threads that spin for long stall all else on a busy machine.
BRIEF_SPIN = {"GOMP_SPINCOUNT": "20000"}

inside_task = ContextVar("inside_task", default=False)


def run_on_one_core(function: TaskFunction[Result], shared: Any, item: Any, progress: Progress) -> Result:
    """The task's own tasks stay on that core too."""
    token = inside_task.set(True)
    try:
        with one_thread():
            return function(shared, item, progress)
    finally:
        inside_task.reset(token)


@contextmanager
def one_thread() -> Iterator[None]:
    torch = sys.modules.get("torch")
    threads = torch and torch.get_num_threads()
    try:
        with _thread_pools(len(sys.modules)).limit(limits=1):
            if torch:
                torch.set_num_threads(1)
            yield
    finally:
        if torch:
            torch.set_num_threads(threads)


@lru_cache(maxsize=1)
def _thread_pools(_modules_loaded: int) -> Any:
    """Finding them takes longer than many a task, and only an import adds one."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
