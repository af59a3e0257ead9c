"""The words that go with the formula, the threshold, the reliability plot and the decoys."""

import math

import numpy as np

from fsdash.evaluation.formula import Amount, Formula, Indicator
from fsdash.evaluation.thresholds import OperatingPoint, Roc
from fsdash.selection.decoys import SHUFFLES, Decoys
from fsdash.study import steps
from fsdash.study.results import Probabilities, threshold_of
from fsdash.study.study import Study
from fsdash.targets.scoring import Interval
from fsdash.wording import counted

DECOY_PROMISE = (
    f"The features were ranked {SHUFFLES} times beside decoys: copies of them with the rows shuffled. A decoy that "
    "outranks a kept feature shows what noise can do. The count is an estimate of the average over repeated studies, "
    "not a bound for this one. It does not say which features are false, and a feature that is redundant or follows "
    "a confounder counts as a true discovery."
)


def held_out_rows(study: Study) -> str:
    """Completes "On ..."."""
    count = len(np.unique(study.run(steps.HELD_OUT).rows))
    if study.split.folds:
        return f"{counted(count, 'row')}, each predicted by a fold that neither ranked nor trained on it"
    return counted(count, "validation row")


def reliability_caption(study: Study) -> str:
    return (
        f"On {held_out_rows(study)}. Each point is a bin of rows, with its 95% interval; reliable probabilities lie "
        "on the dotted line. They are calibrated without the rows that they are judged on, and lean towards caution "
        "when rows are few."
    )


def threshold_caption(study: Study) -> str:
    return (
        f"On {held_out_rows(study)}. The band and the brackets are 95% intervals. A threshold that is chosen on "
        "these rows makes their figures optimistic."
    )


def threshold_rows(study: Study, known: Probabilities, roc: Roc) -> list[list[str]]:
    """With a header. The test part, if there is one, judges the threshold that was chosen without it."""
    threshold, dataset, test = threshold_of(study, known), study.dataset, study.split.test
    chosen = "the model's own" if study.settings.threshold is None else "as set"
    rows = [
        ["Rows", "Threshold", "Sensitivity", "Specificity", "Prevalence", "PPV", "NPV"],
        _row("Held out", chosen, roc.at(threshold), roc.prevalence),
        *(
            _row(
                "Held out", f"for {wanted:.0%} specificity", roc.at(roc.threshold_for(wanted)), roc.prevalence
            )
            for wanted in (0.9, 0.95)
        ),
    ]
    if (predictor := study.result(steps.PREDICTOR)) and len(np.unique(dataset.y[test])) == 2:
        outputs = predictor.outputs(dataset.X[test][:, predictor.features])
        columns = dataset.target.predictions(outputs, predictor.reference, None)
        chances = columns[f"p({dataset.class_names[known.positive or 0]})"]
        tested = Roc(dataset.y[test] == known.positive, chances, dataset.split_groups, test)
        rows.insert(1, _row("Test", chosen, tested.at(threshold), tested.prevalence))
    return rows


def _row(rows: str, how: str, point: OperatingPoint, prevalence: float) -> list[str]:
    values = (
        "none called" if math.isnan(each) else f"{each:.1%}" for each in point.predictive_values(prevalence)
    )
    shares = map(share_text, (point.sensitivity, point.specificity))
    return [rows, f"{point.threshold:.3g}, {how}", *shares, f"{prevalence:.1%}", *values]


def share_text(share: Interval) -> str:
    return "{:.1%} ({:.0%} to {:.0%})".format(*share)


def formula_caption(formula: Formula) -> str:
    uses = {
        "classes": "The probability is 1 / (1 + exp(-log odds)). "
        if len(formula.outcomes) == 1
        else "A class's probability is its odds over the sum of all odds, where the base class has odds of 1. ",
        "survival": "Survival at a time is exp(-baseline cumulative hazard × relative risk); the spreadsheet has the "
        "baseline. ",
    }
    return uses.get(formula.kind, "") + (
        "Each coefficient holds the other features fixed. They are shrunk by a ridge penalty"
        f"{' and by calibration' * (formula.kind == 'classes')}, and come from the rows that did the selecting, so "
        "they have no valid intervals or p-values."
    )


def term_notes(formula: Formula) -> list[str]:
    amounts = [term for term in formula.terms if isinstance(term, Amount)]
    indicators = [term for term in formula.terms if isinstance(term, Indicator)]
    notes = {
        "Values are in the file's own units. A missing one is replaced, and an extreme one clipped, as the table "
        "says.": bool(amounts),
        "For ln(1 + x), that comes before the logarithm, a negative x gives -ln(1 + |x|), and a unit or an SD is "
        "one of the logarithm.": any(term.log for term in amounts),
        "A term in square brackets is 1 where it holds, and otherwise 0.": bool(indicators),
        "A category is compared with its level whose coefficient is 0, and a new level counts as missing.": any(
            term.is_reference for term in indicators
        ),
    }
    return [note for note, applies in notes.items() if applies]


def formula_number(value: float) -> str:
    """A ratio per unit can lie very near 1, and must not read as 1."""
    return (
        f"{value:.{7 if abs(value - 1) < 0.005 else 4}g}"
        if abs(value) < 1e4 or abs(value) >= 1e9
        else f"{value:,.0f}"
    )


def has_decoys(study: Study) -> bool:
    """Whether decoys can speak of this selection: they rank single features."""
    return not (study.method.picks_subset or study.config.blocks)


def ranked_count(study: Study) -> int:
    """How many of the ranking's best are kept. A pinned feature from further down is not among them."""
    selection = study.choose()
    return int(np.cumprod(np.isin(selection.evidence.ranking.order[: selection.k], selection.features)).sum())


def false_discovery_text(study: Study, decoys: Decoys) -> str:
    if not (count := ranked_count(study)):
        return f"The best feature is outranked by {decoys.ahead[0]:.1f} decoys, on average."
    false, which = decoys.by_chance(count), "kept" if count == study.choose().k else "best ranked"
    if count == 1:
        return f"Decoys put the risk that the one feature is chance at about {min(decoys.false_shares[0], 1):.0%}."
    amount = "Fewer than 1" if false < 0.5 else f"About {false:,.0f}"
    return f"{amount} of the {count:,} {which} features could be chance."
