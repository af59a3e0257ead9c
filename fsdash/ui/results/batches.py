"""The Results page's tab for batches, such as sites."""

import streamlit as st

from fsdash.report.tables import BATCH_CAPTION, batch_table
from fsdash.study import plans, steps
from fsdash.study.study import Study
from fsdash.ui import jobs, text


def draw(study: Study) -> None:
    if (check := study.result(steps.BATCHES)) is None:
        text.caption(
            f"Leaving out each value of “{study.dataset.batch}” in turn. This tab fills in when that is done."
        )
        jobs.ensure(study, plans.for_batches(study), "Leave out each batch")
        return
    text.notice(check.finding, "info" if check.travels else "warning")
    st.dataframe(batch_table(check), hide_index=True)
    text.caption(BATCH_CAPTION)
