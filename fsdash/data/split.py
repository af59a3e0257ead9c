"""Which rows train, which choose the cutoff, and which give the reported score."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from fsdash.data.dataset import TEST, TRAIN, VALIDATION, Dataset
from fsdash.data.stratify import sample_rows, stratified_split
from fsdash.errors import InputError
from fsdash.settings import Settings, setting
from fsdash.wording import counted

SHARES = (0.7, 0.1, 0.2)  # indexed by TRAIN, VALIDATION, TEST
MAIN = "main"
NO_ROWS = np.array([], dtype=np.int64)
# Below these a single validation part is too noisy to choose a cutoff on.
LEAST_VALIDATION_ROWS = 100
LEAST_VALIDATION_ROWS_A_CLASS = 5
LEAST_VALIDATION_GROUPS = 10
# A group with one label is right or wrong as a whole, so it counts for little more than a row.
LEAST_ONE_LABEL_GROUPS = 30
_ROWS_FOR_ONE_ROUND = 1_000
_LEAST_TO_SPLIT = 6


@dataclass(frozen=True)
class SplitSettings(Settings):
    scheme: str = setting(
        "auto",
        "Scheme",
        "Auto holds rows out when there are enough of them, and cross-validates when there are not.",
        choices=("auto", "holdout", "cross-validation"),
    )
    folds: int = setting(5, "Folds", "Parts in one round of cross-validation.", low=3, high=10)
    repeats: int | None = setting(
        None,
        "Repeats",
        "Rounds of cross-validation, each split afresh. Auto is 2, or 1 from 1,000 rows.",
        low=1,
        high=20,
        kind=int,
    )
    train_rows: int | None = setting(
        None,
        "Most training rows",
        "Train on a sample this large.",
        low=10,
        high=10**8,
        kind=int,
        advanced=True,
    )
    test_rows: int | None = setting(
        None, "Most test rows", "Test on a sample this large.", low=10, high=10**8, kind=int, advanced=True
    )


@dataclass(frozen=True, eq=False)
class Fold:
    """Everything is fitted on `train` and scored on `eval_rows`."""

    name: str  # tells a split's folds apart, and varies their seeds
    train: np.ndarray
    eval_rows: np.ndarray
    repeat: int = 0
    early_stop_rows: np.ndarray | None = None  # without them some of `train` serve


@dataclass(frozen=True, eq=False)
class Split:
    """Under cross-validation `validation` is empty and `folds` cover `train`.

    Where `test` is empty too, the folds also give the reported score, with k chosen by inner folds.
    """

    train: np.ndarray
    validation: np.ndarray
    test: np.ndarray
    folds: list[Fold]
    reason: str

    @property
    def nested(self) -> bool:
        return len(self.test) == 0

    @property
    def untested(self) -> np.ndarray:
        """The rows that choices may be made on."""
        return np.union1d(self.train, self.validation)

    @property
    def title(self) -> str:
        if not self.folds:
            return "Held-out rows"
        repeats = self.folds[-1].repeat + 1
        nested = "nested " if self.nested else ""
        return f"{repeats} × {len(self.folds) // repeats}-fold {nested}cross-validation"

    @property
    def description(self) -> str:
        return f"{self.title}. {self.reason}" if self.folds else self.reason

    @property
    def main(self) -> Fold:
        """Gives the study's own ranking and model."""
        return Fold(MAIN, self.train, self.test, early_stop_rows=None if self.folds else self.validation)

    @property
    def validation_folds(self) -> list[Fold]:
        return self.folds or [replace(self.main, eval_rows=self.validation)]

    def folds_holding(self, rows: int) -> list[Fold]:
        """As few of the first round's validation folds as hold out this many rows."""
        folds = [fold for fold in self.validation_folds if not fold.repeat]
        return folds[: np.searchsorted(np.cumsum([len(fold.eval_rows) for fold in folds]), rows) + 1]

    @property
    def test_folds(self) -> list[Fold]:
        return self.folds if self.nested else [self.main]

    def inner_folds(self) -> list[Fold]:
        """One for each pair of a repeat's folds. It holds out both, so it is an inner fold of either."""
        return [
            Fold(
                f"{a.name}+{b.name}",
                np.intersect1d(a.train, b.train),
                np.union1d(a.eval_rows, b.eval_rows),
                a.repeat,
            )
            for a, b in combinations(self.folds, 2)
            if a.repeat == b.repeat
        ]


