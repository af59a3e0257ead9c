"""Charts of what a model's probabilities and a selection's false discoveries come to."""

from collections.abc import Sequence

import numpy as np

from fsdash.charts.cutoff import drawn_ranks, k_axis
from fsdash.charts.theme import (
    BLUE,
    GREEN,
    GREY,
    PERCENT,
    RED,
    Figure,
    band,
    figure,
    line,
    marker_line,
    text,
    titled,
)
from fsdash.evaluation.thresholds import OperatingPoint, Reliability, Roc
from fsdash.selection.decoys import Decoys


def _share_axis(title: str) -> dict[str, object]:
    return titled(title, range=[-0.02, 1.02], tickformat=PERCENT, hoverformat=".1%")


def _diagonal(name: str) -> dict[str, object]:
    return line([0, 1], [0, 1], name, GREY, dash="dot", hoverinfo="skip")


def reliability_chart(reliability: Reliability, positive: str | None) -> Figure:
    """Without a positive class, it is of the most probable one."""
    bars = [
        line([across] * 2, ends, "", BLUE, hoverinfo="skip") | {"line": {"color": BLUE, "width": 1}}
        for across, ends in zip(reliability.predicted, reliability.ends().T, strict=True)
    ]
    dots = line(reliability.predicted, reliability.observed, "", BLUE, markers=True)
    dots |= {"marker": {"color": BLUE, "size": 9}, "customdata": reliability.rows.round().tolist()}
    dots["hovertemplate"] = "%{customdata} rows: given %{x}, observed %{y}<extra></extra>"
    name = "the likeliest class" if positive is None else text(positive, 20)
    x, y = _share_axis(f"Probability given to {name}"), _share_axis("Share that were of that class")
    return figure([_diagonal("Perfect"), *bars, dots], x=x, y=y, showlegend=False)


def roc_chart(roc: Roc, point: OperatingPoint | None = None) -> Figure:
    traces = [
        band(*roc.band(), BLUE),
        _diagonal("Chance"),
        line(1 - roc.specificities, roc.sensitivities, "", BLUE, hoverinfo="skip"),
    ]
    if point:
        dot = line([1 - point.specificity.value], [point.sensitivity.value], "", RED, mode="markers")
        traces.append(dot | {"marker": {"color": RED, "size": 12}})
    return figure(traces, x=_share_axis("1 − specificity"), y=_share_axis("Sensitivity"), showlegend=False)


def trade_off_chart(points: Sequence[OperatingPoint], positive: str) -> Figure:
    thresholds = [point.threshold for point in points]
    traces = [
        line(
            thresholds,
            [getattr(point, name).value for point in points],
            name.title(),
            colour,
            hoverinfo="skip",
        )
        for name, colour in (("sensitivity", BLUE), ("specificity", GREEN))
    ]
    x = titled(f"Threshold on the probability of {text(positive, 20)}", range=[-0.02, 1.02])
    return figure(traces, x=x, y=_share_axis(""))


def false_discovery_chart(decoys: Decoys, k: int) -> Figure:
    ranks = drawn_ranks(len(decoys.ahead))
    trace = line(ranks, np.minimum(decoys.false_shares[ranks - 1], 1), "", BLUE, markers=len(ranks) <= 60)
    trace["hovertemplate"] = "Of the top %{x}: %{y}<extra></extra>"
    y = _share_axis("Share that could be chance")
    return figure([trace], x=k_axis(len(decoys.ahead)), y=y, shapes=[marker_line(k)] if k else [])
