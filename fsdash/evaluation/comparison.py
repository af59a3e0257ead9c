"""The selection against its alternatives, with one kind of model, on rows that nothing was fitted on."""

from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from fsdash.data.dataset import Dataset
from fsdash.data.split import Fold, eval_rows_of
from fsdash.evaluation.folds import Experiment
from fsdash.evaluation.pipeline import FoldPipeline, Inputs
from fsdash.evaluation.projection import principal_components
from fsdash.methods.table import METHODS
from fsdash.progress import Progress
from fsdash.selection.curve import are_ks
from fsdash.selection.selection import Selection
from fsdash.targets.class_details import ClassDetails
from fsdash.targets.scoring import Interval
from fsdash.targets.table import Details
from fsdash.validation import are_indices
from fsdash.wording import spread

ARMS = {
    "all": "All features",
    "selected": "Top {}",
    "nested": "Whole procedure ({} kept)",
    "pinned": "The {} pinned alone",
    "pca": "PCA, {} components",
    "random": "Random {}",
    "bottom": "Bottom {}",
    "baseline": "Baseline network, all features",
}
_OPTIONAL_ARMS = {"nested", "pinned", "baseline"}
# The lead over chance that counts as signal: 1% of noise for each of two arms. Under cross-validation each row
# both teaches and tests, which can double the variance.
_SIGNAL_ERRORS = 2.33


@dataclass(frozen=True, eq=False)
class ArmResult:
    ks: list[int]  # the features, or components, that it had in each fold
    measures: dict[str, Interval | None]
    difference: dict[str, Interval | None]  # from all features
    weights: int  # this and the next are medians over the folds
    seconds_an_epoch: float
    details: Details

    @property
    def clip_accuracy(self) -> float | None:
        return self.details.clip_accuracy if isinstance(self.details, ClassDetails) else None


@dataclass(frozen=True, eq=False)
class Comparison:
    """Under nested folds "selected" keeps this k in every fold, and "nested" lets each fold's rule choose."""

    k: int
    selected: list[int]  # best first
    measure: str
    arms: dict[str, ArmResult]
    pca_lead: Interval | None  # PCA minus the selection, in `measure`
    signal: bool  # whether all features or the selection clearly beat chance
    chance: float  # of the target's signal measure
    rows: int
    groups: int | None
    device: str  # in words
    added: Interval | None = None  # the selection minus its pinned features alone, in `measure`

    def details(self, arm: str) -> Any:
        """For code that knows the kind of label."""
        return self.arms[arm].details

    def title(self, arm: str) -> str:
        ks = self.arms[arm].ks
        is_screened = arm == "baseline" and ks != self.arms["all"].ks
        title = ("Baseline network, {} screened features" if is_screened else ARMS[arm]).format(spread(ks))
        return title.removesuffix("s") if arm == "pca" and set(ks) == {1} else title

    def fits(self, dataset: Dataset) -> bool:
        target = dataset.target
        return (
            self.measure in target.measures
            and set(ARMS) - _OPTIONAL_ARMS <= set(self.arms) <= set(ARMS)
            and (self.added is None or "pinned" in self.arms)
            and are_ks([self.k], dataset, least=0)
            and are_indices(self.selected, dataset.n_features)
            and all(
                arm.ks
                and set(arm.measures) == set(arm.difference) == set(target.measures)
                and isinstance(arm.details, target.details_type)
                and arm.details.fits(target.n_outputs)
                for arm in self.arms.values()
            )
        )


class Outcome(NamedTuple):
    outputs: np.ndarray
    k: int
    weights: int
    seconds_an_epoch: float


