"""Choosing k without a person, and scoring that choice without flattering it."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from fsdash.data.dataset import Dataset
from fsdash.data.split import NO_ROWS, SHARES, Split, SplitSettings, make_folds, shortfall
from fsdash.data.stratify import stratified_split
from fsdash.evaluation.cutoff import within_one_error
from fsdash.evaluation.folds import Experiment
from fsdash.evaluation.pipeline import FitConfig, FoldPipeline
from fsdash.evaluation.sweep import k_grid, score_curve, sweep, sweep_fold
from fsdash.progress import Progress


@dataclass(frozen=True)
class NestedChoice:
    ks: list[int]  # one an outer fold, each chosen without that fold's rows


def auto_k(dataset: Dataset, config: FitConfig, progress: Progress) -> int:
    """The one-standard-error k, for callers whose rows are all training rows."""
    rows = np.arange(dataset.n_rows)
    train, validation = stratified_split(
        dataset.y, dataset.split_groups, rows, [SHARES[0], 1 - SHARES[0]], config.seed
    )
    split = Split(train, validation, NO_ROWS, [], "")
    if shortfall(dataset, train, validation):
        split = Split(
            rows, NO_ROWS, NO_ROWS, make_folds(dataset, rows, SplitSettings(repeats=1), config.seed), ""
        )
    return within_one_error(sweep(Experiment(dataset, split, config), progress))


def nested_choice(experiment: Experiment, progress: Progress) -> NestedChoice:
    outer, message = experiment.split.folds, "Choosing k inside each fold"
    if experiment.main.ranking(progress.quiet()).subset_size:
        return NestedChoice(experiment.all([(fold, _subset_size) for fold in outer], progress, message))
    inner, ks = experiment.split.inner_folds(), k_grid(experiment)
    # Inner fits are used once, so they are not stored.
    forgetful = Experiment(experiment.dataset, experiment.split, experiment.config)
    swept = forgetful.all([(fold, partial(sweep_fold, ks)) for fold in inner], progress, message)
    chosen = []
    for fold in outer:
        rows, predicted = [], []
        for candidate, (predictions, _) in zip(inner, swept, strict=True):
            outside = ~np.isin(candidate.eval_rows, fold.eval_rows)
            if candidate.repeat == fold.repeat and not outside.all():
                rows.append(candidate.eval_rows[outside])
                predicted.append(predictions[:, outside])
        chosen.append(
            within_one_error(score_curve(experiment, ks, np.concatenate(rows), np.hstack(predicted)))
        )
    return NestedChoice(chosen)


def _subset_size(fit: FoldPipeline, progress: Progress) -> int:
    return fit.ranking(progress).subset_size or 1
