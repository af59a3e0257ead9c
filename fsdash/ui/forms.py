"""Widgets that show and change the study's own settings, so there is no second copy to fall out of step."""

import inspect
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import streamlit as st

from fsdash.errors import FsdashError, InputError
from fsdash.settings import Settings, SettingSpec
from fsdash.ui import session

_SHOWN = "controls shown"


def saving(action: Callable[..., Any], *args: Any, **kwargs: Any) -> Callable[[], None]:
    """A callback whose failure is shown on the page."""

    def callback() -> None:
        try:
            session.forget_report()
        finally:
            # Streamlit starts a newer request by raising from any use of its state. The action still counts.
            try:
                action(*args, **kwargs)
            except FsdashError as error:
                session.report(error)

    return callback


@dataclass
class _Shown:
    """What a control holds in the browser."""

    value: Any
    edition: int = 0


def bound(
    widget: Callable[..., Any], label: str, key: str, now: Any, save: Callable[[Any], Any], **more: Any
) -> None:
    """A widget that always shows `now`, and hands a new value to `save`.

    The browser sends every widget's value with every request, and may be several runs behind. So a widget's
    value is never set from here, where an old value would then look like the user's choice. When `now` differs
    from what the browser holds, a new edition of the widget takes its place.
    """
    shown = st.session_state.setdefault(_SHOWN, {}).setdefault(key, _Shown(now))
    if shown.value != now or st.session_state.get(f"{key} {shown.edition}", now) != now:
        shown.value, shown.edition = now, shown.edition + 1
    edition = f"{key} {shown.edition}"
    # Given limits, a number field would keep showing a value that it refuses, and tell nobody here.
    low, high = more.pop("min_value", -math.inf), more.pop("max_value", math.inf)

    def changed() -> None:
        value = st.session_state.get(edition, shown.value)
        if edition != f"{key} {shown.edition}" or value == shown.value:
            return
        shown.value = value
        if isinstance(value, int | float) and not low <= value <= high:
            raise InputError(f"{label} must be from {low:,} to {high:,}, not {value:,}.")
        save(value)

    widget(label, key=edition, on_change=saving(changed), **more | _starting_at(now, widget, more))


def _starting_at(now: Any, widget: Callable[..., Any], more: dict[str, Any]) -> dict[str, Any]:
    takes = inspect.signature(widget).parameters
    if "index" in takes:
        return {"index": None if now is None else list(more["options"]).index(now)}
    return {"default" if "default" in takes else "value": now}


def optional_number(label: str, key: str, now: float | None, save: Callable[[Any], Any], **more: Any) -> None:
    """Empty means automatic. It is a text field, since a number field that starts with a value cannot be emptied."""

    def parsed(typed: str) -> None:
        try:
            number = float(typed) if typed.strip().lower() not in ("", "auto") else None
        except ValueError:
            raise InputError(f"{label} must be a number, or empty for automatic, not {typed!r}.") from None
        save(int(number) if number is not None and number.is_integer() else number)

    bound(st.text_input, label, key, "" if now is None else str(now), parsed, placeholder="Auto", **more)


def settings_form(
    settings: Settings,
    key: str,
    save: Callable[[dict[str, Any]], Any],
    names: Sequence[str] | None = None,
    **more: Any,
) -> None:
    """One widget for each named setting, or for all. `save` receives the one that changed."""
    controls = settings.controls()
    defaults = type(settings)()
    for name in controls if names is None else names:
        control = controls[name]
        changed = partial(lambda name, value: save({name: value}), name)
        field = _field(control, automatic=getattr(defaults, name) is None)
        field(control.label, f"{key} {name}", getattr(settings, name), changed, help=control.help, **more)


def names_of(settings: Settings, *, advanced: bool) -> list[str]:
    return [name for name, control in settings.controls().items() if control.advanced == advanced]


def _field(control: SettingSpec, automatic: bool) -> Callable[..., None]:
    """The settings check their own limits."""
    if control.kind is bool:
        return partial(bound, st.toggle)
    if control.choices:
        return partial(bound, st.selectbox, options=control.choices)
    if automatic:
        return optional_number
    if control.kind is float:
        return lambda label, key, now, *rest, **more: bound(
            st.number_input,
            label,
            key,
            float(now),
            *rest,
            format="%g",
            step=0.001 if control.low else 0.01,
            **more,
        )
    return partial(bound, st.number_input)
