"""The worker process: jobs arrive on standard input and events leave on standard output, as JSON lines.

It exits the moment its input closes, so a killed server leaves nothing behind.
"""

import json
import os
import queue
import sys
import threading
import time
import traceback
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name
from typing import IO, Any

from fsdash.errors import Cancelled, FsdashError
from fsdash.parallel import cluster
from fsdash.progress import Progress
from fsdash.study.plans import Task
from fsdash.study.storage.record import Record
from fsdash.study.storage.store import Store
from fsdash.study.study import Study

_REPORT_SECONDS = 0.1
Requests = queue.Queue[tuple[dict[str, Any], threading.Event]]


class _Events:
    """Changes of state leave at once. Progress is merged, and leaves a few times a second."""

    def __init__(self, pipe: IO[str]) -> None:
        self._pipe, self._lock = pipe, threading.Lock()
        self._progress: dict[str, Any] = {}

    def report(self, fraction: float, message: str | None, live: dict[str, Any]) -> None:
        with self._lock:
            message, live = message or self._progress.get("message"), self._progress.get("live", {}) | live
            self._progress = {"fraction": fraction, "message": message, "live": live}

    def send(self, event: dict[str, Any] | None = None) -> None:
        with self._lock:
            for each in filter(None, (self._progress, event)):
                print(json.dumps(each), file=self._pipe, flush=True)
            self._progress = {}

    def keep_sending(self) -> None:
        while True:
            time.sleep(_REPORT_SECONDS)
            self.send()


def main(preload: list[str]) -> None:
    # Libraries must not reach the server's pipes. They print, and on Windows SciPy's import would wait
    # for the read that is pending on standard input.
    source, events = os.fdopen(os.dup(0)), _Events(os.fdopen(os.dup(1), "w"))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    requests: Requests = queue.Queue()
    threading.Thread(target=_listen, args=(source, requests), daemon=True).start()
    threading.Thread(target=events.keep_sending, daemon=True).start()
    for module in preload:
        import_module(module)
    while True:
        events.send(_outcome(*requests.get(), events))
        # An idle worker should hold no GPU memory. One that never trained has not loaded torch.
        if graphs := sys.modules.get("fsdash.network.graphs"):
            graphs.release_memory()


def _listen(source: IO[str], requests: Requests) -> None:
    stopped = threading.Event()
    for line in source:
        if not line.endswith("\n"):
            break
        if (request := json.loads(line)) == "stop":
            stopped.set()
        else:
            stopped = threading.Event()
            requests.put((request, stopped))
    os._exit(0)


def _outcome(request: dict[str, Any], stopped: threading.Event, events: _Events) -> dict[str, Any]:
    progress = Progress(events.report, stopped.is_set)
    try:
        if "function" in request:
            resolve_name(request["function"])(*request["arguments"], progress)
        else:
            _run_tasks(request, progress, events)
        return {"state": "done"}
    except Cancelled:
        return {"state": "stopped"}
    except FsdashError as error:
        cause = str(error)
    except MemoryError:
        cause = "This step ran out of memory. Close other programs, or use less data."
    except Exception as error:
        traceback.print_exc()
        cause = f"Unexpected error ({error!r}). The server's terminal has the details."
    return {"state": "failed", "error": cause}


def _run_tasks(request: dict[str, Any], progress: Progress, events: _Events) -> None:
    shared = Store(Path(request["shared"])) if request["shared"] else None
    study = Study(Path(request["folder"]), Record.from_dict(request["record"]), shared)
    with cluster.connected(request["scheduler"]):
        for index, task in enumerate(request["tasks"]):
            events.send({"task": index})
            Task(**task).run(study, progress)


if __name__ == "__main__":
    main(sys.argv[1:])
