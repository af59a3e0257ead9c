"""What the browser needs to follow the line by itself. See assets/cutoff.js and assets/beside.js."""

from collections.abc import Callable
from typing import Any

import numpy as np
import streamlit as st

from fsdash.charts.cutoff import LOG_AXIS_FROM, curve_chart, drawn_ranks, k_axis, score_chart, top_range
from fsdash.charts.theme import class_style, numbers
from fsdash.evaluation.scatter import Scatter
from fsdash.jobs.tickets import Job
from fsdash.selection.curve import Curve
from fsdash.selection.selection import Evidence
from fsdash.selection.share import cumulative_share
from fsdash.study import plans, steps
from fsdash.study.study import Study
from fsdash.targets.table import MEASURES
from fsdash.ui import frame, jobs
from fsdash.ui.chart import cutoff_chart, cutoff_details
from fsdash.ui.cutoff import blocks, closer_look, saved
from fsdash.validation import validated

_MOST_NAMED_COLOURS = 12
_ACTIONS: dict[str, Callable[[Study, Any], None]] = {
    "open": closer_look.ask_for,
    "pin": closer_look.pin,
    "ban": closer_look.ban,
    "save": saved.save,
}
_ACTED = "acted on the cutoff"


def draw(study: Study, evidence: Evidence, rival: Curve | None) -> None:
    st.session_state.pop(_ACTED, None)
    method, scores, selection, decoys = study.method, evidence.scores, study.selection, evidence.decoys
    count, ranks, reference = len(scores), drawn_ranks(len(scores)), study.result(steps.REFERENCE)
    measure, ranking = MEASURES[steps.experiment(study).measure], evidence.ranking
    order_key = f"{study.name_of(steps.RANKING)} {study.config.pinned}"
    floor = float(ranking.scores[ranking.order[decoys.first_rank]]) if decoys else None
    fixed = {
        "study": study.id,
        "order": order_key,
        "k": selection and selection.k,
        "answered": frame.answered_move(),
        "count": count,
        "unranked": study.dataset.n_features - count,
        "least": max(1, evidence.n_pinned),
        "stops": None if evidence.blocks is None else evidence.block_ends.tolist(),
        "log": count >= LOG_AXIS_FROM,
        "axes": [k_axis(count, log) for log in (False, True)],
        "ranks": ranks.tolist(),
        "score": {
            "name": method.score_name.lower(),
            "meaning": f"Features are ranked by {method.description}.",
        },
        "shares": numbers(cumulative_share(scores)[ranks - 1])
        if method.additive and not evidence.blocks
        else None,
        "chance": decoys and numbers([decoys.by_chance(each) for each in _ranked_within(evidence, ranks)]),
        "pinned": study.settings.pinned,
        "banned": study.settings.banned,
        "always": study.dataset.always_keep,
        "saved": len(study.settings.saved_cutoffs),
    }

    def charts(running: Job | None) -> None:
        if _ACTED in st.session_state:
            st.rerun()  # while the curve grows, a click in the charts redraws only them
        partial = running and running.live.get("curve", {}).get(method.id)
        own = study.result(steps.CURVE) or (validated(Curve, partial) if partial else None)
        curves = {name: each for name, each in ((method.id, own), (plans.RIVAL, rival)) if each}
        words = {"measure": measure.name, "meaning": measure.meaning, "percent": measure.is_share}
        changing = {
            "figures": [
                score_chart(scores, method.id, floor=floor),
                curve_chart(curves, reference, measure, count, banded=method.id),
            ],
            "curve": own and vars(own) | words,
            "zoom": top_range(list(curves.values())),
            "allScore": reference and reference.beside(own, count),
        }
        cutoff_chart(fixed | changing, lambda request: _act(study, **request))

    jobs.live(study, plans.Task(steps.CURVE.id), charts)
    cutoff_details({"order": order_key} | _details(study, evidence.order))


def _ranked_within(evidence: Evidence, ks: np.ndarray) -> np.ndarray:
    """How many of the ranking's best each k keeps. Decoys say nothing of a pin from further down."""
    places = np.full(len(evidence.ranking.scores), len(evidence.order))
    places[evidence.order] = np.arange(len(evidence.order))
    return np.searchsorted(np.maximum.accumulate(places[evidence.ranking.order]), ks)


def _act(study: Study, action: str, value: Any) -> None:
    st.session_state[_ACTED] = True
    _ACTIONS[action](study, value)


def _details(study: Study, order: np.ndarray) -> dict[str, Any]:
    """Lists are in the order of rank."""
    dataset, scatter = study.dataset, study.result(steps.SCATTER)
    details = {
        "names": [dataset.feature_names[f] for f in order],
        "scatter": scatter and _points(study, scatter),
    }
    if dataset.image_shape:
        places = order if dataset.pixels is None else dataset.pixels[order]
        details["pixels"] = {"shape": dataset.image_shape, "places": places.tolist()}
    if (names := blocks.names(study)) and (study.settings.by_block or not dataset.image_shape):
        distinct, codes = np.unique(np.array(names)[order], return_inverse=True)
        details["blocks"] = {"names": distinct.tolist(), "codes": codes.tolist()}
    return details


def _points(study: Study, scatter: Scatter) -> dict[str, Any]:
    """In hundredths of the picture's half-width."""
    styles, legend = study.dataset.target.legend(study.dataset.y[scatter.rows])
    points = scatter.points - np.quantile(scatter.points, [0.02, 0.98], axis=1, keepdims=True).mean(axis=0)
    flat = np.ptp(points[..., 1]) <= 1e-4 * np.ptp(points[..., 0])
    reach = np.quantile(np.abs(points).max(axis=2), 0.98, axis=1)
    points = 90 * points / np.maximum(reach, 1e-9)[:, None, None]
    if flat:
        points[..., 1] = np.random.default_rng(0).uniform(-85, 85, len(scatter.rows))
    return {
        "ks": scatter.ks,
        "frames": points.clip(-100, 100).round().astype(int).reshape(len(scatter.ks), -1).tolist(),
        "colours": [
            {
                "name": name,
                "colour": class_style(style)["color"],
                "rows": np.flatnonzero(styles == style).tolist(),
            }
            for style, name in legend.items()
        ],
        "named": len(legend) <= _MOST_NAMED_COLOURS,
        "flat": bool(flat),
    }
