"""Lessons' results, stored once for everyone. There is one for each lesson and seed, so they stay few."""

from typing import Any

from fsdash import __version__
from fsdash.jobs.queue import JobQueue
from fsdash.jobs.tickets import Ticket
from fsdash.lessons.lesson import Lesson
from fsdash.lessons.table import LESSONS
from fsdash.progress import Progress
from fsdash.study.library import home
from fsdash.study.source import digest
from fsdash.study.storage.store import Store

SEEDS = (1, 2, 3)
_LANE = "lessons"


def stored(lesson: Lesson, seed: int) -> Any | None:
    assert lesson.computation
    return _store().read(_name(lesson.name, seed), lesson.computation.kind)


def request(queue: JobQueue, lesson: Lesson, seed: int, owner: str) -> Ticket:
    return queue.call(compute, [lesson.name, seed], _LANE, owner)


def compute(name: str, seed: int, progress: Progress) -> None:
    """Runs in the worker."""
    lesson = LESSONS[name]
    assert lesson.computation
    if stored(lesson, seed) is None:
        _store().create()
        _store().write(_name(name, seed), lesson.computation.run(seed, progress))


def _store() -> Store:
    return Store(home() / "lessons")


def _name(lesson: str, seed: int) -> str:
    return digest(__version__, lesson, seed)
