"""The shuffled-label control: the whole procedure again, on labels that mean nothing."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from fsdash.data.dataset import Dataset
from fsdash.data.split import Fold, Split, SplitSettings, eval_rows_of, make_folds
from fsdash.evaluation.folds import Experiment
from fsdash.evaluation.nested_cv import chosen_k
from fsdash.evaluation.pipeline import FoldPipeline
from fsdash.evaluation.sweep import measured_ks, score_curve, sweep_fold
from fsdash.progress import Progress
from fsdash.targets.table import MEASURES

SHUFFLES = 19  # the fewest that can show p = 0.05
_FOLDS = SplitSettings(folds=3, repeats=1)


@dataclass(frozen=True)
class ShuffledControl:
    """Scores on rows other than the test part. Real and shuffled labels each get the k that the rule chooses."""

    measure: str
    k: int  # with the real labels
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
        text = MEASURES[self.measure].text
        scores = (
            f"real labels score {text(self.real)} and {len(self.shuffled)} shuffles "
            f"{text(min(self.shuffled))} to {text(max(self.shuffled))} (p = {self.p_value:.2f})"
        )
        return f"The signal is real: {scores}." if self.signal else f"No evidence of signal: {scores}."

    def fits(self, dataset: Dataset) -> bool:
        return (
            bool(self.shuffled)
            and self.measure in dataset.target.measures
            and 0 <= self.k <= dataset.n_features
        )


def shuffled_control(experiment: Experiment, progress: Progress) -> ShuffledControl:
    split, ks = experiment.split, measured_ks(experiment.main)
    # The score needs no test rows, so each task's "fold" is just every other row.
    rows = Fold("control", split.untested, split.validation)
    tasks = [(rows, partial(_procedure, split, ks, shuffle)) for shuffle in range(SHUFFLES + 1)]
    (k, real), *shuffled = replace(experiment, cache=None).all(tasks, progress, "Shuffling the labels")
    return ShuffledControl(
        experiment.dataset.target.signal_measure, k, real, [score for _, score in shuffled]
    )


def _procedure(
    split: Split, ks: list[int], shuffle: int, whole: FoldPipeline, progress: Progress
) -> tuple[int, float]:
    """Rank, sweep and choose k, which is returned with its score. Shuffle 0 leaves the labels as they are."""
    dataset, rows, config = whole.dataset, whole.fold.train, whole.config
    if config.rule.needs_decoys:  # they are a control of their own, and ten times the work
        config = replace(config, chosen_rule=None)
    if shuffle:
        dataset = replace(dataset, y=shuffled_labels(dataset, rows, [whole.seed, shuffle]))
    folds = make_folds(dataset, rows, _FOLDS, whole.seed) if split.folds else split.validation_folds
    pipelines = [FoldPipeline(dataset, fold, config) for fold in folds]
    parts = [sweep_fold(ks, pipeline, progress) for pipeline in pipelines]
    experiment = Experiment(dataset, split, config)
    experiment.measure = dataset.target.signal_measure
    curve = score_curve(experiment, ks, eval_rows_of(folds), parts)
    k = round(np.median([chosen_k(curve, pipeline, progress) for pipeline in pipelines]))
    return k, curve.at(k).score


def shuffled_labels(dataset: Dataset, rows: np.ndarray, seed: list[int]) -> np.ndarray:
    """Where each group (or else each clip) has one label they swap labels whole; otherwise rows do."""
    y, random = dataset.y.copy(), np.random.default_rng(seed)
    for names in (dataset.groups, dataset.clips, np.arange(dataset.n_rows)):
        if names is not None:
            _, first, group = np.unique(names[rows], return_index=True, return_inverse=True)
            if np.array_equal(y[rows][first][group], y[rows]):
                y[rows] = random.permutation(y[rows][first])[group]
                break
    return y
