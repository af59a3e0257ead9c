"""Shows text that may come from a user's file.

Streamlit reads Markdown in messages, captions, labels, tabs, pills and tables, where a column's name could
become a link or a picture. Such text goes through here, or into a select box or `st.dataframe`.
"""

import html
from collections.abc import Mapping
from typing import Literal

import streamlit as st

from fsdash.charts.theme import SYMBOLS, class_style, shortened

_GLYPHS = dict(zip(SYMBOLS, "●▲■◆✖✚▼★", strict=True))


def notice(message: str, kind: Literal["info", "warning", "error", "finding"] = "info") -> None:
    role = "alert" if kind == "error" else "status"
    st.html(f'<div class="fs-notice fs-{kind}" role="{role}">{html.escape(message)}</div>')


def caption(message: str) -> None:
    st.html(f'<div class="fs-caption">{html.escape(message)}</div>')


def strong(message: str) -> None:
    st.html(f'<div class="fs-strong">{html.escape(message)}</div>')


def explained(message: str, *paragraphs: str) -> None:
    """A caption that opens to say more."""
    more = "".join(f"<p>{html.escape(paragraph)}</p>" for paragraph in paragraphs)
    st.html(
        f'<details class="fs-caption fs-explained"><summary>{html.escape(message)}</summary>{more}</details>'
    )


def legend(names: Mapping[int, str]) -> None:
    """One legend for several charts, by style number."""
    styles = ((class_style(code), html.escape(shortened(name, 60))) for code, name in names.items())
    entries = (
        f'<span><b style="color:{s["color"]}">{_GLYPHS[s["symbol"]]}</b> {name}</span>' for s, name in styles
    )
    st.html(f'<div class="fs-legend">{"".join(entries)}</div>')


def duration(seconds: float) -> str:
    return f"{max(seconds, 1):.0f} s" if seconds < 100 else f"{seconds / 60:.0f} min"
