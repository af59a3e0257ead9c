"""The tables that pages, commands and the report all show."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from fsdash.evaluation.comparison import Comparison
from fsdash.evaluation.measures import MEASURES, measure_title
from fsdash.methods.table import METHODS
from fsdash.study import steps
from fsdash.study.study import Study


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
    if stability := study.result(steps.STABILITY):
        table["Selected in folds"] = stability.frequency(study.k)[features]
    if dataset.blocks:
        table["Block"] = [dataset.blocks[feature] for feature in features]
    if pinned := study.config.pinned:
        table["Pinned"] = np.isin(features, pinned)
    return table


def comparison_table(comparison: Comparison) -> pd.DataFrame:
    """Scores in per cent with their 95% intervals, as text."""
    rows = []
    for arm, results in comparison.arms.items():
        row = {"Inputs": comparison.title(arm)}
        row |= {measure_title(name): _interval(results["measures"][name], ".1f") for name in MEASURES}
        row["Against all"] = (
            "" if arm == "all" else _interval(results["difference"][comparison.measure], "+.1f")
        )
        if "clip_accuracy" in results:
            row["By clip"] = f"{100 * results['clip_accuracy']:.1f}"
        rows.append(
            row | {"Weights": f"{results['weights']:,}", "s / epoch": f"{results['seconds_an_epoch']:.2g}"}
        )
    return pd.DataFrame(rows)


def comparison_caption(study: Study, comparison: Comparison) -> str:
    resampled = f"{comparison.units:,} groups" if comparison.units else "rows"
    caption = (
        f"Per cent, on {comparison.rows:,} test rows, with 95% intervals from resampling {resampled}. "
        f"“Against all” is the paired difference in {MEASURES[comparison.measure]}. {study.split.title}. "
        f"{study.split.reason}"
    )
    if comparison.nested_ks:
        low, high = min(comparison.nested_ks), max(comparison.nested_ks)
        caption += f" Choosing k inside each fold gave {low if low == high else f'{low} to {high}'}."
    if comparison.measure != "accuracy":
        caption += " The classes are imbalanced, so plain accuracy flatters; go by the balanced measures."
    return caption


def repeated_testing_warning(study: Study) -> str | None:
    count = len(study.record.tested)
    if count < 3:
        return None
    return (
        f"{count} different selections have been scored on this study's test rows. Keeping the best of them "
        "would flatter its score: choose on the validation curve, and report how many were tried."
    )


def compared_methods(study: Study) -> list[str]:
    variants = {name: study.variant(method=name) for name in METHODS}
    return [
        name for name, each in variants.items() if each.result(steps.CURVE) and each.result(steps.RANKING)
    ]


def leaderboard(study: Study, methods: Sequence[str], k: int) -> pd.DataFrame:
    """The methods that have been run, best first by validation score at k (a subset at its own size)."""
    rows = []
    for variant in (study.variant(method=method) for method in methods):
        if (curve := variant.result(steps.CURVE)) and (ranking := variant.result(steps.RANKING)):
            score, error = curve.subset[1:] if curve.subset else curve.at(k)
            interval = f"{max(score - 1.96 * error, 0):.1%} to {min(score + 1.96 * error, 1):.1%}"
            rows.append([variant.method.id, ranking.subset_size or k, score, interval, ranking.seconds])
    table = pd.DataFrame(rows, columns=["method", "k", "score", "interval", "seconds"])
    return table.sort_values("score", ascending=False, kind="stable")


def overlap(study: Study, methods: Sequence[str], k: int) -> np.ndarray:
    """How many features each pair of selections shares."""
    variants = [study.variant(method=method) for method in methods]
    kept = [set(variant.order[: variant.rank().subset_size or k].tolist()) for variant in variants]
    return np.array([[len(first & second) for second in kept] for first in kept])


def with_header(table: pd.DataFrame) -> list[list[Any]]:
    return [list(table.columns), *table.to_numpy().tolist()]


def _interval(values: Sequence[float | None], style: str) -> str:
    if None in values:
        return "undefined"
    value, low, high = (format(100 * (each or 0), style) for each in values)
    return f"{value} ({low}, {high})"
