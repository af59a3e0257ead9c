"""Starting jobs from a page, and following them."""

from collections.abc import Callable, Sequence
from itertools import count
from typing import Any

import streamlit as st

from fsdash.errors import FsdashError
from fsdash.jobs.tickets import Job, Ticket
from fsdash.study import plans, steps
from fsdash.study.plans import Task
from fsdash.study.study import Study
from fsdash.ui import session, text
from fsdash.ui.forms import saving

States = list[tuple[int, bool, int]]  # each job's id, whether it is active, and its task
NEXT_KEY = "N"  # presses a page's main button
_POLL_SECONDS = 0.5
# Each poll costs the browser about 70 ms, on a core that training needs. So a long training run is polled
# less often, until it is nearly done.
_SLOW_POLL_SECONDS, _SLOW_FROM_SECONDS_LEFT, _SLOW_UNTIL_SECONDS_LEFT = 1.5, 4, 1.5
_SLOW = "polling slowly"


def active(study: Study) -> list[Job]:
    return [job for job in session.queue().jobs_of(study.folder) if job.active]


def _unstarted(study: Study, plan: Sequence[Task]) -> list[Task]:
    """The plan's tasks that are neither done nor in a job."""
    return [task for task in plans.remaining(study, plan) if not job_for(study, task)]


def start(study: Study, plan: Sequence[Task]) -> bool:
    """Queue what is left of the plan. False if that is refused, which the page then tells."""
    try:
        if left := _unstarted(study, plan):
            session.require_room()
            session.queue().submit(study, left, session.owner())
    except FsdashError as error:
        session.report(error)
        return False
    return True


def button(label: str, study: Study, plan: Sequence[Task], **more: Any) -> None:
    """Starts the plan. Disabled while none of it is left to start."""
    more |= {"shortcut": NEXT_KEY} if more.get("type") == "primary" else {}
    st.button(label, on_click=saving(start, study, plan), disabled=not _unstarted(study, plan), **more)


def job_for(study: Study, task: Task) -> Job | None:
    """The unfinished job that will give this task's result."""
    return next((job for job in active(study) if not job.stopping and _holds(job, study, task)), None)


def ensure(study: Study, plan: Sequence[Task], retry: str = "Run again") -> None:
    """Run the plan unasked, unless it was stopped or failed: then offer a button."""
    left = _unstarted(study, plan)
    if not left:
        return
    ended = [job for job in session.queue().jobs_of(study.folder) if job.stopping or job.state == "failed"]
    refused = st.session_state.get("refused") == [study.record, left]
    if refused or any(_holds(job, study, task) for job in ended for task in left):
        button(retry, study, plan, icon=":material/play_arrow:", key=f"retry {retry}")
        return
    # Remembered so that a full queue or disk cannot make this rerun for ever.
    st.session_state["refused"] = None if start(study, left) else [study.record, left]
    st.rerun()


def live(study: Study, task: Task, draw: Callable[[Job | None], None]) -> None:
    """Call `draw` with the job while it is at this task, at each poll, and otherwise once with None."""

    def frame() -> None:
        job = job_for(study, task)
        at_task = job and job.current.key(job.study) == task.key(study)
        draw(job if at_task else None)

    _redrawn(frame, job_for(study, task) is not None and not task.is_done(study))


def polling(study: Study, draw: Callable[[], None]) -> None:
    """Call `draw` at each poll while the study has any job, and otherwise once."""
    _redrawn(draw, bool(active(study)))


def _redrawn(draw: Callable[[], None], often: bool) -> None:
    # A widget in a fragment reruns only that fragment, so at rest a plain container takes its place.
    if often:
        st.fragment(draw, run_every=_interval())()
    else:
        with st.container():
            draw()


def states(study: Study | None) -> States:
    jobs = session.queue().jobs_of(study.folder)[-20:] if study else []
    return [(job.id, job.active, job.task) for job in jobs]


def panel(study: Study, drawn: States) -> None:
    """Progress and Stop for the study's jobs. Redraws the whole page whenever one of their steps ends.

    `drawn` is from before this run read any result, since a step may end while the page is being drawn.
    """
    slow = st.session_state[_SLOW] = _is_far_from_done(study)
    calls = count()

    def frame() -> None:
        # The first call is part of the run, and the widgets after it would lose their state if it ended here.
        if next(calls) and (states(study) != drawn or _is_far_from_done(study) != slow):
            st.rerun()
        for job in active(study):
            _job_box(job, study)

    polls = any(is_active for _, is_active, _ in drawn) or states(study) != drawn
    st.fragment(frame, run_every=_interval() if polls else None)()


def _interval() -> float:
    return _SLOW_POLL_SECONDS if st.session_state.get(_SLOW) else _POLL_SECONDS


def _is_far_from_done(study: Study) -> bool:
    """Only a training run's time left is known well enough."""
    least = _SLOW_UNTIL_SECONDS_LEFT if st.session_state.get(_SLOW) else _SLOW_FROM_SECONDS_LEFT
    left = [job.seconds_left if "history" in job.live and not job.stopping else 0 for job in active(study)]
    return min((seconds or 0 for seconds in left), default=0) > least


def waiting(study: Study, task: Task, message: str) -> bool:
    """If a job will give this task's result, say so and how far it is: a phone hides the sidebar.

    It needs no poll of its own, since the page is redrawn at the end of each step.
    """
    if job := job_for(study, task):
        text.notice(f"{message} This page fills in when that is done.")
        if len(job.tasks) > 1:
            st.progress(
                job.task / len(job.tasks), f"Step {job.task + 1} of {len(job.tasks)}: {job.current.title}"
            )
    return job is not None


def status(job: Ticket) -> str:
    if job.stopping:
        return "Stopping…"
    if job.state == "queued":
        ahead = session.queue().place(job)
        return f"Waiting: {ahead} job{'s' * (ahead != 1)} ahead of you" if ahead else "Starting…"
    left = "" if job.seconds_left is None else f" · about {text.duration(job.seconds_left)} left"
    return (job.message or "Starting…") + left


def last_failure(study: Study) -> str | None:
    """Why the latest job failed, while the study is as it was then."""
    return job.error if (job := _unfinished(study)) else None


def last_stop(study: Study) -> str | None:
    if (job := _unfinished(study)) and job.state == "stopped" and not job.error:
        return f"You stopped “{job.current.title}”. The steps that had finished are kept."
    return None


def _unfinished(study: Study) -> Job | None:
    """The latest job, if the step that it reached is still to do."""
    jobs = session.queue().jobs_of(study.folder)
    if jobs and _holds(job := jobs[-1], study, job.current) and not job.current.is_done(study):
        return job
    return None


def _holds(job: Job, study: Study, task: Task) -> bool:
    if job.study.source.key != study.source.key:
        return False
    if task.step != steps.LOAD.id and (not study.is_loaded or session.split_problem(study)):
        return False
    own = (each for each in job.tasks if each.step == task.step)
    return any(each.key(job.study) == task.key(study) for each in own)


def _job_box(job: Job, study: Study) -> None:
    with st.container(border=True, gap="xsmall", key=f"job-{job.id}"):
        text.strong(job.current.title)
        st.progress(job.fraction)
        text.caption(f"Step {job.task + 1} of {len(job.tasks)}. " * (len(job.tasks) > 1) + status(job))
        if not _holds(job, study, job.current):
            text.caption("It runs with earlier settings. Stop it if you no longer need it.")
        st.button(
            "Stop", key=f"stop {job.id}", on_click=session.queue().stop, args=(job,), icon=":material/stop:"
        )
