"""Validation score against k. No test row is read here."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import partial

import numpy as np

from fsdash.data.split import Fold
from fsdash.evaluation.folds import Experiment
from fsdash.evaluation.measures import Scorer, confusion_matrix, most_confused_pair
from fsdash.evaluation.pipeline import FoldPipeline
from fsdash.progress import Progress

_GRID = (1, 2, 3, 5, 7, 10, 15, 20, 30, 40, 50, 75, 100, 150, 250, 500)
_LARGEST_K = 800
_RESAMPLES = 300  # plenty for a standard error
_RANDOM_DRAWS = 2  # without folds to average over


@dataclass(frozen=True)
class Curve:
    measure: str
    ks: list[int]
    scores: list[float]
    errors: list[float]  # one standard error
    margins: list[float]  # how far below the best each score may be, and still count as its equal
    subset: list[float] | None = None  # size, score and error of the subset, where the method picks one

    def at(self, k: int) -> tuple[float, float]:
        """Score and error, interpolated on a log scale between the measured values of k."""
        place, places = np.log(k), np.log(self.ks)
        return float(np.interp(place, places, self.scores)), float(np.interp(place, places, self.errors))


@dataclass(frozen=True)
class Reference:
    """What any selection is held against."""

    all_score: float  # the baseline, on all features
    ks: list[int]
    random_scores: list[float]
    confused_pair: list[int]


def k_grid(experiment: Experiment) -> list[int]:
    candidates = experiment.main.candidates
    most, least = len(candidates), experiment.config.least_k(candidates)
    ks = range(1, most + 1) if most <= len(_GRID) else [k for k in _GRID if k <= 0.9 * most]
    return sorted({least, *(k for k in ks if k > least), *([most] if most <= _LARGEST_K else [])})


def sweep(experiment: Experiment, progress: Progress) -> Curve:
    """Rank inside each fold, retrain at each k, and score the held rows. Sends the curve so far as `curve`."""
    folds, ks = experiment.split.validation_folds, k_grid(experiment)
    done: dict[int, tuple[np.ndarray, int | None]] = {}
    tasks = [(fold, partial(sweep_fold, ks)) for fold in folds]
    for index, result in experiment.each(tasks, progress, "Scoring each k"):
        done[index] = result
        rows = held_rows([folds[index] for index in sorted(done)])
        predicted, sizes = zip(*(done[index] for index in sorted(done)), strict=True)
        curve = score_curve(experiment, ks, rows, np.hstack(predicted), sizes)
        progress.update(len(done) / len(folds), curve={experiment.config.method: asdict(curve)})
    return curve


def sweep_fold(ks: list[int], fit: FoldPipeline, progress: Progress) -> tuple[np.ndarray, int | None]:
    """Predictions at each k, then, where the method picks a subset, at its size (which is returned too)."""
    order = fit.order(progress.part(0, 0.1))
    size = fit.ranking(progress).subset_size
    return fit.sweep(order, [*ks, size] if size else ks, progress.part(0.1, 1)), size


def score_curve(
    experiment: Experiment,
    ks: list[int],
    rows: np.ndarray,
    predicted: np.ndarray,
    sizes: Sequence[int | None] = (),
) -> Curve:
    scorer, measure = Scorer.of(experiment.dataset, rows, _RESAMPLES), experiment.measure
    resampled = [scorer.score(measure, member) for member in predicted]
    scores, errors = [float(r[0]) for r in resampled], [scorer.error(measure, r) for r in resampled]
    picked = [size for size in sizes if size]
    subset = [round(np.mean(picked)), scores[-1], errors[-1]] if picked else None
    best = resampled[int(np.argmax(scores[: len(ks)]))]
    margins = [scorer.margin(measure, best, other) for other in resampled[: len(ks)]]
    return Curve(measure, ks, scores[: len(ks)], errors[: len(ks)], margins, subset)


def reference(experiment: Experiment, progress: Progress) -> Reference:
    folds, ks, dataset = experiment.split.validation_folds, k_grid(experiment), experiment.dataset
    draws = 1 if len(folds) > 1 else _RANDOM_DRAWS
    tasks = [(fold, partial(_reference_fold, ks, draws)) for fold in folds]
    predicted = np.hstack(experiment.all(tasks, progress, "Scoring random columns"))
    rows = held_rows(folds)
    scored = score_curve(experiment, [0, *ks * draws], rows, predicted)
    random_scores = np.reshape(scored.scores[1:], (draws, -1)).mean(axis=0).tolist()
    pair = most_confused_pair(confusion_matrix(dataset.y[rows], predicted[0], dataset.n_classes))
    return Reference(scored.scores[0], ks, random_scores, pair)


def _reference_fold(ks: list[int], draws: int, fit: FoldPipeline, progress: Progress) -> np.ndarray:
    baseline = fit.baseline(progress.part(0, 0.1).quiet())
    predicted = [baseline.probabilities(fit.inputs(fit.fold.eval_rows), fit.device).argmax(axis=1)[None]]
    random = np.random.default_rng(fit.seed)
    for draw in range(draws):
        part = progress.part(draw / draws, (draw + 1) / draws)
        predicted.append(fit.sweep(random.permutation(fit.candidates), ks, part))
    return np.vstack(predicted)


def held_rows(folds: Sequence[Fold]) -> np.ndarray:
    return np.concatenate([fold.eval_rows for fold in folds])
