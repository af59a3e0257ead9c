"""Uploaded files. They are kept in their study's folder, so that they survive a restart and go with it."""

import re
import secrets
from collections.abc import Callable
from pathlib import Path
from typing import Any

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from fsdash.errors import FsdashError
from fsdash.study.library import name_file
from fsdash.study.source import Source
from fsdash.study.storage.store import storage_errors, writing
from fsdash.study.study import Study
from fsdash.ui import session
from fsdash.ui.forms import saving
from fsdash.ui.hosting import UPLOAD_MEGABYTES, hosting

_TAKEN = "uploads taken"


def uploader(label: str, key: str, take: Callable[[UploadedFile], Any] | None = None, **more: Any) -> Any:
    """With `take`, the file is handed over at once and the widget comes back empty."""
    key = f"{key} {st.session_state.get(_TAKEN, 0)}"

    def hand_over() -> None:
        if take and (file := st.session_state[key]) is not None:
            st.session_state[_TAKEN] = st.session_state.get(_TAKEN, 0) + 1
            take(file)

    limit = UPLOAD_MEGABYTES if hosting().classroom else None
    # A file over the limit only turns red, in the place where the widget states that limit.
    label += f" (up to {limit} MB)" if limit else ""
    return st.file_uploader(label, key=key, on_change=saving(hand_over), max_upload_size=limit, **more)


def stored(study: Study, file: UploadedFile) -> Path:
    session.require_room(file.size)
    return written(file, study.folder / "uploads" / secrets.token_hex(4))


def written(file: UploadedFile, folder: Path) -> Path:
    """In a new folder, under the harmless part of the name that the browser gave."""
    name = re.sub(r"[^\w.()+ -]", "_", file.name)[-100:].strip(". ") or "upload"
    path = folder / name
    with storage_errors(path):
        path.parent.mkdir(parents=True)
    with writing(path) as target:
        target.write(file.getbuffer())
    with writing(name_file(path)) as target:
        target.write(file.name.encode())
    return path


def start_with_uploads(name: str, source_for: Callable[[Study], Source]) -> None:
    """The study comes first, since its source's files are stored in its folder."""
    study = session.start_study(Source(None, "none"), name)
    try:
        study.change_source(source_for(study))
    except FsdashError:
        session.close_study()
        study.delete()
        raise


def typed_path(text: str) -> str:
    """Without the quotation marks that "Copy as path" adds."""
    return text.strip().strip("\"'")
