"""Everything that is learnt from one fold's training rows: preparation, baseline, ranking and models."""

import time
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from fsdash.data.dataset import Dataset
from fsdash.data.preparation import Preparation, PreparationSettings
from fsdash.data.split import MAIN, Fold, sample_of
from fsdash.data.training_rows import TrainingRows
from fsdash.errors import InputError
from fsdash.evaluation.blocks import rank_blocks
from fsdash.methods.ranking import Ranking, TrainingData
from fsdash.methods.table import method_named
from fsdash.models.table import MODELS, Fitted
from fsdash.network.baseline import Baseline, train_baseline
from fsdash.network.settings import SMALL_NETWORK, NetworkSettings
from fsdash.progress import Progress
from fsdash.selection.curve import Curve
from fsdash.selection.decoys import Decoys
from fsdash.selection.selection import DEFAULT_FDR, DEFAULT_SHARE, Evidence
from fsdash.selection.table import Rule, rule_for
from fsdash.settings import Settings

VERSION = 2  # of the split and the preparation, on which every result rests
MOST_SWEEP_ROWS = 50_000
# With the rows that each was fitted on. Every step needs it, and it takes a pass over the matrix.
_main_preparations: WeakKeyDictionary[Dataset, tuple[np.ndarray, Settings, Preparation]] = WeakKeyDictionary()

Inputs = Callable[[np.ndarray], np.ndarray]  # from row numbers to a model's inputs


@dataclass(frozen=True)
class FitConfig:
    """What a fold's pipeline depends on besides its rows."""

    method: str = "pruning"
    method_settings: Settings | None = None  # None: the method's defaults
    baseline: NetworkSettings = field(default_factory=NetworkSettings)
    model: str = "network"
    model_settings: Settings = SMALL_NETWORK
    seed: int = 0
    device: str = "auto"
    pinned: tuple[int, ...] = ()
    banned: tuple[int, ...] = ()
    chosen_rule: str | None = None  # None: the method's default
    share: float = DEFAULT_SHARE
    fdr: float = DEFAULT_FDR
    preparation: PreparationSettings = field(default_factory=PreparationSettings)
    blocks: tuple[int, ...] | None = None  # each feature's, where only whole blocks are ranked and kept

    @property
    def rule(self) -> Rule:
        return rule_for(method_named(self.method), self.chosen_rule, bool(self.blocks))

    def evidence(
        self, ranking: Ranking, curve: Curve | None = None, decoys: Decoys | None = None
    ) -> Evidence:
        return Evidence(ranking, self.pinned, curve, self.share, decoys, self.fdr, self.blocks)


