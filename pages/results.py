from collections.abc import Callable

import streamlit as st

from fsdash.report.explanations import has_decoys
from fsdash.report.panel import headline
from fsdash.report.tables import repeated_testing_warning
from fsdash.study import plans, steps
from fsdash.study.study import Study
from fsdash.ui import jobs, page, text
from fsdash.ui.results import batches, choices, model, panel, threshold

actions = page.header("Results", "The kept features, their model, and how far to trust them.")
study = page.require_ranking()
dataset = study.dataset

with actions:
    choices.model(study)
    if study.has(steps.COMPARISON):
        page.next_step("Export", "export", study)
    else:
        hint = "Settle the cutoff and the model first: test rows are best used once."
        jobs.button("Test the selection", study, plans.for_results(study), type="primary", help=hint)

with st.container(gap="xsmall"):
    if study.selection:
        sentence, doubtful = headline(study)
        text.notice(sentence, "warning" if doubtful else "finding" if study.has(steps.COMPARISON) else "info")
    elif not jobs.waiting(study, plans.Task(steps.PANEL.id), "fsdash is finding how many features to keep."):
        text.notice("The number of features to keep is not chosen yet. This page fills in when it is.")
    page.name_selection(study)
    if warning := repeated_testing_warning(study):
        text.caption(warning)

two_classes, classes = dataset.n_classes == 2, bool(dataset.class_names)
offered: list[tuple[str, Callable[[Study], None], bool]] = [
    ("Kept features", panel.table, True),
    ("Interchangeable", panel.heat_map, True),
    ("False discoveries", panel.false_discoveries, has_decoys(study)),
    ("Formula", model.formula, True),
    ("Threshold", threshold.draw, two_classes),
    ("Reliability", model.reliability, classes),
    ("Predictions", model.predictions, not classes),
    ("Batches", batches.draw, dataset.batches is not None),
]
sections = {name: draw for name, draw, applies in offered if applies}
with page.open_tab(list(sections), "results tabs") as name:
    if study.selection:
        sections[name](study)
# Last, since starting a job ends this run, and what was not drawn by then would lose its state.
jobs.ensure(study, plans.for_panel(study), "Describe the kept features")
