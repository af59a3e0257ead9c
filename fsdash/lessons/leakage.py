"""Leakage: selecting before splitting "finds" high accuracy in pure noise."""

from dataclasses import dataclass

import numpy as np

from fsdash.charts.theme import GREEN, GREY, RED, Figure, band, figure, line, marker_line, named_axis, titled
from fsdash.data.split import MAIN, NO_ROWS, Fold, SplitSettings, make_folds
from fsdash.lessons.drawing import BARE, PERCENT, class_dots, tag
from fsdash.lessons.generated import dataset_of, fit_of
from fsdash.lessons.lesson import Choice, Computation, Frame, Lesson, Prediction, Scene
from fsdash.progress import Progress

WIDTHS = ("100", "1000", "10000")
KS = (1, 2, 3, 5, 10, 15, 20, 30, 50, 75, 100)
_ROWS = 120
# Three standard errors. Folds teach and test on the same rows, which about doubles a coin's variance.
LUCK = 3 * np.sqrt(2 * 0.25 / _ROWS)
_WAYS = {"Select, then split": RED, "Split, then select": GREEN}


@dataclass(frozen=True, eq=False)
class Trial:
    y: np.ndarray  # of the rows in use, then of as many fresh ones
    accuracy: np.ndarray  # widths x (leaky, honest) x ks, by cross-validation
    blend: np.ndarray  # widths x ks x rows: the leaky selection's features, averaged to favour class B


def compute(seed: int, progress: Progress) -> Trial:
    random = np.random.default_rng(seed)
    y, used = np.arange(2 * _ROWS) % 2, np.arange(_ROWS)
    noise = random.normal(size=(len(y), int(WIDTHS[-1])))
    accuracy, blend = np.zeros((len(WIDTHS), len(_WAYS), len(KS))), []
    for index, width in enumerate(WIDTHS):
        dataset = dataset_of(noise[:, : int(width)], y)
        # The mistake: every row's label shapes this order, so no row is left to test it.
        leaked = fit_of(dataset, Fold(MAIN, used, NO_ROWS), "anova", seed).order(progress.quiet())
        folds = make_folds(dataset, used, SplitSettings(repeats=2), seed)
        for turn, fold in enumerate(folds):
            progress.update((index + turn / len(folds)) / len(WIDTHS), f"Searching {width} noise features")
            fit = fit_of(dataset, fold, "anova", seed)
            for way, order in enumerate((leaked, fit.order(progress.quiet()))):
                right = fit.sweep(order, KS, progress.quiet()).argmax(axis=2) == y[fold.eval_rows]
                accuracy[index, way] += right.mean(axis=1) / len(folds)
        chosen = dataset.X[:, leaked[: max(KS)]]
        towards_b = np.sign((2 * y[used] - 1) @ chosen[used])
        blend.append([chosen[:, :k] @ towards_b[:k] / np.sqrt(k) for k in KS])
    return Trial(y, accuracy, np.array(blend))


def scene(trial: Trial, features: str) -> Scene:
    index, frames = WIDTHS.index(features), []
    for place, k in enumerate(KS):
        leaky, honest = trial.accuracy[index, :, place]
        panels = [
            (
                f"Cross-validated accuracy on {int(features):,} noise features",
                _curves(trial.accuracy[index], place),
            ),
            (f"The {k} picked before splitting, averaged", _strips(trial.blend[index, place], trial.y)),
        ]
        readout = (
            f"Selecting first reports {leaky:.0%}, splitting first {honest:.0%}. The truth is 50%. With only "
            f"{_ROWS} rows an honest estimate lands anywhere in the grey band, high or low, by luck."
        )
        frames.append(Frame(k, panels, readout))
    return Scene("k", "Features kept", frames, 3, (1.15, 1))


def _curves(accuracy: np.ndarray, place: int) -> Figure:
    ends, words = [-1, len(KS)], []
    traces = [
        band(ends, [0.5 - LUCK] * 2, [0.5 + LUCK] * 2, GREY),
        line(ends, [0.5, 0.5], "Coin toss", GREY, dash="dash", hoverinfo="skip"),
    ]
    for (way, colour), scores, shift in zip(_WAYS.items(), accuracy, (15, -15), strict=True):
        traces.append(line(range(place + 1), scores[: place + 1], way, colour, markers=True, hoverinfo="y"))
        words.append(tag(place, scores[place], f"<b>{scores[place]:.0%}</b>", colour, yshift=shift))
    x = named_axis([str(k) for k in KS]) | titled("Features kept")
    y = PERCENT | {"range": [0.2, 1.1], "tickvals": [0.25, 0.5, 0.75, 1]}
    return figure(traces, x=x, y=y, shapes=[marker_line(place)], annotations=words)


def _strips(blend: np.ndarray, y: np.ndarray) -> Figure:
    row = np.arange(len(y))
    height = row // _ROWS + 0.6 * (row % _ROWS / _ROWS - 0.5)
    strips = named_axis(["Rows used", "Fresh rows"], downwards=True)
    x = titled("← A    B →", range=[-7, 7], **BARE)
    return figure(
        class_dots(np.column_stack([blend, height]), y, size=7), x=x, y=strips, shapes=[marker_line(0)]
    )


LESSON = Lesson(
    "Leakage",
    "Can you find a pattern in pure noise?",
    "Nothing here predicts the class. How high can you push the upper line? With 100 features, why does "
    "keeping all of them cure it?",
    Prediction(
        "Selecting before splitting, accuracy on noise can reach", ("55%", "70%", "over 90%"), "over 90%"
    ),
    "Among enough features, some match the labels by luck. If test rows help to pick them, the test repeats "
    "that luck. Split first and select inside each fold, as fsdash does.",
    (
        Choice(
            "features",
            "Noise features",
            "How many random columns there are to pick from.",
            WIDTHS,
            WIDTHS[-1],
        ),
    ),
    scene,
    Computation(Trial, compute),
)
