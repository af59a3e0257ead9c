"""The Cutoff page's controls: the method, its options, and the rules that suggest a k."""

import streamlit as st

from fsdash.methods.table import METHODS
from fsdash.selection.curve import Curve
from fsdash.selection.selection import Evidence
from fsdash.selection.table import rules_for
from fsdash.study import plans, steps
from fsdash.study.study import Study
from fsdash.targets.table import MEASURES
from fsdash.ui import frame, jobs, text
from fsdash.ui.cutoff import blocks
from fsdash.ui.forms import bound, saving
from fsdash.ui.results import choices

_SHARES = {"share": (0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99), "fdr": (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5)}


def plan(study: Study) -> list[plans.Task]:
    """All that the page runs unasked. What k rests on comes first."""
    trained, decoys = (
        [steps.BASELINE] * study.method.reads_baseline,
        [steps.DECOYS] * study.config.rule.needs_decoys,
    )
    first = plans.tasks(*trained, steps.RANKING, *decoys, steps.CURVE, steps.SCATTER)
    return first + [task for task in plans.for_cutoff(study) if task.step != steps.BASELINE.id]


def method_and_options(study: Study) -> None:
    bound(
        st.selectbox,
        "Ranking method",
        "method",
        study.method.id,
        lambda name: study.configure(method=name),
        options=list(dict.fromkeys([*plans.methods_for(study), study.method.id])),
        format_func=lambda name: METHODS[name].title,
        width=190,
        label_visibility="collapsed",
    )
    with st.popover("Options", icon=":material/tune:"), st.container(width=340):
        choices.model(study)
        blocks.toggle(study)
        for rule in rules_for(study.method, study.settings.by_block):
            title, description = rule.worded(study.settings)
            for name in rule.settings:
                _share(study, name, f"The rule “{title}” keeps {description}.")
            if rule.needs_decoys:
                text.caption(
                    "The rate is an estimate of the average over repeated studies, not a bound for this one."
                )


def _share(study: Study, name: str, hint: str) -> None:
    now = getattr(study.settings, name)
    bound(
        st.select_slider,
        study.settings.controls()[name].label,
        name,
        now,
        lambda new: study.configure(**{name: new}),
        options=sorted({*_SHARES[name], now}),
        format_func=lambda share: f"{100 * share:g}%",
        help=hint,
    )


def rules(study: Study, evidence: Evidence) -> None:
    selection = study.selection
    for rule in rules_for(study.method, study.settings.by_block):
        title, description = rule.worded(study.settings)
        if rule.is_ready(evidence):
            st.button(
                f"{title}: **{rule.select(evidence).k:,}**",
                key=f"rule {rule.id}",
                help=f"Keep {description}.",
                on_click=saving(frame.overrule_moves, study, k=None, rule=rule.id),
                icon=":material/check:" if selection and selection.rule == rule.id else None,
            )
        elif rule.needs_decoys:
            hint = "Ranks the features beside shuffled copies, to estimate how many of those kept are chance."
            jobs.button("Find the noise floor", study, plans.tasks(steps.DECOYS), help=hint)


def offer_switch(study: Study, curve: Curve, rival: Curve, k: int) -> None:
    if rival.clearly_beats(curve, k):
        lead = MEASURES[curve.measure].lead(rival.at(k).score - curve.at(k).score)
        st.space("stretch")
        st.button(
            f":orange[**Pruning is {lead} better.**] Switch",
            key="switch",
            help=f"On validation rows, at k = {k:,}.",
            on_click=saving(lambda: study.configure(method=plans.RIVAL, k=study.configure().settings.k or k)),
            icon=":material/swap_horiz:",
        )
