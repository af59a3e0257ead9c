"""The Results page's Threshold tab, for two classes. It reads no row of a test part."""

from functools import lru_cache
from typing import Any

import numpy as np
import streamlit as st

from fsdash.charts.probabilities import roc_chart, trade_off_chart
from fsdash.charts.theme import Figure, numbers
from fsdash.evaluation.thresholds import OperatingPoint, Roc
from fsdash.report.explanations import share_text, threshold_caption
from fsdash.study import results, steps
from fsdash.study.study import Study
from fsdash.ui import text
from fsdash.ui.chart import component
from fsdash.ui.forms import optional_number, saving
from fsdash.ui.hosting import ASSETS
from fsdash.ui.results import choices
from fsdash.ui.results.waiting import is_ready

_KEY, _ANSWERED = "threshold chart", "answered threshold"


def draw(study: Study) -> None:
    if not is_ready(study, steps.HELD_OUT) or not (known := results.probabilities(study)):
        return
    if (roc := known.roc) is None:
        text.caption(
            "The validation rows hold only one of the classes, so no threshold can be chosen on them."
        )
        return
    name, chosen = study.dataset.class_names[known.positive or 0], study.settings.threshold

    def save(threshold: float | None) -> None:
        study.configure(positive=name, threshold=threshold)

    def moved() -> None:
        if move := st.session_state.get(_KEY, {}).get("moved"):
            st.session_state[_ANSWERED] = move["move"]
            save(move["threshold"])

    picture, side = st.columns([13, 4], gap="medium")
    with side, st.container(gap="xsmall"):
        choices.positive_class(study, 400)
        hint = "A row is called positive from this probability up. It is saved with the model. Empty: the model's own."
        optional_number("Threshold", "threshold", chosen, save, help=hint)
        hint = f"For the predictive values. Empty: that of these rows, {roc.prevalence:.1%}."
        prevalence = _per_cent("Prevalence, %", None, hint, placeholder=f"{100 * roc.prevalence:.3g}")
        wanted = _per_cent("Specificity, %", 90.0, "The least that you would accept.")
        if wanted is not None:
            point = roc.at(roc.threshold_for(wanted))
            text.caption(f"Sensitivity {share_text(point.sensitivity)}")
            st.button("Use that threshold", on_click=saving(save, point.threshold))
    with picture:
        points, figures = _drawn(roc, known.positive_title)
        data = {
            "figures": figures,
            "points": [_listed(point) for point in points],
            "saved": _listed(roc.at(results.threshold_of(study, known))),
            "prevalence": roc.prevalence if prevalence is None else prevalence,
            "answered": st.session_state.get(_ANSWERED, 0),
        }
        st.html(ASSETS / "threshold.css")
        component("threshold")(data=data, key=_KEY, on_moved_change=saving(moved))
        text.caption(f"Drag on either chart. {threshold_caption(study)}")


def _per_cent(label: str, start: float | None, hint: str, **more: Any) -> float | None:
    value = st.number_input(
        label, 0.0, 100.0, start, 1.0, "%g", key=label, help=hint, persist_state="session", **more
    )
    return None if value is None else value / 100


@lru_cache(maxsize=4)
def _drawn(roc: Roc, positive: str) -> tuple[list[OperatingPoint], list[Figure]]:
    """The line stops at each hundredth, and between neighbouring rows."""
    between = [float(f"{each:.3g}") for each in roc.thresholds]
    points = roc.points(np.union1d(between, np.arange(101) / 100))
    return points, [trade_off_chart(points, positive), roc_chart(roc)]


def _listed(point: OperatingPoint) -> dict[str, Any]:
    return point._asdict() | {name: numbers(getattr(point, name)) for name in ("sensitivity", "specificity")}
