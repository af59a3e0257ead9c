"""The selection against its alternatives, on rows that nothing was fitted on."""

from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from fsdash.data.dataset import Dataset
from fsdash.data.split import Fold
from fsdash.evaluation.folds import Experiment
from fsdash.evaluation.measures import Scorer, confusion_matrix
from fsdash.evaluation.pipeline import FoldPipeline, Model
from fsdash.evaluation.projection import principal_components
from fsdash.evaluation.sweep import held_rows
from fsdash.progress import Progress

ARMS = ("all", "selected", "pca", "random", "bottom")
_CURVE_POINTS = 200


@dataclass(frozen=True, eq=False)
class Comparison:
    """`arms` maps each of ARMS (and "nested", for a hand-set k under nested folds) to:

    measures, difference (from "all"): measure -> [value, low, high]; weights; seconds_an_epoch; inputs;
    confusion; clip_accuracy and clip_confusion where there are clips; curves, by positive class, for two classes.
    """

    k: int
    selected: list[int]  # best first
    measure: str
    arms: dict[str, dict[str, Any]]
    pca_lead: list[float]  # PCA minus the selection, in `measure`: value, low, high
    signal: bool  # whether all features or the selection clearly beat chance
    chance: float  # of balanced accuracy
    rows: int
    units: int | None
    nested_ks: list[int] | None
    k_by_fold: bool  # whether each fold used its own k

    def title(self, arm: str) -> str:
        k = "k" if self.k_by_fold else self.k
        return {
            "all": "All features",
            "selected": f"Top {k}",
            "nested": "Top k, chosen in each fold",
            "pca": f"PCA, {k if self.k_by_fold else self.arms['pca']['inputs']} components",
            "random": f"Random {k}",
            "bottom": f"Bottom {k}",
        }[arm]


class Outcome(NamedTuple):
    probabilities: np.ndarray
    weights: int
    seconds_an_epoch: float
    inputs: int


def compare(
    experiment: Experiment,
    k: int,
    progress: Progress,
    nested_ks: list[int] | None = None,
    k_by_fold: bool = False,
) -> Comparison:
    folds, dataset, measure = experiment.split.test_folds, experiment.dataset, experiment.measure
    own_ks: list[int | None] = [*nested_ks] if nested_ks else [None] * len(folds)
    works = [
        partial(_fold_arms, own or k, None) if k_by_fold else partial(_fold_arms, k, own) for own in own_ks
    ]
    by_fold = experiment.all(list(zip(folds, works, strict=True)), progress, "Retraining and testing")
    rows = held_rows(folds)
    scorer = Scorer.of(dataset, rows)
    scores, arms = {}, {}
    for arm in by_fold[0]:
        outcomes = [fold[arm] for fold in by_fold]
        probabilities = np.vstack([outcome.probabilities for outcome in outcomes])
        scores[arm] = scorer.measures(probabilities)
        arms[arm] = {
            "measures": {name: scorer.interval(name, values) for name, values in scores[arm].items()},
            "difference": {
                name: scorer.resampled_interval(v - scores["all"][name]) for name, v in scores[arm].items()
            },
            "weights": round(np.median([outcome.weights for outcome in outcomes])),
            "inputs": round(np.median([outcome.inputs for outcome in outcomes])),
            "seconds_an_epoch": float(np.median([outcome.seconds_an_epoch for outcome in outcomes])),
            **describe_predictions(dataset, folds, probabilities),
        }
    honest = [
        scores[arm]["balanced_accuracy"] for arm in ("all", "nested" if "nested" in arms else "selected")
    ]
    lead = scorer.resampled_interval(scores["pca"][measure] - scores["selected"][measure])
    return Comparison(
        k=k,
        selected=experiment.main.order(progress.quiet())[:k].tolist(),
        measure=measure,
        arms=arms,
        pca_lead=[value or 0.0 for value in lead],
        signal=any(map(scorer.beats_chance, honest)),
        chance=scorer.chance,
        rows=len(np.unique(rows)),
        units=None if dataset.split_groups is None else scorer.n_units,
        nested_ks=nested_ks,
        k_by_fold=k_by_fold,
    )


