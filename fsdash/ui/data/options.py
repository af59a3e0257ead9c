"""The Data page's controls for how a file is read. Each change reads it again."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import streamlit as st

from fsdash.ingest.options import SEPARATORS, SMALLEST_CLASS, LoadOptions
from fsdash.study.study import Study
from fsdash.ui import text
from fsdash.ui.forms import bound, saving
from fsdash.ui.hosting import hosting
from fsdash.ui.uploads import stored, typed_path, uploader

Summary = dict[str, Any]

# What stops making sense with another label, and with another layout of the table.
ABOUT_CLASSES: dict[str, Any] = {"drop_classes": [], "merge_classes": {}}
_ABOUT_COLUMNS = ABOUT_CLASSES | {"label": None, "group": None, "group_by_prefix": None, "no_group": False}
_ABOUT_COLUMNS |= {"drop": [], "keep": [], "roles": {}}
_NO_GROUP, _AUTOMATIC = "(no group)", "Automatic"
_ENCODINGS = (
    "utf-8",
    "cp1252",
    "cp1250",
    "cp1251",
    "cp1253",
    "cp1254",
    "mac_roman",
    "gb18030",
    "big5",
    "cp932",
    "cp949",
)


def options_of(study: Study) -> LoadOptions:
    return LoadOptions.from_dict(study.source.options)


def controls(study: Study, summary: Summary) -> None:
    options = options_of(study)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if summary:
            _label_and_group(study, summary, options)
        if len(summary.get("sheets", [])) > 1:
            what = "Sheet" if summary["format"] == "workbook" else "Table in the file"
            _select(
                what,
                options.sheet or summary["sheet"],
                summary["sheets"],
                _relaying(study, "sheet"),
                width=170,
            )
        if not study.source.is_sample and not study.source.extraction:
            with st.popover(
                "Label or test file", icon=":material/attach_file:", key="second files", on_change="rerun"
            ):
                _second_file(
                    study, "labels", "Label file", "Joined by id, or by position if there are no ids."
                )
                _second_file(study, "test", "Test file", "Its rows become the test part, and only they do.")
            if summary.get("free_form", True):
                with st.popover("Layout", icon=":material/tune:"):
                    _layout(study, options, is_text=summary.get("format") != "workbook")
        if options != LoadOptions():
            reset = saving(study.change_options, **LoadOptions().to_dict())
            st.button("Reset", on_click=reset, type="tertiary", help="Forget every choice made on this page.")
    if summary:
        with st.container(horizontal=True, gap="medium"):
            _switches(study, summary, options)


def _select(label: str, now: str | None, choices: list[str], save: Callable[[Any], Any], **more: Any) -> None:
    listed = choices if now is None or now in choices else [now, *choices]
    bound(st.selectbox, label, f"data {label}", now, save, options=listed, **more)


def _relaying(study: Study, option: str) -> Callable[[Any], None]:
    return lambda value: study.change_options(**_ABOUT_COLUMNS, **{option: value})


def _label_and_group(study: Study, summary: Summary, options: LoadOptions) -> None:
    # A wide table lists only its likely columns; any other can be typed.
    typed = {"accept_new_options": len(summary["choices"]) < len(summary["columns"]["name"])}
    label = options.label if options.label in summary["choices"] else summary["label"]
    group = _NO_GROUP if options.no_group else options.group or summary["group"] or _NO_GROUP

    def save_group(name: str | None) -> None:
        none = name in (None, _NO_GROUP)
        study.change_options(group=None if none else name, no_group=none, group_by_prefix=None)

    _select(
        "Label",
        label,
        summary["choices"],
        lambda name: study.change_options(label=name, **ABOUT_CLASSES),
        placeholder="Choose a column",
        help="The column of classes to predict.",
        **typed,
    )
    hint = "Rows of one subject stay on one side of the split, or the test score would be too high."
    _select("Group", group, [_NO_GROUP, *summary["choices"]], save_group, help=hint, **typed)


def _switches(study: Study, summary: Summary, options: LoadOptions) -> None:
    def switch(
        label: str, option: str, now: bool, hint: str, save: Callable[[Any], Any] | None = None
    ) -> None:
        save = save or (lambda on: study.change_options(**{option: on}))
        bound(st.toggle, label, f"data {option}", now, save, help=hint)

    if summary["can_flip"] and not study.source.is_sample and not study.source.extraction:
        turned = summary["transposed"] if options.transpose is None else options.transpose
        hint = "On where the file has one row a feature and one column a sample, as gene tables do."
        switch("Features are in rows", "transpose", turned, hint, _relaying(study, "transpose"))
    if prefix := summary["prefix"]:
        used = prefix["used"] if options.group_by_prefix is None else options.group_by_prefix
        hint = "Ids such as 309_1 and 309_2 belong to the one subject 309."
        switch(f"Group by id prefix ({prefix['groups']:,} groups)", "group_by_prefix", used, hint)
    if summary["skewed"] or options.log:
        hint = "Takes log(1 + x) of counts with a long tail, so that a few huge values do not rule."
        count = summary["skewed"]
        switch(f"Log transform {count:,} skewed feature{'s' * (count != 1)}", "log", options.log, hint)


def _second_file(study: Study, option: str, title: str, purpose: str) -> None:
    def save(path: Path | str | None) -> None:
        relabelled = {"label": None, **ABOUT_CLASSES} if option == "labels" else {}
        study.change_options(**{option: path or None}, **relabelled)
        st.session_state["second files"] = False

    with st.container(gap="xsmall", width=380, key=f"second-{option}"):
        if path := study.source.options.get(option):
            text.strong(f"{title}: {Path(path).name}")
            st.button(f"Remove the {title.lower()}", on_click=saving(save, None))
            return
        uploader(title, option, lambda file: save(stored(study, file)), help=purpose)
        if not hosting().classroom:
            more = {"placeholder": "Or its path, then Enter", "label_visibility": "collapsed"}
            bound(
                st.text_input, f"{title}'s path", f"data {option}", "", lambda p: save(typed_path(p)), **more
            )


def _layout(study: Study, options: LoadOptions, is_text: bool) -> None:
    def choice(label: str, option: str, names: dict[str, str]) -> None:
        values = {_AUTOMATIC: None} | {name: value for value, name in names.items()}
        now = getattr(options, option)
        save = _relaying(study, option)
        _select(
            label, names.get(now, now or _AUTOMATIC), list(values), lambda name: save(values.get(name, name))
        )

    limits = {"value": None, "min_value": 0, "max_value": 200, "placeholder": _AUTOMATIC}
    hint = "The number of the row that names the columns, or 0 if no row does."
    bound(
        st.number_input,
        "Header row",
        "data header",
        options.header,
        _relaying(study, "header"),
        help=hint,
        **limits,
    )
    choice("Decimal mark", "decimal", {".": "Point: 1,234.5", ",": "Comma: 1.234,5"})
    if is_text:
        choice("Separator", "separator", {mark: name.title() for mark, name in SEPARATORS.items()})
        choice("Encoding", "encoding", {name: name for name in _ENCODINGS})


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
