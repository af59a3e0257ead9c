"""Gets a lesson's result: from the store, or else from the queue, showing its progress."""

from typing import Any

import streamlit as st

from fsdash.jobs.tickets import Ticket
from fsdash.lessons import results
from fsdash.lessons.lesson import Lesson
from fsdash.lessons.table import LESSONS
from fsdash.ui import jobs, session, text

_POLL_SECONDS = 0.3
_TICKETS, _PREPARED = "lesson_tickets", "lessons_prepared"
_NOBODY = "ahead of time"  # as an owner of its own, it takes turns with those who are waiting


def result_or_wait(lesson: Lesson, seed: int) -> Any | None:
    """None while it is being computed; the page is then redrawn when it is ready."""
    if (result := results.stored(lesson, seed)) is not None:
        return result
    tickets: dict[tuple[str, int], Ticket] = st.session_state.setdefault(_TICKETS, {})
    key = lesson.name, seed
    if key in tickets and (error := tickets[key].error):
        text.notice(error, "error")
        if st.button("Try again", icon=":material/play_arrow:"):
            del tickets[key]
            st.rerun()
    else:
        tickets[key] = results.request(session.queue(), lesson, seed, session.owner())
        st.fragment(_follow, run_every=_POLL_SECONDS)(tickets[key])
    return None


def prepare_all() -> None:
    """Have every lesson ready as it first opens, by the time that the reader gets there."""
    if not st.session_state.get(_PREPARED):
        st.session_state[_PREPARED] = True
        for lesson in LESSONS.values():
            if lesson.computation and results.stored(lesson, results.SEEDS[0]) is None:
                results.request(session.queue(), lesson, results.SEEDS[0], _NOBODY)


def _follow(ticket: Ticket) -> None:
    if not ticket.active:
        st.rerun()
    centred = {"horizontal_alignment": "center", "vertical_alignment": "center"}
    with st.container(height=415, border=True, **centred), st.container(width=360, gap="xsmall"):  # type: ignore[arg-type]
        text.strong("Running the experiment")
        st.progress(ticket.fraction)
        text.caption(jobs.status(ticket))
