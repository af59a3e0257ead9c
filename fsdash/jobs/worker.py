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
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from fsdash.errors import Cancelled, FsdashError
from fsdash.parallel import cluster
from fsdash.progress import Progress
from fsdash.study.plans import Task
from fsdash.study.storage.record import Record
from fsdash.study.storage.store import Store
from fsdash.study.study import Study

_REPORT_SECONDS = 0.1
Send = Callable[[dict[str, Any]], None]


def main(preload: list[str]) -> None:
    # Libraries print; only events may reach the server's pipe.
    events = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)

    def send(event: dict[str, Any]) -> None:
        print(json.dumps(event), file=events, flush=True)

    jobs: queue.Queue[tuple[dict[str, Any], threading.Event]] = queue.Queue()
    threading.Thread(target=_listen, args=(jobs,), daemon=True).start()
    for module in preload:
        import_module(module)
    while True:
        request, stopped = jobs.get()
        send(_outcome(request, stopped, send))
        # An idle worker should not sit on a GPU's memory. One that never trained has not loaded torch.
        if graphs := sys.modules.get("fsdash.network.graphs"):
            graphs.release_memory()


def _listen(jobs: queue.Queue[tuple[dict[str, Any], threading.Event]]) -> None:
    stopped = threading.Event()
    # Through a descriptor of its own: a thread blocked on sys.stdin can hang a child process's start.
    for line in os.fdopen(os.dup(0)):
        if not line.endswith("\n"):
            break
        if (request := json.loads(line)) == "stop":
            stopped.set()
        else:
            stopped = threading.Event()
            jobs.put((request, stopped))
    os._exit(0)


def _outcome(request: dict[str, Any], stopped: threading.Event, send: Send) -> dict[str, Any]:
    try:
        if "function" in request:
            resolve_name(request["function"])(
                *request["arguments"], Progress(_Reporter(send), stopped.is_set)
            )
        else:
            _run_tasks(request, stopped, send)
    except Cancelled:
        return {"state": "stopped"}
    except FsdashError as error:
        return {"state": "failed", "error": str(error)}
    except MemoryError:
        return {
            "state": "failed",
            "error": "This step ran out of memory. Close other programs, or use less data.",
        }
    except Exception as error:
        traceback.print_exc()
        return {
            "state": "failed",
            "error": f"Unexpected error ({error!r}). The server's terminal has the details.",
        }
    return {"state": "done"}


def _run_tasks(request: dict[str, Any], stopped: threading.Event, send: Send) -> None:
    shared = Store(Path(request["shared"])) if request["shared"] else None
    study = Study(Path(request["folder"]), Record.from_dict(request["record"]), shared)
    with cluster.connected(request["scheduler"]):
        for index, task in enumerate(request["tasks"]):
            send({"task": index})
            Task(**task).run(study, Progress(_Reporter(send), stopped.is_set))


class _Reporter:
    """Passes progress on a few times a second, and at once when it is of a new kind."""

    def __init__(self, send: Send) -> None:
        self._send, self._sent_at = send, 0.0
        self._message: str | None = None
        self._sent_message: str | None = None
        self._live: dict[str, Any] = {}

    def __call__(self, fraction: float, message: str | None, live: dict[str, Any]) -> None:
        self._message = message or self._message
        self._live |= live
        # "Training, epoch 3" and "Training, epoch 4" are of one kind.
        kind = self._message and self._message.split(",")[0]
        if (
            kind != self._sent_message
            or "curve" in live
            or time.monotonic() - self._sent_at > _REPORT_SECONDS
        ):
            self._send({"fraction": fraction, "message": self._message, "live": self._live})
            self._sent_at, self._sent_message, self._live = time.monotonic(), kind, {}


if __name__ == "__main__":
    main(sys.argv[1:])
