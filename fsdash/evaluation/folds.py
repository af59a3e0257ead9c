"""Runs a piece of work on many folds, reusing the baselines and rankings that are already known."""

import typing
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np

from fsdash.data.dataset import Dataset
from fsdash.data.screen import SHORTLIST
from fsdash.data.split import Fold, Split
from fsdash.evaluation.pipeline import FitConfig, FoldPipeline
from fsdash.methods.ranking import Ranking
from fsdash.network.baseline import Baseline
from fsdash.parallel.tasks import run_tasks
from fsdash.progress import Progress
from fsdash.targets.scoring import Scorer

Result = TypeVar("Result")
Work = Callable[[FoldPipeline, Progress], Result]
Known = tuple[Baseline | None, Ranking | None]
_MOST_POOLED_CELLS = 1 << 26  # each process at work holds a prepared copy of its fold


class FoldCache(typing.Protocol):
    def recall(self, fold: Fold) -> Known: ...

    def remember(self, fold: Fold, known: Known) -> None: ...


@dataclass
class Experiment:
    """A data set, its split and how to fit: all that an evaluation needs."""

    dataset: Dataset
    split: Split
    config: FitConfig
    cache: FoldCache | None = None

    @cached_property
    def main(self) -> FoldPipeline:
        fold = self.split.main
        return FoldPipeline(self.dataset, fold, self.config, *self._recall(fold))

    @cached_property
    def measure(self) -> str:
        """What cutoffs and findings go by."""
        return self.dataset.target.main_measure(self.dataset.y[self.split.train])

    def validation_scorer(self, rows: np.ndarray, resamples: int) -> Scorer:
        """Outlying labels are clipped, so that no single row decides a choice."""
        dataset, y = self.dataset, self.dataset.y.copy()
        y[rows] = dataset.target.without_outliers(y[rows])
        return dataset.target.scorer(y, dataset.split_groups, rows, resamples)

    def each(
        self, tasks: Sequence[tuple[Fold, Work[Result]]], progress: Progress, message: str
    ) -> Iterator[tuple[int, Result]]:
        """Yield each task's index and result as it finishes."""
        progress.update(0, message)
        items = [(fold, work, self._recall(fold)) for fold, work in tasks]
        dataset = self.dataset
        cells = dataset.n_rows * SHORTLIST if dataset.is_sparse else dataset.X.size
        in_turn = self.main.device != "cpu" or max(cells, dataset.X.size) > _MOST_POOLED_CELLS
        finished = run_tasks(_work_on, (self.dataset, self.config), items, progress, in_turn=in_turn)
        for count, (index, (result, learnt)) in enumerate(finished, 1):
            if self.cache:
                self.cache.remember(tasks[index][0], learnt)
            yield index, result
            if len(tasks) > 1:
                progress.update(count / len(tasks), f"{message}, {count} of {len(tasks)}")

    def all(
        self, tasks: Sequence[tuple[Fold, Work[Result]]], progress: Progress, message: str
    ) -> list[Result]:
        results = dict(self.each(tasks, progress, message))
        return [results[index] for index in range(len(tasks))]

    def _recall(self, fold: Fold) -> Known:
        return self.cache.recall(fold) if self.cache else (None, None)


def _work_on(
    shared: tuple[Dataset, FitConfig], item: tuple[Fold, Work[Result], Known], progress: Progress
) -> tuple[Result, Known]:
    (dataset, config), (fold, work, (baseline, ranking)) = shared, item
    pipeline = FoldPipeline(dataset, fold, config, baseline, ranking)
    result = work(pipeline, progress)
    return result, (
        None if baseline else pipeline.known_baseline,
        None if ranking else pipeline.known_ranking,
    )
