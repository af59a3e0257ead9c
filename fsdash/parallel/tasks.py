"""Decides where tasks run."""

from collections.abc import Iterator, Sequence
from typing import Any

from fsdash.parallel import cluster, pool
from fsdash.parallel.threads import Result, TaskFunction, inside_task, one_thread
from fsdash.progress import Progress


def run_tasks(
    function: TaskFunction[Result],
    shared: Any,
    items: Sequence[Any],
    progress: Progress,
    *,
    in_turn: bool = False,
) -> Iterator[tuple[int, Result]]:
    """Yield `(index, function(shared, item, progress))` as each finishes. `shared` is sent once.

    A lone task gets every core and reports its own progress; otherwise each gets one thread. Local tasks
    that share one GPU, or are large, go `in_turn`, which leaves the other cores to their own tasks.
    """
    if len(items) == 1 or inside_task.get():
        for index, item in enumerate(items):
            yield index, function(shared, item, progress.part(index / len(items), (index + 1) / len(items)))
    elif cluster.is_connected():
        yield from cluster.run(function, shared, items, progress)
    elif in_turn:
        for index, item in enumerate(items):
            with one_thread():
                result = function(shared, item, progress.quiet())
            yield index, result
    else:
        yield from pool.run(function, shared, items, progress)
