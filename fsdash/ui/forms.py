"""Widgets that show and change the study's own settings, so there is no second copy to fall out of step."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import streamlit as st

from fsdash.errors import FsdashError
from fsdash.settings import Settings, SettingSpec
from fsdash.ui import session


def saving(action: Callable[..., Any], *args: Any, **kwargs: Any) -> Callable[[], None]:
    """A callback whose failure is shown on the page."""

    def callback() -> None:
        try:
            action(*args, **kwargs)
        except FsdashError as error:
            session.report(error)

    return callback


def bound(
    widget: Callable[..., Any], label: str, key: str, now: Any, save: Callable[[Any], Any], **more: Any
) -> None:
    """A widget that always shows `now`, and hands a new value to `save`."""
    st.session_state[key] = now
    widget(label, key=key, on_change=saving(lambda: save(st.session_state[key])), **more)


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
        widget, options = _widget(control, automatic=getattr(defaults, name) is None)
        changed = partial(lambda name, value: save({name: value}), name)
        now = getattr(settings, name)
        bound(widget, control.label, f"{key} {name}", now, changed, help=control.help, **options, **more)


def names_of(settings: Settings, *, advanced: bool) -> list[str]:
    return [name for name, control in settings.controls().items() if control.advanced == advanced]


def _widget(control: SettingSpec, automatic: bool) -> tuple[Callable[..., Any], dict[str, Any]]:
    if control.kind is bool:
        return st.toggle, {}
    if control.choices:
        return st.selectbox, {"options": control.choices}
    options: dict[str, Any] = {
        "min_value": control.kind(control.low),
        "max_value": control.kind(control.high),
    }
    if control.kind is float:
        options |= {"format": "%g", "step": 0.001 if control.low else 0.01}
    return st.number_input, options | ({"value": None, "placeholder": "Auto"} if automatic else {})