def eval_rows_of(folds: Sequence[Fold]) -> np.ndarray:
    return np.concatenate([fold.eval_rows for fold in folds])


def sample_of(dataset: Dataset, rows: np.ndarray, most: int | None, seed: int) -> np.ndarray:
    return (
        rows if most is None or len(rows) <= most else sample_rows(_strata(dataset, rows), rows, most, seed)
    )


def divide(
    dataset: Dataset, rows: np.ndarray, shares: Sequence[float], seed: int | list[int]
) -> list[np.ndarray]:
    return stratified_split(_strata(dataset, rows), dataset.split_groups, rows, shares, seed)


def _strata(dataset: Dataset, rows: np.ndarray) -> np.ndarray:
    """An entry for every row, from these rows alone: test rows must not move the edges of a number's strata."""
    strata = np.zeros(dataset.n_rows, dtype=np.int64)
    strata[rows] = dataset.target.strata(dataset.y[rows])
    return strata


def make_split(dataset: Dataset, settings: SplitSettings, seed: int) -> Split:
    everything = sample_of(dataset, np.arange(dataset.n_rows), settings.train_rows, seed)
    (train, validation, test), origin, fixed = _held_out(dataset, seed)
    train, test = (
        sample_of(dataset, rows, most, seed)
        for rows, most in ((train, settings.train_rows), (test, settings.test_rows))
    )
    lacking = shortfall(dataset, train, validation)
    if settings.scheme == "holdout" or (settings.scheme == "auto" and not lacking):
        if not len(validation) or not len(test) or len(np.unique(dataset.y[train], axis=0)) < 2:
            raise InputError(
                "The rows cannot fill a training part with two different labels, a validation part and a test part. "
                "Use cross-validation, or add rows."
            )
        return Split(train, validation, test, [], f"{origin} {grouping(dataset)}".strip())
    rows, test = (np.union1d(train, validation), test) if fixed else (everything, NO_ROWS)
    why = (
        "Chosen in the settings."
        if settings.scheme != "auto"
        else f"{lacking}, so folds are used to get a steadier answer."
    )
    kept = "The latest rows" if dataset.parts is None else "The file's own test rows"
    rest = (
        f"{kept} stay untouched for the test."
        if fixed
        else "Every row is tested, by models that never saw it."
    )
    reason = f"{why} {rest} {grouping(dataset)}".strip()
    return Split(rows, NO_ROWS, test, make_folds(dataset, rows, settings, seed), reason)


def grouping(dataset: Dataset) -> str:
    """A sentence on the groups that a split respects, or nothing."""
    if (groups := dataset.split_groups) is None:
        return ""
    sizes, noun = np.bincount(groups), "group" if dataset.group else "clip"
    if (alone := int((sizes == 1).sum())) > dataset.n_rows / 2:
        return (
            f"{alone:,} of the {dataset.n_rows:,} rows share a {noun} with no other, and are split one by one; "
            f"the rest are in {counted(len(sizes) - alone, noun)}."
        )
    count = f"The rows are in {counted(len(sizes), noun)}"
    if dataset.parts is not None and (dataset.parts == TEST).any():
        placed = len(np.unique(groups * (TEST + 1) + dataset.parts))
        if placed > len(sizes):
            return f"{count}, some of which the file's own split divides."
    return f"{count}, each kept whole."


def make_folds(dataset: Dataset, rows: np.ndarray, settings: SplitSettings, seed: int) -> list[Fold]:
    _require_splittable(dataset, rows)
    n_groups = len(rows) if dataset.split_groups is None else len(np.unique(dataset.split_groups[rows]))
    shares = [1.0] * min(settings.folds, n_groups)
    return [
        Fold(f"{repeat}.{index}", np.setdiff1d(rows, held), held, repeat)
        for repeat in range(settings.repeats or (2 if len(rows) < _ROWS_FOR_ONE_ROUND else 1))
        for index, held in enumerate(divide(dataset, rows, shares, [seed, repeat]))
        if len(held)
    ]


