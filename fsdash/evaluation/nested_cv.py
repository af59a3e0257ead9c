"""Repeating the cutoff rule inside each fold, so that its score is not optimistic."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from fsdash.data.dataset import Dataset
from fsdash.data.split import NO_ROWS, SHARES, Fold, Split, SplitSettings, divide, make_folds, shortfall
from fsdash.evaluation.decoys import rank_with_decoys
from fsdash.evaluation.folds import Experiment
from fsdash.evaluation.pipeline import FitConfig, FoldPipeline
from fsdash.evaluation.significance import with_significance
from fsdash.evaluation.sweep import measured_ks, score_curve, sweep, sweep_fold
from fsdash.progress import Progress
from fsdash.selection.curve import Curve, are_ks


@dataclass(frozen=True)
class NestedChoice:
    ks: list[int]  # one an outer fold, each chosen without that fold's rows

    def fits(self, dataset: Dataset) -> bool:
        return bool(self.ks) and are_ks(self.ks, dataset, least=0)


def validation_curve(dataset: Dataset, config: FitConfig, progress: Progress) -> Curve:
    """For callers whose rows are all training rows."""
    rows, shares = np.arange(dataset.n_rows), [SHARES[0], 1 - SHARES[0]]
    train, validation = divide(dataset, rows, shares, config.seed)
    split = Split(train, validation, NO_ROWS, [], "")
    if shortfall(dataset, train, validation):
        split = Split(
            rows, NO_ROWS, NO_ROWS, make_folds(dataset, rows, SplitSettings(repeats=1), config.seed), ""
        )
    return sweep(Experiment(dataset, split, config), progress)


def nested_choice(experiment: Experiment, progress: Progress) -> NestedChoice:
    outer, message = experiment.split.folds, "Choosing k inside each fold"
    curves = _inner_curves(experiment, progress, message) if experiment.config.rule.needs_curve else {}
    tasks = [(fold, partial(chosen_k, curves.get(fold))) for fold in outer]
    return NestedChoice(experiment.all(tasks, progress.quiet() if curves else progress, message))


def chosen_k(curve: Curve | None, pipeline: FoldPipeline, progress: Progress) -> int:
    rule, curve = pipeline.config.rule, curve and with_significance(curve, pipeline, progress)
    decoys = rank_with_decoys(pipeline, progress) if rule.needs_decoys else None
    return rule.select(pipeline.evidence(progress.quiet(), curve, decoys)).k


def _inner_curves(experiment: Experiment, progress: Progress, message: str) -> dict[Fold, Curve]:
    inner, ks, curves = experiment.split.inner_folds(), measured_ks(experiment.main), {}
    # Inner fits are used once, so they are not stored.
    swept = replace(experiment, cache=None).all(
        [(fold, partial(sweep_fold, ks)) for fold in inner], progress, message
    )
    for fold in experiment.split.folds:
        rows, parts = [], []
        for candidate, part in zip(inner, swept, strict=True):
            outside = ~np.isin(candidate.eval_rows, fold.eval_rows)
            if candidate.repeat == fold.repeat and not outside.all():
                rows.append(candidate.eval_rows[outside])
                parts.append(part._replace(outputs=part.outputs[:, outside]))
        curves[fold] = score_curve(experiment, ks, np.concatenate(rows), parts)
    return curves
