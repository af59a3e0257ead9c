"""The Streamlit entry: `streamlit run app.py`."""

import streamlit as st

from fsdash.ui import server, shell


def main() -> None:
    shell.draw()


app = st.App(main, routes=server.routes(), middleware=server.middleware(), on_script_error=shell.show_error)
