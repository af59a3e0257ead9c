"""How much memory this machine has to spare."""

from pathlib import Path

_CONTAINER = Path("/sys/fs/cgroup/memory.max")


def free_memory() -> int:
    import psutil

    free = psutil.virtual_memory().available
    # Inside a container psutil reports the host's memory.
    if _CONTAINER.exists() and (limit := _CONTAINER.read_text().strip()).isdigit():
        free = min(free, int(limit) - psutil.Process().memory_info().rss)
    return free
