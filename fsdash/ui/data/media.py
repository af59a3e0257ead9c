"""The Data page's way from images or clips to a table of features."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import streamlit as st

from fsdash.errors import InputError
from fsdash.extract.extract import SETTINGS, SUFFIXES, Kind, missing_extra
from fsdash.extract.settings import DEFAULT_MODEL
from fsdash.extract.source import open_source
from fsdash.ingest.options import LoadOptions
from fsdash.study.source import Source
from fsdash.study.study import Study
from fsdash.ui import text
from fsdash.ui.forms import bound, saving, settings_form
from fsdash.ui.hosting import hosting
from fsdash.ui.uploads import start_with_uploads, stored, typed_path, uploader

_MODEL_HINT = "Its name on the hub, or a local folder."
_KINDS: dict[Kind, str] = {
    "images": "Each image becomes one row of a pretrained network's features.",
    "clips": "Each moving point that is tracked becomes one row of 426 values: dense trajectories.",
}


def form() -> None:
    kind = st.radio("Kind", _KINDS, format_func=str.title, horizontal=True, label_visibility="collapsed")
    text.caption(f"{_KINDS[kind]} Classes come from the folders' names, or from a label file.")
    if missing := missing_extra(kind):
        text.notice(missing, "warning")
        return
    local = not hosting().classroom  # in a classroom nobody may name a path or a model on the server
    archive = uploader("Upload a zip", "media", type="zip")
    path = typed_path(st.text_input("Or a folder or zip on this computer")) if local else ""
    key = f"{kind} settings"
    settings = st.session_state.setdefault(key, SETTINGS[kind]())
    with st.container(horizontal=True):
        with st.popover("Label file and settings", icon=":material/tune:"):
            labels = uploader("Label file: a column of file names and one of classes", "media labels")
            model = None
            if local and kind == "images":
                model = st.text_input("Model", DEFAULT_MODEL, help=_MODEL_HINT)
            settings_form(
                settings, kind, lambda change: st.session_state.update({key: replace(settings, **change)})
            )
        extraction = {"kind": kind, "settings": settings.to_dict(), "model": model}
        # Not a callback, which would miss a path that was typed just before the click.
        if st.button("Extract features", type="primary"):
            saving(_start, archive, path, labels, extraction)()
            st.rerun()


def _start(archive: Any, path: str, labels: Any, extraction: dict[str, Any]) -> None:
    if not archive and hosting().classroom:
        raise InputError("Upload a zip of the images or clips first.")
    if bool(archive) == bool(path):
        raise InputError("Give the images or clips in one way: upload a zip, or type a path.")

    def source_for(study: Study) -> Source:
        labelled = extraction | ({"labels": str(stored(study, labels))} if labels else {})
        return Source.of(stored(study, archive) if archive else path, LoadOptions(), labelled)

    start_with_uploads(archive.name if archive else Path(path).name, source_for)


def model_control(study: Study) -> None:
    """For a study of images, whose model may have been mistyped."""
    source, extraction = study.source, study.source.extraction or {}

    def save(model: str) -> None:
        changed = extraction | {"model": model.strip() or DEFAULT_MODEL}
        study.change_source(Source.of(str(source.path), LoadOptions.from_dict(source.options), changed))

    if extraction.get("kind") == "images" and source.path and not hosting().classroom:
        now = extraction.get("model") or DEFAULT_MODEL
        bound(st.text_input, "Image model", "image model", now, save, help=_MODEL_HINT, width=420)


def kinds_in(path: str | None) -> list[Kind]:
    """Of the media in a folder or a zip."""
    found: list[Kind] = []
    for kind in _KINDS if path else ():
        endings = frozenset(f".{suffix}" for suffix in SUFFIXES[kind].split())
        with suppress(InputError), open_source(Path(str(path)), endings) as files:
            found += [kind] if files.names else []
    return found


def offer(study: Study, kinds: list[Kind]) -> None:
    """For images or clips that were opened as if they were a table."""
    for kind in kinds:
        source = saving(_extract_instead, study, kind)
        st.button(f"Extract from {kind}", on_click=source, icon=":material/imagesmode:")


def _extract_instead(study: Study, kind: Kind) -> None:
    study.change_source(Source.of(str(study.source.path), LoadOptions(), {"kind": kind, "settings": {}}))
