"""Near-copies and XOR: two ways to fool a score that is given once, or to one feature at a time."""

from dataclasses import dataclass

import numpy as np

from fsdash.charts.theme import GREEN, GREY, PALETTE, Figure, faded, figure, marker_line, named_axis, titled
from fsdash.lessons.drawing import BARE, PERCENT, bars, class_dots
from fsdash.lessons.generated import dataset_of, fit_of, halves
from fsdash.lessons.lesson import Choice, Computation, Frame, Lesson, Prediction, Scene
from fsdash.progress import Progress

PROBLEMS = ("Near-copies", "XOR")
RIVALS = {"anova": "ANOVA", "contribution": "c+", "pruning": "Pruning"}
KS = tuple(range(1, 11))
NOISE = "·"
_ROWS, _FEATURES, _COPIES, _SHOWN = 2000, 40, 4, 240
_COLOURS = {"P": PALETTE[6], "Q": GREEN, "R": PALETTE[3], NOISE: GREY}


@dataclass(frozen=True, eq=False)
class Rankings:
    """Each array's first axis is the problem."""

    points: np.ndarray  # some rows of two telling features
    y: np.ndarray
    ranked: np.ndarray  # methods x ranks: the signal that the feature there carries
    accuracy: np.ndarray  # methods x ks, on held-out rows


def _near_copies(random: np.random.Generator) -> tuple[np.ndarray, np.ndarray, list[str]]:
    signals = random.normal(size=(_ROWS, 3))
    copies = np.repeat(signals, _COPIES, axis=1) + 0.03 * random.normal(size=(_ROWS, 3 * _COPIES))
    return copies, signals @ [1.6, 1.1, 0.8] > 0, [name for name in "PQR" for _ in range(_COPIES)]


def _xor(random: np.random.Generator) -> tuple[np.ndarray, np.ndarray, list[str]]:
    sides = random.choice([-1, 1], size=(_ROWS, 2))
    return sides + 0.4 * random.normal(size=sides.shape), sides.prod(axis=1) > 0, ["P", "Q"]


def compute(seed: int, progress: Progress) -> Rankings:
    random, problems = np.random.default_rng(seed), []
    for index, make in enumerate((_near_copies, _xor)):
        telling, y, names = make(random)
        y, extra = y.astype(int), _FEATURES - len(names)
        # Shuffled, as a tie goes to the earlier column.
        columns = random.permutation(_FEATURES)
        dataset = dataset_of(np.hstack([telling, random.normal(size=(_ROWS, extra))])[:, columns], y)
        signals, fold = np.array(names + [NOISE] * extra)[columns], halves(dataset, seed)
        ranked, accuracy = [], []
        for turn, (method, title) in enumerate(RIVALS.items()):
            progress.update((index + turn / len(RIVALS)) / len(PROBLEMS), f"{PROBLEMS[index]}: {title}")
            fit = fit_of(dataset, fold, method, seed)
            order = fit.order(progress.quiet())
            ranked.append(signals[order])
            accuracy.append(
                (fit.sweep(order, KS, progress.quiet()).argmax(axis=2) == y[fold.eval_rows]).mean(axis=1)
            )
        problems.append((telling[:_SHOWN, :2], y[:_SHOWN], ranked, accuracy))
    return Rankings(*map(np.array, zip(*problems, strict=True)))


def scene(rankings: Rankings, data: str) -> Scene:
    index = PROBLEMS.index(data)
    title, axes, story = (
        (
            "Two copies of P",
            ("P", "Another P"),
            f"The class depends on P, Q and R, and each comes in {_COPIES} copies.",
        ),
        ("Useful only together", ("P", "Q"), "The class is whether P and Q have the same sign."),
    )[index]
    points = class_dots(rankings.points[index], rankings.y[index], size=5)
    cloud = figure(points, x=titled(axes[0], **BARE), y=titled(axes[1], **BARE))
    ranked, frames = rankings.ranked[index], []
    for k, accuracy in zip(KS, rankings.accuracy[index].T, strict=True):
        panels = [
            (title, cloud),
            (f"Each method's ranking, with the top {k} kept", _tiles(ranked[:, : max(KS)], k)),
            ("Accuracy on unseen rows", _accuracies(accuracy)),
        ]
        found = (
            f"{method} has {', '.join(sorted(set(row[:k]) - {NOISE})) or 'only noise'}"
            for method, row in zip(RIVALS.values(), ranked, strict=True)
        )
        frames.append(Frame(k, panels, f"{story} Grey is noise. {'; '.join(found)}."))
    return Scene("keep", "Features kept", frames, 4, (1, 2.1, 1))


def _tiles(ranked: np.ndarray, k: int) -> Figure:
    row, rank = np.indices(ranked.shape).reshape(2, -1)
    signals, kept = ranked.ravel().tolist(), (rank < k).tolist()
    colours = [faded(_COLOURS[signal], 1 if on else 0.2) for signal, on in zip(signals, kept, strict=True)]
    tiles = bars([0.88] * len(row), row, "", colours, base=(rank + 0.56).tolist(), orientation="h", width=0.5)
    tiles |= {"text": signals, "textposition": "inside", "insidetextanchor": "middle", "hoverinfo": "skip"}
    tiles |= {"textfont": {"size": 17, "color": ["white" if on else GREY for on in kept]}, "textangle": 0}
    x = titled("Rank", range=[0.5, ranked.shape[1] + 0.55], dtick=1, showgrid=False)
    y = named_axis(list(RIVALS.values()), downwards=True)
    return figure([tiles], x=x, y=y, barmode="overlay", shapes=[marker_line(k + 0.5)])


def _accuracies(accuracy: np.ndarray) -> Figure:
    trace = bars(accuracy, range(len(accuracy)), "", "#5B6673", orientation="h", width=0.5, hoverinfo="skip")
    trace |= {
        "text": list(RIVALS.values()),
        "texttemplate": "%{text} %{x:.0%}",
        "textposition": "inside",
        "textfont": {"size": 17, "color": "white"},
    }
    x = titled("50% is a coin toss", range=[0, 1.02], dtick=0.5, **PERCENT)
    return figure([trace], x=x, y=named_axis(list(RIVALS.values()), downwards=True) | BARE)


LESSON = Lesson(
    "Copies and XOR",
    "When are the best features not the best set?",
    "How many features does each method need before it holds P, Q and R? Then switch to XOR: why does ANOVA "
    "miss P and Q?",
    Prediction(
        "Two features that are useless alone",
        ("are useless together", "can be useful together"),
        "can be useful together",
    ),
    "One-shot scores rank copies side by side, and ANOVA misses features that only work together. Pruning "
    "retrains after each cut, so a copy is soon dropped.",
    (Choice("data", "Data", "Which trap is laid among the noise features.", PROBLEMS, PROBLEMS[0]),),
    scene,
    Computation(Rankings, compute),
)
