"""The Results page's tabs about the model."""

import streamlit as st

from fsdash.charts.predictions import pictures
from fsdash.charts.probabilities import reliability_chart
from fsdash.evaluation.comparison import details_of
from fsdash.report import bundle, explanations
from fsdash.study import results, steps
from fsdash.study.study import Study
from fsdash.ui import text
from fsdash.ui.chart import chart
from fsdash.ui.export.cards import download, table_downloads
from fsdash.ui.forms import saving
from fsdash.ui.results import choices
from fsdash.ui.results.waiting import is_ready

_MOST_TERMS = 1_000


def formula(study: Study) -> None:
    if study.settings.model != "linear":
        text.caption(
            "Only the linear model has a formula: one in your file's own units, with a spreadsheet that computes "
            "it. Changing the model may change how many features are kept."
        )
        st.button("Use the linear model", on_click=saving(study.configure, model="linear"))
        return
    if not is_ready(study, steps.PREDICTOR):
        return
    known, equation = study.formula(), 0
    left, right = st.columns([3, 2], gap="medium")
    with right:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            if len(known.outcomes) > 1:
                equation = st.selectbox(
                    "Class", range(len(known.outcomes)), 0, known.outcomes.__getitem__, width=180
                )
            elif study.dataset.class_names:
                choices.positive_class(study, 180)
            download(study, export := bundle.formula_file(study), "Spreadsheet")
        text.caption(export.problem or explanations.formula_caption(known))
    with left:
        st.code(
            known.equation(equation),
            None,
            wrap_lines=True,
            height=190 if len(known.terms) > 7 else "content",
        )
    table = known.table(equation)[: _MOST_TERMS + 1]
    if len(known.terms) > _MOST_TERMS:
        text.caption(f"The table lists the first {_MOST_TERMS:,} terms.")
    styled = table.style.format(explanations.formula_number, subset=table.columns[1:], na_rep="")
    st.dataframe(styled, hide_index=True, height="content" if len(table) <= 14 else 460, placeholder="")
    text.caption(" ".join(explanations.term_notes(known)))


def reliability(study: Study) -> None:
    if not is_ready(study, steps.HELD_OUT) or not (known := results.probabilities(study)):
        return
    left, right = st.columns(2, gap="medium")
    with left:
        chart(
            reliability_chart(known.reliability, known.positive_title), "reliability", "Reliability plot", 380
        )
    with right:
        text.strong("Do the probabilities mean what they say?")
        text.caption(explanations.reliability_caption(study))
        _downloads(study)


def predictions(study: Study) -> None:
    if not is_ready(study, steps.HELD_OUT):
        return
    details = details_of(study.dataset, study.split.validation_folds, study.run(steps.HELD_OUT).outputs)
    drawn = pictures(details, study.dataset)
    *columns, side = st.columns([2] * len(drawn) + [1], gap="medium")
    for column, picture in zip(columns, drawn, strict=True):
        with column:
            chart(picture.build(), picture.name, picture.title, 360)
            text.caption(picture.caption)
    with side:
        text.caption(
            f"On {explanations.held_out_rows(study)}. They helped to choose k, so this is a little optimistic."
        )
        _downloads(study)


def _downloads(study: Study) -> None:
    text.strong("These predictions")
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        table_downloads(study, bundle.held_out_files(study))
