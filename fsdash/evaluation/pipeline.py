"""Everything that is learnt from one fold's training rows: preparation, baseline, ranking, small networks."""

import time
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import numpy as np

from fsdash.data.dataset import Dataset
from fsdash.data.preparation import Preparation
from fsdash.data.split import MAIN, SHARES, Fold
from fsdash.data.stratify import sample_rows, stratified_split
from fsdash.methods.ranking import Ranking, TrainingData
from fsdash.methods.table import method_named
from fsdash.network.settings import SMALL_NETWORK, NetworkSettings
from fsdash.progress import Progress
from fsdash.settings import Settings

if TYPE_CHECKING:
    from fsdash.network.fit import Trained

MOST_SWEEP_ROWS = 50_000
# With the rows that each was fitted on. Every step needs it, and it takes a pass over the matrix.
_main_preparations: WeakKeyDictionary[Dataset, tuple[np.ndarray, Preparation]] = WeakKeyDictionary()


@dataclass(frozen=True)
class FitConfig:
    """What a fit depends on besides its rows."""

    method: str = "pruning"
    method_settings: Settings | None = None  # None: the method's defaults
    baseline: NetworkSettings = field(default_factory=NetworkSettings)
    small: NetworkSettings = SMALL_NETWORK
    seed: int = 0
    device: str = "auto"
    pinned: tuple[int, ...] = ()
    banned: tuple[int, ...] = ()

    def least_k(self, candidates: np.ndarray) -> int:
        """A cutoff keeps every pinned feature, and at least one feature."""
        return max(1, int(np.isin(candidates, self.pinned).sum()))


@dataclass(frozen=True, eq=False)
class Model:
    """A trained network as plain arrays, with the record of its training."""

    layers: list[tuple[np.ndarray, np.ndarray]]  # weight (units x inputs) and bias
    activation: str
    history: dict[str, list[float]]
    epochs: int
    best_epoch: int
    seconds: float
    device: str  # in words

    @classmethod
    def of(cls, trained: "Trained") -> "Model":
        from fsdash.network.device import describe_device

        network = trained.network
        device = describe_device(str(network.device))
        record = (trained.history, trained.epochs, trained.best_epoch, trained.seconds)
        return cls(network.layers(), network.activation, *record, device)

    @property
    def weights(self) -> int:
        """Connections, without biases, as Roy et al. count them."""
        return sum(weight.size for weight, _ in self.layers)

    @property
    def seconds_an_epoch(self) -> float:
        return self.seconds / self.epochs

    def probabilities(self, X: np.ndarray, device: str = "cpu") -> np.ndarray:
        """Rows x classes, from prepared inputs."""
        from fsdash.network.device import explaining_memory
        from fsdash.network.model import Network

        with explaining_memory():
            return Network.from_layers(self.layers, self.activation, device).probabilities(X)[0]


