"""Validation score against k. No test row is read here."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from fsdash.data.dataset import Dataset
from fsdash.data.split import eval_rows_of
from fsdash.evaluation.comparison import details_of, tested
from fsdash.evaluation.folds import Experiment
from fsdash.evaluation.pipeline import FoldPipeline
from fsdash.progress import Progress
from fsdash.selection.curve import Curve, Point, are_ks
from fsdash.selection.table import RULES
from fsdash.validation import are_indices

_GRID = (*range(1, 11), 12, 15, 20, 25, 30, 40, 50, 75, 100, 150, 250, 500)
_RANDOM_GRID = (1, 2, 3, 5, 10, 20, 50, 100, 250)  # that curve is smooth, and only a backdrop
_LARGEST_K = 800
_RESAMPLES = 300  # plenty for a standard error
_RANDOM_DRAWS = 2  # without folds to average over


@dataclass(frozen=True)
class Reference:
    """What any selection is compared with."""

    all_score: float  # of the same model on all features
    ks: list[int]
    random_scores: list[float]
    confused_pair: list[int]  # of classes

    def beside(self, curve: Curve | None, count: int) -> float:
        """The score of all `count` features. A curve that reaches them has measured it too, and must agree."""
        return curve.scores[-1] if curve and curve.ks[-1] == count else self.all_score

    def fits(self, dataset: Dataset) -> bool:
        return are_ks(self.ks, dataset, self.random_scores) and are_indices(
            self.confused_pair, dataset.n_classes
        )


class Swept(NamedTuple):
    outputs: np.ndarray  # at each k, and then at the subset's size
    subset_k: int | None  # where the method picks a subset


def measured_ks(pipeline: FoldPipeline) -> list[int]:
    """Where blocks are kept whole, the grid counts blocks."""
    if not pipeline.config.blocks:
        return k_grid(pipeline)
    ends = pipeline.evidence(Progress()).block_ends.tolist()
    return sorted({ends[min(count, len(ends)) - 1] for count in _GRID})


def k_grid(pipeline: FoldPipeline) -> list[int]:
    most = len(pipeline.candidates)
    least = max(1, int(np.isin(pipeline.candidates, pipeline.config.pinned).sum()))
    ks = range(1, most + 1) if most <= len(_GRID) else [k for k in _GRID if k <= 0.8 * most]
    return sorted({least, *(k for k in ks if k > least), *([most] if most <= _LARGEST_K else [])})


def sweep(experiment: Experiment, progress: Progress) -> Curve:
    """Rank inside each fold, retrain at each k, and score its other rows. Sends the curve so far as `curve`."""
    folds, ks = experiment.split.validation_folds, measured_ks(experiment.main)
    done: dict[int, Swept] = {}
    tasks = [(fold, partial(sweep_fold, ks)) for fold in folds]
    for index, result in experiment.each(tasks, progress, "Scoring each k"):
        done[index] = result
        rows = eval_rows_of([folds[index] for index in sorted(done)])
        curve = score_curve(experiment, ks, rows, [done[index] for index in sorted(done)])
        progress.update(len(done) / len(folds), curve={experiment.config.method: asdict(curve)})
    return curve


def sweep_fold(ks: list[int], pipeline: FoldPipeline, progress: Progress) -> Swept:
    evidence = pipeline.evidence(progress.part(0, 0.1))
    size = evidence.ranking.subset_size and RULES["subset"].select(evidence).k
    ks = [evidence.cut(k).k for k in ks]
    return Swept(pipeline.sweep(evidence.order, [*ks, size] if size else ks, progress.part(0.1, 1)), size)


def score_curve(experiment: Experiment, ks: list[int], rows: np.ndarray, parts: Sequence[Swept]) -> Curve:
    """`rows` are those of all the parts, in turn."""
    scorer, measure = experiment.validation_scorer(rows, _RESAMPLES), experiment.measure
    resampled = [scorer.score(measure, member) for member in np.hstack([part.outputs for part in parts])]
    scores, errors = [float(r[0]) for r in resampled], [scorer.error(measure, r) for r in resampled]
    sizes = [part.subset_k for part in parts if part.subset_k]
    subset = Point(round(np.mean(sizes)), scores[-1], errors[-1]) if sizes else None
    best = resampled[int(np.argmax(scores[: len(ks)]))]
    margins = [scorer.margin(measure, best, other) for other in resampled[: len(ks)]]
    return Curve(measure, ks, scores[: len(ks)], errors[: len(ks)], margins, subset)


def reference(experiment: Experiment, progress: Progress) -> Reference:
    folds, grid, dataset = experiment.split.validation_folds, k_grid(experiment.main), experiment.dataset
    whole = [k for k in grid if k == len(experiment.main.candidates)]
    ks = [k for k in grid if k not in whole and k in (grid[0], *_RANDOM_GRID, grid[-1])]
    draws = 1 if len(folds) > 1 else _RANDOM_DRAWS
    tasks = [(fold, partial(_reference_fold, ks, draws)) for fold in folds]
    outputs = np.hstack(experiment.all(tasks, progress, "Scoring random columns"))
    scorer = experiment.validation_scorer(eval_rows_of(folds), 0)
    everything, *random = (float(scorer.score(experiment.measure, member)[0]) for member in outputs)
    pair = details_of(dataset, folds, outputs[0]).confused_pair if dataset.class_names else []
    scores = np.reshape(random, (draws, -1)).mean(axis=0).tolist()
    return Reference(everything, ks + whole, scores + [everything] * len(whole), pair)


def _reference_fold(ks: list[int], draws: int, pipeline: FoldPipeline, progress: Progress) -> np.ndarray:
    random = np.random.default_rng(pipeline.seed)
    outputs = [tested(pipeline, pipeline.inputs_of(pipeline.candidates), progress.part(0, 0.3)).outputs[None]]
    for draw in range(draws if ks else 0):
        part = progress.part(0.3 + 0.7 * draw / draws, 0.3 + 0.7 * (draw + 1) / draws)
        outputs.append(pipeline.sweep(random.permutation(pipeline.candidates), ks, part))
    return np.vstack(outputs)
