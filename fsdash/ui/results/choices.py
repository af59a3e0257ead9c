"""The choices that the Results and Compare pages share."""

import streamlit as st

from fsdash.models.table import MODELS
from fsdash.study.study import Study
from fsdash.ui.forms import bound


def model(study: Study) -> None:
    bound(
        st.selectbox,
        "Model",
        "model",
        study.settings.model,
        lambda name: study.configure(model=name),
        options=list(MODELS),
        format_func=lambda name: f"Model: {MODELS[name].title.lower()}",
        label_visibility="collapsed",
        width=200,
    )


def positive_class(study: Study, width: int = 200) -> int:
    classes, positive = study.dataset.class_names, study.settings.positive_class(study.dataset)

    def save(name: str) -> None:
        # The same rows get the same calls, seen from the other class.
        threshold = study.settings.threshold
        study.configure(positive=name, threshold=None if threshold is None else round(1 - threshold, 12))

    bound(st.selectbox, "Positive class", "positive", classes[positive], save, options=classes, width=width)
    return positive
