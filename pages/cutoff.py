import streamlit as st

from fsdash.charts.cutoff import LOG_AXIS_FROM, curve_chart, drawn_ranks, k_axis, score_chart
from fsdash.charts.theme import numbers
from fsdash.evaluation.pipeline import MOST_SWEEP_ROWS
from fsdash.jobs.tickets import Job
from fsdash.methods.table import METHODS
from fsdash.selection.curve import Curve
from fsdash.selection.share import cumulative_share
from fsdash.selection.table import Rule, rules_for
from fsdash.study import plans, steps
from fsdash.targets.table import MEASURES
from fsdash.ui import frame, jobs, page, text
from fsdash.ui.chart import cutoff_chart
from fsdash.ui.cutoff import kept_features
from fsdash.ui.forms import bound, saving
from fsdash.validation import validated

actions = page.header(
    "Cutoff", "Drag the line to choose how many features to keep. Test rows play no part here."
)
study = page.require_ranking()
method, settings, evidence, selection = study.method, study.settings, study.evidence, study.selection
assert evidence is not None
scores, curve, reference = evidence.scores, evidence.curve, study.result(steps.REFERENCE)
count, k, measure = len(scores), selection and selection.k, MEASURES[steps.experiment(study).measure]
least, answered = max(1, evidence.n_pinned), frame.answered_move()
rival = study.variant(method=plans.RIVAL).result(steps.CURVE) if plans.has_rival(study) else None

with actions:
    jobs.ensure(study, plans.for_cutoff(study), "Finish the curves")
    methods = list(dict.fromkeys([*plans.methods_for(study), method.id]))
    options = {"options": methods, "format_func": lambda name: METHODS[name].title, "width": 210}
    options |= {"label_visibility": "collapsed"}
    bound(
        st.selectbox,
        "Ranking method",
        "method",
        method.id,
        lambda name: study.configure(method=name),
        **options,
    )
    page.next_step("Retrain and compare", "compare", study, plans.for_comparison)


def suggestion(rule: Rule, value: int) -> None:
    title, reason = (
        words.format(share=settings.share) for words in (rule.title, f"Keep {rule.description}.")
    )
    icon = ":material/check:" if selection and selection.rule == rule.id else None
    choose = saving(frame.overrule_moves, study, k=None, rule=rule.id)
    st.button(f"{title}: **{value:,}**", key=f"rule {rule.id}", help=reason, on_click=choose, icon=icon)


with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
    for rule in rules_for(method):
        if curve or not rule.needs_curve:
            suggestion(rule, rule.select(evidence).k)
    if method.additive:
        with st.popover("Share", type="tertiary"):
            shares = {
                "options": sorted({0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99, settings.share}),
                "format_func": "{:.0%}".format,
            }
            bound(
                st.select_slider,
                "Share of the total",
                "share",
                settings.share,
                lambda new: study.configure(share=new),
                **shares,
            )
    if curve and rival and k and rival.clearly_beats(curve, k):
        st.space("stretch")
        lead = measure.lead(rival.at(k).score - curve.at(k).score)
        label = f":orange[**Pruning is {lead} better at k = {k:,}.**] Switch"
        st.button(
            label,
            key="switch",
            on_click=saving(lambda: study.configure(method=plans.RIVAL, k=study.configure().settings.k or k)),
            icon=":material/swap_horiz:",
        )


def draw(running: Job | None) -> None:
    partial = running and running.live.get("curve", {}).get(method.id)
    own = study.result(steps.CURVE) or (validated(Curve, partial) if partial else None)
    curves = {name: each for name, each in ((method.id, own), (plans.RIVAL, rival)) if each}
    ranks = drawn_ranks(count)
    shares = {"ranks": ranks.tolist(), "values": numbers(cumulative_share(scores)[ranks - 1])}
    data = {
        "study": study.id,
        "k": k,
        "answered": answered,
        "count": count,
        "least": least,
        "log": count >= LOG_AXIS_FROM,
        "axes": [k_axis(count, log) for log in (False, True)],
        "figures": [
            score_chart(scores, method.id),
            curve_chart(curves, reference, measure, count, banded=method.id),
        ],
        "shares": shares | {"name": method.score_name} if method.additive else None,
        "curve": own and vars(own) | {"measure": measure.name, "percent": measure.is_share},
        "allScore": reference and reference.beside(own, count),
    }
    cutoff_chart(data)


jobs.live(study, plans.Task(steps.CURVE.id), draw)
remarks = [
    "The band is one standard error.",
    f"{study.split.title}.",
    study.split.reason,
    evidence.ranking.note,
]
if unranked := study.dataset.n_features - count:
    remarks.append(f"Left out as banned, or constant in the training rows: {unranked:,}.")
if len(study.split.train) > MOST_SWEEP_ROWS:
    remarks.append(f"The lower chart's networks train on a sample of {MOST_SWEEP_ROWS:,} rows.")
text.caption(" ".join(remarks))
if selection:
    kept_features.draw(study, selection)
