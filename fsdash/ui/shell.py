"""The frame round every page: navigation, and the sidebar with the study, its stage and its jobs."""

import streamlit as st

from fsdash.charts.theme import shortened
from fsdash.errors import FsdashError
from fsdash.study import steps
from fsdash.study.study import Study
from fsdash.ui import frame, jobs, page, session, text
from fsdash.ui.hosting import ASSETS
from fsdash.wording import counted

_PAGES = {
    "Steps": {
        "data": "table",
        "train": "model_training",
        "cutoff": "content_cut",
        "compare": "balance",
        "results": "fact_check",
        "export": "download",
    },
    "Extras": {"embed": "scatter_plot", "methods": "leaderboard", "papers": "article", "learn": "school"},
}
_STAGES = (
    (steps.COMPARISON, "Compared on test rows"),
    (steps.RANKING, "Ranked"),
    (steps.BASELINE, "Trained"),
)


def draw() -> None:
    st.set_page_config("fsdash", str(ASSETS / "icon.svg"), "wide", initial_sidebar_state=240)
    st.logo(str(ASSETS / "logo.svg"), icon_image=str(ASSETS / "icon.svg"), size="large")
    st.html(ASSETS / "style.css")
    st.html(ASSETS / "cutoff.css")
    pages = {
        section: [
            st.Page(page.path(name), title=name.title(), icon=f":material/{icon}:", default=name == "data")
            for name, icon in icons.items()
        ]
        for section, icons in _PAGES.items()
    }
    session.follow_address()
    chosen = st.navigation(pages, expanded=True)
    session.reopen()
    study = session.current()
    job_states = jobs.states(study)
    frame.draw(chosen.title, study)
    with st.sidebar:
        _tick_steps(study)
        _summary(study)
        if study:
            jobs.panel(study, job_states)
    session.queue().warm_up()
    # A run that ends early keeps the last one's polls, which then draw where there is no page.
    try:
        chosen.run()
    except page.Finished:
        pass
    except FsdashError as error:
        show_error(error)
    session.redraw_if_damaged()


def show_error(error: Exception) -> bool:
    if isinstance(error, FsdashError):
        text.notice(str(error), "error")
    else:
        text.notice(f"Unexpected error ({error!r}). The server's terminal has the details.", "error")
    return True


def _tick_steps(study: Study | None) -> None:
    """A style marks the steps that are done, since the navigation is drawn before the study is known."""
    done = []
    if study and study.is_loaded and not session.split_problem(study):
        states = {
            "/": True,
            "/train": study.has(steps.BASELINE),
            "/cutoff": study.selection is not None,
            "/compare": study.has(steps.COMPARISON),
            "/results": study.has(steps.PANEL),
            "/export": study.has(steps.PREDICTOR),
        }
        done = [f'[href$="{end}"]' for end, is_done in states.items() if is_done]
    st.html(
        f'<style>[data-testid="stSidebarNavLink"]:is({", ".join(done)})::after {{ content: "✓" / "done"; }}</style>'
    )


def _summary(study: Study | None) -> None:
    if study is None:
        text.caption("No study is open.")
        return
    with st.container(gap=None, key="study-summary"):
        text.strong(shortened(study.name, 36))
        if study.is_loaded:
            text.caption(f"{study.dataset.n_rows:,} rows × {counted(study.dataset.n_features, 'feature')}")
        if session.split_problem(study):
            text.caption("The rows cannot be split")
            return
        if (evidence := study.evidence) and (usable := len(evidence.order)) < study.dataset.n_features:
            text.caption(f"{usable:,} usable in the training rows")
        stages = (stage for step, stage in _STAGES if study.has(step))
        text.caption(next(stages, "Loaded" if study.is_loaded else "Not loaded yet"))
