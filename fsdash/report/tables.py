"""The tables that pages, commands and the report all show."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fsdash.data.screen import SHORTLIST
from fsdash.evaluation.batches import BatchCheck
from fsdash.evaluation.comparison import Comparison
from fsdash.ingest.names import distinct
from fsdash.methods.table import METHODS
from fsdash.models.table import MODELS
from fsdash.study import steps
from fsdash.study.study import Study
from fsdash.study.upkeep import earlier_steps
from fsdash.targets.scoring import Interval, Measure, Z
from fsdash.targets.table import MEASURES
from fsdash.wording import counted, listing

BATCH_CAPTION = (
    "Each batch's rows by label, and its score, with a 95% interval, after ranking and training on the other batches. "
    "A batch with only one label has no score. Test rows play no part."
)


def feature_table(study: Study, features: np.ndarray) -> pd.DataFrame:
    """These features, which are in order of rank from the top."""
    dataset = study.dataset
    table = pd.DataFrame(
        {
            "Rank": np.arange(1, len(features) + 1),
            "Feature": [dataset.feature_names[feature] for feature in features],
            study.method.score_name: study.rank().scores[features],
        }
    )
    if (stability := study.result(steps.STABILITY)) and (selection := study.selection):
        table["Selected in folds"] = stability.frequency(selection.k)[features]
    if dataset.descriptions:
        table["Description"] = [dataset.descriptions.get(name, "") for name in table["Feature"]]
    if dataset.blocks:
        table["Block"] = [dataset.blocks[feature] for feature in features]
    if pinned := study.config.pinned:
        table["Pinned"] = np.isin(features, pinned)
    return table


def comparison_table(comparison: Comparison, model: str = "network") -> pd.DataFrame:
    """Scores with their 95% intervals, as text."""
    rows, main = [], MEASURES[comparison.measure]
    size, time = "Leaves" if model == "trees" else "Weights", "s / epoch" if model == "network" else "s / fit"
    for arm, result in comparison.arms.items():
        row = {"Inputs": comparison.title(arm)}
        row |= {
            MEASURES[name].title: _interval(each, MEASURES[name]) for name, each in result.measures.items()
        }
        row["Against all"] = (
            "" if arm == "all" else _interval(result.difference[comparison.measure], main, "+")
        )
        if result.clip_accuracy is not None:
            row["By clip"] = f"{100 * result.clip_accuracy:.1f}"
        rows.append(row | {size: f"{result.weights:,}", time: f"{result.seconds_an_epoch:.2g}"})
    return pd.DataFrame(rows)


def comparison_caption(study: Study, comparison: Comparison) -> str:
    measure = MEASURES[comparison.measure]
    resampled = f"{comparison.groups:,} groups" if comparison.groups else "rows"
    caption = (
        f"{'Per cent, on' if measure.is_share else 'On'} {comparison.rows:,} test rows, with 95% intervals from "
        f"resampling {resampled}. “Against all” is the paired difference in {measure.name}. "
        f"{study.split.description}"
    )
    if "nested" in comparison.arms:
        caption += " In the whole procedure each fold also chooses its own k, without its test rows."
    if study.dataset.is_sparse and study.settings.model == "trees":
        caption += f" Of more than {SHORTLIST:,} sparse columns, trees read only the {SHORTLIST:,} strongest."
    if study.settings.threshold is not None and study.dataset.n_classes == 2:
        caption += " These scores are of each model's own call, not of the threshold that you set."
    if study.dataset.target.is_imbalanced(study.dataset.y[study.split.train]):
        caption += (
            " The classes are imbalanced, so plain accuracy is optimistic; go by the balanced measures."
        )
    return caption


def batch_table(check: BatchCheck) -> pd.DataFrame:
    measure = MEASURES[check.measure]
    rows = [
        [each.batch, *(f"{count:,}" for count in each.counts), _interval(each.score, measure)]
        for each in check.batches
    ]
    return pd.DataFrame(rows, columns=distinct(["Batch", *check.groups, f"{measure.title} when left out"]))


def selection_text(study: Study) -> str:
    """How the selection was made, for beside any result."""
    config, selection = study.config, study.selection
    rule = config.rule.worded(config)[0]
    k = (
        f"k not chosen yet ({rule})"
        if selection is None
        else f"k = {selection.k:,} ({rule if selection.rule else 'set by you'})"
    )
    parts = [study.method.title, k, f"model: {MODELS[config.model].title.lower()}"]
    if selection and config.blocks:
        parts.insert(
            2, counted(len({config.blocks[feature] for feature in selection.features}), "whole block")
        )
    for word, features in (("pinned", config.pinned), ("banned", config.banned)):
        parts += [f"{word}: {listing([study.dataset.feature_names[f] for f in features], 3)}"] * bool(
            features
        )
    return " · ".join(parts)


def repeated_testing_warning(study: Study) -> str | None:
    count = len(study.record.tested)
    if count < 3:
        return None
    return (
        f"{count} different selections have been scored on this study's test rows. The best of them would "
        "look better than it is: choose on the validation curve, and report how many were tried."
    )


def earlier_warning(study: Study) -> str | None:
    if not earlier_steps(study):
        return None
    return "Some of these results come from an earlier method: this release of fsdash would compute them differently."


def compared_methods(study: Study) -> list[str]:
    variants = {name: study.variant(method=name) for name in METHODS}
    return [
        name for name, each in variants.items() if each.result(steps.CURVE) and each.result(steps.RANKING)
    ]


class Standing(NamedTuple):
    method: str
    features: str  # what the score is of
    score: str
    interval: str
    seconds: float


def leaderboard(study: Study, methods: Sequence[str], k: int) -> list[Standing]:
    """The methods that have been run, best first by validation score at k (a subset at its own size)."""
    standings = []
    for variant in (study.variant(method=method) for method in methods):
        curve = variant.sweep()
        (size, score, error), measure = curve.subset or curve.at(k), MEASURES[curve.measure]
        own = (
            f"each fold's own subset, {size:,} features on average"
            if study.split.folds
            else f"its subset of {size:,}"
        )
        about = "" if curve.subset or k in curve.ks else "about "
        ends = np.clip([score - Z * error, score + Z * error], measure.least, measure.most)
        shown = (
            own if curve.subset else f"top {k:,}",
            about + measure.text(score),
            " to ".join(map(measure.text, ends)),
        )
        standings.append((score, Standing(variant.method.id, *shown, variant.rank().seconds)))
    return [standing for _, standing in sorted(standings, key=lambda pair: -pair[0])]


def overlap(study: Study, methods: Sequence[str], k: int) -> np.ndarray:
    """How many features each pair of selections shares."""
    kept = [set(at_k(study, method, k).choose().features.tolist()) for method in methods]
    return np.array([[len(first & second) for second in kept] for first in kept])


def at_k(study: Study, method: str, k: int) -> Study:
    """The study with this method at k, or with its own subset."""
    return study.variant(
        method=method, **{"k": None, "rule": None} if METHODS[method].picks_subset else {"k": k}
    )


def with_header(table: pd.DataFrame) -> list[list[Any]]:
    return [list(table.columns), *table.to_numpy().tolist()]


def _interval(interval: Interval | None, measure: Measure, sign: str = "") -> str:
    if interval is None:
        return "undefined"
    value, low, high = (format(each, sign + measure.style).rstrip("%") for each in interval)
    return f"{value} ({low}, {high})"
