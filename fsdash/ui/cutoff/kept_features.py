"""The lower half of the Cutoff page: which features are kept, and a closer look at them."""

import streamlit as st

from fsdash.charts.cutoff import stability_chart
from fsdash.charts.features import by_class_chart
from fsdash.charts.theme import shortened
from fsdash.report.tables import feature_table
from fsdash.selection.selection import Selection
from fsdash.study import plans, steps
from fsdash.study.study import Study
from fsdash.ui import jobs, page, text
from fsdash.ui.chart import chart
from fsdash.ui.cutoff import blocks, closer_look, saved

_MOST_LISTED = 1_000
_MOST_HEAT_MAP_ROWS = 40


def draw(study: Study, selection: Selection) -> None:
    dataset, by_class, kept = study.dataset, study.rank().by_class, selection.features
    names = [
        "Kept features",
        "Blocks",
        *["By class"] * (by_class is not None and dataset.n_classes > 1 and len(kept) > 0),
        "Stability",
        "Saved cutoffs",
    ]
    with page.open_tab(names, "cutoff tabs") as name:
        if name == "Kept features":
            _table(study, selection)
        elif name == "Blocks":
            blocks.draw(study, kept)
        elif name == "Saved cutoffs":
            saved.draw(study, selection)
        elif name == "By class" and by_class is not None:
            shown = kept[:_MOST_HEAT_MAP_ROWS]
            text.caption(f"Each of the top {len(shown)} features' share of each class's output.")
            chart(
                by_class_chart(dataset, by_class, shown), "by class", "Shares by class", 130 + 18 * len(shown)
            )
        else:
            _stability(study, len(selection.evidence.order), selection.k)


def _table(study: Study, selection: Selection) -> None:
    dataset, order, k = study.dataset, selection.evidence.order, selection.k
    left, right = st.columns([3, 2], gap="medium")
    with left:
        query = st.text_input(
            "Search",
            placeholder="Search all features by name",
            label_visibility="collapsed",
            icon=":material/search:",
        )
        table = feature_table(study, order if query else selection.features[:_MOST_LISTED])
        if query:
            table = table[table["Feature"].str.contains(query.strip(), case=False, regex=False)][
                :_MOST_LISTED
            ]
            table.insert(2, "Kept", table["Rank"] <= k)
        if names := blocks.names(study):
            table["Block"] = [names[feature] for feature in order[table.index]]
        table["Feature"] = [shortened(name, 60) for name in table["Feature"]]
        columns = {
            "Rank": st.column_config.NumberColumn(width=50),
            study.method.score_name: st.column_config.NumberColumn(format="%.3g"),
            "Selected in folds": st.column_config.ProgressColumn(
                format="percent",
                min_value=0,
                max_value=1,
                help="How often it is in the top k, over folds and seeds.",
            ),
        }
        clicked = st.dataframe(
            table,
            hide_index=True,
            column_config=columns,
            on_select="rerun",
            selection_mode="single-cell",
            key=f"kept {study.key_of(steps.CURVE)} {query}",
            height=min(38 + 35 * max(len(table), 1), 390),
        )
        if k > _MOST_LISTED and not query:
            text.caption(
                f"The first {_MOST_LISTED:,} are listed. Search finds the rest, and Export has them all."
            )
    with right:
        if rows := [row for row, _ in clicked["selection"]["cells"] if row < len(table)]:
            closer_look.draw(study, dataset.feature_names[order[table.index[rows[0]]]], "listed")
        elif k:
            text.caption("Click a feature to see it against the label, with the most correlated others.")
        else:
            text.caption("No feature is kept. Search lists those that were ranked.")


def _stability(study: Study, count: int, k: int) -> None:
    text.caption(
        "Would other rows and another seed give the same features? 1 means always; 0 is no better than chance. "
        "Near-copies take turns, which lowers the index without harming accuracy."
    )
    if stability := study.result(steps.STABILITY):
        chart(stability_chart(stability, count, k), "stability", "Stability against k", 300)
    else:
        jobs.button("Measure stability", study, plans.tasks(steps.STABILITY))
