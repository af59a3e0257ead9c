"""The Data page's controls for how a file is read. Each change reads it again."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import streamlit as st

from fsdash.ingest.options import SEPARATORS, LoadOptions
from fsdash.study.library import own_name
from fsdash.study.source import ABOUT_LABEL, cleared
from fsdash.study.study import Study
from fsdash.ui import text
from fsdash.ui.data import label
from fsdash.ui.data.label import Summary, options_of, select
from fsdash.ui.forms import bound, optional_number, saving
from fsdash.ui.hosting import hosting
from fsdash.ui.uploads import stored, typed_path, uploader

# The options that stop making sense with another layout of the table.
_ABOUT_COLUMNS = (
    *ABOUT_LABEL,
    "label",
    "id",
    "group",
    "group_by_prefix",
    "no_group",
    "batch",
    "drop",
    "keep",
    "roles",
)
_AUTOMATIC = "Automatic"
_JOINS = {"id": "Id", "position": "Position"}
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


def controls(study: Study, summary: Summary) -> None:
    options = options_of(study)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if summary:
            label.controls(study, summary)
        if len(summary.get("sheets", [])) > 1:
            what = "Sheet" if summary["format"] == "workbook" else "Table in the file"
            select(
                what,
                options.sheet or summary["sheet"],
                summary["sheets"],
                _relaying(study, "sheet"),
                width=140,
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
                    _layout(study, summary, options)
        if options != LoadOptions():
            reset = saving(study.change_options, **LoadOptions().to_dict())
            st.button("Reset", on_click=reset, type="tertiary", help="Forget every choice made on this page.")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if summary:
            label.event_controls(study, summary)
        if options.labels:
            _join(study, summary, options)
        if _code_page(summary, options):
            _encoding(study, summary, options, width=220)
        if summary:
            _switches(study, summary, options)


def _relaying(study: Study, option: str) -> Callable[[Any], None]:
    return lambda value: study.change_options(**cleared(*_ABOUT_COLUMNS), **{option: value})


def _choice(
    title: str,
    now: str | None,
    names: dict[str, str],
    save: Callable[[Any], Any],
    automatic: str = _AUTOMATIC,
    **more: Any,
) -> None:
    """`names` says how each value is shown."""
    values = {automatic: None} | {name: value for value, name in names.items()}
    shown = automatic if now is None else names.get(now, now)
    select(title, shown, list(values), lambda name: save(values.get(name, name)), **more)


def _join(study: Study, summary: Summary, options: LoadOptions) -> None:
    def save_join(join: str | None) -> None:
        study.change_options(join=join, id=None if join == "position" else options.id)

    hint = "By position, the label file's first row belongs to the table's first row, and so on."
    _choice("Match the two files by", options.join, _JOINS, save_join, help=hint, width=190)
    if options.join != "position":
        _choice(
            "Id column",
            options.id,
            {name: name for name in summary.get("choices", []) if name != summary.get("label")},
            lambda name: study.change_options(id=name),
            help="Its name in the label file, in the table, or in both. Type one that is not listed.",
            accept_new_options=True,
            width=190,
        )


def _code_page(summary: Summary, options: LoadOptions) -> str | None:
    """The legacy encoding that was guessed or chosen. Its control is then in plain view."""
    guessed = summary.get("encoding") or "utf-8"
    return options.encoding or (None if guessed.lower().startswith(("utf", "ascii")) else guessed)


def _encoding(study: Study, summary: Summary, options: LoadOptions, **more: Any) -> None:
    guess = not options.encoding and _code_page(summary, options)
    _choice(
        "Encoding",
        options.encoding,
        {name: name for name in _ENCODINGS},
        lambda name: study.change_options(encoding=name),
        f"Guessed: {guess}" if guess else _AUTOMATIC,
        help="If letters with accents look wrong in the preview, choose another, or type its name.",
        accept_new_options=True,
        **more,
    )


def _switches(study: Study, summary: Summary, options: LoadOptions) -> None:
    def switch(
        title: str, option: str, now: bool, hint: str, save: Callable[[Any], Any] | None = None
    ) -> None:
        save = save or (lambda on: study.change_options(**{option: on}))
        bound(st.toggle, title, f"data {option}", now, save, help=hint)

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
        relabelled = cleared("label", "id", "join", *ABOUT_LABEL) if option == "labels" else {}
        study.change_options(**{option: path or None}, **relabelled)
        st.session_state["second files"] = False

    with st.container(gap="xsmall", width=380, key=f"second-{option}"):
        if path := study.source.options.get(option):
            text.strong(f"{title}: {own_name(Path(path))}")
            st.button(f"Remove the {title.lower()}", on_click=saving(save, None))
            return
        uploader(title, option, lambda file: save(stored(study, file)), help=purpose)
        if not hosting().classroom:
            more = {"placeholder": "Or its path, then Enter", "label_visibility": "collapsed"}
            bound(
                st.text_input, f"{title}'s path", f"data {option}", "", lambda p: save(typed_path(p)), **more
            )


def _layout(study: Study, summary: Summary, options: LoadOptions) -> None:
    hint = "The number of the row that names the columns, or 0 if no row does."
    optional_number("Header row", "data header", options.header, _relaying(study, "header"), help=hint)
    marks = {".": "Point: 1,234.5", ",": "Comma: 1.234,5"}
    _choice("Decimal mark", options.decimal, marks, lambda mark: study.change_options(decimal=mark))
    if summary.get("format") != "workbook":
        separators = {mark: name.title() for mark, name in SEPARATORS.items()}
        _choice("Separator", options.separator, separators, _relaying(study, "separator"))
        if not _code_page(summary, options):
            _encoding(study, summary, options)
