"""What to try, and the takeaway, which shows once the reader has made a prediction."""

import html

import streamlit as st

from fsdash.lessons.lesson import Lesson


def draw(lesson: Lesson) -> None:
    prediction, guesses = lesson.prediction, st.session_state.setdefault("predictions", {})
    left, right = st.container(key="lesson-notes").columns(2)
    with left:
        _note("Try this.", lesson.question, "fs-notice fs-info")
    with right, st.container(gap="xsmall"):
        if lesson.name in guesses:
            verdict = (
                "Right." if guesses[lesson.name] == prediction.right else f"The answer: {prediction.right}."
            )
            _note(verdict, lesson.takeaway, "fs-notice fs-finding")
            return
        _note("Predict.", f"{prediction.opening}…", "")
        with st.container(horizontal=True):
            for ending in prediction.endings:
                st.button(ending, on_click=guesses.update, args=({lesson.name: ending},))


def _note(lead: str, words: str, classes: str) -> None:
    st.html(f'<div class="{classes}"><b>{html.escape(lead)}</b> {html.escape(words)}</div>')
