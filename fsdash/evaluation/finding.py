"""A comparison in plain words. They hold no text from the user's file."""

from fsdash.evaluation.comparison import Comparison
from fsdash.evaluation.control import ShuffledControl
from fsdash.targets.target import Target
from fsdash.wording import spread

# An interval that reaches further than this cannot vouch for "as good as".
_TOLERABLE_LOSS = 0.05
_ABOVE_CHANCE = " An interval does lie above chance, but noise does that too often when two models get a try."


def finding(comparison: Comparison, target: Target, control: ShuffledControl | None = None) -> str:
    arms, signal = comparison.arms, has_signal(comparison, control)
    name = comparison.measure if signal else target.signal_measure
    measure, count = target.measures[name], max(arms["all"].ks)
    score = {
        arm: measure.text(each.value) if (each := arms[arm].measures[name]) else "undefined" for arm in arms
    }
    if not signal:
        rival = "shuffled labels" if comparison.signal else f"chance ({measure.text(comparison.chance)})"
        honest = "nested" if "nested" in arms else "selected"
        above = any(
            (ends := arms[arm].measures[name]) and ends.low > comparison.chance for arm in (honest, "all")
        )
        return (
            f"No evidence of signal: {measure.name} is {score[honest]} with the selection and {score['all']} with "
            f"all features, which cannot be told from {rival}, so do not rely on this selection."
        ) + _ABOVE_CHANCE * (above and not comparison.signal)
    subject = {"0": "A model with no features reaches", "1": f"The best feature of {count:,} reaches"}.get(
        kept := spread(arms["selected"].ks), f"The top {kept} of {count:,} features reach"
    )
    difference, low, high = arms["selected"].difference[name] or (0.0, 0.0, 0.0)
    if comparison.k >= count:
        text = f"All features are kept, and reach {score['selected']} {measure.name}"
    elif low > 0 or high < 0:
        verdict = f"{measure.lead(difference)} {'better' if low > 0 else 'worse'} than all features ({score['all']})"
        text = f"{subject} {score['selected']} {measure.name}, {verdict}"
    else:
        verdict = f"against {score['all']} with all features, a difference within noise"
        text = f"{subject} {score['selected']} {measure.name}, {verdict}"
        text += f" (though a loss of up to {measure.lead(low)} is possible)" * (low < -_TOLERABLE_LOSS)
    if (lead := comparison.pca_lead) and lead.low > 0:
        text += f"; PCA does better ({score['pca']}), but needs every feature"
    elif lead and lead.high < 0:
        text += f"; PCA of the same size does worse ({score['pca']})"
    if added := comparison.added:
        change = f"{'adds' if added.value > 0 else 'costs'} {measure.lead(added.value)}"
        text += f". The pinned features alone reach {score['pinned']}, so the rest {change}"
        text += ", which is within noise" * (added.low <= 0 <= added.high)
    if "nested" in arms:
        text += (
            f". That k was chosen on the same rows, so report the whole procedure: {score['nested']}, "
            f"with each fold choosing its own ({spread(arms['nested'].ks)})"
        )
    return text + "."


def has_signal(comparison: Comparison, control: ShuffledControl | None = None) -> bool:
    return comparison.signal and (control is None or control.signal)
