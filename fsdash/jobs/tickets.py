"""What a page can see of a job, kept up to date from its worker's events."""

import time
from dataclasses import dataclass, field
from typing import Any, Literal

from fsdash.jobs.worker_process import WorkerProcess
from fsdash.study.plans import Task
from fsdash.study.study import Study

State = Literal["queued", "running", "done", "failed", "stopped"]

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
    task_began: float | None = None
    stopping: bool = False

    @property
    def active(self) -> bool:
        return self.state in ("queued", "running")

    @property
    def seconds_left(self) -> float | None:
        if self.task_began is None or self.fraction < 0.03:
            return None
        return (time.monotonic() - self.task_began) * (1 - self.fraction) / self.fraction


@dataclass(eq=False, kw_only=True)
class Job(Ticket):
    """A ticket for a study's tasks."""

    study: Study
    tasks: list[Task]

    @property
    def current(self) -> Task:
        return self.tasks[self.task]


def follow(job: Ticket, worker: WorkerProcess) -> None:
    while (event := worker.receive()) and "state" not in event:
        if "task" in event:
            job.task, job.fraction, job.message, job.task_began = event["task"], 0.0, None, time.monotonic()
            job.live = {}
        else:
            job.fraction, job.message, job.live = (
                event["fraction"],
                event["message"],
                job.live | event["live"],
            )
    if not event:
        worker.kill()
        event = {"state": "stopped"} if job.stopping else {"state": "failed", "error": _WORKER_DIED}
    job.error, job.state = event.get("error", job.error), event["state"]
