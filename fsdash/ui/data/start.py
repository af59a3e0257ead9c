"""The Data page while no study is open: ways to start one, and the earlier ones."""

import time
from pathlib import Path

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from fsdash.data.samples import PREFIX, SAMPLES
from fsdash.ingest.options import LoadOptions
from fsdash.study import archive, steps
from fsdash.study.library import Entry
from fsdash.study.source import Source
from fsdash.study.study import Study
from fsdash.ui import jobs, session, text
from fsdash.ui.data import media
from fsdash.ui.forms import bound, saving
from fsdash.ui.hosting import ASSETS, hosting
from fsdash.ui.uploads import start_with_uploads, stored, typed_path, uploader

_FORMATS = (
    "CSV and other text, Excel, SPSS, Stata, SAS, R, Parquet, NumPy, MATLAB, HDF5, h5ad, ARFF, LIBSVM "
    "and more, also zipped; or an exported study."
)
_RECENT_AT_FIRST = 6
_STEPS = (
    "**Load** a table with a label",
    "**Rank** its features",
    "**Cut** by a rule, or by eye",
    "**Test** on unseen rows, and export",
)


def draw() -> None:
    for number, (column, step) in enumerate(zip(st.columns(len(_STEPS)), _STEPS, strict=True), 1):
        column.markdown(f"**:primary[{number}]** &nbsp;{step}")
    own, example = st.columns([9, 11], gap="large")
    with own:
        table, pictures = st.tabs(["Your table", "Your images or clips"], key="data kind", on_change="rerun")
        if pictures.open:
            with pictures:
                media.form()
        else:
            with table:
                _own_table()
    with example, st.container(border=True, gap="xsmall"):
        theme = "dark" if st.context.theme.type == "dark" else "light"
        st.image(ASSETS / f"example-{theme}.png", width="stretch")
        text.caption(
            "An example: half of the pixels tell handwritten digits apart as well as all of them do."
        )
    text.strong("Or try a sample")
    for column, (name, sample) in zip(st.columns(len(SAMPLES)), SAMPLES.items(), strict=True):
        with column, st.container(gap="xxsmall"):
            start = saving(session.start_study, Source.of(PREFIX + name, LoadOptions()))
            st.button(sample.title, on_click=start, width="stretch")
            text.caption(sample.description)
    _recent()


def _own_table() -> None:
    uploader("Upload a file", "table", _start_from_upload)
    text.caption(_FORMATS)
    # In a classroom nobody may name a path on the server.
    if not hosting().classroom:
        with st.form("path", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
            hint = "Quicker for a large file, which is then not copied."
            st.text_input("Or a file or folder on this computer", key="path typed", help=hint)
            st.form_submit_button("Load", on_click=saving(_start_from_path))


def _start_from_upload(file: UploadedFile) -> None:
    if file.name.endswith(archive.SUFFIX):
        session.import_study(file)
    else:
        start_with_uploads(file.name, lambda study: Source.of(stored(study, file), LoadOptions()))


def _start_from_path() -> None:
    if (path := typed_path(st.session_state["path typed"])).endswith(archive.SUFFIX):
        session.import_study(Path(path).expanduser())
    elif path:
        session.start_study(Source.of(path, LoadOptions()))


def close(study: Study) -> None:
    """A file that could not be used leaves no study."""
    session.close_study()
    if _never_had_data(study) and (study.has(steps.LOAD) or jobs.last_failure(study)):
        _delete(study)


def _never_had_data(study: Study) -> bool:
    return not any(study.folder.glob("data/*"))


def _readable() -> list[Entry]:
    """Deletes the studies of unreadable files that were left in another way than by `close`."""
    entries = []
    for entry in session.library().recent():
        if _never_had_data(study := _study(entry)) and jobs.last_failure(study):
            study.delete()
        else:
            entries.append(entry)
    return entries


def _study(entry: Entry) -> Study:
    return Study(session.library().root / entry.id, entry.record)


def _recent() -> None:
    if not (entries := _readable()):
        return
    st.subheader("Recent studies", anchor=False)
    everything = st.session_state.get("all studies")
    with st.container(gap="xsmall"):
        for entry in entries if everything else entries[:_RECENT_AT_FIRST]:
            _entry(entry)
    if len(entries) > _RECENT_AT_FIRST:
        st.toggle(f"Show {len(entries) - _RECENT_AT_FIRST} older", key="all studies")


def _entry(entry: Entry) -> None:
    study = _study(entry)
    with st.container(horizontal=True, vertical_alignment="center", key=f"study-{entry.id}"):
        st.button("Open", key=f"open {entry.id}", on_click=saving(session.open_study, study))
        with st.container(gap=None):
            text.strong(study.name)
            text.caption(f"Changed {time.strftime('%d %b %Y, %H:%M', time.localtime(entry.changed))}")
        with st.popover("Rename", type="tertiary"):
            bound(st.text_input, "Name", f"name {entry.id}", study.name, study.rename, max_chars=100)
        with st.popover("Delete", type="tertiary"):
            text.caption("Its results and uploads are deleted for good. A file opened by its path is kept.")
            st.button(
                "Delete this study", key=f"delete {entry.id}", on_click=saving(_delete, study), type="primary"
            )


def _delete(study: Study) -> None:
    for job in jobs.active(study):
        session.queue().stop(job)
    study.delete()
