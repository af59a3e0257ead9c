"""Validation score against k."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from fsdash.data.dataset import Dataset
from fsdash.validation import are_indices


class Point(NamedTuple):
    k: int
    score: float
    error: float


@dataclass(frozen=True)
class Curve:
    measure: str
    ks: list[int]
    scores: list[float]
    errors: list[float]  # one standard error
    margins: list[float]  # how far below the best each score may be, and still count as its equal
    subset: Point | None = None  # where the method picks one: each fold's own, with their mean size
    significant: list[int] = field(
        default_factory=list
    )  # each k whose last feature clearly adds, in training

    def at(self, k: int) -> Point:
        """Interpolated on a log scale between the measured values of k."""
        place, places = np.log(max(k, 1)), np.log(self.ks)
        return Point(k, *(float(np.interp(place, places, values)) for values in (self.scores, self.errors)))

    def clearly_beats(self, other: "Curve", k: int) -> bool:
        """Ahead by more than a point and by more than both errors together, where both were measured."""
        own, behind = self.at(k), other.at(k)
        return k <= other.ks[-1] and own.score - behind.score > max(0.01, own.error + behind.error)

    def fits(self, dataset: Dataset) -> bool:
        series = self.scores, self.errors, self.margins
        return (
            self.measure in dataset.target.measures
            and are_ks(self.ks, dataset, *series)
            and min(self.errors) >= 0
        )


def are_ks(ks: list[int], dataset: Dataset, *series: list[float], least: int = 1) -> bool:
    return are_indices(ks, dataset.n_features + 1, least) and all(len(each) == len(ks) for each in series)
