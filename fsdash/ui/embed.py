"""The Embed page's colours, and its marked rows."""

import numpy as np
import streamlit as st

from fsdash.charts.embedding import Colour
from fsdash.charts.theme import shortened
from fsdash.evaluation.marked import setting_apart
from fsdash.study.study import Study
from fsdash.ui import text
from fsdash.wording import counted, suggestion

_MARKED = "marked rows"
_MOST_LISTED = 1_000
_ROLES: dict[str, Colour] = {"(the label)": "label", "(the group)": "group"}


def colour_control(study: Study) -> Colour:
    dataset, names = study.dataset, study.dataset.feature_names
    roles = list(_ROLES)[: 1 if dataset.split_groups is None else 2]
    chosen = st.selectbox(
        "Colour by",
        [*roles, *(names[feature] for feature in study.rank().order[:_MOST_LISTED])],
        accept_new_options=len(names) > _MOST_LISTED,
        help="Features are listed best first. Type to find one.",
        width=210,
    )
    if chosen is None or chosen in roles:
        return _ROLES[chosen or roles[0]]
    if not (found := dataset.columns_named([chosen])):
        text.notice(f"There is no feature {chosen!r}. {suggestion(chosen, names)}", "error")
    return found[0] if found else "label"


def mark(study: Study, rows: list[int]) -> None:
    st.session_state[_MARKED] = study.content_key, sorted(rows)


def marked_rows(study: Study) -> list[int]:
    owner, rows = st.session_state.get(_MARKED, (None, []))
    return rows if owner == study.content_key else []


def explain_marked(study: Study, drawn: np.ndarray) -> None:
    dataset, evidence, marked = study.dataset, study.evidence, np.isin(drawn, marked_rows(study))
    if not evidence or not marked_rows(study):
        return
    styles, legend = dataset.target.legend(dataset.y[drawn])
    counts = sorted(
        ((int(np.sum(marked & (styles == style))), name) for style, name in legend.items()), reverse=True
    )
    labels = ", ".join(f"{count:,} of “{shortened(name, 30)}”" for count, name in counts[:3] if count)
    with st.container(horizontal=True, vertical_alignment="center"):
        text.strong(f"{counted(int(marked.sum()), 'row')} marked" + f", with {labels}" * bool(labels))
        st.button("Clear the marks", on_click=mark, args=(study, []))
    if marked.all() or not marked.any():
        return
    ranks = dict(zip(evidence.order.tolist(), range(1, len(evidence.order) + 1), strict=True))
    rows = [
        {
            "What sets them apart": dataset.feature_names[feature],
            "In them it is": how,
            "AUC": auc,
            "Rank": ranks[feature],
        }
        for feature, how, auc in setting_apart(dataset, drawn, marked, evidence.order)
    ]
    hint = "How well this feature alone tells the marked rows from the others drawn: 0.5 not at all, 1 perfectly."
    bar = st.column_config.ProgressColumn(format="%.2f", min_value=0.5, max_value=1, help=hint)
    st.dataframe(rows, hide_index=True, row_height=26, column_config={"AUC": bar})
