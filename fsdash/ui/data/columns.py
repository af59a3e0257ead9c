"""The table of columns and their roles. It draws only what a search finds, so it is quick at any width."""

from collections import Counter
from typing import Any

import streamlit as st

from fsdash.ingest.options import ROLES
from fsdash.study.study import Study
from fsdash.ui import text
from fsdash.ui.data.label import Summary, options_of, refuse_label, relabelled
from fsdash.ui.forms import saving

_MOST_SHOWN, _FEW = 500, 10
_FEATURES = ("number", "category")
_OUTCOMES = ("label", "event")
_OFFERED = [role for role in ROLES if role != "feature"]
_FOR_MANY = {"Use as features": "feature", "Set aside": "ignored", "Back to automatic": None}


def set_aside(summary: Summary) -> list[int]:
    return [
        place for place, role in enumerate(summary["columns"]["role"]) if role not in (*_FEATURES, *_OUTCOMES)
    ]


def editor(study: Study, summary: Summary, among: list[int] | None, key: str) -> None:
    """`among` limits it to those columns."""
    columns = summary["columns"]
    with st.container(horizontal=True, vertical_alignment="center"):
        look: dict[str, Any] = {
            "placeholder": "Search by name, role or reason",
            "label_visibility": "collapsed",
        }
        query = st.text_input("Search columns", key=f"{key} search", icon=":material/search:", **look)
        found = _matching(columns, among, query.strip().casefold())
        with st.popover(f"Change all {len(found):,}", disabled=not found):
            names = [columns["name"][place] for place in found if columns["role"][place] not in _OUTCOMES]
            for label, role in _FOR_MANY.items():
                change = saving(_change, study, summary, dict.fromkeys(names, role), {})
                st.button(label, key=f"{key} {label}", on_click=change, type="tertiary")
    shown = found[:_MOST_SHOWN]
    names, kept = [columns["name"][place] for place in shown], set(options_of(study).keep)
    rows = {
        "Column": names,
        "Role": [columns["role"][place] for place in shown],
        "Why": [_why(columns, place) for place in shown],
        "Missing": [columns["gaps"][place] for place in shown],
        "Always keep": [name in kept for name in names],
    }
    # A new key forgets the edits, once the study's options hold them.
    widget = f"{key} {study.source.key} {query} {st.session_state.get('data edits', 0)}"
    if shown:
        st.data_editor(
            rows,
            key=widget,
            on_change=saving(
                lambda: _save_edits(study, summary, names, st.session_state[widget]["edited_rows"])
            ),
            disabled=["Column", "Why", "Missing"],
            hide_index=True,
            height=min(8 + 30 * (len(shown) + 1), 300),
            row_height=30,
            column_config={
                "Column": st.column_config.TextColumn(width=130),
                "Role": st.column_config.SelectboxColumn(options=_OFFERED, required=True, width=80),
                "Why": st.column_config.TextColumn(width=218),
                "Missing": st.column_config.NumberColumn(width=62),
                "Always keep": st.column_config.CheckboxColumn(
                    width=100, help="Every selection includes it."
                ),
            },
        )
    more = f"The first {len(shown)} of {len(found):,} are shown: search for others. " * (
        len(found) > len(shown)
    )
    hint = "Double-click a role to change it. A number and a category are each one feature."
    text.caption(more + hint if shown else "No column matches.")


def _why(columns: dict[str, list[Any]], place: int) -> str:
    return f"⚠ {columns['flag'][place]}" if columns["flag"][place] else columns["reason"][place]


def _matching(columns: dict[str, list[Any]], among: list[int] | None, query: str) -> list[int]:
    names, roles, reasons, flags = (columns[field] for field in ("name", "role", "reason", "flag"))
    places = range(len(names)) if among is None else among
    found = [
        place
        for place in places
        if query in names[place].casefold()
        or query == roles[place]
        or query in (reasons[place] + flags[place]).casefold()
    ]
    if len(names) <= 25:
        return found
    # In a long list, what needs a look comes first. A reason that many columns share, as constant ones do, needs none.
    sharing = Counter(reasons)

    def urgency(place: int) -> int:
        return 0 if flags[place] else 2 if not reasons[place] else 1 if sharing[reasons[place]] <= _FEW else 3

    return sorted(found, key=urgency)


def _save_edits(study: Study, summary: Summary, names: list[str], edits: dict[int, dict[str, Any]]) -> None:
    st.session_state["data edits"] = st.session_state.get("data edits", 0) + 1
    roles, keep = (
        {names[row]: edit[field] for row, edit in edits.items() if field in edit}
        for field in ("Role", "Always keep")
    )
    _change(study, summary, roles, keep)


def _change(study: Study, summary: Summary, new_roles: dict[str, str | None], keep: dict[str, bool]) -> None:
    """A role of None goes back to the proposed one."""
    options = options_of(study)
    roles = {name: role for name, role in options.roles.items() if name not in new_roles}
    changes: dict[str, Any] = {
        role: None for role in ("label", "event", "group", "batch") if getattr(options, role) in new_roles
    }
    for name, role in new_roles.items():
        if role in ("event", "group", "batch"):
            refuse_label(name, summary["label"], role)
        if role == "label":
            changes |= relabelled(study, name)
        elif role == "event":
            changes |= {"event": name, "event_values": [], "target": "survival"}
        elif role == "group":
            changes |= {"group": name, "no_group": False, "group_by_prefix": None}
        elif role == "batch":
            changes["batch"] = name
        elif role:
            roles[name] = role
    kept = dict.fromkeys(options.keep, True) | keep
    features = (*_FEATURES, "feature")
    study.change_options(
        roles={name: role for name, role in roles.items() if role in features or not keep.get(name)},
        drop=[name for name in options.drop if name not in new_roles and not keep.get(name)],
        keep=[name for name, on in kept.items() if on and new_roles.get(name, "feature") in features],
        **changes,
    )