def _held_out(dataset: Dataset, seed: int) -> tuple[list[np.ndarray], str, bool]:
    """The three parts, where they come from, and whether the data itself fixes the test rows."""
    if dataset.parts is not None and (dataset.parts == TEST).any():
        train, validation, test = (
            np.flatnonzero(dataset.parts == part) for part in (TRAIN, VALIDATION, TEST)
        )
        _require_splittable(dataset, np.union1d(train, validation))
        if len(validation):
            return [train, validation, test], "The file's own split.", True
        parts = divide(dataset, train, SHARES[:2], seed)
        return [*parts, test], "The file's own test rows; an eighth of the rest validates.", True
    if dataset.times is not None:
        parts = past_and_future(dataset.times, dataset.split_groups)
        return parts, "The past trains and the latest rows test.", True
    rows = np.arange(dataset.n_rows)
    _require_splittable(dataset, rows)
    return (
        divide(dataset, rows, SHARES, seed),
        "A stratified 70/10/20 split.",
        False,
    )


def latest_of_group(times: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """A subject stands at its last row, so that nothing in training is later than the boundary."""
    unit = np.unique(groups, return_inverse=True)[1]
    latest = np.full(unit.max() + 1, np.nan)
    np.fmax.at(latest, unit, times)
    return latest[unit]


def past_and_future(times: np.ndarray, groups: np.ndarray | None) -> list[np.ndarray]:
    times = np.where(np.isnan(times), np.nanmin(times), times)
    if groups is not None:
        times = latest_of_group(times, groups)
    part = np.searchsorted(np.quantile(times, np.cumsum(SHARES)[:2]), times, side="left")
    return [np.flatnonzero(part == index) for index in (TRAIN, VALIDATION, TEST)]


def shortfall(
    dataset: Dataset, train: np.ndarray, validation: np.ndarray, least_groups: int = LEAST_VALIDATION_GROUPS
) -> str:
    if len(validation) < LEAST_VALIDATION_ROWS:
        return f"A single validation part would hold only {len(validation)} of the rows"
    strata = _strata(dataset, np.union1d(train, validation))
    rarest = np.bincount(strata[validation], minlength=strata.max() + 1)[np.unique(strata[train])].min()
    if rarest < LEAST_VALIDATION_ROWS_A_CLASS:
        return f"A single validation part would hold only {rarest} of the smallest class"
    if dataset.split_groups is not None:
        groups = len(np.unique(dataset.split_groups[validation]))
        one_label_each = _groups_by_class(dataset, train).sum() == len(np.unique(dataset.split_groups[train]))
        if groups < (LEAST_ONE_LABEL_GROUPS if one_label_each else least_groups):
            return f"A single validation part would hold only {groups} of the groups"
    return ""


def _groups_by_class(dataset: Dataset, rows: np.ndarray) -> np.ndarray:
    groups = rows if dataset.split_groups is None else dataset.split_groups[rows]
    strata = dataset.target.strata(dataset.y[rows])
    count = max(dataset.n_classes, strata.max(initial=0) + 1)
    return np.bincount(np.unique(groups * count + strata) % count, minlength=count)


def _require_splittable(dataset: Dataset, rows: np.ndarray) -> None:
    counts = _groups_by_class(dataset, rows)
    if not dataset.class_names:
        count = len(rows if dataset.split_groups is None else np.unique(dataset.split_groups[rows]))
        if count < _LEAST_TO_SPLIT:
            what = "rows" if dataset.split_groups is None else "groups"
            raise InputError(
                f"There are only {count} {what} to learn from, and {_LEAST_TO_SPLIT} are needed. Add more."
            )
    elif (counts == 1).any() or (counts >= 3).sum() < 2:
        smallest = int(np.argmin(np.where(counts > 0, counts, np.inf) if (counts > 0).sum() > 1 else counts))
        what = "row(s)" if dataset.split_groups is None else f"group(s) of {dataset.group or dataset.clip!r}"
        other = "" if dataset.split_groups is None else ", or choose another group column"
        raise InputError(
            f"The class {dataset.class_names[smallest]!r} has only {counts[smallest]} {what} to learn from, "
            f"too few to split. Drop or merge the class, add rows{other}."
        )
