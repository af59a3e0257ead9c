"""Compiles UMAP ahead of its first use. That takes about a minute, and Numba keeps the result on disk."""

import os
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import platformdirs
import psutil

from fsdash.evaluation.embedding import project
from fsdash.jobs.tickets import Ticket, follow
from fsdash.jobs.worker_process import WorkerProcess
from fsdash.progress import Progress
from fsdash.study.source import digest


def compile_once() -> None:
    """In a process of its own, since a lowered priority cannot be raised again. Returns when it ends."""
    # Like Numba's cache, the mark is good until one of these is installed again.
    files = [Path(spec.origin) for name in ("umap", "numba") if (spec := find_spec(name)) and spec.origin]
    installation = digest([(str(file), file.stat().st_mtime) for file in files])
    mark = platformdirs.user_cache_path("fsdash") / f"umap-{installation}"
    if os.environ.get("FSDASH_COMPILE_AHEAD") == "0" or mark.exists():
        return
    ticket = Ticket(0, "", "umap", {"function": f"{__name__}:{_compile.__name__}", "arguments": []})
    worker = WorkerProcess([])
    worker.start()
    worker.send(ticket.request)
    follow(ticket, worker)
    worker.kill()
    if ticket.state == "done":
        with suppress(OSError):
            mark.parent.mkdir(parents=True, exist_ok=True)
            mark.touch()


def _compile(progress: Progress) -> None:
    psutil.Process().nice(getattr(psutil, "IDLE_PRIORITY_CLASS", 19))
    with suppress(OSError):  # Linux may share the cores among sessions first, and a worker has its own
        Path("/proc/self/autogroup").write_text("19")
    project(np.random.default_rng(0).random((200, 10), np.float32), "umap", 0, progress)
