"""The stored results about the kept features and their model, put together for a reader."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from fsdash.data.dataset import Dataset
from fsdash.evaluation.held_out import HeldOut
from fsdash.evaluation.profile import with_label
from fsdash.evaluation.thresholds import Reliability, Roc
from fsdash.study import steps
from fsdash.study.snapshot import Snapshot

STABLE_SHARE = 0.5  # of the folds; a feature that fewer of them choose is an unstable pick


class KeptFeature(NamedTuple):
    """None stands for what has not been measured."""

    rank: int
    name: str
    description: str | None
    score: float  # the ranking method's
    pinned: bool
    chosen_by_folds: float | None
    unstable: bool | None
    direction: str | None = None
    effect: float | None = None
    score_alone: float | None = None
    lost_without: float | None = None
    missing: dict[str, float] | None = None  # the share of missing values, by class or range of the label
    substitutes: dict[str, float] | None = None  # features that are not kept, with their correlation


def kept_features(study: Snapshot) -> list[KeptFeature]:
    """Best first, from the results that are stored. Needs the selection."""
    dataset, selection, pinned = study.dataset, steps.chosen(study), study.config.pinned
    panel, stability, names = study.result(steps.PANEL), study.result(steps.STABILITY), dataset.feature_names
    shares = stability.frequency(selection.k).tolist() if stability else [None] * dataset.n_features
    kept = [
        KeptFeature(
            rank,
            names[feature],
            dataset.descriptions.get(names[feature]),
            float(selection.evidence.ranking.scores[feature]),
            feature in pinned,
            shares[feature],
            shares[feature] < STABLE_SHARE if stability else None,
        )
        for rank, feature in enumerate(selection.features.tolist(), 1)
    ]
    members, groups = (panel.members, panel.groups) if panel else ([], [])
    for place, member in enumerate(members[: len(kept)]):
        kept[place] = kept[place]._replace(
            direction=member.direction,
            effect=member.effect,
            score_alone=member.alone,
            lost_without=member.lost_without,
            missing=dict(zip(groups, member.missing, strict=True)),
            substitutes={names[other]: correlation for other, correlation in member.substitutes},
        )
    return kept


def chosen_threshold(study: Snapshot) -> dict[str, np.ndarray]:
    """As a target's `predictions` and model.npz take it. Empty where the user has set none."""
    dataset, threshold = study.dataset, study.settings.threshold
    if threshold is None or dataset.n_classes != 2:
        return {}
    positive = dataset.class_names[study.settings.positive_class(dataset)]
    return {"threshold": np.array(threshold), "positive": np.array(positive)}


def held_out_columns(study: Snapshot) -> dict[str, Any]:
    """In the file's order of rows, a repeat at a time. Needs the held-out predictions."""
    dataset, held = study.dataset, study.run(steps.HELD_OUT)
    target, y = dataset.target, dataset.y[held.rows]
    if dataset.class_names:
        factor, offset = held.calibration(dataset)
        reference = {"class_offset": offset} | chosen_threshold(study)
        main, *others = target.predictions(factor * held.outputs, reference, None).items()
    else:
        # A survival curve would rest on these rows' own times, so only the risk is given.
        main, *_ = target.predictions(held.outputs, target.reference(y, held.outputs), None).items()
        others = []
    labels = zip(("label", "event"), target.label_columns(y), strict=False)
    columns = dict(
        [("id", np.array(dataset.ids(held.rows))), ("repeat", held.repeat + 1), main, *labels, *others]
    )
    order = np.lexsort((held.rows, held.repeat))
    return {name: values[order] for name, values in columns.items()}


@dataclass(frozen=True, eq=False)
class Probabilities:
    """What the held-out rows say of a model for classes."""

    dataset: Dataset
    held: HeldOut
    positive: int | None  # of two classes

    @property
    def positive_title(self) -> str | None:
        dataset = self.dataset
        return (
            None if self.positive is None else with_label(dataset.label, dataset.class_names[self.positive])
        )

    @cached_property
    def reliability(self) -> Reliability:
        """Of the positive class's probability; with more classes, of the most probable one's."""
        chances, y = self.held.probabilities(self.dataset), self.dataset.y[self.held.rows]
        called = chances.argmax(axis=1) if self.positive is None else self.positive
        return Reliability.of(y == called, chances[np.arange(len(y)), called], self.held.repeat.max() + 1)

    @cached_property
    def roc(self) -> Roc | None:
        """On the final model's scale of probabilities. None unless the rows hold both of two classes."""
        dataset, rows = self.dataset, self.held.rows
        if self.positive is None or np.ptp(dataset.y[rows]) == 0:
            return None
        chances = self.held.calibration(dataset).probabilities(self.held.outputs)
        return Roc(dataset.y[rows] == self.positive, chances[:, self.positive], dataset.split_groups, rows)

    @cached_property
    def own_threshold(self) -> float:
        """Where the model changes its call, unless told otherwise: not at a half if classes were weighted."""
        offset = self.held.calibration(self.dataset).offset
        return float(expit(offset[self.positive or 0] - offset[1 - (self.positive or 0)]))


_probabilities = lru_cache(maxsize=4)(Probabilities)


def positive_of(study: Snapshot) -> int | None:
    """None unless there are two classes."""
    return study.settings.positive_class(study.dataset) if study.dataset.n_classes == 2 else None


def probabilities(study: Snapshot) -> Probabilities | None:
    """None for other kinds of label, and until the held-out rows are predicted."""
    held = study.result(steps.HELD_OUT) if study.dataset.class_names else None
    return _probabilities(study.dataset, held, positive_of(study)) if held else None


def threshold_of(study: Snapshot, known: Probabilities) -> float:
    """The one in force."""
    return known.own_threshold if study.settings.threshold is None else study.settings.threshold
