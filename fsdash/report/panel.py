"""The kept features as a sentence and as tables, for the Results page, the report and the exports."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from fsdash.evaluation.finding import has_signal
from fsdash.evaluation.panel import MOST_DESCRIBED, MOST_RETRAINED
from fsdash.evaluation.profile import clustered, with_label
from fsdash.study import steps
from fsdash.study.results import STABLE_SHARE, kept_features
from fsdash.study.study import Study
from fsdash.targets.table import MEASURES
from fsdash.wording import counted

FOLDS, ALONE, LOST, MISSING, SUBSTITUTES = (
    "Selected in folds",
    "Alone",
    "Lost without",
    "Missing",
    "Substitutes",
)
MOST_CLUSTERED = 30


def headline(study: Study) -> tuple[str, bool]:
    """One sentence, and whether the selection is to be doubted. Needs the selection."""
    selection, comparison, target = study.choose(), study.result(steps.COMPARISON), study.dataset.target
    k, count = selection.k, len(selection.evidence.order)
    kept = f"{k:,} of the {counted(count, 'feature')} {'is' if k == 1 else 'are'} kept"
    if not k:
        kept = f"None of the {counted(count, 'feature')} stands out from shuffled decoys, so none is kept"
    if comparison is None:
        return f"{kept}{'; the selection is not tested yet' * bool(k)}.", not k
    if not has_signal(comparison, study.result(steps.CONTROL)):
        outcome = (
            f"the {counted(k, 'kept feature')} may be no more than chance" if k else "no feature is kept"
        )
        return f"No evidence of signal: no model clearly beats guessing, and {outcome}.", True
    # Under nested folds, only the arm that chooses k afresh in each fold is free of the choice of k.
    arm = "nested" if "nested" in comparison.arms and selection.rule else "selected"
    measure = target.measures[comparison.measure]
    own, everything = (comparison.arms[each].measures[comparison.measure] for each in (arm, "all"))
    if own is None or everything is None:
        return f"{kept}.", False
    if not k:
        return f"{kept}, though together they reach {measure.text(everything.value)} {measure.name}.", True
    value, low, high = map(measure.text, own)
    subject = "selecting this way reaches" if study.split.nested else "it reaches" if k == 1 else "they reach"
    text = f"{kept}, and {subject} {value} {measure.name} ({low} to {high}) on unseen rows"
    text += f", against {measure.text(everything.value)} with all features" * (k < count)
    worse = bool((difference := comparison.arms[arm].difference[comparison.measure]) and difference.high < 0)
    text += ", a loss beyond noise" * worse
    text += "; that is optimistic if k was chosen for its score" * (study.split.nested and not selection.rule)
    return f"{text}.", worse


def panel_table(study: Study) -> pd.DataFrame:
    """What is stored so far. A column with nothing to say is left out."""
    kept, dataset = kept_features(study), study.dataset
    blocks = dataset.blocks and [dataset.blocks[feature] for feature in study.choose().features]
    optional: dict[str, list[Any]] = {
        "Description": [each.description or None for each in kept],
        "Block": list(blocks or ()),
        "Pinned": ["yes" if each.pinned else None for each in kept],
        "Direction": [each.direction for each in kept],
        dataset.target.effect_name: [each.effect for each in kept],
        ALONE: [each.score_alone for each in kept],
        LOST: [each.lost_without for each in kept],
        FOLDS: [each.chosen_by_folds for each in kept],
        MISSING: [missing_text(dataset.label, each.missing) for each in kept],
        SUBSTITUTES: [substitutes_text(each.substitutes) for each in kept],
    }
    return pd.DataFrame(
        {
            "Rank": np.arange(1, len(kept) + 1),
            "Feature": pd.array([each.name for each in kept], dtype="string"),
        }
        | {name: cells for name, cells in optional.items() if any(cell is not None for cell in cells)}
    )


def missing_share(share: float) -> str:
    return f"{share:.1%}" if 0 < share < 0.01 else f"{share:.0%}"


def missing_text(label: str, missing: Mapping[str, float] | None) -> str | None:
    if not missing or not any(missing.values()):
        return None
    return ", ".join(
        f"{missing_share(share)} in {with_label(label, group)}" for group, share in missing.items()
    )


def substitutes_text(substitutes: Mapping[str, float] | None) -> str | None:
    return ", ".join(f"{name} ({strength:.2f})" for name, strength in (substitutes or {}).items()) or None


def panel_styles(study: Study) -> dict[str, Callable[[Any], str]]:
    """How the table's columns of numbers are written."""
    measure = MEASURES[steps.experiment(study).measure]
    return {
        study.dataset.target.effect_name: "{:.2f}".format,
        ALONE: measure.text,
        LOST: lambda loss: (
            f"{round(100 * loss, 1) + 0:.1f} points" if measure.is_share else measure.text(round(loss, 3) + 0)
        ),
        FOLDS: lambda share: f"{share:.0%}" + " ⚠ unstable" * (share < STABLE_SHARE),
    }


