"""Who is looking, and at which study. The study's id lives in the address, so a refresh keeps it."""

import time
from functools import cache
from pathlib import Path
from typing import IO

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from fsdash.data.samples import PREFIX, SAMPLES
from fsdash.errors import FsdashError, InputError
from fsdash.ingest.options import LoadOptions
from fsdash.jobs.queue import JobQueue
from fsdash.study import archive
from fsdash.study.library import Library, home
from fsdash.study.source import Source
from fsdash.study.storage.store import folder_size
from fsdash.study.study import Study
from fsdash.ui.hosting import DISK_MEGABYTES, JOB_SECONDS, JOBS_EACH, hosting
from fsdash.ui.server import person

_STUDY_ID, _STUDY, _PROBLEM, _DAMAGED = "study_id", "study", "problem", "damaged"
_REPORT_SECONDS = 8


@cache
def queue() -> JobQueue:
    if hosting().classroom:
        return JobQueue(hosting().scheduler, home() / "classroom" / "shared", JOBS_EACH, JOB_SECONDS)
    return JobQueue(hosting().scheduler)


def owner() -> str:
    if not hosting().classroom:
        return ""
    if (name := person(st.context.cookies)) is None:
        raise InputError("Allow cookies for this site, then open your teacher's link again.")
    return name


def library() -> Library:
    return Library(home() / "classroom" / owner()) if hosting().classroom else Library()


def require_room(more_bytes: int = 0) -> None:
    if hosting().classroom and folder_size(library().root) + more_bytes > DISK_MEGABYTES * 10**6:
        raise InputError(f"Your studies have used up their {DISK_MEGABYTES} MB. Delete one on the Data page.")


def start_study(source: Source, name: str | None = None) -> Study:
    require_room()
    return open_study(
        Study.create(source, library().new_folder(), name=name).configure(method="contribution")
    )


def follow_address() -> None:
    """Before the navigation is drawn: its links drop the address's query, and a click on one ends the run."""
    if (sample := st.query_params.pop("sample", None)) in SAMPLES:
        try:
            _open_sample(sample)
        except FsdashError as error:
            report(error)
    elif study_id := st.query_params.get("study"):
        st.session_state[_STUDY_ID] = study_id


def _open_sample(name: str) -> None:
    """Everyone gets a copy of their own, and in a classroom the link leads back to it."""
    entries = library().recent() if hosting().classroom else []
    if own := next((entry for entry in entries if entry.record.source.path == PREFIX + name), None):
        open_study(Study.open(library().folder(own.id)))
    else:
        start_study(Source.of(PREFIX + name, LoadOptions()))


def import_study(file: Path | IO[bytes]) -> None:
    require_room(archive.unpacked_size(file))
    open_study(archive.import_study(file, library().new_folder()))


def open_study(study: Study) -> Study:
    st.session_state[_STUDY_ID], st.session_state[_STUDY] = study.id, study
    st.query_params["study"] = study.id
    return study


def close_study() -> None:
    st.session_state[_STUDY_ID] = st.session_state[_STUDY] = None
    st.query_params.pop("study", None)


def reopen() -> None:
    """At the start of each run: read the study afresh, as another tab may have changed it."""
    st.session_state[_DAMAGED] = bool((last := current()) and last.store.damaged)
    if "study" not in st.query_params and (run := get_script_run_ctx()) and run.is_history_navigation:
        close_study()  # Back, to before it was opened
    first = None if hosting().classroom else hosting().first_study
    study_id = st.query_params.get("study") or st.session_state.get(_STUDY_ID, first)
    try:
        if study_id:
            study = st.session_state[_STUDY] = Study.open(library().folder(study_id))
            st.session_state[_STUDY_ID] = study.id
            if st.query_params.get("study") != study.id:
                st.query_params["study"] = study.id
    except FsdashError as error:
        close_study()
        report(error)


def current() -> Study | None:
    return st.session_state.get(_STUDY)


def split_problem(study: Study) -> str | None:
    """Why the loaded rows cannot be split with the present settings. No result can then be looked up."""
    try:
        _ = study.is_loaded and study.split
    except InputError as error:
        return str(error)
    return None


def report(error: FsdashError) -> None:
    """Keep an error from a callback, for the top of the page."""
    st.session_state[_PROBLEM] = str(error), time.monotonic() + _REPORT_SECONDS


def reported() -> str | None:
    """It outlasts the runs that follow at once, which would remove it before anyone had read it."""
    message, until = st.session_state.get(_PROBLEM, (None, 0))
    if time.monotonic() > until:
        forget_report()
    return message


def forget_report() -> None:
    st.session_state.pop(_PROBLEM, None)


def damage() -> str | None:
    """Tells, once, of result files that the last run found unreadable."""
    if st.session_state.get(_DAMAGED):
        return "A stored result was damaged and has been removed. Run its step again; nothing else is lost."
    return None


def redraw_if_damaged() -> None:
    """Damage is found below the place where it is told."""
    if (study := current()) and study.store.damaged and not damage():
        st.rerun()