class FoldPipeline:
    """Each piece is computed when first asked for, unless it was handed in."""

    def __init__(
        self,
        dataset: Dataset,
        fold: Fold,
        config: FitConfig,
        known_baseline: Baseline | None = None,
        known_ranking: Ranking | None = None,
    ) -> None:
        self.dataset, self.fold, self.config = dataset, fold, config
        self.known_baseline, self.known_ranking = known_baseline, known_ranking
        self.seed = config.seed + (0 if fold.name == MAIN else zlib.crc32(fold.name.encode()) % 10**6)
        self.y = dataset.y[fold.train]

    @cached_property
    def device(self) -> str:
        from fsdash.network.device import resolve_device

        return resolve_device(self.config.device)

    @cached_property
    def preparation(self) -> Preparation:
        """Without the banned features. All inputs come from here, so a ban equals dropping the column."""
        dataset, rows = self.dataset, self.fold.train
        settings, known = self.config.preparation, _main_preparations.get(dataset)
        if known and known[0] is rows and known[1] == settings:
            whole = known[2]
        else:
            whole = Preparation.fit(dataset, rows, settings)
            if self.fold.name == MAIN:
                _main_preparations[dataset] = rows, settings, whole
        if not len(allowed := np.setdiff1d(whole.features, self.config.banned)):
            raise InputError("Every usable feature is banned. Allow at least one.")
        return whole.only(allowed)

    @cached_property
    def X(self) -> np.ndarray:
        return self.inputs(self.fold.train)

    @property
    def candidates(self) -> np.ndarray:
        """The features that can be kept, in column order."""
        return self.preparation.features

    def inputs(self, rows: np.ndarray, features: np.ndarray | None = None) -> np.ndarray:
        preparation = self.preparation if features is None else self.preparation.only(features)
        return preparation.transform(self.dataset.X, rows)

    def baseline(self, progress: Progress) -> Baseline:
        if self.known_baseline is None:
            rows = self._training_rows(self.X, self.fold.train, self.inputs)
            self.known_baseline = train_baseline(rows, self.config.baseline, progress)
        return self.known_baseline

    def _ranking_of(self, features: np.ndarray, progress: Progress) -> Ranking:
        others = np.setdiff1d(np.arange(self.dataset.n_features), features).tolist()
        return FoldPipeline(
            self.dataset, self.fold, replace(self.config, banned=tuple(others), blocks=None)
        ).ranking(progress)

    def ranking(self, progress: Progress) -> Ranking:
        if self.known_ranking is None and self.config.blocks:
            self.known_ranking = rank_blocks(
                self._ranking_of, self.candidates, np.array(self.config.blocks), progress
            )
        if self.known_ranking is None:
            method = method_named(self.config.method)
            baseline = self.baseline(progress.part(0, 0.9)) if method.reads_baseline else None
            layers, seconds = (baseline.layers, baseline.seconds) if baseline else ((), 0.0)
            features, source = np.unique(self.preparation.source, return_inverse=True)
            data = TrainingData(
                **vars(self._training_rows(self.X, self.fold.train)),
                source=source,
                categorical=self.dataset.categorical[features],
                baseline=layers,
            )
            settings = self.config.method_settings or method.settings()
            began = time.perf_counter()
            ranking = method.rank(data, settings, progress.part(0.9 * method.reads_baseline, 1))
            ranking = replace(ranking, seconds=seconds + time.perf_counter() - began)
            self.known_ranking = ranking.spread(features, self.dataset.n_features)
        return self.known_ranking

    def evidence(
        self, progress: Progress, curve: Curve | None = None, decoys: Decoys | None = None
    ) -> Evidence:
        return self.config.evidence(self.ranking(progress), curve, decoys)

    def order(self, progress: Progress) -> np.ndarray:
        """The candidates, best first."""
        return self.evidence(progress).order

    def train(self, inputs: Inputs, progress: Progress) -> Fitted:
        rows = self._training_rows(inputs(self.fold.train), self.fold.train, inputs)
        return MODELS[self.config.model].fit(rows, self.config.model_settings, progress)

    def inputs_of(self, features: np.ndarray) -> Inputs:
        """In column order, so that a model depends on which features it has and not on their ranks."""
        return lambda rows: self.inputs(rows, np.sort(features))

    def sweep(self, order: np.ndarray, ks: Sequence[int], progress: Progress) -> np.ndarray:
        """The evaluation rows' outputs (ks x rows x outputs), from models on the first k of `order`."""
        return self.sweep_runs(order[: max(ks)], [(0, k) for k in ks], progress)

    def sweep_runs(
        self, features: np.ndarray, runs: Sequence[tuple[int, int]], progress: Progress
    ) -> np.ndarray:
        """Likewise from models on each run (start, stop) of `features`."""
        sizes = np.bincount(self.preparation.source, minlength=self.dataset.n_features)[features]
        ends = np.cumsum([0, *sizes]).tolist()
        columns = [slice(ends[start], ends[min(stop, len(features))]) for start, stop in runs]
        sample = sample_of(self.dataset, self.fold.train, MOST_SWEEP_ROWS, self.seed)
        rows, X = (
            self._training_rows(self.inputs(sample, features), sample),
            self.inputs(self.fold.eval_rows, features),
        )
        return MODELS[self.config.model].sweep(rows, columns, X, self.config.model_settings, progress)

    def _training_rows(self, X: np.ndarray, rows: np.ndarray, inputs: Inputs | None = None) -> TrainingRows:
        """With `inputs`, the fold's rows for early stopping come too."""
        dataset, stop = self.dataset, self.fold.early_stop_rows
        groups = None if dataset.split_groups is None else dataset.split_groups[rows]
        early_stop = None if inputs is None or stop is None else (inputs(stop), dataset.y[stop])
        return TrainingRows(X, dataset.y[rows], dataset.target, groups, self.seed, self.device, early_stop)
