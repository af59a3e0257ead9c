"""How far batch and label go together, and how the selection does on a batch that it never saw."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import stdtrit

from fsdash.data.dataset import Dataset
from fsdash.data.split import Fold
from fsdash.errors import InputError
from fsdash.evaluation.folds import Experiment
from fsdash.evaluation.held_out import HeldOut, outputs_at
from fsdash.progress import Progress
from fsdash.targets.scoring import Interval
from fsdash.targets.table import MEASURES
from fsdash.wording import counted

_WEAK, _STRONG = 0.2, 0.5  # Cramér's V


@dataclass(frozen=True)
class LeftOut:
    batch: str
    counts: list[int]  # its rows in each group of the target's legend
    score: Interval | None  # None where the batch, or all the others, have only one label


@dataclass(frozen=True)
class BatchCheck:
    """On the rows outside any test part. Ranking and training are redone without each batch."""

    measure: str
    chance: float
    groups: list[str]
    batches: list[LeftOut]
    confounding: float  # Cramér's V of batch and label, from 0 to 1
    usual: float | None  # the validation score, with every batch in training

    @property
    def overall(self) -> Interval | None:
        """The mean over the batches, with Student's interval: what to expect at a new one."""
        if len(scores := [each.score.value for each in self.batches if each.score]) < 2:
            return None
        reach, measure = (
            stdtrit(len(scores) - 1, 0.975) * np.std(scores, ddof=1) / len(scores) ** 0.5,
            MEASURES[self.measure],
        )
        return Interval(
            *np.clip(np.mean(scores) + reach * np.array([0, -1, 1]), measure.least, measure.most).tolist()
        )

    @property
    def travels(self) -> bool:
        overall = self.overall
        return overall is not None and overall.low > self.chance

    @property
    def finding(self) -> str:
        measure, strength = MEASURES[self.measure], np.searchsorted([_WEAK, _STRONG], self.confounding)
        degree = ("hardly", "partly", "strongly")[strength]
        text = f"Batch and label are {degree} confounded (Cramér's V {self.confounding:.2f}, from 0 to 1)."
        if (overall := self.overall) is None:
            return f"{text} Too few batches hold different labels to be scored, so a batch effect cannot be ruled out."
        value, low, high = map(measure.text, overall)
        scored = counted(sum(bool(each.score) for each in self.batches), "batch")
        usual = (
            "" if self.usual is None else f", against {measure.text(self.usual)} with every batch in training"
        )
        verdict = "beats" if self.travels else "cannot be told from"
        return (
            f"{text} A batch that is left out gets {value} {measure.name} ({low} to {high} over {scored}){usual}. "
            f"That {verdict} chance ({measure.text(self.chance)})."
        )

    def fits(self, dataset: Dataset) -> bool:
        return self.measure in dataset.target.measures and all(
            len(b.counts) == len(self.groups) for b in self.batches
        )


def check_batches(experiment: Experiment, k: int, held: HeldOut, progress: Progress) -> BatchCheck:
    dataset, rows, target = experiment.dataset, experiment.split.untested, experiment.dataset.target
    if dataset.batches is None:
        raise InputError("No column has the role of the batch. Give one that role, such as the site.")
    (names, batch), (styles, legend) = (
        np.unique(dataset.batches[rows], return_inverse=True),
        target.legend(dataset.y[rows]),
    )
    counts = np.array([np.bincount(batch[styles == style], minlength=len(names)) for style in legend]).T
    folds = {index: _without(dataset, rows, batch == index, f"batch {index}") for index in range(len(names))}
    scored = {
        index: fold
        for index, fold in folds.items()
        if all(_varies(dataset, r) for r in (fold.train, fold.eval_rows))
    }
    tasks = [(fold, partial(outputs_at, k)) for fold in scored.values()]
    outputs = dict(zip(scored, experiment.all(tasks, progress, "Leaving out each batch"), strict=True))

    def score(rows: np.ndarray, outputs: np.ndarray) -> Interval | None:
        scorer = dataset.scorer(rows)
        return scorer.interval(target.signal_measure, scorer.score(target.signal_measure, outputs))

    batches = [
        LeftOut(
            str(name),
            counts[index].tolist(),
            score(folds[index].eval_rows, outputs[index]) if index in scored else None,
        )
        for index, name in enumerate(names)
    ]
    usual = score(held.rows, held.outputs)
    chance = np.mean([target.chance(dataset.y[fold.eval_rows]) for fold in scored.values()] or [0])
    return BatchCheck(
        target.signal_measure,
        float(chance),
        list(legend.values()),
        batches,
        _cramers_v(counts),
        usual.value if usual else None,
    )


def _without(dataset: Dataset, rows: np.ndarray, inside: np.ndarray, name: str) -> Fold:
    """A group with rows in the batch does not train either."""
    groups = rows if dataset.split_groups is None else dataset.split_groups[rows]
    return Fold(name, rows[~np.isin(groups, groups[inside])], rows[inside])


def _varies(dataset: Dataset, rows: np.ndarray) -> bool:
    try:
        dataset.target.checked(dataset.y[rows], dataset.label)
    except InputError:
        return False
    return True


def _cramers_v(counts: np.ndarray) -> float:
    """With Bergsma's correction, so that small batches do not look confounded by chance."""
    total, expected = counts.sum(), np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    rows, columns = np.array(counts.shape) - 1
    excess = ((counts - expected) ** 2 / expected).sum() / total - rows * columns / (total - 1)
    smaller = min(rows - rows**2 / (total - 1), columns - columns**2 / (total - 1))
    return float(np.sqrt(np.clip(excess / max(smaller, 1e-9), 0, 1)))
