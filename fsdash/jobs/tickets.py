"""What a page can see of a job, kept up to date from its worker's events."""

import time
from bisect import bisect
from dataclasses import dataclass, field
from typing import Any, Literal

from fsdash.jobs.worker_process import WorkerProcess
from fsdash.study.plans import Task
from fsdash.study.study import Study

State = Literal["queued", "running", "done", "failed", "stopped"]

_LEAST_ADVANCES, _LEAST_FRACTION = 3, 0.03
_WORKER_DIED = (
    "The worker process ended unexpectedly: it was killed, or ran out of memory. "
    "Finished steps are kept. Run this again to go on from there."
)


@dataclass(eq=False)
class Ticket:
    """A request to a worker, and how far it has got."""

    id: int
    owner: str
    lane: str
    request: dict[str, Any]
    state: State = "queued"
    error: str | None = None
    task: int = 0  # which of a job's tasks is running; the fields below describe that one
    fraction: float = 0.0
    message: str | None = None
    live: dict[str, Any] = field(default_factory=dict)
    marks: list[tuple[float, float]] = field(default_factory=list)  # the time and fraction of each advance
    stopping: bool = False

    @property
    def active(self) -> bool:
        return self.state in ("queued", "running")

    @property
    def seconds_left(self) -> float | None:
        """None until the pace is steady: the second half of the time so far did about half of the work."""
        now, marks = time.monotonic(), self.marks
        if len(marks) <= _LEAST_ADVANCES or (done := marks[-1][1]) < _LEAST_FRACTION:
            return None
        half = (now - marks[0][0]) / 2
        lately = done - marks[bisect(marks, (now - half, 1.0)) - 1][1]
        return half * (1 - done) / lately if 0.25 <= lately / done <= 0.85 else None


@dataclass(eq=False, kw_only=True)
class Job(Ticket):
    """A ticket for a study's tasks."""

    study: Study
    tasks: list[Task]

    @property
    def current(self) -> Task:
        return self.tasks[self.task]


def follow(job: Ticket, worker: WorkerProcess) -> None:
    job.marks = [(time.monotonic(), 0.0)]
    while (event := worker.receive()) and "state" not in event:
        if "task" in event:
            job.task, job.fraction, job.message, job.live = event["task"], 0.0, None, {}
            job.marks = [(time.monotonic(), 0.0)]
        else:
            if event["fraction"] > job.fraction:
                job.marks.append((time.monotonic(), event["fraction"]))
            job.fraction, job.message = event["fraction"], event["message"] or job.message
            job.live = job.live | event["live"]
    if not event:
        worker.kill()
        event = {"state": "stopped"} if job.stopping else {"state": "failed", "error": _WORKER_DIED}
    job.error, job.state = event.get("error", job.error), event["state"]