def compare(
    experiment: Experiment, selection: Selection, progress: Progress, nested_ks: list[int] | None = None
) -> Comparison:
    from fsdash.network.device import describe_device

    folds, dataset, measure = experiment.split.test_folds, experiment.dataset, experiment.measure
    pinned = 0 < selection.evidence.n_pinned < selection.k
    works = [
        partial(_fold_arms, selection.k, pinned, nested_ks[i] if nested_ks else None)
        for i in range(len(folds))
    ]
    by_fold = experiment.all(list(zip(folds, works, strict=True)), progress, "Retraining and testing")
    rows = eval_rows_of(folds)
    scorer = dataset.scorer(rows)
    outputs, scores, arms = {}, {}, {}
    for arm in by_fold[0]:
        parts, ks, weights, seconds = zip(*(fold[arm] for fold in by_fold), strict=True)
        outputs[arm] = np.vstack(parts)
        scores[arm] = own = {name: scorer.score(name, outputs[arm]) for name in scorer.measures}
        arms[arm] = ArmResult(
            list(ks),
            {name: scorer.interval(name, own[name]) for name in own},
            {name: scorer.difference(name, own[name], scores["all"][name]) for name in own},
            round(np.median(weights)),
            float(np.median(seconds)),
            details_of(dataset, folds, outputs[arm]),
        )
    honest, needed = (
        ("all", "nested" if nested_ks else "selected"),
        _SIGNAL_ERRORS * (2**0.5 if nested_ks else 1),
    )
    return Comparison(
        k=selection.k,
        selected=selection.features.tolist(),
        measure=measure,
        arms=arms,
        pca_lead=scorer.difference(measure, scores["pca"][measure], scores["selected"][measure]),
        signal=any(scorer.beats_chance(outputs[arm], needed) for arm in honest),
        chance=dataset.target.chance(dataset.y[rows]),
        rows=len(np.unique(rows)),
        groups=None if dataset.split_groups is None else scorer.n_groups,
        added=scorer.difference(measure, scores["selected"][measure], scores["pinned"][measure])
        if pinned
        else None,
        device=describe_device(experiment.main.device),
    )


def _fold_arms(
    k: int, pinned: bool, nested_k: int | None, pipeline: FoldPipeline, progress: Progress
) -> dict[str, Outcome]:
    quiet, candidates = progress.quiet(), pipeline.candidates
    evidence = pipeline.evidence(quiet)
    selection = evidence.cut(k)
    features = {
        "all": candidates,
        "selected": selection.features,
        "nested": None if nested_k is None else evidence.cut(nested_k).features,
        "random": np.random.default_rng([pipeline.seed, 1]).permutation(candidates)[: selection.k],
        "bottom": selection.bottom,
        "pinned": evidence.cut(0).features if pinned else None,
    }
    arms, known = {}, {}
    for arm, chosen in features.items():
        if chosen is not None:
            if (same := frozenset(chosen.tolist())) not in known:
                known[same] = tested(pipeline, pipeline.inputs_of(chosen), quiet)._replace(k=len(chosen))
            arms[arm] = known[same]
        progress.update(len(arms) / len(ARMS))
    arms["pca"] = tested(pipeline, principal_components(pipeline, selection.k), quiet)
    if METHODS[pipeline.config.method].reads_baseline:
        arms["baseline"] = tested_baseline(pipeline, quiet)
    return {arm: arms[arm] for arm in ARMS if arm in arms}


def tested(pipeline: FoldPipeline, inputs: Inputs, progress: Progress) -> Outcome:
    model, X = pipeline.train(inputs, progress), inputs(pipeline.fold.eval_rows)
    return Outcome(model.outputs(X), X.shape[1], model.weights, model.seconds_an_epoch)


def tested_baseline(pipeline: FoldPipeline, progress: Progress) -> Outcome:
    baseline, X = pipeline.baseline(progress), pipeline.inputs(pipeline.fold.eval_rows, pipeline.shortlist)
    return Outcome(
        baseline.outputs(X), len(pipeline.shortlist), baseline.weights, baseline.seconds / baseline.epochs
    )


def details_of(dataset: Dataset, folds: list[Fold], outputs: np.ndarray) -> Any:
    rows, target = eval_rows_of(folds), dataset.target
    clips = None if dataset.clips is None else dataset.clips[rows]
    return target.details_type.of(dataset.y[rows], target.link(outputs), repeats_of(folds), clips)


def repeats_of(folds: list[Fold]) -> np.ndarray:
    return np.concatenate([np.full(len(fold.eval_rows), fold.repeat) for fold in folds])
