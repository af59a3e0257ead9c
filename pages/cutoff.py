import streamlit as st

from fsdash.evaluation.pipeline import MOST_SWEEP_ROWS
from fsdash.report.explanations import DECOY_PROMISE
from fsdash.study import plans, steps
from fsdash.ui import jobs, page, text
from fsdash.ui.cutoff import choices, closer_look, kept_features, linked_view

actions = page.header("Cutoff", "Drag the line to choose how many features to keep. No test row is used.")
study = page.require_data()
with actions:
    choices.method_and_options(study)
page.require_ranking()
evidence, selection = study.evidence, study.selection
assert evidence is not None
rival = study.variant(method=plans.RIVAL).result(steps.CURVE) if plans.has_rival(study) else None

with actions:
    page.next_step("Retrain and compare", "compare", study, plans.for_comparison)
with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
    choices.rules(study, evidence)
    jobs.ensure(study, choices.plan(study), "Finish the curves")
    if evidence.curve and rival and selection and selection.k:
        choices.offer_switch(study, evidence.curve, rival, selection.k)

linked_view.draw(study, evidence, rival)
remarks = [
    f"The upper chart sorts the features by {study.method.description}.",
    "The lower one retrains the model on the top k. Its band is one standard error (SE): how far the score would "
    f"move with other validation rows. {study.split.description}",
]
if len(study.split.train) > MOST_SWEEP_ROWS:
    remarks[-1] += f" Its models train on a sample of {MOST_SWEEP_ROWS:,} rows."
if evidence.decoys:
    remarks.append(f"The noise floor is the score at which the best decoy usually stands. {DECOY_PROMISE}")
with st.container(gap="xsmall"):
    page.name_selection(study)
    if evidence.ranking.note:
        text.caption(evidence.ranking.note)
    text.explained("How to read the charts", *remarks)
if selection:
    kept_features.draw(study, selection)
closer_look.show_if_asked(study)
