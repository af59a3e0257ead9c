"""Blocks of features: keeping them whole, and saying which feature belongs to which."""

from dataclasses import replace

import numpy as np
import streamlit as st

from fsdash.charts.features import block_chart
from fsdash.evaluation.profile import block_shares
from fsdash.study.study import Study
from fsdash.ui import text
from fsdash.ui.chart import chart
from fsdash.ui.forms import bound, saving

_MOST_LISTED = 500


def names(study: Study) -> list[str] | None:
    """Each feature's block, if the data or the user gives any."""
    return (
        study.settings.block_names(study.dataset) if study.dataset.blocks or study.settings.blocks else None
    )


def toggle(study: Study) -> None:
    control, now = study.settings.controls()["by_block"], study.settings.by_block
    bound(
        st.toggle,
        control.label,
        "by block",
        now,
        lambda on: study.configure(by_block=on),
        help=f"{control.help} The Blocks tab, under the charts, says which features belong together.",
        disabled=not now and names(study) is None,
    )


def draw(study: Study, kept: np.ndarray) -> None:
    left, right = st.columns(2, gap="medium")
    with left:
        _editor(study)
    with right:
        if (blocks := names(study)) and len(kept):
            shares = block_shares(replace(study.dataset, blocks=blocks), kept)
            chart(block_chart(shares), "blocks", "Each block's share", 120 + 34 * min(len(shares), 20))
        text.caption(
            "A block is a set of features that come together, such as one sensor's. With Whole blocks, under "
            "Options, each is kept or dropped as one. A feature outside any block is its own."
        )


def _editor(study: Study) -> None:
    blocks = dict(zip(study.dataset.feature_names, study.settings.block_names(study.dataset), strict=True))
    query = (
        st.text_input("Features whose name or block contains", icon=":material/search:").strip().casefold()
    )
    found = [name for name, block in blocks.items() if query in name.casefold() or query in block.casefold()]
    shown, key = found[:_MOST_LISTED], f"blocks {hash((query, *blocks.values()))}"

    def save_cells() -> None:
        edits = st.session_state[key]["edited_rows"]
        _assign(study, {shown[row]: edit["Block"] for row, edit in edits.items()})

    with st.container(horizontal=True, vertical_alignment="bottom"):
        bound(
            st.text_input,
            f"Put all {len(found):,} in the block named",
            "block for all",
            "",
            lambda block: _assign(study, dict.fromkeys(found, block)),
            placeholder="A name, then Enter",
            disabled=not (query and found),
        )
        st.button("Reset", on_click=saving(study.configure, blocks={}), disabled=not study.settings.blocks)
    if shown:
        rows = {"Feature": shown, "Block": [blocks[name] for name in shown]}
        st.data_editor(rows, key=key, on_change=saving(save_cells), disabled=["Feature"], height=280)
    text.caption(f"{len(shown):,} of {len(blocks):,} are listed. Double-click a block to change it.")


def _assign(study: Study, changes: dict[str, str | None]) -> None:
    """An empty name makes the feature a block of its own."""
    named = {feature: (block or "").strip() or feature for feature, block in changes.items()}
    study.configure(blocks=study.settings.blocks | named)
