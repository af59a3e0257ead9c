"""How much the selection depends on which rows and which seed it happened to get."""

from dataclasses import dataclass

import numpy as np

from fsdash.data.dataset import Dataset
from fsdash.data.split import SplitSettings, make_folds
from fsdash.evaluation.folds import Experiment
from fsdash.evaluation.pipeline import FoldPipeline
from fsdash.evaluation.sweep import k_grid
from fsdash.progress import Progress
from fsdash.selection.curve import are_ks
from fsdash.validation import are_numbers


@dataclass(frozen=True, eq=False)
class Stability:
    places: np.ndarray  # fits x features: each feature's place in each fit's order, from 0
    ks: list[int]
    index: list[float]  # one a k

    def frequency(self, k: int) -> np.ndarray:
        """The share of fits that have each feature in their top k."""
        return (self.places < k).mean(axis=0)

    def fits(self, dataset: Dataset) -> bool:
        shaped = are_numbers(self.places, max(1, len(self.places)), dataset.n_features)
        return shaped and are_ks(self.ks, dataset, self.index)


def stability(experiment: Experiment, progress: Progress) -> Stability:
    """Each fold has its own seed. Under cross-validation these are the folds that are already ranked."""
    dataset, split = experiment.dataset, experiment.split
    rows = split.untested
    folds = split.folds or make_folds(dataset, rows, SplitSettings(), experiment.config.seed)
    orders = experiment.all(
        [(fold, FoldPipeline.order) for fold in folds], progress, "Ranking again on other rows"
    )
    places = np.full((len(folds), dataset.n_features), dataset.n_features, dtype=np.int32)
    for place, order in zip(places, orders, strict=True):
        place[order] = np.arange(len(order))
    candidates = experiment.main.candidates
    ks = [k for k in k_grid(experiment.main) if k < len(candidates)]
    return Stability(places, ks, [stability_index(places[:, candidates] < k) for k in ks])


def stability_index(chosen: np.ndarray) -> float:
    """Nogueira's index of fits x features flags: 1 when all agree, about 0 for selections made at random."""
    share = chosen.mean()
    return float(1 - chosen.var(axis=0, ddof=1).mean() / (share * (1 - share))) if 0 < share < 1 else 1.0
