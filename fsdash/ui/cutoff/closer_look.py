"""One feature against the label, with its pin and its ban."""

from functools import lru_cache

import pandas as pd
import streamlit as st

from fsdash.charts.features import distribution_chart
from fsdash.charts.theme import shortened
from fsdash.data.dataset import Dataset
from fsdash.data.split import Split
from fsdash.errors import InputError
from fsdash.evaluation.profile import FeatureProfile, feature_profile
from fsdash.study.study import Study
from fsdash.ui import text
from fsdash.ui.chart import chart
from fsdash.ui.forms import saving

_OPENED = "opened feature"


def pin(study: Study, name: str) -> None:
    """Makes the pin, or lifts it."""
    _close()
    study.configure(pinned=sorted({*study.configure().settings.pinned} ^ {name}))


def ban(study: Study, name: str) -> None:
    """Makes the ban, or lifts it."""
    _close()
    settings, evidence = study.configure().settings, study.evidence
    if name not in settings.banned and evidence and len(evidence.order) == 1:
        raise InputError("The last usable feature cannot be banned.")
    study.configure(banned=sorted({*settings.banned} ^ {name}), pinned=sorted({*settings.pinned} - {name}))


def ask_for(study: Study, name: str) -> None:
    st.session_state[_OPENED] = study.content_key, name


def _close() -> None:
    st.session_state.pop(_OPENED, None)


def show_if_asked(study: Study) -> None:
    owner, name = st.session_state.get(_OPENED, (None, ""))
    if owner == study.content_key and name in study.dataset.feature_names:
        st.dialog("A closer look", width="medium", on_dismiss=_close)(_in_dialog)(study, name)


def _in_dialog(study: Study, name: str) -> None:
    if _OPENED not in st.session_state:
        st.rerun()  # a button in a dialog redraws only the dialog
    draw(study, name, "opened")


@lru_cache(maxsize=8)
def _profile(dataset: Dataset, split: Split, feature: int, banned: tuple[int, ...]) -> FeatureProfile:
    return feature_profile(dataset, split.train, feature, banned)


def draw(study: Study, name: str, key: str) -> None:
    dataset = study.dataset
    (feature,) = dataset.columns_named([name])
    profile = _profile(dataset, study.split, feature, study.config.banned)
    with st.container(horizontal=True, vertical_alignment="center"):
        text.strong(name)
        label, hint = (
            "Unpin" if name in study.settings.pinned else "Pin",
            "A pinned feature is kept at every k.",
        )
        st.button(label, key=f"{key} pin", on_click=saving(pin, study, name), help=hint)
        hint = "A banned feature is left out of everything, as if the column were dropped."
        st.button("Ban", key=f"{key} ban", on_click=saving(ban, study, name), help=hint)
    height = min(110 + 26 * (dataset.n_classes or 5), 620)
    figure = distribution_chart(dataset, feature, profile)
    chart(figure, f"{key} distribution", "The feature against the label", height, revision=name)
    redundant = [
        (shortened(dataset.feature_names[other], 36), round(correlation, 2))
        for other, correlation in profile.redundant
    ]
    st.dataframe(
        pd.DataFrame(redundant, columns=["Most correlated features", "Correlation"]), hide_index=True
    )
