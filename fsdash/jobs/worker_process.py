"""The server's handle on one worker process."""

import json
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import fsdash
from fsdash.parallel.threads import BRIEF_SPIN


class WorkerProcess:
    def __init__(self, preload: list[str]) -> None:
        self._preload = preload
        self._process: subprocess.Popen[str] | None = None

    def start(self) -> None:
        if self._process is not None and self._process.poll() is None:
            return
        # -P keeps the working folder off the path; this very package goes on it, installed or not.
        paths = [str(Path(fsdash.__file__).parents[1]), *filter(None, [os.environ.get("PYTHONPATH")])]
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "fsdash.jobs.worker", *self._preload],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env={**BRIEF_SPIN, **os.environ, "PYTHONPATH": os.pathsep.join(paths)},
            # Ctrl-C is for the server; the worker follows when its input closes.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )

    def send(self, message: Any) -> None:
        assert self._process and self._process.stdin
        with suppress(OSError):  # a dead worker shows in `receive`
            print(json.dumps(message), file=self._process.stdin, flush=True)

    def receive(self) -> dict[str, Any] | None:
        assert self._process and self._process.stdout
        line = self._process.stdout.readline()
        return json.loads(line) if line.endswith("\n") else None

    def kill(self) -> None:
        if self._process is not None:
            self._process.kill()
            self._process.wait()
