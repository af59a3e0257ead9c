"""The lower half of the Cutoff page: which features are kept, and a closer look at them."""

from functools import lru_cache

import numpy as np
import pandas as pd
import streamlit as st

from fsdash.charts.cutoff import stability_chart
from fsdash.charts.features import block_chart, by_class_chart, distribution_chart, pixel_chart
from fsdash.charts.theme import shortened
from fsdash.data.dataset import Dataset
from fsdash.data.split import Split
from fsdash.evaluation.profile import FeatureProfile, block_shares, feature_profile, pixel_map
from fsdash.report.tables import feature_table
from fsdash.selection.selection import Selection
from fsdash.study import plans, steps
from fsdash.study.study import Study
from fsdash.ui import jobs, page, text
from fsdash.ui.chart import chart
from fsdash.ui.forms import saving

_MOST_LISTED = 1_000
_MOST_HEAT_MAP_ROWS = 40


def draw(study: Study, selection: Selection) -> None:
    dataset, by_class, kept = study.dataset, study.rank().by_class, selection.features
    names = [
        "Kept features",
        *["Blocks"] * bool(dataset.blocks),
        *["By class"] * (by_class is not None and dataset.n_classes > 1),
        "Stability",
    ]
    with page.open_tab(names, "cutoff tabs") as name:
        if name == "Kept features":
            _table(study, selection)
        elif name == "Blocks":
            shares = block_shares(dataset, kept)
            chart(block_chart(shares), "blocks", "Each block's share", 120 + 34 * min(len(shares), 20))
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
        if banned := study.settings.banned:
            text.caption(f"Banned: {', '.join(banned)}")
            st.button("Lift the bans", on_click=saving(study.configure, banned=[]))
    with right:
        rows = [row for row, _ in clicked["selection"]["cells"] if row < len(table)]
        if rows:
            _closer_look(study, int(order[table.index[rows[0]]]), order)
        else:
            text.caption(
                "Click a feature to see it against the label, with its closest substitutes, and to pin or ban it."
            )
        if (places := pixel_map(dataset, selection.features)) is not None:
            text.strong("Where the kept pixels are")
            chart(pixel_chart(places), "pixels", "The kept pixels in the image", 340)


@lru_cache(maxsize=8)
def _profile(dataset: Dataset, split: Split, feature: int, banned: tuple[int, ...]) -> FeatureProfile:
    return feature_profile(dataset, split.train, feature, banned)


def _closer_look(study: Study, feature: int, order: np.ndarray) -> None:
    dataset, settings = study.dataset, study.settings
    name, profile = (
        dataset.feature_names[feature],
        _profile(dataset, study.split, feature, study.config.banned),
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        text.strong(name)
        pinned = name in settings.pinned
        toggle = saving(study.configure, pinned=sorted({*settings.pinned} ^ {name}))
        st.button("Unpin" if pinned else "Pin", on_click=toggle, help="A pinned feature is kept at every k.")
        ban = saving(
            study.configure, banned=[*settings.banned, name], pinned=sorted({*settings.pinned} - {name})
        )
        st.button(
            "Ban",
            on_click=ban,
            help="A banned feature is left out of everything, as if the column were dropped.",
            disabled=len(order) == 1,
        )
    height = min(110 + 26 * (dataset.n_classes or 5), 620)
    chart(
        distribution_chart(dataset, feature, profile),
        "distribution",
        "The feature against the label",
        height,
        revision=name,
    )
    redundant = [
        (shortened(dataset.feature_names[other], 36), round(correlation, 2))
        for other, correlation in profile.redundant
    ]
    st.dataframe(
        pd.DataFrame(redundant, columns=["Most correlated features", "Correlation"]), hide_index=True
    )


def _stability(study: Study, count: int, k: int) -> None:
    text.caption(
        "Would other rows and another seed give the same features? 1 means always; 0 is no better than chance. "
        "Near-copies take turns, which lowers the index without harming accuracy."
    )
    if stability := study.result(steps.STABILITY):
        chart(stability_chart(stability, count, k), "stability", "Stability against k", 300)
    else:
        jobs.button("Measure stability", study, plans.tasks(steps.STABILITY))
