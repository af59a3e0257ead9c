"""Everything that is learnt from one fold's training rows: preparation, baseline, ranking and models."""

import time
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from weakref import WeakKeyDictionary

import numpy as np

from fsdash.data.dataset import Dataset
from fsdash.data.matrix import Matrix
from fsdash.data.preparation import Preparation, PreparationSettings
from fsdash.data.screen import SHORTLIST, strongest_columns
from fsdash.data.split import MAIN, Fold, sample_of
from fsdash.data.training_rows import TrainingRows
from fsdash.errors import InputError
from fsdash.evaluation.blocks import rank_blocks
from fsdash.methods.ranking import Ranking, TrainingData
from fsdash.methods.table import Method, method_named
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

Inputs = Callable[[np.ndarray], Matrix]  # from row numbers to a model's inputs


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
    def screened(self) -> np.ndarray:
        """The candidates of a sparse matrix, strongest first."""
        blocks = self.preparation.sparse_blocks(self.dataset.X, self.fold.train)
        return self.candidates[strongest_columns(blocks, self.dataset.target.residuals(self.y))]

    @cached_property
    def shortlist(self) -> np.ndarray:
        """The features that the baseline and the method read, in column order: all, unless they stay sparse."""
        return np.sort(self.screened[:SHORTLIST]) if self.stays_sparse(self.candidates) else self.candidates

    def stays_sparse(self, features: np.ndarray) -> bool:
        return self.dataset.is_sparse and len(features) > SHORTLIST

    @cached_property
    def X(self) -> np.ndarray:
        return self.inputs(self.fold.train, self.shortlist)

    @cached_property
    def candidates(self) -> np.ndarray:
        """The features that can be kept, in column order."""
        return self.preparation.features

    def inputs(self, rows: np.ndarray, features: np.ndarray | None = None) -> np.ndarray:
        preparation = self.preparation if features is None else self.preparation.only(features)
        return preparation.transform(self.dataset.X, rows)

    def baseline(self, progress: Progress) -> Baseline:
        if self.known_baseline is None:
            rows = self._training_rows(self.X, self.fold.train, self.inputs_of(self.shortlist))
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
            self.known_ranking = self._ranked(method_named(self.config.method), progress)
        return self.known_ranking

    def _ranked(self, method: Method, progress: Progress) -> Ranking:
        baseline = self.baseline(progress.part(0, 0.9)) if method.reads_baseline else None
        layers, seconds = (baseline.layers, baseline.seconds) if baseline else ((), 0.0)
        features = self.shortlist if method.reads_values else self.candidates
        X = self.X if method.reads_values else np.empty((len(self.y), 0), dtype=np.float32)
        data = TrainingData(
            **vars(self._training_rows(X, self.fold.train)),
            source=np.searchsorted(features, self.preparation.only(features).source),
            categorical=self.dataset.categorical[features],
            baseline=layers,
        )
        settings = self.config.method_settings or method.settings()
        began = time.perf_counter()
        ranking = method.rank(data, settings, progress.part(0.9 * method.reads_baseline, 1))
        ranking = replace(ranking, seconds=seconds + time.perf_counter() - began)
        if len(features) == len(self.candidates):
            return ranking.spread(features, self.dataset.n_features)
        note = (
            f"The method ranked the {SHORTLIST:,} columns of this sparse matrix that correlate most with the label "
            f"in the training rows. The others follow by that correlation. {ranking.note}"
        )
        ranking = replace(ranking, note=note.strip())
        return ranking.spread(features, self.dataset.n_features, self.screened[SHORTLIST:])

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
        """In column order, so that a model depends on which features it has and not on their ranks.

        Sparse inputs are not centred: they lack the preparation's `at_zero`.
        """
        preparation, X = self.preparation.only(np.sort(features)), self.dataset.X
        return partial(preparation.sparse_inputs if self.stays_sparse(features) else preparation.transform, X)

    def sweep(self, order: np.ndarray, ks: Sequence[int], progress: Progress) -> np.ndarray:
        """The evaluation rows' outputs (ks x rows x outputs), from models on the first k of `order`."""
        return self.sweep_runs(order[: max(ks)], [(0, k) for k in ks], progress)

    def sweep_runs(
        self, features: np.ndarray, runs: Sequence[tuple[int, int]], progress: Progress
    ) -> np.ndarray:
        """Likewise from models on each run (start, stop) of `features`."""
        if self.stays_sparse(features):
            each = (self.inputs_of(features[start:stop]) for start, stop in runs)
            return np.array(
                [self.train(own, progress.quiet()).outputs(own(self.fold.eval_rows)) for own in each]
            )
        sizes = np.bincount(self.preparation.source, minlength=self.dataset.n_features)[features]
        ends = np.cumsum([0, *sizes]).tolist()
        columns = [slice(ends[start], ends[min(stop, len(features))]) for start, stop in runs]
        sample = sample_of(self.dataset, self.fold.train, MOST_SWEEP_ROWS, self.seed)
        rows, X = (
            self._training_rows(self.inputs(sample, features), sample),
            self.inputs(self.fold.eval_rows, features),
        )
        return MODELS[self.config.model].sweep(rows, columns, X, self.config.model_settings, progress)

    def _training_rows(self, X: Matrix, rows: np.ndarray, inputs: Inputs | None = None) -> TrainingRows:
        """With `inputs`, the fold's rows for early stopping come too."""
        dataset, stop = self.dataset, self.fold.early_stop_rows
        groups = None if dataset.split_groups is None else dataset.split_groups[rows]
        early_stop = None if inputs is None or stop is None else (inputs(stop), dataset.y[stop])
        return TrainingRows(X, dataset.y[rows], dataset.target, groups, self.seed, self.device, early_stop)
