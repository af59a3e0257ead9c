"""The chart components. `st.plotly_chart` redraws from nothing at each change, and cannot report a drag."""

from collections.abc import Callable
from functools import cache
from typing import Any

import streamlit as st

from fsdash.charts.theme import Figure
from fsdash.ui.forms import saving
from fsdash.ui.hosting import ASSETS


@cache
def _component(name: str, html: str) -> Callable[..., Any]:
    script = (ASSETS / "plot.js").read_text("utf-8") + (ASSETS / f"{name}.js").read_text("utf-8")
    # Plotly puts its styles in the page's head, where an isolated component would not see them.
    return st.components.v2.component(f"fsdash_{name}", html=html, js=script, isolate_styles=False)


def chart(
    figure: Figure,
    key: str,
    description: str,
    height: int = 340,
    *,
    revision: str = "",
    on_click: Callable[[Any], Any] | None = None,
) -> None:
    """`description` is read out by screen readers. A zoom lasts until `revision` changes."""
    data = {
        "figure": figure,
        "description": description,
        "height": height,
        "revision": revision or description,
    }
    _component("chart", '<div class="fs-chart" role="img">\n<div></div></div>')(
        data=data | {"clickable": on_click is not None},
        key=key,
        height=height,
        on_clicked_change=_forward(key, "clicked", on_click),
    )


def cutoff_chart(data: dict[str, Any]) -> None:
    """See assets/cutoff.js for `data`. The k that the user sets is saved by the frame."""
    _component("cutoff", (ASSETS / "cutoff.html").read_text("utf-8"))(data=data, key="cutoff")


def lesson_player(data: dict[str, Any], key: str, on_rest: Callable[[float], Any]) -> None:
    """See assets/learn.js for `data`."""
    mount = _component("learn", (ASSETS / "learn.html").read_text("utf-8"))
    mount(data=data, key=key, on_at_change=_forward(key, "at", on_rest))


def _forward(key: str, event: str, receiver: Callable[[Any], Any] | None) -> Callable[[], None]:
    def forward() -> None:
        if receiver and (value := st.session_state.get(key, {}).get(event)) is not None:
            receiver(value)

    return saving(forward)
