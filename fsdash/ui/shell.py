"""The frame round every page: navigation, and the sidebar with the study, its stage and its jobs."""

import streamlit as st

from fsdash.charts.theme import shortened
from fsdash.data.samples import PREFIX, SAMPLES
from fsdash.errors import FsdashError
from fsdash.ingest.options import LoadOptions
from fsdash.study import steps
from fsdash.study.source import Source
from fsdash.study.study import Study
from fsdash.ui import frame, jobs, page, session, text
from fsdash.ui.hosting import ASSETS
from fsdash.wording import counted

_PAGES = {
    "data": "table",
    "train": "model_training",
    "cutoff": "content_cut",
    "compare": "balance",
    "embed": "scatter_plot",
    "methods": "leaderboard",
    "papers": "article",
    "export": "download",
    "learn": "school",
}
_STAGES = (
    (steps.COMPARISON, "Compared on test rows"),
    (steps.RANKING, "Ranked: choose a cutoff"),
    (steps.BASELINE, "Trained"),
)


def draw() -> None:
    st.set_page_config("fsdash", str(ASSETS / "icon.svg"), "wide", initial_sidebar_state=240)
    st.logo(str(ASSETS / "logo.svg"), icon_image=str(ASSETS / "icon.svg"), size="large")
    st.html(ASSETS / "style.css")
    pages = [
        st.Page(page.path(name), title=name.title(), icon=f":material/{icon}:", default=name == "data")
        for name, icon in _PAGES.items()
    ]
    chosen = st.navigation(pages, expanded=True)
    # A link to a sample gives each person who opens it a copy of their own.
    if (sample := st.query_params.pop("sample", None)) in SAMPLES:
        session.start_study(Source.of(PREFIX + sample, LoadOptions()))
    session.reopen()
    study = session.current()
    frame.draw(chosen.title, study)
    with st.sidebar:
        _summary(study)
        if study:
            jobs.panel(study)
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
        stages = (stage for step, stage in _STAGES if study.has(step))
        text.caption(next(stages, "Loaded: ready to train" if study.is_loaded else "Not loaded yet"))
