"""Charts of test scores."""

from collections.abc import Sequence

import numpy as np

from fsdash.charts.theme import (
    BLUE,
    GREY,
    PALETTE,
    Figure,
    figure,
    heat_map,
    line,
    marker_line,
    named_axis,
    score_axis,
    titled,
)
from fsdash.evaluation.comparison import Comparison
from fsdash.evaluation.control import ShuffledControl
from fsdash.targets.table import MEASURES

ARM_COLOURS = dict(
    zip(("selected", "pca", "all", "bottom", "random", "nested", "baseline", "pinned"), PALETTE, strict=False)
)
_MOST_LABELLED_CLASSES = 12


def interval_chart(comparison: Comparison, measure: str) -> Figure:
    traces, about = [], MEASURES[measure]
    for place, (arm, results) in enumerate(comparison.arms.items()):
        if interval := results.measures[measure]:
            (value, low, high), colour = interval, ARM_COLOURS[arm]
            bar = line([low, high], [place] * 2, "", colour, markers=True, hoverinfo="skip")
            dot = line([value], [place], "", colour, mode="markers+text", text=[about.text(value)])
            dot |= {
                "marker": {"color": colour, "size": 12},
                "textposition": "top center",
                "cliponaxis": False,
            }
            dot["hovertemplate"] = (
                f"{about.text(value)} ({about.text(low)} to {about.text(high)})<extra></extra>"
            )
            traces += [bar, dot]
    everything = comparison.arms["all"].measures[measure]
    return figure(
        traces,
        x=score_axis(f"Test {about.name}, with its 95% interval", about),
        y=named_axis([comparison.title(arm) for arm in comparison.arms], downwards=True, longest=40),
        shapes=[] if everything is None else [marker_line(everything.value)],
        showlegend=False,
    )


def confusion_chart(confusion: np.ndarray, classes: Sequence[str]) -> Figure:
    """Shaded by each true class's share, so that a rare class counts as much as a common one."""
    shares = confusion / np.maximum(confusion.sum(axis=1, keepdims=True), 1e-9)
    counts = [[f"{round(count, 1):g}" if count else "" for count in row] for row in confusion.tolist()]
    chart = heat_map(
        shares, classes, classes, ".0%", counts if len(classes) <= _MOST_LABELLED_CLASSES else None, 1
    )
    chart["layout"]["xaxis"] |= titled("Predicted")
    chart["layout"]["yaxis"] |= titled("True")
    return chart


def two_class_chart(comparison: Comparison, positive: int, kind: str) -> Figure:
    """`kind` is "roc" or "precision_recall"."""
    traces = []
    for arm, results in comparison.arms.items():
        both, auc = comparison.details(arm).curves, results.measures["auc"]
        assert both and auc
        curves = both[positive]
        area = auc.value if kind == "roc" else curves.average_precision
        across, up = getattr(curves, kind)
        traces.append(line(across, up, f"{comparison.title(arm)} ({area:.2f})", ARM_COLOURS[arm]))
    chance = [0, 1] if kind == "roc" else [curves.prevalence] * 2
    traces.append(line([0, 1], chance, "Chance", GREY, dash="dot", showlegend=False))
    x, y = ("False positive rate", "True positive rate") if kind == "roc" else ("Recall", "Precision")
    corner = (
        {"x": 1, "xanchor": "right"} if kind == "roc" else {"x": 0}
    )  # the one that the curves leave empty
    legend = corner | {"y": 0, "yanchor": "bottom", "font": {"size": 11}}
    return figure(traces, x=titled(x, range=[-0.01, 1.01]), y=titled(y, range=[0, 1.02]), legend=legend)


def control_chart(control: ShuffledControl) -> Figure:
    shuffled = line(control.shuffled, [1] * len(control.shuffled), "Shuffled labels", GREY, mode="markers")
    real = line([control.real], [0], "Real labels", BLUE, mode="markers")
    shuffled["marker"] |= {"size": 11, "opacity": 0.6}
    real["marker"] |= {"size": 13}
    x = score_axis(f"Validation {MEASURES[control.measure].name} at the chosen k", MEASURES[control.measure])
    return figure(
        [real, shuffled], x=x, y=named_axis(["Real labels", "Shuffled"], downwards=True), showlegend=False
    )
