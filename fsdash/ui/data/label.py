"""The Data page's controls for the label: its column and kind, the event, the group and the classes."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from fsdash.errors import InputError
from fsdash.ingest.options import SMALLEST_CLASS, LoadOptions
from fsdash.study.source import ABOUT_LABEL, cleared
from fsdash.study.study import Study
from fsdash.ui.forms import bound, saving

Summary = dict[str, Any]

OUTDATED = "outdated"  # a key of a summary that stays on the page while the file is read again
_NO_GROUP, _NO_BATCH = "(no group)", "(no batch)"
_KINDS = {"classes": "Classes", "number": "Number", "survival": "Survival"}


def options_of(study: Study) -> LoadOptions:
    return LoadOptions.from_dict(study.source.options)


def in_force(study: Study, summary: Summary, option: str) -> Any:
    """What the file was read with; until that is known, what was asked for."""
    found, asked = summary.get(option), study.source.options.get(option)
    return (asked or found) if summary.get(OUTDATED) else (found or asked)


def select(label: str, now: str | None, choices: list[str], save: Callable[[Any], Any], **more: Any) -> None:
    listed = choices if now is None or now in choices else [now, *choices]
    bound(st.selectbox, label, f"data {label}", now, save, options=listed, **more)


def relabelled(study: Study, name: str | None) -> dict[str, Any]:
    """The changes that make this column the label."""
    return (
        cleared(*ABOUT_LABEL) | {"label": name} | ({"group": None} if options_of(study).group == name else {})
    )


def refuse_label(name: str | None, label: str | None, role: str) -> None:
    if name is not None and name == label:
        raise InputError(f"{name!r} is the label, so it cannot be the {role} too. Choose another column.")


def controls(study: Study, summary: Summary) -> None:
    label, event, kind = (in_force(study, summary, option) for option in ("label", "event", "target"))
    group = None if options_of(study).no_group else in_force(study, summary, "group")

    def save_kind(new: str) -> None:
        study.change_options(**relabelled(study, label) | {"target": new})

    def save_group(name: str | None) -> None:
        refuse_label(name, label, "group")
        none = name in (None, _NO_GROUP)
        study.change_options(group=None if none else name, no_group=none, group_by_prefix=None)

    select(
        "Label",
        label,
        summary["choices"],
        lambda name: study.change_options(**relabelled(study, name)),
        placeholder="Choose a column",
        help="The column to predict. For survival, the time.",
        **_typed(summary),
    )
    hint = "Classes are categories. A number is an amount. Survival is a time to an event that some rows have not had."
    select("Kind", kind or "classes", list(_KINDS), save_kind, format_func=_KINDS.get, help=hint, width=125)
    hint = "Rows of one subject stay on one side of the split, or the test score would be too high."
    others = [name for name in summary["choices"] if name not in (label, event)]
    select("Group", group or _NO_GROUP, [_NO_GROUP, *others], save_group, help=hint, **_typed(summary))
    _batch_control(study, summary, [name for name in others if name != group])


def _batch_control(study: Study, summary: Summary, choices: list[str]) -> None:
    options, columns = options_of(study), summary["columns"]
    found = columns["name"][columns["role"].index("batch")] if "batch" in columns["role"] else None

    def save(name: str | None) -> None:
        refuse_label(name, summary["label"], "batch")
        roles = {column: role for column, role in options.roles.items() if role != "batch" and column != name}
        if name in (None, _NO_BATCH):
            # Without a role of its own, the column would be guessed to be the batch again.
            study.change_options(batch=None, roles=roles | ({found: "feature"} if found else {}))
        else:
            study.change_options(batch=name, roles=roles)

    hint = (
        "Where or when a row was measured, such as its site. Results scores each batch when it is left out."
    )
    now = options.batch or found or _NO_BATCH
    select("Batch", now, [_NO_BATCH, *choices], save, help=hint, **_typed(summary))


def event_controls(study: Study, summary: Summary) -> None:
    if in_force(study, summary, "target") != "survival":
        return
    label, event = (in_force(study, summary, option) for option in ("label", "event"))

    def save(name: str | None) -> None:
        refuse_label(name, label, "event")
        study.change_options(event=name, event_values=[])

    select(
        "Event column",
        event,
        [name for name in summary["choices"] if name != label],
        save,
        placeholder="Choose a column",
        help="It says whether the event happened at that time, or the row was only followed until then.",
        width=220,
        **_typed(summary),
    )
    if levels := summary.get("event_levels"):
        happened = in_force(study, summary, "event_values") or []
        bound(
            st.multiselect,
            "Values that mean it happened",
            "data event values",
            happened,
            lambda values: study.change_options(event_values=values),
            options=list(dict.fromkeys([*levels, *happened])),
            help="Rows with any other value are censored.",
            width=260,
        )


def _typed(summary: Summary) -> dict[str, Any]:
    """A wide table lists only its likely columns; any other can be typed."""
    return {"accept_new_options": len(summary["choices"]) < len(summary["columns"]["name"])}


def small_class_offers(study: Study, summary: Summary) -> None:
    options, small = options_of(study), summary["small_classes"]
    # A merged class that is still too small is known to the file by its members' names.
    names = [name for name in summary["found_classes"] if options.merge_classes.get(name, name) in small]
    them = "it" if len(small) == 1 else "them"
    with st.container(horizontal=True):
        drop = saving(study.change_options, drop_classes=[*options.drop_classes, *names])
        st.button(f"Drop {them}", on_click=drop, type="primary")
        if sum(small.values()) >= SMALLEST_CLASS:
            merged = options.merge_classes | dict.fromkeys(names, "other")
            st.button("Merge them into “other”", on_click=saving(study.change_options, merge_classes=merged))


def class_editor(study: Study, summary: Summary) -> None:
    options = options_of(study)
    found = list(dict.fromkeys([*summary["found_classes"], *options.drop_classes, *options.merge_classes]))

    def merge() -> None:
        if members := st.session_state["data merging"]:
            name = st.session_state["data merged name"].strip() or " + ".join(members)
            study.change_options(merge_classes=options.merge_classes | dict.fromkeys(members, name))

    if not found:
        return
    with st.popover("Drop or merge", type="tertiary"), st.container(width=340):
        save = lambda names: study.change_options(drop_classes=names)  # noqa: E731
        bound(st.multiselect, "Drop these classes", "data dropped", options.drop_classes, save, options=found)
        with st.form("merge", border=False, clear_on_submit=True):
            st.multiselect("Merge these classes", found, key="data merging")
            st.text_input("Into one class named", key="data merged name")
            st.form_submit_button("Merge", on_click=saving(merge))
        if options.merge_classes:
            st.button("Undo the merges", on_click=saving(study.change_options, merge_classes={}))