def _fold_arms(k: int, nested_k: int | None, fit: FoldPipeline, progress: Progress) -> dict[str, Outcome]:
    held, watched, quiet = fit.fold.eval_rows, fit.fold.early_stop_rows, progress.quiet()

    def outcome(model: Model, X: np.ndarray) -> Outcome:
        return Outcome(model.probabilities(X, fit.device), model.weights, model.seconds_an_epoch, X.shape[1])

    order = fit.order(quiet)
    selections = {
        "selected": order[:k],
        "nested": order[:nested_k] if nested_k else None,
        "random": np.random.default_rng([fit.seed, 1]).permutation(fit.candidates)[:k],
        "bottom": order[-k:],
    }
    arms = {"all": outcome(fit.baseline(quiet), fit.inputs(held))}
    for index, (arm, features) in enumerate(selections.items()):
        if features is not None:
            arms[arm] = outcome(fit.retrain(features, quiet), fit.inputs(held, features))
        progress.update((index + 1) / 5)
    project = principal_components(fit, k)
    model = fit.train(
        project(fit.fold.train), None if watched is None else project(watched), fit.config.small, quiet
    )
    arms["pca"] = outcome(model, project(held))
    return {arm: arms[arm] for arm in (*ARMS[:2], "nested", *ARMS[2:]) if arm in arms}


def describe_predictions(dataset: Dataset, folds: list[Fold], probabilities: np.ndarray) -> dict[str, Any]:
    """The confusion matrix, and the vote by clip and two-class curves where they apply."""
    rows, repeats = held_rows(folds), folds[-1].repeat + 1
    y, predicted = dataset.y[rows], probabilities.argmax(axis=1)
    described: dict[str, Any] = {"confusion": confusion_matrix(y, predicted, dataset.n_classes) / repeats}
    if dataset.clips is not None:
        repeat = np.concatenate([np.full(len(fold.eval_rows), fold.repeat) for fold in folds])
        clip = np.unique(dataset.clips[rows], return_inverse=True)[1] * repeats + repeat
        truth, voted = majority_vote(clip, y, probabilities)
        described["clip_accuracy"] = float(np.mean(truth == voted))
        described["clip_confusion"] = confusion_matrix(truth, voted, dataset.n_classes) / repeats
    if dataset.n_classes == 2 and len(np.unique(y)) == 2:
        described["curves"] = [
            _two_class_curves(y == positive, probabilities[:, positive]) for positive in (0, 1)
        ]
    return described


def majority_vote(
    clip: np.ndarray, y: np.ndarray, probabilities: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each clip's label, and the class that most of its rows got. A tie goes to the more probable class."""
    _, first, clip = np.unique(clip, return_index=True, return_inverse=True)
    votes = np.zeros((len(first), probabilities.shape[1]))
    np.add.at(votes, (clip, probabilities.argmax(axis=1)), 1)
    np.add.at(votes, clip, probabilities / (2 * len(clip)))
    return y[first], votes.argmax(axis=1)


def _two_class_curves(positive: np.ndarray, score: np.ndarray) -> dict[str, Any]:
    from sklearn.metrics import average_precision_score, precision_recall_curve, roc_curve

    def thinned(*lines: np.ndarray) -> np.ndarray:
        # Evenly along the line, not by threshold, so that a rare class keeps its detail.
        length = np.cumsum(np.abs(np.diff(lines, prepend=0)).sum(axis=0))
        kept = np.searchsorted(length, np.linspace(0, length[-1], _CURVE_POINTS))
        return np.array(lines)[:, np.unique([*np.minimum(kept, len(length) - 1), len(length) - 1])]

    precision, recall, _ = precision_recall_curve(positive, score)
    return {
        "roc": thinned(*roc_curve(positive, score)[:2]),
        "precision_recall": thinned(recall, precision),
        "average_precision": float(average_precision_score(positive, score)),
        "prevalence": float(positive.mean()),
    }
