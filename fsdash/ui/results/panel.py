"""The Results page's tabs about the kept features."""

import streamlit as st

from fsdash.charts.features import cluster_chart, dependence_chart, distribution_chart
from fsdash.charts.probabilities import false_discovery_chart
from fsdash.charts.theme import shortened
from fsdash.evaluation.profile import feature_profile, partial_dependence, with_label
from fsdash.report import bundle, explanations, panel
from fsdash.study import plans, steps
from fsdash.study.results import STABLE_SHARE, kept_features, positive_of
from fsdash.study.study import Study
from fsdash.ui import jobs, text
from fsdash.ui.chart import chart
from fsdash.ui.export.cards import table_downloads
from fsdash.ui.forms import saving
from fsdash.ui.results.waiting import is_ready

_UNSTABLE = "background-color: rgba(230, 159, 0, 0.22)"
_LETTER_PIXELS, _WIDEST = 7, 200
_MOST_GROUPS, _MOST_LISTED = 4, 1_000
_NOTHING_KEPT = "No feature is kept, so there is nothing to show here. The Cutoff page has other rules."


def table(study: Study) -> None:
    if not study.choose().k:
        text.caption(_NOTHING_KEPT)
        return
    cells, meanings, styles = (
        panel.panel_table(study),
        panel.column_meanings(study),
        panel.panel_styles(study),
    )
    cells = cells.drop(columns="Rank").assign(Feature=[shortened(name, 60) for name in cells["Feature"]])
    remark = ""
    if panel.MISSING in cells:
        cells[panel.MISSING], remark = _brief_missing(study)
    if len(cells) > _MOST_LISTED:
        cells, remark = (
            cells[:_MOST_LISTED],
            f"{remark} The first {_MOST_LISTED:,} are listed; the files have all.",
        )
    words = {name: cells[name].fillna("") for name in cells if name not in styles}
    styled = cells.assign(**words).style.format(
        {name: styles[name] for name in cells if name in styles}, na_rep=""
    )
    if panel.FOLDS in cells:
        styled = styled.map(lambda share: _UNSTABLE * (share < STABLE_SHARE), subset=panel.FOLDS)
    long = {name for name in words if words[name].str.len().max() * _LETTER_PIXELS > _WIDEST}
    columns = {
        name: st.column_config.Column(
            help=f"{name}: {meanings[name]}." if name in meanings else None,
            width=_WIDEST if name in long else None,
        )
        for name in cells
    }
    key = f"panel {study.key_of(steps.PANEL)}"
    clicked = st.dataframe(
        styled,
        hide_index=True,
        column_config=columns,
        on_select="rerun",
        selection_mode="single-cell",
        key=key,
        height="content" if len(cells) <= 10 else 350,
        placeholder="",
    )
    text.caption(f"Click a feature for a closer look. {panel.panel_caption(study)} {remark}")
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        table_downloads(study, bundle.panel_files(study), ready=study.has(steps.PANEL))
        if not study.has(steps.STABILITY):
            hint = "Ranks the features again on other rows, to see which picks are unstable."
            jobs.button("Measure stability", study, plans.tasks(steps.STABILITY), help=hint)
    for place, _ in clicked["selection"]["cells"]:

        def forget() -> None:
            st.session_state[key] = {"selection": {"cells": []}}

        title = f"Feature {place + 1:,} of {study.choose().k:,}"
        st.dialog(title, width="large", on_dismiss=forget)(_closer_look)(study, place)


def _brief_missing(study: Study) -> tuple[list[str], str]:
    """The shares without their groups' names, and a sentence that gives those once."""
    groups, rows = (
        study.run(steps.PANEL).groups,
        [[*(each.missing or {}).values()] for each in kept_features(study)],
    )
    few = len(groups) <= _MOST_GROUPS
    cells = [
        " / ".join(map(panel.missing_share, row if few else [max(row)])) if any(row) else "" for row in rows
    ]
    where = (
        " / ".join(with_label(study.dataset.label, group) for group in groups)
        if few
        else "the part of the label that has most"
    )
    return cells, f"Missing values are counted in {where}."


def _closer_look(study: Study, place: int) -> None:
    dataset, train, kept = study.dataset, study.split.train, kept_features(study)[place]
    feature, height = int(study.choose().features[place]), 290 if dataset.n_classes <= 12 else 440
    text.strong(kept.name + (f": {kept.description}" if kept.description else ""))
    left, right = st.columns(2, gap="medium")
    with left:
        profile = feature_profile(dataset, train, feature, study.config.banned)
        chart(
            distribution_chart(dataset, feature, profile), "spread", "The feature against the label", height
        )
        text.caption(
            "Its values by the label. These rows did the selecting, so the separation is optimistic."
        )
    with right:
        if is_ready(study, steps.PREDICTOR):
            grid, means = partial_dependence(dataset, train, study.run(steps.PREDICTOR), feature)
            figure = dependence_chart(dataset, feature, grid, means, positive_of(study))
            chart(figure, "dependence", "The feature's effect in the model", height)
            text.caption("Its effect in the model: the mean prediction when every row is given this value.")
    if kept.missing is not None:
        text.caption(f"Missing values: {panel.missing_text(dataset.label, kept.missing) or 'none'}.")
        text.caption(
            f"Substitutes, with their correlation: {panel.substitutes_text(kept.substitutes) or 'none'}."
        )


def heat_map(study: Study) -> None:
    if not study.choose().k:
        text.caption(_NOTHING_KEPT)
    elif is_ready(study, steps.PANEL):
        features, strength = panel.clusters(study)
        if len(features) < 2:
            text.caption("One feature is kept, and no other is closely correlated with it.")
            return
        figure = cluster_chart(study.dataset, features, strength, study.choose().features)
        text.caption(panel.cluster_caption(study))
        with st.container(width=min(330 + 60 * len(features), 900)):
            chart(
                figure,
                "clusters",
                "Correlations of the kept features",
                min(190 + 26 * len(features), 460 if len(features) <= 20 else 600),
            )


def false_discoveries(study: Study) -> None:
    if (decoys := study.result(steps.DECOYS)) is None:
        text.caption(
            "How many of the kept features could be chance? The features are ranked again beside decoys."
        )
        jobs.button("Rank beside decoys", study, plans.tasks(steps.DECOYS), icon=":material/play_arrow:")
        return
    left, right = st.columns([3, 2], gap="medium")
    with left:
        figure = false_discovery_chart(decoys, explanations.ranked_count(study))
        chart(figure, "false discoveries", "The share that could be chance, against k", 340)
    with right:
        text.strong(explanations.false_discovery_text(study, decoys))
        text.caption(explanations.DECOY_PROMISE)
        if study.choose().rule != "fdr":
            label = f"Keep those within {study.settings.fdr:.0%} false"
            st.button(label, on_click=saving(study.configure, k=None, rule="fdr"))
