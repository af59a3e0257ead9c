"""False discoveries: some of the top features are there by luck, and decoys can count them."""

from dataclasses import dataclass

import numpy as np

from fsdash.charts.theme import GREY, ORANGE, Figure, figure, line, marker_line, titled
from fsdash.data.split import MAIN, NO_ROWS, Fold
from fsdash.evaluation.decoys import rank_with_decoys
from fsdash.lessons.drawing import ranked_bars
from fsdash.lessons.generated import fit_of, shifted
from fsdash.lessons.lesson import Choice, Computation, Frame, Lesson, Prediction, Scene
from fsdash.progress import Progress
from fsdash.selection import fdr

COUNTS = ("0", "10", "20")
MOST_KEPT, _ROWS, _WIDTH = 40, 100, 500


@dataclass(frozen=True, eq=False)
class Screens:
    """Each array is counts x the best features."""

    scores: np.ndarray
    useful: np.ndarray
    estimate: np.ndarray  # of how many of the top k are noise
    kept: np.ndarray  # for each count, by the rule at its default rate
    rate: float


def compute(seed: int, progress: Progress) -> Screens:
    rounds = []
    for index, count in enumerate(COUNTS):
        progress.update(index / len(COUNTS), "Ranking beside decoys")
        dataset = shifted(_ROWS, _WIDTH, int(count), 0.75, seed)
        fit = fit_of(dataset, Fold(MAIN, np.arange(_ROWS), NO_ROWS), "anova", seed)
        decoys = rank_with_decoys(fit, progress.quiet())
        evidence = fit.evidence(progress.quiet(), decoys=decoys)
        best, estimate = evidence.order[:MOST_KEPT], [decoys.by_chance(k + 1) for k in range(MOST_KEPT)]
        rounds.append((fit.ranking(progress).scores[best], best < int(count), estimate, fdr.choose(evidence)))
    scores, useful, estimates, kept = map(np.array, zip(*rounds, strict=True))
    return Screens(scores, useful, estimates, kept, evidence.fdr)


def scene(screens: Screens, useful: str) -> Scene:
    index, frames = COUNTS.index(useful), []
    false, estimate = np.cumsum(~screens.useful[index]), screens.estimate[index]
    for k in range(1, MOST_KEPT + 1):
        panels = [
            (
                f"The best {MOST_KEPT} of {_WIDTH} features",
                ranked_bars(screens.scores[index], screens.useful[index], k),
            ),
            ("Noise features among those kept", _counts(false, estimate, k)),
        ]
        readout = (
            f"Noise makes up {false[k - 1]} of the top {k}. The estimate from decoys is {estimate[k - 1]:.1f}. "
            f"A false discovery rate of {screens.rate:.0%} keeps {screens.kept[index] or 'none'}."
        )
        frames.append(Frame(k, panels, readout))
    return Scene("top", "Features kept", frames, 25, (1.3, 1))


def _counts(false: np.ndarray, estimate: np.ndarray, k: int) -> Figure:
    ks = range(1, MOST_KEPT + 1)
    traces = [line(ks, false, "The truth", GREY), line(ks, estimate, "From decoys", ORANGE, dash="dash")]
    return figure(
        traces, x=titled("Features kept"), y={"range": [-1, MOST_KEPT + 1]}, shapes=[marker_line(k)]
    )


LESSON = Lesson(
    "False discoveries",
    "How many of your picks are luck?",
    "Drag until noise starts to get in. Could you tell where, without the colours? Then make no feature useful, "
    "and look at the best ones.",
    Prediction(
        "With no useful feature, the best few scores are",
        ("about zero", "well above the rest"),
        "well above the rest",
    ),
    "Every ranking has a top, even of pure noise. Decoys are shuffled copies of the features: about as many of "
    "them pass the cutoff as noise features do.",
    (
        Choice(
            "useful",
            "Useful features",
            f"How many of the {_WIDTH} differ between the classes.",
            COUNTS,
            COUNTS[-1],
        ),
    ),
    scene,
    Computation(Screens, compute),
)
