"""What the Export page's tabs are made of: cards, download buttons, and the study file's own cards."""

import re
from collections.abc import Sequence
from pathlib import Path

import streamlit as st
from streamlit.delta_generator import DeltaGenerator
from streamlit.runtime.uploaded_file_manager import UploadedFile

from fsdash.report import bundle
from fsdash.report.bundle import Export
from fsdash.report.spreadsheets import FORMATS
from fsdash.study import upkeep
from fsdash.study.archive import SUFFIX
from fsdash.study.library import own_name
from fsdash.study.study import Study
from fsdash.ui import jobs, session, text
from fsdash.ui.forms import saving
from fsdash.ui.uploads import uploader

# Of a study that is named after its file. The ".2" of "Pilot v1.2" is none.
_EXTENSIONS = re.compile(r"\.[a-z][a-z0-9]{0,6}(\.(gz|bz2|xz|zip))?$", re.IGNORECASE)


def card(column: DeltaGenerator, title: str, description: str) -> DeltaGenerator:
    """Returns the row at its foot, for buttons."""
    with column.container(border=True, height="stretch", vertical_alignment="distribute"):
        with st.container(gap="xsmall"):
            text.strong(title)
            text.caption(description)
        return st.container(horizontal=True, vertical_alignment="center", gap="xsmall")


def download(
    study: Study,
    export: Export,
    label: str,
    *,
    prefixed: bool = True,
    ready: bool = True,
    primary: bool = False,
) -> None:
    """The file is made when the button is pressed. Files that name each other are not `prefixed`."""
    renamed = study.source.path and study.name != own_name(Path(study.source.path))
    title = study.name if renamed else _EXTENSIONS.sub("", study.name)
    stem = re.sub(r"[^\w.-]+", "_", title)[:60].strip("_-.") or "fsdash"
    name = Path(export.name).name
    st.download_button(
        label,
        export.content,
        f"{stem}-{name}" if prefixed else name,
        key=f"download {export.name} {label}",
        on_click="ignore",
        type="primary" if primary else "secondary",
        icon=":material/download:",
        shortcut=jobs.NEXT_KEY if primary else None,
        disabled=not ready or export.problem is not None,
    )


def table_downloads(study: Study, exports: Sequence[Export], *, ready: bool = True) -> None:
    for export in exports:
        download(study, export, FORMATS[Path(export.name).suffix][0], ready=ready)
    for export in exports:
        if export.problem:
            text.caption(export.problem)


def study_cards(study: Study | None) -> None:
    left, right = st.columns(2)
    if study is not None and study.is_loaded:
        description = (
            "The data in use, the settings and every result that the pages show. Whoever gets it can read "
            "the data; columns that were set aside and the paths on this computer stay here."
        )
        with card(left, "This study as one file", description):
            download(study, bundle.study_file(study), "Study file")
        size = study.store.size()
        description = (
            f"This study takes {_megabytes(size)}. Trim deletes the results of earlier settings and each "
            "fold's networks. They are computed again if you need them."
        )
        with card(right, "Storage", description):
            busy = bool(jobs.active(study))
            st.button(
                "Trim", on_click=saving(_trim, study), icon=":material/cleaning_services:", disabled=busy
            )
            if busy:
                text.caption("Possible once this study's jobs end.")
    with card(st.container(), "Import a study", "It opens as a study of its own, with its data and results."):
        uploader("Study file", "study upload", _import, type=SUFFIX, label_visibility="collapsed")


def _import(upload: UploadedFile) -> None:
    session.import_study(upload)
    st.toast("The study is imported and open.")


def _trim(study: Study) -> None:
    before = study.store.size()
    upkeep.trim(study)
    freed = before - study.store.size()
    st.toast(f"Freed {_megabytes(freed)}." if freed > 0 else "There was nothing to trim.")


def _megabytes(size: int) -> str:
    return f"{size / 10**6:,.1f} MB" if size >= 10**5 else f"{size / 10**3:.0f} kB"
