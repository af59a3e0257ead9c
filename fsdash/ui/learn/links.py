"""Links that a teacher hands out."""

from collections.abc import Mapping
from urllib.parse import urlencode, urljoin

import streamlit as st

from fsdash.data.samples import SAMPLES
from fsdash.ui import text
from fsdash.ui.hosting import hosting


def draw(settings: Mapping[str, str]) -> None:
    with st.popover("Share", icon=":material/link:"), st.container(gap="xsmall", width=520):
        text.strong("This lesson, as it is set now")
        _link("/learn", settings)
        text.strong("A sample study")
        text.caption("Each person who opens one of these starts a copy of their own.")
        for name, sample in SAMPLES.items():
            text.caption(sample.title)
            _link("/", {"sample": name})


def _link(path: str, query: Mapping[str, str]) -> None:
    key = {"key": hosting().key} if hosting().classroom else {}
    st.code(f"{urljoin(st.context.url or '', path)}?{urlencode({**query, **key})}", None, wrap_lines=True)