class FoldPipeline:
    """Each piece is computed when first asked for, unless it was handed in."""

    def __init__(
        self,
        dataset: Dataset,
        fold: Fold,
        config: FitConfig,
        known_baseline: Model | None = None,
        known_ranking: Ranking | None = None,
    ) -> None:
        self.dataset, self.fold, self.config = dataset, fold, config
        self.known_baseline, self.known_ranking = known_baseline, known_ranking
        self.seed = config.seed + (0 if fold.name == MAIN else zlib.crc32(fold.name.encode()) % 10**6)
        self.y = dataset.y[fold.train]
        self.split_groups = None if dataset.split_groups is None else dataset.split_groups[fold.train]

    @cached_property
    def device(self) -> str:
        from fsdash.network.device import resolve_device

        return resolve_device(self.config.device)

    @cached_property
    def preparation(self) -> Preparation:
        dataset, rows = self.dataset, self.fold.train
        if (known := _main_preparations.get(dataset)) and known[0] is rows:
            return known[1]
        preparation = Preparation.fit(dataset.X, dataset.categorical, rows)
        if self.fold.name == MAIN:
            _main_preparations[dataset] = rows, preparation
        return preparation

    @cached_property
    def X(self) -> np.ndarray:
        return self.inputs(self.fold.train)

    @cached_property
    def candidates(self) -> np.ndarray:
        """The features that can be kept, in column order."""
        return np.setdiff1d(self.preparation.features, self.config.banned)

    def inputs(self, rows: np.ndarray, features: np.ndarray | None = None) -> np.ndarray:
        preparation = self.preparation if features is None else self.preparation.only(features)
        return preparation.transform(self.dataset.X, rows)

    def baseline(self, progress: Progress) -> Model:
        if self.known_baseline is None:
            watched = None if self.fold.early_stop_rows is None else self.inputs(self.fold.early_stop_rows)
            self.known_baseline = self.train(self.X, watched, self.config.baseline, progress, curves=True)
        return self.known_baseline

    def ranking(self, progress: Progress) -> Ranking:
        if self.known_ranking is None:
            method = method_named(self.config.method)
            baseline = self.baseline(progress.part(0, 0.9)) if method.reads_baseline else None
            layers, seconds = (baseline.layers, baseline.seconds) if baseline else ((), 0.0)
            features, source = np.unique(self.preparation.source, return_inverse=True)
            data = TrainingData(
                self.X,
                self.y,
                self.dataset.n_classes,
                source,
                self.split_groups,
                self.seed,
                self.device,
                layers,
            )
            settings = self.config.method_settings or method.settings()
            began = time.perf_counter()
            ranking = method.rank(data, settings, progress.part(0.9 * method.reads_baseline, 1))
            ranking = replace(ranking, seconds=seconds + time.perf_counter() - began)
            self.known_ranking = ranking.spread(features, self.dataset.n_features)
        return self.known_ranking

    def order(self, progress: Progress) -> np.ndarray:
        """The candidates, best first."""
        return self.ranking(progress).selection_order(self.config.pinned, self.config.banned)

    def train(
        self,
        X: np.ndarray,
        watched: np.ndarray | None,
        settings: NetworkSettings,
        progress: Progress,
        *,
        curves: bool = False,
    ) -> Model:
        """One network on inputs made from the training rows, and from the fold's watched rows if it has any."""
        y, validation = self.y, None
        if curves or settings.early_stopping or settings.schedule == "plateau":
            if watched is not None:
                validation = watched, self.dataset.y[self.fold.early_stop_rows]
            else:
                learn, watch = stratified_split(
                    y, self.split_groups, np.arange(len(y)), SHARES[:2], self.seed
                )
                # With very few rows or groups, none can be spared without losing a class.
                if len(watch) and len(np.unique(y[learn])) == len(np.unique(y)):
                    X, y, validation = X[learn], y[learn], (X[watch], y[watch])
        return Model.of(self._fit_network(X, y, settings, progress, validation=validation))

    def retrain(self, features: np.ndarray, progress: Progress) -> Model:
        watched = (
            None if self.fold.early_stop_rows is None else self.inputs(self.fold.early_stop_rows, features)
        )
        return self.train(self.inputs(self.fold.train, features), watched, self.config.small, progress)

    def sweep(self, order: np.ndarray, ks: Sequence[int], progress: Progress) -> np.ndarray:
        """The held rows' predicted classes (ks x rows), from small networks on the first k of `order`."""
        order = order[: max(ks)]
        source = self.preparation.only(order).source
        ends = np.append(np.flatnonzero(np.diff(source)) + 1, len(source))
        columns = [slice(0, int(ends[min(k, len(ends)) - 1])) for k in ks]
        rows = sample_rows(self.dataset.y, self.fold.train, MOST_SWEEP_ROWS, self.seed)
        X, y = self.inputs(rows, order), self.dataset.y[rows]
        trained = self._fit_network(X, y, self.config.small, progress, columns=columns)
        return trained.network.probabilities(self.inputs(self.fold.eval_rows, order)).argmax(axis=2)

    def _fit_network(
        self,
        X: np.ndarray,
        y: np.ndarray,
        settings: NetworkSettings,
        progress: Progress,
        validation: tuple[np.ndarray, np.ndarray] | None = None,
        columns: list[slice] | None = None,
    ) -> "Trained":
        from fsdash.network.fit import fit_network

        return fit_network(
            X,
            y,
            self.dataset.n_classes,
            settings,
            seed=self.seed,
            device=self.device,
            progress=progress,
            validation=validation,
            columns=columns,
        )
