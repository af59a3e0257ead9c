"""The shuffled-label control: the same ranking and retraining, on labels that mean nothing."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from fsdash.data.dataset import Dataset
from fsdash.data.split import Fold, SplitSettings, make_folds
from fsdash.evaluation.folds import Experiment
from fsdash.evaluation.measures import Scorer
from fsdash.evaluation.pipeline import FoldPipeline
from fsdash.evaluation.sweep import held_rows
from fsdash.progress import Progress

SHUFFLES = 19  # the fewest that can show p = 0.05
_FOLDS = SplitSettings(folds=3, repeats=1)


@dataclass(frozen=True)
class ShuffledControl:
    """Balanced accuracy of the top k, on rows other than the test part."""

    k: int
    real: float
    shuffled: list[float]

    @property
    def p_value(self) -> float:
        return (1 + sum(score >= self.real for score in self.shuffled)) / (1 + len(self.shuffled))

    @property
    def signal(self) -> bool:
        return self.p_value <= 0.05

    @property
    def verdict(self) -> str:
        scores = (
            f"real labels score {self.real:.1%} and {len(self.shuffled)} shuffles "
            f"{min(self.shuffled):.1%} to {max(self.shuffled):.1%} (p = {self.p_value:.2f})"
        )
        return f"The signal is real: {scores}." if self.signal else f"No evidence of signal: {scores}."


def shuffled_control(experiment: Experiment, k: int, progress: Progress) -> ShuffledControl:
    forgetful = Experiment(experiment.dataset, experiment.split, experiment.config)
    split = experiment.split
    # The score needs no test rows, so each task's "fold" is just every other row.
    rows = Fold("control", split.untested, split.validation)
    holdout = None if split.folds else split.validation_folds[0]
    tasks = [(rows, partial(_score, k, holdout, shuffle)) for shuffle in range(SHUFFLES + 1)]
    real, *shuffled = forgetful.all(tasks, progress, "Shuffling the labels")
    return ShuffledControl(k, real, shuffled)


def _score(k: int, holdout: Fold | None, shuffle: int, fit: FoldPipeline, progress: Progress) -> float:
    """Shuffle 0 leaves the labels as they are."""
    dataset, rows = fit.dataset, fit.fold.train
    if shuffle:
        dataset = replace(dataset, y=shuffled_labels(dataset, rows, [fit.seed, shuffle]))
    folds = [holdout] if holdout else make_folds(dataset, rows, _FOLDS, fit.seed)
    fits = (FoldPipeline(dataset, fold, fit.config) for fold in folds)
    predicted = np.concatenate([each.sweep(each.order(progress), [k], progress)[0] for each in fits])
    return float(Scorer.of(dataset, held_rows(folds), 0).score("balanced_accuracy", predicted)[0])


def shuffled_labels(dataset: Dataset, rows: np.ndarray, seed: list[int]) -> np.ndarray:
    """Where each group (or else each clip) has one label they swap labels whole; otherwise rows do."""
    y, random = dataset.y.copy(), np.random.default_rng(seed)
    for names in (dataset.groups, dataset.clips, np.arange(dataset.n_rows)):
        if names is not None:
            _, first, unit = np.unique(names[rows], return_index=True, return_inverse=True)
            if np.array_equal(y[rows][first][unit], y[rows]):
                y[rows] = random.permutation(y[rows][first])[unit]
                break
    return y
