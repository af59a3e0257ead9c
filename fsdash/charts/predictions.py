"""Pictures of a model's predictions against the labels: some for each kind of label."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, singledispatch
from typing import Any

import numpy as np

from fsdash.charts.comparison import confusion_chart
from fsdash.charts.theme import BLUE, GREY, ORANGE, RED, Figure, figure, line, score_axis, text, titled
from fsdash.data.dataset import Dataset
from fsdash.targets.class_details import ClassDetails
from fsdash.targets.number import NumberDetails
from fsdash.targets.scoring import Measure
from fsdash.targets.survival import RISK_GROUPS, SurvivalDetails, kaplan_meier

_RISK_COLOURS = dict(zip(RISK_GROUPS, (BLUE, ORANGE, RED), strict=True))
_MOST_STEPS = 400


@dataclass(frozen=True)
class Picture:
    name: str  # of its file
    title: str
    build: Callable[[], Figure]
    caption: str


@singledispatch
def pictures(details: Any, dataset: Dataset) -> list[Picture]:
    raise NotImplementedError


@pictures.register
def _of_classes(details: ClassDetails, dataset: Dataset) -> list[Picture]:
    return [
        Picture(
            "clip-" * (unit == "clip") + "confusion",
            "Confusion" + " by clip" * (unit == "clip"),
            partial(confusion_chart, matrix, dataset.class_names),
            f"{unit.title()}s, shaded by their share of the true class.",
        )
        for unit, matrix in details.confusions.items()
    ]


@pictures.register
def _of_numbers(details: NumberDetails, dataset: Dataset) -> list[Picture]:
    observed, predicted = details.observed, details.predicted
    names = [f"{word} {text(dataset.label)}" for word in ("Predicted", "Observed")]
    return [
        Picture(
            "predicted",
            "Observed against predicted",
            partial(_points, predicted, observed, 1, *names),
            "A perfect model would lie on the dotted line.",
        ),
        Picture(
            "residuals",
            "Residuals",
            partial(_points, predicted, observed - predicted, 0, names[0], "Observed less predicted"),
            "A bend means that something is missed, and a funnel that errors grow with the label.",
        ),
    ]


@pictures.register
def _of_survival(details: SurvivalDetails, dataset: Dataset) -> list[Picture]:
    caption = "Kaplan-Meier curves of thirds by predicted risk. Under the axis: the rows still at risk."
    return [
        Picture("survival", "Survival by risk group", partial(_survival, details, dataset.label), caption)
    ]


def _points(x: np.ndarray, y: np.ndarray, slope: int, across: str, up: str) -> Figure:
    dots = line(x, y, "Rows", BLUE, mode="markers")
    dots["marker"] |= {"size": 5 if len(x) > 400 else 7, "opacity": 0.55}
    ends = np.array([x.min(), x.max()])
    ideal = line(ends, slope * ends, "Perfect", GREY, dash="dot", hoverinfo="skip")
    return figure([dots, ideal], x=titled(across), y=titled(up), showlegend=False)


def _survival(details: SurvivalDetails, label: str) -> Figure:
    traces, counts, last = [], [], details.y[:, 0].max()
    ticks = _round_ticks(last)
    for place, (name, y) in enumerate(details.groups().items()):
        times, shares = kaplan_meier(y)
        shown = np.unique(np.linspace(0, len(times) - 1, _MOST_STEPS).round().astype(int))
        traces.append(line([0, *times[shown]], [1, *shares[shown]], name, _RISK_COLOURS[name]))
        traces[-1]["line"]["shape"] = "hv"
        counts += [
            {
                "x": tick,
                "y": 0,
                "yshift": -62 - 17 * place,
                "yref": "paper",
                "text": f"{(y[:, 0] >= tick).sum():,}",
                "yanchor": "middle",
                "showarrow": False,
                "font": {"color": _RISK_COLOURS[name]},
            }
            for tick in ticks
        ]
    x = titled(text(label), tickvals=ticks, range=[-0.04 * last, 1.04 * last], automargin=False)
    y_axis = score_axis("Without the event", Measure("share", ""), range=[0, 1.02])
    return figure(traces, x=x, y=y_axis, annotations=counts, margin={"l": 10, "r": 16, "t": 28, "b": 110})


def _round_ticks(last: float) -> list[float]:
    power = 10 ** np.floor(np.log10(last / 6))
    step = next(each * power for each in (1, 2, 5, 10) if last / (each * power) <= 6)
    ticks = (float(f"{each:.6g}") for each in np.arange(0, last, step))
    return [int(tick) if tick.is_integer() else tick for tick in ticks]
