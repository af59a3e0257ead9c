"""What each kept feature does: its effect, its score alone, what is lost without it, and what could replace it."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from fsdash.data.dataset import Dataset
from fsdash.data.preparation import NUMERIC, PRESENT
from fsdash.data.split import eval_rows_of
from fsdash.data.stratify import sample_rows
from fsdash.evaluation.folds import Experiment
from fsdash.evaluation.pipeline import FoldPipeline
from fsdash.evaluation.profile import most_correlated, with_label
from fsdash.progress import Progress
from fsdash.selection.selection import Selection
from fsdash.validation import are_indices

MOST_DESCRIBED, MOST_RETRAINED = 500, 40
_MOST_ROWS, _ENOUGH_SCORED_ROWS = 5_000, 2_000
_SUBSTITUTE = 0.7  # the least correlation


@dataclass(frozen=True)
class Member:
    feature: int
    direction: str  # such as "Higher → malignant"
    effect: float  # as the target measures one
    missing: list[float]  # the share of missing values in each group of the target's legend
    substitutes: list[tuple[int, float]]  # features outside the panel, with their correlation
    alone: float | None = None
    lost_without: float | None = None


@dataclass(frozen=True)
class Panel:
    """Effects and missing values are from the rows that did the selecting, so effects are optimistic."""

    measure: str
    members: list[Member]  # best first
    groups: list[str]  # what `missing` is counted in
    scored_on_selecting_rows: bool  # under cross-validation, `alone` and `lost_without` are optimistic too

    def fits(self, dataset: Dataset) -> bool:
        named = [feature for each in self.members for feature, _ in [(each.feature, 1), *each.substitutes]]
        return (
            self.measure in dataset.target.measures
            and are_indices(named, dataset.n_features)
            and all(len(each.missing) == len(self.groups) for each in self.members)
        )


def describe_panel(experiment: Experiment, selection: Selection, progress: Progress) -> Panel:
    main, dataset, features = experiment.main, experiment.dataset, selection.features[:MOST_DESCRIBED]
    rows = sample_rows(dataset.strata, main.fold.train, _MOST_ROWS, main.seed)
    styles, legend = dataset.target.legend(dataset.y[rows])
    correlated = most_correlated(dataset, main.preparation, rows, features, selection.features)
    scores, members = _retrained(experiment, selection.features, progress), []
    values, y = dataset.cells(rows, features), dataset.y[rows]
    for place, feature in enumerate(features.tolist()):
        missing = np.isnan(values[:, place])
        members.append(
            Member(
                feature,
                *_effect(main, feature, values[:, [place]], y),
                [float(missing[styles == style].mean()) for style in legend],
                [(other, strength) for other, strength in correlated[place] if abs(strength) >= _SUBSTITUTE],
                *(scores[place] if scores else ()),
            )
        )
    return Panel(experiment.measure, members, list(legend.values()), bool(experiment.split.folds))


def _effect(pipeline: FoldPipeline, feature: int, values: np.ndarray, y: np.ndarray) -> tuple[str, float]:
    """A feature with several inputs is described by the one that says most."""
    dataset, preparation = pipeline.dataset, pipeline.preparation.only([feature])
    X = replace(preparation, source=0 * preparation.source).transform(values)
    X = (X - X.mean(axis=0)) / np.maximum(X.std(axis=0), 1e-9)
    best = int(np.abs(X.T @ dataset.target.residuals(y)).max(axis=1).argmax())
    level, levels = int(preparation.level[best]), dataset.categories.get(dataset.feature_names[feature], [])
    goes_with, size = dataset.target.effect(-X[:, best] if level == PRESENT else X[:, best], y)
    goes_with = with_label(dataset.label, goes_with)
    return f"{ {NUMERIC: 'Higher', PRESENT: 'Missing'}.get(level) or levels[level] } → {goes_with}", size


def _retrained(experiment: Experiment, features: np.ndarray, progress: Progress) -> list[tuple[float, float]]:
    """Each feature's score alone, and what the panel loses without it. Empty for a large panel."""
    if not 0 < (k := len(features)) <= MOST_RETRAINED:
        return []
    folds = experiment.split.folds_holding(_ENOUGH_SCORED_ROWS)
    # In the panel written twice, every run of k - 1 leaves out one feature.
    runs = [(0, k), *((i, i + 1) for i in range(k)), *((i + 1, i + k) for i in range(k))]
    work = partial(_sweep, np.tile(features, 2), runs)
    outputs = np.hstack(experiment.all([(fold, work) for fold in folds], progress, "Scoring each feature"))
    scorer = experiment.dataset.scorer(eval_rows_of(folds), 0)
    whole, *scores = (float(scorer.score(experiment.measure, member)[0]) for member in outputs)
    return [(alone, whole - without) for alone, without in zip(scores[:k], scores[k:], strict=True)]


def _sweep(
    features: np.ndarray, runs: list[tuple[int, int]], pipeline: FoldPipeline, progress: Progress
) -> np.ndarray:
    return pipeline.sweep_runs(features, runs, progress)
