from functools import partial
from typing import Any

import streamlit as st

from fsdash.charts.cutoff import curve_chart, k_axis, top_range
from fsdash.charts.features import overlap_chart
from fsdash.charts.training import search_chart
from fsdash.methods.table import METHODS
from fsdash.report.tables import at_k, compared_methods, leaderboard, overlap
from fsdash.selection.curve import Curve
from fsdash.selection.table import RULES
from fsdash.study import plans, steps
from fsdash.targets.table import MEASURES
from fsdash.ui import frame, jobs, page, text
from fsdash.ui.chart import chart
from fsdash.ui.forms import bound, saving, settings_form
from fsdash.validation import validated

actions = page.header(
    "Methods", "Which way of ranking suits your data? Each is scored on the same validation rows."
)
study = page.require_data()
variants = {method: study.variant(method=method) for method in plans.methods_for(study)}
finished, drawn_k = compared_methods(study), study.settings.k
ticked = st.pills(
    "Methods to compare",
    list(variants),
    selection_mode="multi",
    default=[name for name in variants if name in ("contribution", "pruning", "anova", "forest", *finished)],
    format_func=lambda name: METHODS[name].title,
    key=f"ticked {study.id} {study.dataset.kind}",
    persist_state="session",
    label_visibility="collapsed",
    wrap=True,
)
shown = [method for method in variants if method in ticked and method in finished]
plan = [task for method in ticked for task in plans.for_method(method)] + plans.tasks(steps.REFERENCE)


def save_settings(method: str, change: dict[str, Any]) -> None:
    study.configure(methods={method: change})


def use(method: str, k: int) -> None:
    typed = study.configure().settings.k  # it may be newer than this button
    used = at_k(study, method, k if typed == drawn_k else typed or k).settings
    frame.go("cutoff", study.configure(method=used.method, k=used.k, rule=used.rule))


with actions:
    with st.popover("Settings", icon=":material/tune:"):
        for method, settings in study.settings.methods.items():
            if method in variants and settings.controls():
                with st.expander(METHODS[method].title):
                    settings_form(settings, method, partial(save_settings, method))
    jobs.button("Run the ticked methods", study, plan, type="primary", icon=":material/play_arrow:")

# A rule may still lack its decoys, which this page must not compute.
known = [variants[method] for method in [study.method.id, *shown] if method in finished]
count, k = study.dataset.n_features, None
if known and (evidence := known[0].evidence):
    count, k = len(evidence.order), (known[0].selection or RULES["one_error"].select(evidence)).k
measure = MEASURES[steps.experiment(study).measure]


def draw_curves() -> None:
    curves = {method: variants[method].sweep() for method in shown}
    search = None
    for job in jobs.active(study):
        curves |= {method: validated(Curve, fields) for method, fields in job.live.get("curve", {}).items()}
        search = job.live.get("search", search)
    if curves:
        figure = curve_chart(curves, study.result(steps.REFERENCE), measure, count, k)
        # Methods differ most at small k, which a linear axis would squeeze together.
        figure["layout"]["xaxis"] |= k_axis(count, log=count > 20)
        if zoomed:
            figure["layout"]["yaxis"]["range"] = top_range(list(curves.values()))
        chart(figure, "curves", "Validation score against k for each method", 430, revision=str(zoomed))
    else:
        text.notice("Tick some methods and run them. Their curves arrive here one by one.")
    if search := search or ("genetic" in shown and variants["genetic"].rank().history):
        text.strong("The genetic search")
        chart(search_chart(search), "search", "Best and mean fitness by generation", 260)


left, right = st.columns([11, 9], gap="medium")
with left:
    zoomed = st.toggle("Zoom in on the best scores", disabled=not shown)
    jobs.polling(study, draw_curves)
if k is None:
    raise page.Finished

with right:
    most = min(count, *(variants[method].sweep().ks[-1] for method in shown or [study.method.id]))
    k = min(max(k, 1), most)
    limits = {"min_value": 1, "max_value": most, "help": "The same k as on the Cutoff page.", "width": 200}
    bound(st.number_input, "Leaderboard at k", "methods k", k, lambda new: study.configure(k=new), **limits)
    for row in leaderboard(study, shown, k):
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            with st.container(gap=None):
                text.strong(f"{row.score}  {METHODS[row.method].title}")
                text.caption(f"{row.features} · 95% interval {row.interval} · {max(row.seconds, 0.1):,.1f} s")
            label = "In use" if row.method == study.method.id else "Use"
            hint = "Carry this method to Cutoff, Compare and Embed."
            st.button(label, key=f"use {row.method}", help=hint, on_click=saving(use, row.method, k))
    page.name_selection(study)

if len(shown) > 1:
    with left:
        text.strong(f"Features in common, of the top {k:,}")
        figure = overlap_chart([METHODS[method].title for method in shown], overlap(study, shown, k))
        chart(figure, "overlap", "How many features each pair of methods shares", 130 + 34 * len(shown))
for method in shown:
    if note := variants[method].rank().note:
        text.caption(f"{METHODS[method].title}: {note}")
