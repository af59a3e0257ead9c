import streamlit as st

from fsdash.data.options import LoadOptions
from fsdash.data.samples import PREFIX, SAMPLES
from fsdash.study import plans, steps
from fsdash.study.source import Source
from fsdash.ui import jobs, page, session, text
from fsdash.ui.forms import saving, settings_form
from fsdash.ui.hosting import hosting

actions = page.header("Data", "Load a table with one label column.")
study = session.current()
if study is None:
    for name, sample in SAMPLES.items():
        st.button(sample.title, on_click=saving(session.start_study, Source.of(PREFIX + name, LoadOptions())))
    # In a classroom nobody may name a path or a model on the server, and uploads call session.require_room.
    if not hosting().classroom and (path := st.text_input("A file on this computer")):
        session.start_study(Source.of(path, LoadOptions()))
        st.rerun()
    st.stop()

jobs.ensure(study, plans.tasks(steps.LOAD))
if loaded := study.result(steps.LOAD):
    if loaded.problem:
        text.notice(loaded.problem, "error")
        st.stop()
    text.caption(f"{study.split.title}. {study.split.reason}")
    settings_form(study.settings.split, "split", lambda change: study.configure(split=change))
    with actions:
        page.next_step("Run everything", "train", study, plans.for_everything(study), primary=False)
        page.next_step("Train the baseline", "train", study, plans.for_cutoff(study))
