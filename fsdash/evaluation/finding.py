"""A comparison in one plain sentence. It holds no text from the user's file."""

from fsdash.evaluation.comparison import Comparison
from fsdash.evaluation.control import ShuffledControl
from fsdash.evaluation.measures import MEASURES

# An interval that reaches further than this cannot vouch for "as good as".
_TOLERABLE_LOSS = 0.05


def finding(comparison: Comparison, n_features: int, control: ShuffledControl | None = None) -> str:
    arms, measure, k = comparison.arms, comparison.measure, comparison.k
    if not has_signal(comparison, control):
        selected, everything = (arms[arm]["measures"]["balanced_accuracy"][0] for arm in ("selected", "all"))
        rival = "shuffled labels" if comparison.signal else f"chance ({comparison.chance:.0%})"
        return (
            f"No evidence of signal: balanced accuracy is {selected:.1%} with the selection and {everything:.1%} "
            f"with all features, which cannot be told from {rival}, so do not rely on this selection."
        )
    selected, everything = (arms[arm]["measures"][measure][0] for arm in ("selected", "all"))
    difference, low, high = arms["selected"]["difference"][measure]
    points = f"{abs(difference) * 100:.1f} points" if abs(difference) >= 0.0005 else "a hair"
    if low > 0:
        verdict = f"{points} better than all features ({everything:.1%})"
    elif high < 0:
        verdict = f"{points} worse than all features ({everything:.1%})"
    else:
        verdict = f"against {everything:.1%} with all features, a difference within noise"
        if low < -_TOLERABLE_LOSS:
            verdict += f" (though a loss of up to {-low * 100:.0f} points is possible)"
    subject = f"The top {k:,} of {n_features:,} features reach"
    if k == 1:
        subject = f"The best feature of {n_features:,} reaches"
    sentence = f"{subject} {selected:.1%} {MEASURES[measure]}, {verdict}"
    if comparison.k_by_fold:
        sentence += ", allowing for the choice of k"
    if "nested" in arms:
        sentence += f"; allowing for the choice of k, expect {arms['nested']['measures'][measure][0]:.1%}"
    if comparison.pca_lead[1] > 0:
        sentence += f"; PCA does better ({arms['pca']['measures'][measure][0]:.1%}), but needs every feature"
    elif comparison.pca_lead[2] < 0:
        sentence += f"; PCA of the same size does worse ({arms['pca']['measures'][measure][0]:.1%})"
    return sentence + "."


def has_signal(comparison: Comparison, control: ShuffledControl | None = None) -> bool:
    return comparison.signal and (control is None or control.signal)
