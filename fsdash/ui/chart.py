"""The chart components. `st.plotly_chart` redraws from nothing at each change, and cannot report a drag."""

from collections.abc import Callable
from functools import cache
from typing import Any

import streamlit as st

from fsdash.charts.theme import Figure
from fsdash.lessons.lesson import Lesson
from fsdash.ui.forms import saving
from fsdash.ui.hosting import ASSETS


@cache
def component(name: str, *parts: str, html: str = "") -> Callable[..., Any]:
    """Of assets/`name`.js, after the scripts that it draws on. Without `html`, the file of that name is read."""
    html = html or (ASSETS / f"{name}.html").read_text("utf-8")
    script = "".join((ASSETS / f"{part}.js").read_text("utf-8") for part in ("plot", *parts, name))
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
    on_brush: Callable[[list[Any]], Any] | None = None,
) -> None:
    """`description` is read out by screen readers. A zoom lasts until `revision` changes."""
    data = {
        "figure": figure,
        "description": description,
        "height": height,
        "revision": revision or description,
    }
    component("chart", html='<div class="fs-chart" role="img">\n<div></div></div>')(
        data=data | {"clickable": on_click is not None, "brushable": on_brush is not None},
        key=key,
        height=height,
        on_clicked_change=_forward(key, "clicked", on_click),
        on_brushed_change=_forward(key, "brushed", on_brush),
    )


def cutoff_chart(data: dict[str, Any], on_request: Callable[[dict[str, Any]], Any]) -> None:
    """See assets/cutoff.js for `data`. The k that the user sets is saved by the frame."""
    mount = component("cutoff", "beside")
    mount(data=data, key="cutoff", on_request_change=_forward("cutoff", "request", on_request))


def cutoff_details(data: dict[str, Any]) -> None:
    """The lists that do not change with k. See assets/beside.js."""
    component("details", html="<span>\n</span>")(data=data, key="cutoff-details")


def lesson_player(data: dict[str, Any], key: str, on_rest: Callable[[float], Any]) -> None:
    """See assets/learn.js for `data`."""
    component("learn")(data=data, key=key, on_at_change=_forward(key, "at", on_rest))


def lesson_notes(lesson: Lesson) -> None:
    data = {name: getattr(lesson, name) for name in ("name", "question", "takeaway")}
    mount = component("notes", html='<div class="fs-notes" aria-live="polite">\n</div>')
    mount(data=data | {"prediction": vars(lesson.prediction)}, key="lesson-notes")


def _forward(key: str, event: str, receiver: Callable[[Any], Any] | None) -> Callable[[], None]:
    def forward() -> None:
        if receiver and (value := st.session_state.get(key, {}).get(event)) is not None:
            receiver(value)

    return saving(forward)
