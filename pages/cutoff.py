import streamlit as st

from fsdash.charts.cutoff import LOG_AXIS_FROM, curve_chart, drawn_ranks, k_axis, score_chart
from fsdash.charts.theme import numbers
from fsdash.evaluation import cutoff
from fsdash.evaluation.measures import MEASURES
from fsdash.evaluation.pipeline import MOST_SWEEP_ROWS
from fsdash.evaluation.sweep import Curve
from fsdash.jobs.tickets import Job
from fsdash.methods.table import METHODS
from fsdash.study import plans, steps
from fsdash.ui import jobs, page, text
from fsdash.ui.chart import cutoff_chart
from fsdash.ui.cutoff import kept_features
from fsdash.ui.forms import bound, saving

actions = page.header(
    "Cutoff", "Drag the line to choose how many features to keep. Test rows play no part here."
)
study = page.require_ranking()
method, ranking, order, k = study.method, study.rank(), study.order, study.k
scores, curve, reference = ranking.scores[order], study.result(steps.CURVE), study.result(steps.REFERENCE)
chosen_k = study.settings.k
rival = study.variant(method=plans.RIVAL).result(steps.CURVE) if method.id != plans.RIVAL else None

with actions:
    jobs.ensure(study, plans.for_cutoff(study), "Finish the curves")
    options = {"options": list(METHODS), "format_func": lambda name: METHODS[name].title, "width": 210}
    options |= {"label_visibility": "collapsed"}
    bound(
        st.selectbox,
        "Ranking method",
        "method",
        method.id,
        lambda name: study.configure(method=name),
        **options,
    )
    page.next_step("Retrain and compare", "compare", study, plans.for_comparison(study))


def suggestion(label: str, value: int, reason: str, *, automatic: bool = False) -> None:
    chosen = (study.settings.k is None) if automatic else study.settings.k == value
    choose = saving(study.configure, k=None if automatic else value)
    icon = ":material/check:" if chosen else None
    st.button(f"{label}: **{value:,}**", key=label, help=reason, on_click=choose, icon=icon)


with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
    if ranking.subset_size:
        suggestion(
            "The search's subset", ranking.subset_size, "The best individual that was found.", automatic=True
        )
    if curve:
        reason = "The smallest k that scores within one standard error of the best k."
        suggestion("Within 1 SE", cutoff.within_one_error(curve), reason, automatic=not ranking.subset_size)
    if method.additive:
        suggestion("Knee", cutoff.knee(scores), "Where the sorted curve bends from steep to flat.")
        share = st.session_state.get("share", cutoff.DEFAULT_SHARE)
        reason = f"The fewest features that hold this share of the total {method.score_name}."
        suggestion(f"{share:.0%} of total", cutoff.share_of_total(scores, share), reason)
        with st.popover("Share", type="tertiary"):
            shares = [0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99]
            st.select_slider("Share of the total", shares, cutoff.DEFAULT_SHARE, "{:.0%}".format, key="share")
    if curve and rival and cutoff.clearly_better(rival, curve, k):
        st.space("stretch")
        lead = 100 * (rival.at(k)[0] - curve.at(k)[0])
        label = f":orange[**Pruning is {lead:.0f} points better at k = {k:,}.**] Switch"
        st.button(
            label,
            key="switch",
            on_click=saving(study.configure, method=plans.RIVAL, k=k),
            icon=":material/swap_horiz:",
        )


def draw(running: Job | None) -> None:
    if study.settings.k != chosen_k:
        st.rerun()  # the line moved while only this chart was being redrawn
    partial = running and running.live.get("curve", {}).get(method.id)
    own = study.result(steps.CURVE) or (Curve(**partial) if partial else None)
    curves = {name: each for name, each in ((method.id, own), (plans.RIVAL, rival)) if each}
    ranks = drawn_ranks(len(order))
    shares = {"ranks": ranks.tolist(), "values": numbers(cutoff.cumulative_share(scores)[ranks - 1])}
    data = {
        "k": k,
        "count": len(order),
        "least": study.config.least_k(order),
        "log": len(order) >= LOG_AXIS_FROM,
        "axes": [k_axis(len(order), log) for log in (False, True)],
        "figures": [
            score_chart(scores, method.id),
            curve_chart(curves, reference, len(order), banded=method.id),
        ],
        "shares": shares | {"name": method.score_name} if method.additive else None,
        "curve": own and vars(own) | {"measure": MEASURES[own.measure]},
        "allScore": reference and reference.all_score,
    }
    cutoff_chart(data, lambda dragged: study.configure(k=dragged))


jobs.live(study, plans.Task(steps.CURVE.id), draw)
remarks = ["The band is one standard error.", f"{study.split.title}.", study.split.reason, ranking.note]
if unranked := study.dataset.n_features - len(order):
    remarks.append(f"Left out as banned, or constant in the training rows: {unranked:,}.")
if len(study.split.train) > MOST_SWEEP_ROWS:
    remarks.append(f"The lower chart's networks train on a sample of {MOST_SWEEP_ROWS:,} rows.")
text.caption(" ".join(remarks))
kept_features.draw(study, order, k)
