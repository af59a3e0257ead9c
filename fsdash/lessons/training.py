"""The contribution curve taking shape, epoch by epoch, with and without the group penalty."""

from dataclasses import dataclass

import numpy as np

from fsdash.charts.theme import Figure, figure, titled
from fsdash.data.samples import sample_arrays
from fsdash.evaluation.pipeline import FoldPipeline
from fsdash.lessons.drawing import TRUTH, bars
from fsdash.lessons.generated import dataset_of, fit_of, halves
from fsdash.lessons.lesson import Choice, Computation, Frame, Lesson, Prediction, Scene
from fsdash.methods.contribution import activation_contribution
from fsdash.network.settings import NetworkSettings
from fsdash.progress import Progress

PENALTIES = ("0", "0.001", "0.01", "0.1")
_EPOCHS, _WIDTH, _BATCH, _RATE = 40, 256, 100, 0.001


@dataclass(frozen=True, eq=False)
class Course:
    kinds: np.ndarray  # what each feature truly is
    scores: np.ndarray  # penalties x epochs (from 0) x features
    accuracy: np.ndarray  # penalties x epochs, on held-out rows

    def noise_level(self, run: int, epoch: int) -> float:
        """The median noise feature's score, as a part of the best feature's."""
        scores = self.scores[run, epoch]
        return float(np.median(scores[self.kinds == "noise"]) / scores.max())


def compute(seed: int, progress: Progress) -> Course:
    planted = sample_arrays("planted")
    dataset = dataset_of(planted["X"], np.unique(planted["class"], return_inverse=True)[1])
    fit = fit_of(dataset, halves(dataset, seed), "contribution", seed)
    runs = [
        _train(fit, float(penalty), progress.part(index / len(PENALTIES), (index + 1) / len(PENALTIES)))
        for index, penalty in enumerate(PENALTIES)
    ]
    kinds = np.array([name.split("_")[0] for name in planted["feature_names"]])
    return Course(kinds, *map(np.array, zip(*runs, strict=True)))


def _train(fit: FoldPipeline, penalty: float, progress: Progress) -> tuple[list[np.ndarray], list[float]]:
    from fsdash.network.model import Network
    from fsdash.network.trainer import Trainer

    network = Network([slice(0, fit.X.shape[1])], [_WIDTH, fit.dataset.n_classes], "relu", fit.seed, "cpu")
    dropout = NetworkSettings().dropout
    trainer = Trainer(
        network,
        fit.X,
        fit.y,
        fit.dataset.target,
        batch=_BATCH,
        seed=fit.seed,
        dropout=dropout,
        penalty=penalty,
    )
    held, truth = fit.inputs(fit.fold.eval_rows), fit.dataset.y[fit.fold.eval_rows]
    scores, accuracy = [], []
    for epoch in range(_EPOCHS + 1):
        progress.update(epoch / _EPOCHS, f"Training with a penalty of {penalty:g}")
        if epoch:
            trainer.run(np.full(len(fit.y) // _BATCH, _RATE), progress)
        scores.append(activation_contribution(fit.X, *network.layers()[0]))
        accuracy.append(float(np.mean(network.outputs(held)[0].argmax(axis=1) == truth)))
    return scores, accuracy


def scene(course: Course, penalty: str) -> Scene:
    run = PENALTIES.index(penalty)
    shares = course.scores / course.scores.sum(axis=2, keepdims=True)
    top = 1.05 * float(shares[[0, run]].max())
    frames = []
    for epoch in range(shares.shape[1]):
        panels = [
            (
                f"{title}: {course.accuracy[i, epoch]:.0%} accurate",
                _curve(shares[i, epoch], course.kinds, top),
            )
            for i, title in ((0, "No penalty"), (run, f"Penalty {penalty}"))
        ]
        readout = (
            f"A typical noise feature scores {course.noise_level(0, epoch):.0%} of the best feature's c+ "
            f"without the penalty, and {course.noise_level(run, epoch):.0%} with it."
        )
        frames.append(Frame(epoch, panels, readout))
    return Scene("epoch", "Epoch", frames, 0, (1, 1))


def _curve(shares: np.ndarray, kinds: np.ndarray, top: float) -> Figure:
    order = np.argsort(-shares)
    traces = []
    for kind, colour in TRUTH.items():
        ranks = np.flatnonzero(kinds[order] == kind)
        traces.append(bars(ranks + 1, shares[order][ranks].round(4), kind.title(), colour, width=0.85))
    x = titled("Features, best first", range=[0, len(order) + 1], showgrid=False)
    y = titled("Share of all c+", range=[0, top], tickformat=".0%", hoverformat=".1%")
    return figure(traces, x=x, y=y, barmode="overlay")


LESSON = Lesson(
    "Training",
    "Where does the contribution curve come from?",
    "Press Play. How soon do the useful features reach the front? Which penalty flattens the "
    "grey tail, and what becomes of the redundant features?",
    Prediction("Without a penalty, the scores of noise features", ("fall to zero", "stay high"), "stay high"),
    "Ordinary training leaves noise features near their random starting weights, so they keep a high score. "
    "The group penalty drives them down, and a knee appears.",
    (Choice("penalty", "Penalty", NetworkSettings.controls()["penalty"].help, PENALTIES[1:], "0.01"),),
    scene,
    Computation(Course, compute),
)
