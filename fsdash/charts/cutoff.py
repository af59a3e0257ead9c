"""Charts whose horizontal axis is k, the number of features kept."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from fsdash.charts.theme import (
    BLUE,
    GREY,
    PALETTE,
    Figure,
    band,
    faded,
    figure,
    line,
    marker_line,
    score_axis,
    titled,
)
from fsdash.evaluation.stability import Stability
from fsdash.evaluation.sweep import Reference
from fsdash.methods.table import METHODS
from fsdash.selection.curve import Curve
from fsdash.targets.scoring import Measure

LOG_AXIS_FROM = 150  # features
_DENSE_POINTS, _SPARSE_POINTS = 300, 300


def method_colour(method: str) -> str:
    return PALETTE[list(METHODS).index(method) % len(PALETTE)]


def drawn_ranks(count: int) -> np.ndarray:
    """The ranks, from 1, that stand for a long sorted curve: every early one, then ever fewer."""
    spread = np.geomspace(1, count, _SPARSE_POINTS).round(), np.linspace(1, count, _SPARSE_POINTS).round()
    return np.unique(np.concatenate([np.arange(1, min(count, _DENSE_POINTS) + 1), *spread])).astype(int)


def k_axis(count: int, log: bool | None = None) -> dict[str, Any]:
    if log is None:
        log = count >= LOG_AXIS_FROM
    if not log:
        return titled(
            "Features kept (k)",
            type="linear",
            range=[0, count * 1.02 + 0.3],
            tickformat=",d",
            **_whole(count),
        )
    steps = (1, 2, 5) if count < 2_000 else (1,)  # more labels would not fit side by side
    ticks = [step * 10**power for power in range(7) for step in steps if step * 10**power <= count]
    span = [-0.04, math.log10(count) + 0.04]
    return titled("Features kept (k), log scale", type="log", range=span, tickvals=ticks, tickformat=",d")


def _whole(count: int) -> dict[str, int]:
    return {"dtick": 1} if count < 12 else {}


def score_chart(
    sorted_scores: np.ndarray, method: str, k: int | None = None, floor: float | None = None
) -> Figure:
    """`floor` is the score that noise reaches."""
    ranks, colour, name = drawn_ranks(len(sorted_scores)), method_colour(method), METHODS[method].score_name
    trace = line(ranks, sorted_scores[ranks - 1], name, colour, markers=len(ranks) <= 100, showlegend=False)
    trace |= {"fill": "tozeroy", "fillcolor": faded(colour, 0.14)}
    trace["hovertemplate"] = "Rank %{x}: %{y:.3g}<extra></extra>"
    shapes = [marker_line(k)] if k else []
    if floor is not None:
        across = {"xref": "paper", "x0": 0, "x1": 1, "yref": "y", "y0": floor, "y1": floor}
        above = floor < sorted_scores.max() / 2
        label = {"text": "Noise floor", "textposition": "end", "yanchor": "bottom" if above else "top"}
        shapes.append(marker_line(0, dash="dash") | across | {"label": label})
    return figure([trace], x=k_axis(len(sorted_scores)), y=titled(name, rangemode="tozero"), shapes=shapes)


def curve_chart(
    curves: Mapping[str, Curve],
    reference: Reference | None,
    measure: Measure,
    count: int,
    k: int | None = None,
    banded: str | None = None,
) -> Figure:
    """Validation score against k for each method; the `banded` one shows its standard error."""
    traces = []
    for method, curve in curves.items():
        colour, title = method_colour(method), METHODS[method].title
        if method == banded:
            low, high = np.clip(curve.scores + np.outer([-1, 1], curve.errors), measure.least, measure.most)
            traces.append(band(curve.ks, low, high, colour))
        if curve.subset:
            point = line(curve.subset[:1], curve.subset[1:2], title, colour, mode="markers")
            traces.append(point | {"marker": {"color": colour, "size": 13, "symbol": "star"}})
        if not curve.subset or method == banded:
            traces.append(
                line(curve.ks, curve.scores, title, colour, markers=True, showlegend=not curve.subset)
            )
    if reference:
        everything = reference.beside(curves.get(banded or ""), count)
        traces.append(line(reference.ks, reference.random_scores, "Random columns", GREY, dash="dot"))
        traces.append(line([1, count], [everything] * 2, "All features", GREY, dash="dash"))
    y = score_axis(f"Validation {measure.name}", measure, **({} if traces else {"range": [0, 1]}))
    return figure(traces, x=k_axis(count), y=y, shapes=[marker_line(k)] if k else [], showlegend=True)


def top_range(curves: Sequence[Curve]) -> list[float] | None:
    """The scores near the best, where curves that have levelled off differ."""
    if not curves:
        return None
    scores, errors = np.hstack([[curve.scores, curve.errors] for curve in curves])
    error = max(errors[scores.argmax()], 0.002)
    return [scores.max() - max(0.12 * np.ptp(scores), 4 * error), scores.max() + 2 * error]


def stability_chart(stability: Stability, count: int, k: int) -> Figure:
    trace = line(stability.ks, stability.index, "Stability", BLUE, markers=True)
    y = titled("Stability index", range=[min([0, *stability.index]) - 0.03, 1.03])
    return figure([trace], x=k_axis(count), y=y, shapes=[marker_line(k)] if k else [])
