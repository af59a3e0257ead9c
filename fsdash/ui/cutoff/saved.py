"""Cutoffs that the user saved, side by side."""

from typing import Any

import streamlit as st

from fsdash.report.tables import selection_text
from fsdash.selection.selection import Selection
from fsdash.study.settings import CUTOFF_SETTINGS
from fsdash.study.study import Study
from fsdash.targets.table import MEASURES
from fsdash.ui import frame, text
from fsdash.ui.forms import saving
from fsdash.wording import listing


def save(study: Study, k: int) -> None:
    cutoff = {name: getattr(study.settings, name) for name in CUTOFF_SETTINGS} | {"k": k}
    if cutoff not in study.settings.saved_cutoffs:
        study.configure(saved_cutoffs=[*study.settings.saved_cutoffs, cutoff])


def draw(study: Study, present: Selection) -> None:
    cutoffs = study.settings.saved_cutoffs
    if not cutoffs:
        text.caption("Save, above the charts, remembers a cutoff with its method, model, pins and bans.")
    for place, cutoff in enumerate(cutoffs):
        with st.container(horizontal=True, vertical_alignment="center", border=True):
            with st.container(gap=None):
                _describe(study.variant(**cutoff), present)
            st.button("Use", key=f"use saved {place}", on_click=saving(frame.overrule_moves, study, **cutoff))
            others: list[dict[str, Any]] = [each for each in cutoffs if each != cutoff]
            forget = saving(study.configure, saved_cutoffs=others)
            st.button("Forget", key=f"forget {place}", on_click=forget, type="tertiary")


def _describe(saved: Study, present: Selection) -> None:
    text.strong(selection_text(saved))
    if (selection := saved.selection) is None:
        text.caption("Not ranked under the study's present settings. Use it to rank again.")
        return
    parts, names = [], saved.dataset.feature_names
    if (curve := selection.evidence.curve) and selection.k <= curve.ks[-1]:
        measure, point = MEASURES[curve.measure], curve.at(selection.k)
        about = "about " * (selection.k not in curve.ks)
        parts += [
            f"Validation {measure.name} {about}{measure.text(point.score)} ± {measure.lead(point.error)}."
        ]
    own, now = ([names[feature] for feature in each.features] for each in (selection, present))
    shared = set(own) & set(now)
    parts += [f"{len(shared):,} in common with the present cutoff."]
    for word, features in (("Adds", own), ("Lacks", now)):
        if others := [name for name in features if name not in shared]:
            parts += [f"{word} {listing(others, 4)}."]
    text.caption(" ".join(parts))
