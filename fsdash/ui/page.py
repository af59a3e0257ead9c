"""What every page starts with: its header, and the check that earlier steps are done."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NoReturn

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from fsdash.models.table import MODELS
from fsdash.report.tables import earlier_warning, selection_text
from fsdash.study import plans, steps, upkeep
from fsdash.study.study import Study
from fsdash.ui import frame, jobs, session, text
from fsdash.ui.forms import saving


class Finished(Exception):
    """The page has nothing more to draw. Unlike `st.stop`, it lets the run end as any other does."""


def path(page: str) -> str:
    return f"pages/{page}.py"


def header(title: str, purpose: str) -> DeltaGenerator:
    """Returns the place, at the right, for the page's next step."""
    with st.container(key="page-header", horizontal=True, vertical_alignment="center"):
        with st.container(gap=None):
            st.title(title, anchor=False)
            text.caption(purpose)
        actions = st.container(horizontal=True, horizontal_alignment="right", width="content")
    study = session.current()
    # Always one container, so that a message's coming and going does not remount the charts below it.
    problems = [session.reported(), jobs.last_failure(study) if study else None, session.damage()]
    with st.container():
        for problem in filter(None, problems):
            text.notice(problem, "error")
        if study and not session.split_problem(study):
            if stopped := jobs.last_stop(study):
                text.notice(stopped)
            _offer_recompute(study)
    return actions


def _offer_recompute(study: Study) -> None:
    if warning := earlier_warning(study):
        with st.container(horizontal=True, vertical_alignment="center"):
            text.notice(warning, "warning")
            hint = "The stored results move to the folder “earlier” in the study. Your settings stay."
            st.button("Recompute", on_click=saving(_recompute, study), help=hint)


def _recompute(study: Study) -> None:
    """What the study showed is computed again."""
    plan = plans.tasks(steps.LOAD, *upkeep.earlier_steps(study))
    study.recompute()
    jobs.start(study, plan)


def next_step(
    label: str,
    page: str,
    study: Study,
    plan: frame.Plan | None = None,
    *,
    primary: bool = True,
    changes: Mapping[str, Any] | None = None,
    hint: str | None = None,
) -> None:
    """A button that saves these changes to the settings, starts the plan and opens the page."""

    def leave() -> None:
        frame.go(page, study.configure(**changes) if changes else study, plan)

    look: dict[str, Any] = {"type": "primary", "shortcut": jobs.NEXT_KEY} if primary else {}
    st.button(label, on_click=saving(leave), help=hint, **look)


def name_selection(study: Study, ending: str = "") -> None:
    """The method, k, model, pins and bans behind what is shown. A click explains the terms."""
    selection, rule = study.selection, study.config.rule.worded(study.config)
    by_rule = f"“{rule[0]}” keeps {rule[1]}." if selection is None or selection.rule else ""
    text.explained(
        selection_text(study) + ending,
        f"The features are ranked by {study.method.description}.",
        f"k is the number of features kept. {by_rule}",
        f"The model is {MODELS[study.settings.model].description}.",
    )


@contextmanager
def open_tab(names: Sequence[str], key: str) -> Iterator[str]:
    """Enters the tab that is open and gives its name, so that the others cost nothing."""
    tabs = dict(zip(names, st.tabs(names, key=key, on_change="rerun"), strict=True))
    name = next((name for name, tab in tabs.items() if tab.open), names[0])
    with tabs[name]:
        yield name


def require_data() -> Study:
    study = session.current()
    if study is None or not study.is_loaded:
        _send_back("This page needs data. Load a file or a sample first.", "data", "Go to Data")
    if problem := session.split_problem(study):
        _send_back(problem, "data", "Go to Data")
    return study


def require_ranking() -> Study:
    study = require_data()
    if study.result(steps.RANKING) is None:
        ranking = plans.tasks(steps.RANKING)
        trains = study.method.reads_baseline and not study.has(steps.BASELINE)
        if not trains or _has_trained(study):
            jobs.ensure(study, plans.tasks(steps.BASELINE) * trains + ranking)
        if jobs.waiting(study, ranking[0], "The features are being ranked."):
            raise Finished
        _send_back(
            "This page needs a ranking of the features. Train the baseline first.", "train", "Go to Train"
        )
    return study


def _has_trained(study: Study) -> bool:
    """Whoever has been through Train is not sent back to it by a ban or another change that needs a new baseline."""
    return bool(study.settings.banned) or any(
        name.startswith(steps.BASELINE.id) for name in study.store.names()
    )


def _send_back(message: str, page: str, label: str) -> NoReturn:
    session.redraw_if_damaged()
    text.notice(message)
    study = session.current()
    st.page_link(
        path(page),
        label=label,
        icon=":material/arrow_back:",
        query_params={"study": study.id} if study else None,
    )
    raise Finished