def column_meanings(study: Study) -> dict[str, str]:
    """They hold no text from the user's file."""
    target, measure = study.dataset.target, MEASURES[steps.experiment(study).measure].name
    effects = {
        "classes": "how many standard deviations the named class lies above the others",
        "number": "that of the feature with the label, from -1 to 1",
        "survival": "how many times the risk grows with one standard deviation of the feature",
    }
    return {
        "Direction": "what the feature goes with, taken on its own",
        target.effect_name: effects[target.id],
        ALONE: f"the validation {measure} of a model on this feature only",
        LOST: f"the validation {measure} that the other kept features lose without it; below zero they gain",
        FOLDS: "the share of rankings, on other rows and seeds, that keep it; under half is unstable",
        MISSING: "the share of missing values, by the label",
        SUBSTITUTES: "features that are not kept and could replace it, with their correlation",
    }


def panel_caption(study: Study) -> str:
    kept, panel = kept_features(study), study.result(steps.PANEL)
    sentences = []
    if unstable := sum(bool(each.unstable) for each in kept):
        never = sum(each.chosen_by_folds == 0 for each in kept)
        sentences.append(
            f"{unstable:,} of the {len(kept):,} {'is' if unstable == 1 else 'are'} unstable: fewer than half of the "
            f"folds chose {'it' if unstable == 1 else 'them'}"
            + f" ({never:,} never chosen)" * bool(never)
            + "."
        )
    if panel and kept:
        scores = panel.scored_on_selecting_rows and len(kept) <= MOST_RETRAINED
        sentences.append(
            f"The effects{' and scores' * scores} come from the rows that did the selecting, so they are optimistic."
        )
        if len(kept) > MOST_RETRAINED:
            sentences.append(f"Features are scored one by one only where at most {MOST_RETRAINED} are kept.")
        if len(kept) > MOST_DESCRIBED:
            sentences.append(f"The first {MOST_DESCRIBED} are described.")
    return " ".join(sentences)


def cluster_members(study: Study) -> list[int]:
    """The best kept features, and then their two closest substitutes while there is room."""
    panel, kept = study.result(steps.PANEL), study.choose().features[:MOST_CLUSTERED].tolist()
    lists = [each.substitutes for each in panel.members] if panel else []
    closest_first = [each[place][0] for place in (0, 1) for each in lists if len(each) > place]
    return list(dict.fromkeys([*kept, *closest_first]))[:MOST_CLUSTERED]


def clusters(study: Study) -> tuple[list[int], np.ndarray]:
    return clustered(study.dataset, study.split.train, cluster_members(study))


def cluster_caption(study: Study) -> str:
    k = study.choose().k
    text = (
        "Absolute correlations in the training rows. Features that share a strong square are interchangeable."
    )
    text += f" The best {MOST_CLUSTERED} of the {k:,} are shown." * (k > MOST_CLUSTERED)
    return text + " Those in brackets are substitutes, and are not kept." * (len(cluster_members(study)) > k)
