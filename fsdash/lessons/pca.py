"""Selection against PCA: the direction of most variance need not be the useful one."""

from dataclasses import dataclass

import numpy as np

from fsdash.charts.theme import GREEN, PALETTE, Figure, class_style, faded, figure, titled
from fsdash.evaluation.pipeline import FoldPipeline
from fsdash.evaluation.projection import principal_components
from fsdash.lessons.drawing import BARE, bars, class_dots, label, tag
from fsdash.lessons.generated import dataset_of, fit_of, halves
from fsdash.lessons.lesson import Computation, Frame, Lesson, Prediction, Scene
from fsdash.progress import Progress

ANGLES = tuple(range(0, 91, 10))
_ROWS, _SENSORS, _SHOWN = 800, 8, 240
_BINS = np.linspace(-3, 3, 21)
_WAYS = {"PCA": PALETTE[6], "Selection": GREEN}


@dataclass(frozen=True, eq=False)
class Contest:
    """On the held-out rows. PCA comes before selection."""

    y: np.ndarray
    plane: np.ndarray  # angles x rows x 2: the sensors' shared direction, and the lone feature
    kept: np.ndarray  # angles x 2 x rows: the one number that each way keeps
    accuracy: np.ndarray  # angles x 2
    selected: np.ndarray  # a feature for each angle; the lone one is the last


def compute(seed: int, progress: Progress) -> Contest:
    random = np.random.default_rng(seed)
    y = np.arange(_ROWS) % 2
    background, lone, own = (random.normal(size=(_ROWS, width)) for width in (1, 1, _SENSORS))
    rounds = []
    for index, angle in enumerate(np.radians(ANGLES)):
        progress.update(index / len(ANGLES), "Projecting, selecting and training")
        apart = 1.7 * (2 * y[:, None] - 1)
        sensors = background + np.cos(angle) * apart + 1.5 * own
        dataset = dataset_of(np.hstack([sensors, lone + np.sin(angle) * apart]), y)
        fit = fit_of(dataset, halves(dataset, seed), "anova", seed)
        rounds.append(_contest(fit, progress.quiet()))
    return Contest(y[fit.fold.eval_rows], *map(np.array, zip(*rounds, strict=True)))


def _contest(fit: FoldPipeline, progress: Progress) -> tuple[np.ndarray, list[np.ndarray], list[float], int]:
    best, held = fit.evidence(progress).cut(1).features, fit.fold.eval_rows
    kept, accuracy = [], []
    for reduce in (principal_components(fit, 1), lambda rows: fit.inputs(rows, best)):
        model = fit.train(reduce, progress)
        values = reduce(held)
        kept.append(values[:, 0])
        accuracy.append(float(np.mean(model.outputs(values).argmax(axis=1) == fit.dataset.y[held])))
    X = fit.inputs(held)
    plane = np.column_stack([X[:, :_SENSORS].sum(axis=1) / np.sqrt(_SENSORS), X[:, _SENSORS]])
    return plane, kept, accuracy, int(best[0])


def scene(contest: Contest) -> Scene:
    frames = []
    for index, angle in enumerate(ANGLES):
        kept, accuracy = contest.kept[index], contest.accuracy[index]
        panels = [
            (
                "Nine features, and the direction that each way keeps",
                _cloud(contest.plane[index], kept, contest.y),
            )
        ]
        panels += [
            (f"{way}: {score:.0%} accurate", _histogram(values, contest.y, colour))
            for (way, colour), values, score in zip(_WAYS.items(), kept, accuracy, strict=True)
        ]
        chosen = "the lone feature" if contest.selected[index] == _SENSORS else "a single noisy sensor"
        readout = (
            f"Each keeps one number a row. PCA blends the {_SENSORS} sensors, which vary together. "
            f"Selection looks at the labels, and takes {chosen}."
        )
        frames.append(Frame(angle, panels, readout))
    return Scene("angle", "Turn the classes", frames, ANGLES[-1], (2, 1, 1), unit="°")


def _cloud(plane: np.ndarray, kept: np.ndarray, y: np.ndarray) -> Figure:
    traces = class_dots(plane[:_SHOWN], y[:_SHOWN])
    arrows, words = [], []
    for (way, colour), values, length in zip(_WAYS.items(), kept, (4.6, 2.7), strict=True):
        # The weights that this way puts on the two drawn directions.
        direction = np.linalg.lstsq(plane, values)[0]
        right, up = (direction * length / np.linalg.norm(direction) * np.sign(direction.sum())).tolist()
        # With heads, or it would be taken for a border between the classes.
        style = {"showarrow": True, "arrowside": "end+start", "arrowcolor": colour, "arrowwidth": 3}
        heads = {"arrowhead": 2, "startarrowhead": 2, "axref": "x", "ayref": "y"}
        arrows.append(label(right, up, "", ax=-right, ay=-up, **style, **heads))
        words.append(tag(right, up, way, colour, yshift=19 if way == "PCA" else -19 if up < 1 else 12))
    x = titled("What the eight sensors share", range=[-5.5, 5.5])
    up_axis = titled("The lone feature", range=[-3.3, 3.3], scaleanchor="x")
    return figure(traces, x=x, y=up_axis, annotations=arrows + words)


def _histogram(values: np.ndarray, y: np.ndarray, axis_colour: str) -> Figure:
    # A component's sign is arbitrary, and would flip from frame to frame.
    values = values * np.sign(values[y == 1].mean() - values[y == 0].mean())
    traces = []
    for code in (0, 1):
        counts = np.histogram(values[y == code], _BINS)[0]
        colour = faded(class_style(code)["color"], 0.65)
        traces.append(bars((_BINS[1:] + _BINS[:-1]) / 2, counts, "", colour, hoverinfo="skip"))
    x = titled("Place along its arrow", showgrid=False, showline=True, linecolor=axis_colour, linewidth=4)
    return figure(traces, x=x, y=BARE | {"range": [0, 65]}, barmode="overlay", bargap=0.05, showlegend=False)


LESSON = Lesson(
    "PCA",
    "Is the direction of most variance the useful one?",
    "Turn the classes from 90° down to 0°. How little does PCA's arrow move? At what angle does PCA start to "
    "win, and why?",
    Prediction(
        "Keeping one number a row, PCA beats selection", ("always", "sometimes", "never"), "sometimes"
    ),
    "PCA never sees the labels: it keeps what varies most, useful or not. It wins when many features share "
    "the signal, but it still needs all of them measured.",
    (),
    scene,
    Computation(Contest, compute),
)
