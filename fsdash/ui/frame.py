"""The unseen component on every page. It changes pages, and receives k from the Cutoff page's chart.

Both must outlast the page that they start on. After `st.switch_page` the old page's polls still arrive, and
leave the new page blank; and a component that is no longer drawn cannot deliver its last value.
"""

import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import streamlit as st

from fsdash.study import steps
from fsdash.study.plans import Task
from fsdash.study.study import Study
from fsdash.ui import jobs, session
from fsdash.ui.forms import saving
from fsdash.ui.hosting import ASSETS

Plan = Callable[[Study], Sequence[Task]]
_KEY, _PAGE, _DEPARTURE, _ANSWERED = "frame", "page", "departure", "answered move"


@dataclass
class _Departure:
    page: str
    study_id: str
    plan: Plan | None
    id: str = field(default_factory=lambda: secrets.token_hex(4))


def go(page: str, study: Study, plan: Plan | None = None) -> None:
    """For a callback. The plan starts after all that was changed with this click is saved, and the data is read."""
    st.session_state[_DEPARTURE] = _Departure(page, study.id, plan)


def draw(page: str, study: Study | None) -> None:
    if st.session_state.get(_PAGE, page) != page:
        st.session_state.pop(_DEPARTURE, None)
        session.forget_report()
    st.session_state[_PAGE] = page
    _component()(data={"departure": _departure(study)}, key=_KEY, on_cutoff_change=saving(_save_cutoff))


@cache
def _component() -> Callable[..., Any]:
    return st.components.v2.component("fsdash_frame", js=(ASSETS / "frame.js").read_text("utf-8"))


def _departure(study: Study | None) -> dict[str, str] | None:
    """It is repeated in each run until the browser has left."""
    departure = st.session_state.get(_DEPARTURE)
    if departure and study and study.id == departure.study_id:
        if not study.has(steps.LOAD) and not jobs.last_failure(study):
            return None
        ready = study.is_loaded and not session.split_problem(study)
        if ready and (departure.plan is None or jobs.start(study, departure.plan(study))):
            departure.plan = None
            return {"id": departure.id, "address": f"/{departure.page}?study={study.id}"}
    st.session_state.pop(_DEPARTURE, None)
    return None


def answered_move() -> int:
    """The number of the last move of the cutoff that was saved, refused or overruled."""
    return st.session_state.get(_ANSWERED, 0)


def overrule_moves(study: Study, **changes: Any) -> None:
    """For a click that sets k, which may arrive together with the move that was made just before it."""
    _take_move()
    study.configure(**changes)


def _save_cutoff() -> None:
    if move := _take_move():
        Study.open(session.library().folder(str(move["study"]))).configure(k=move["k"])


def _take_move() -> dict[str, Any] | None:
    move = st.session_state.get(_KEY, {}).get("cutoff")
    if not move or move["move"] <= answered_move():
        return None
    st.session_state[_ANSWERED] = move["move"]
    return move
