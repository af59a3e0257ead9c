"""Jobs wait in a fair queue and run in warm worker processes, so they outlast clicks and refreshes."""

import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict
from itertools import count
from pathlib import Path
from typing import Any

from fsdash.errors import InputError
from fsdash.jobs.tickets import Job, Ticket, follow
from fsdash.jobs.umap_compile import compile_once
from fsdash.jobs.worker_process import WorkerProcess
from fsdash.study import steps
from fsdash.study.plans import Task
from fsdash.study.storage.store import Store
from fsdash.study.study import Study

# Each lane has its own worker, so that neither training, UMAP's compile nor an extraction holds up the rest.
_WARM_LANES = {
    "data": ["fsdash.ingest.load", "sklearn.datasets"],
    "compute": ["fsdash.network.fit", "sklearn.decomposition", "sklearn.metrics"],
}
_IDLE_SECONDS = 900  # after which any other lane's worker gives its memory back
_STOP_GRACE_SECONDS = 0.6  # a step that is deep inside a library call is then killed
_REMEMBERED_JOBS = 200


class JobQueue:
    def __init__(
        self,
        scheduler: str | None = None,
        shared: Path | None = None,
        most_each: int | None = None,
        most_seconds: float | None = None,
    ) -> None:
        """`shared` is a folder for results on samples; `most_each` caps one owner's unfinished jobs, and
        `most_seconds` how long a job may keep others waiting.
        """
        self._scheduler, self._shared, self._most_each = scheduler, shared, most_each
        self._most_seconds = most_seconds
        self._changed = threading.Condition()
        self._jobs: list[Ticket] = []
        self._workers: dict[str, WorkerProcess] = {}
        self._last_served: dict[str, int] = {}
        self._counter = count(1)
        self._compiler = threading.Thread(target=compile_once, daemon=True)
        if shared:
            Store(shared).create()

    def warm_up(self) -> None:
        with self._changed:
            if self._compiler.ident is None:
                self._compiler.start()
            for lane in _WARM_LANES:
                self._open_lane(lane)

    @property
    def is_compiling(self) -> bool:
        return self._compiler.is_alive()

    def submit(self, study: Study, tasks: Sequence[Task], owner: str = "") -> Job:
        """Queue the tasks under the study's present settings. The same request twice is one job."""
        snapshot = Study(study.folder, study.record)
        with self._changed:
            jobs = (job for job in self._jobs if isinstance(job, Job))
            waiting = [job for job in jobs if job.active and not job.stopping and job.owner == owner]
            for job in waiting:
                if (job.study.folder, job.study.record, job.tasks) == (
                    study.folder,
                    study.record,
                    list(tasks),
                ):
                    return job
            if self._most_each and len(waiting) >= self._most_each:
                raise InputError(
                    f"You have {len(waiting)} jobs waiting, the most allowed. Wait for one, or stop it."
                )
            lane, request = _lane(study, tasks), self._request(snapshot, tasks)
            job = Job(next(self._counter), owner, lane, request, study=snapshot, tasks=list(tasks))
            self._enter(job)
        return job

    def call(self, function: Callable[..., None], arguments: list[Any], lane: str, owner: str = "") -> Ticket:
        """Queue `function(*arguments, progress)`. All who ask for it before it ends share one ticket."""
        request = {"function": f"{function.__module__}:{function.__name__}", "arguments": arguments}
        with self._changed:
            ticket = next((each for each in self._jobs if each.active and each.request == request), None)
            if ticket is None:
                self._enter(ticket := Ticket(next(self._counter), owner, lane, request))
        return ticket

    def jobs_of(self, folder: Path) -> list[Job]:
        """Oldest first."""
        return [job for job in self._jobs if isinstance(job, Job) and job.study.folder == folder]

    def place(self, job: Ticket) -> int:
        """How many jobs go before this waiting one."""
        with self._changed:
            running = sum(other.lane == job.lane and other.state == "running" for other in self._jobs)
            line = self._line(job.lane)
            return running + line.index(job) if job in line else 0

    def stop(self, job: Ticket) -> None:
        with self._changed:
            job.stopping = True
            if job.state == "queued":
                job.state = "stopped"
            elif job.state == "running":
                self._workers[job.lane].send("stop")
                timer = threading.Timer(_STOP_GRACE_SECONDS, self._kill_if_running, [job])
                timer.daemon = True
                timer.start()

    def close(self) -> None:
        with self._changed:
            for worker in self._workers.values():
                worker.kill()
            self._workers = {}
            self._changed.notify_all()

    def _enter(self, job: Ticket) -> None:
        forgotten = [old for old in self._jobs if not old.active][:-_REMEMBERED_JOBS]
        self._jobs = [old for old in self._jobs if old not in forgotten] + [job]
        self._open_lane(job.lane)
        self._changed.notify_all()

    def _kill_if_running(self, job: Ticket) -> None:
        with self._changed:
            if job.state == "running" and job.lane in self._workers:
                self._workers[job.lane].kill()

    def _line(self, lane: str) -> list[Ticket]:
        """People take turns: everyone's first job goes before anyone's second, longest unserved first."""
        waiting = [job for job in self._jobs if job.lane == lane and job.state == "queued"]
        turn = {
            job: sum(other.owner == job.owner for other in waiting[:index])
            for index, job in enumerate(waiting)
        }
        return sorted(waiting, key=lambda job: (turn[job], self._last_served.get(job.owner, 0), job.id))

    def _open_lane(self, lane: str) -> None:
        if lane not in self._workers:
            self._workers[lane] = WorkerProcess(_WARM_LANES.get(lane, []))
            threading.Thread(target=self._serve, args=(lane, self._workers[lane]), daemon=True).start()

    def _serve(self, lane: str, worker: WorkerProcess) -> None:
        while True:
            with self._changed:
                while self._workers.get(lane) is worker and not self._line(lane):
                    if lane in _WARM_LANES:
                        worker.start()
                    if not self._changed.wait(_IDLE_SECONDS) and lane not in _WARM_LANES:
                        worker.kill()
                if self._workers.get(lane) is not worker:
                    return
                job = self._line(lane)[0]
                job.state, self._last_served[job.owner] = "running", next(self._counter)
                worker.start()
                worker.send(job.request)
            if self._most_seconds:
                threading.Thread(
                    target=self._stop_when_overdue, args=(job, self._most_seconds), daemon=True
                ).start()
            follow(job, worker)

    def _stop_when_overdue(self, job: Ticket, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while job.active and not job.stopping:
            time.sleep(_STOP_GRACE_SECONDS)
            with self._changed:
                holds_up = any(other.owner != job.owner for other in self._line(job.lane))
                if job.active and holds_up and time.monotonic() > deadline:
                    job.error = "This job was stopped because it ran long while others waited. Finished steps are kept."
                    self.stop(job)

    def _request(self, study: Study, tasks: Sequence[Task]) -> dict[str, Any]:
        return {
            "folder": str(study.folder),
            "record": study.record.to_dict(),
            "tasks": [asdict(task) for task in tasks],
            "scheduler": self._scheduler,
            "shared": self._shared and str(self._shared),
        }


def _lane(study: Study, tasks: Sequence[Task]) -> str:
    if all(task.step == steps.LOAD.id for task in tasks):
        return "extract" if study.source.extraction else "data"
    embedding = {step.id for step in steps.EMBEDDINGS.values()}
    return (
        "umap"
        if study.settings.embedding == "umap" and all(t.step in embedding for t in tasks)
        else "compute"
    )
