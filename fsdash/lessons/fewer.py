"""Why select at all: useless features let a model memorise its rows."""

from dataclasses import dataclass

import numpy as np

from fsdash.charts.theme import GREEN, GREY, Figure, figure, line, marker_line, named_axis, titled
from fsdash.data.split import MAIN, Fold
from fsdash.evaluation.pipeline import FitConfig, FoldPipeline
from fsdash.lessons.drawing import PERCENT, ranked_bars, tag
from fsdash.lessons.generated import shifted
from fsdash.lessons.lesson import Choice, Computation, Frame, Lesson, Prediction, Scene
from fsdash.progress import Progress

SIZES = ("100", "300", "1000")
KS = (1, 2, 3, 5, 10, 20, 50, 100, 200, 500)
USEFUL, _UNSEEN, _SHOWN = 5, 2_000, 30
_ROWS = {"Training rows": GREY, "Unseen rows": GREEN}


@dataclass(frozen=True, eq=False)
class Fits:
    scores: np.ndarray  # sizes x features, best first
    useful: np.ndarray  # likewise
    accuracy: np.ndarray  # sizes x (training, unseen) x ks


def compute(seed: int, progress: Progress) -> Fits:
    dataset, rounds = shifted(_UNSEEN + int(SIZES[-1]), KS[-1], USEFUL, 1.1, seed), []
    for index, size in enumerate(SIZES):
        progress.update(index / len(SIZES), f"Training on {size} rows")
        parts = _UNSEEN + np.arange(int(size)), np.arange(_UNSEEN)
        fit = FoldPipeline(dataset, Fold(MAIN, *parts), FitConfig("anova", model="linear", seed=seed))
        ranking, accuracy = fit.ranking(progress.quiet()), []
        for k in KS:
            inputs = fit.inputs_of(ranking.order[:k])
            model = fit.train(inputs, progress.quiet())
            accuracy.append(
                [np.mean(model.outputs(inputs(rows)).argmax(1) == dataset.y[rows]) for rows in parts]
            )
        rounds.append((ranking.scores[ranking.order], ranking.order < USEFUL, np.transpose(accuracy)))
    return Fits(*map(np.array, zip(*rounds, strict=True)))


def scene(fits: Fits, rows: str) -> Scene:
    index, frames = SIZES.index(rows), []
    for place, k in enumerate(KS):
        panels = [
            ("Accuracy of a linear model", _curves(fits.accuracy[index], place)),
            (
                f"The best {_SHOWN} of {KS[-1]} features",
                ranked_bars(fits.scores[index, :_SHOWN], fits.useful[index, :_SHOWN], k),
            ),
        ]
        seen, unseen = fits.accuracy[index, :, place]
        found = int(fits.useful[index, :k].sum())
        readout = (
            f"Kept: {found} useful and {k - found} noise. The model gets {seen:.0%} of its {int(rows):,} training "
            f"rows right, and {unseen:.0%} of unseen rows."
        )
        frames.append(Frame(k, panels, readout))
    return Scene("kept", "Features kept", frames, USEFUL, (1.2, 1))


def _curves(accuracy: np.ndarray, place: int) -> Figure:
    """Drawn only as far as the slider, so that the rest can be predicted."""
    traces, words = [], []
    for (name, colour), scores, shift in zip(_ROWS.items(), accuracy, (15, -15), strict=True):
        traces.append(line(range(place + 1), scores[: place + 1], name, colour, markers=True, hoverinfo="y"))
        words.append(tag(place, scores[place], f"<b>{scores[place]:.0%}</b>", colour, yshift=shift))
    x = named_axis([str(k) for k in KS]) | titled("Features kept")
    y = PERCENT | {"range": [0.45, 1.08], "tickvals": [0.5, 0.75, 1]}
    return figure(traces, x=x, y=y, shapes=[marker_line(place)], annotations=words)


LESSON = Lesson(
    "Why select",
    "Why not keep every feature?",
    f"Only {USEFUL} of {KS[-1]} features tell the classes apart. Drag to the right, and watch the two lines "
    "part. Do more training rows close the gap?",
    Prediction("With all 500 features, accuracy on unseen rows is", ("higher", "the same", "lower"), "lower"),
    "Noise features let a model memorise its rows, so it does worse on new ones. More rows help, but a few "
    "good features do better still, and cost less to measure.",
    (
        Choice(
            "rows", "Training rows", "How many rows the ranking and the model learn from.", SIZES, SIZES[0]
        ),
    ),
    scene,
    Computation(Fits, compute),
)
