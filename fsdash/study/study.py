"""One data set, its settings and its results: the only way a page or a command runs a step."""

import time
from contextlib import suppress
from copy import copy
from dataclasses import replace
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from fsdash.data.dataset import Dataset
from fsdash.data.samples import PREFIX as SAMPLE_PREFIX
from fsdash.data.split import Split, make_split
from fsdash.errors import InputError, StorageError
from fsdash.evaluation.comparison import Comparison
from fsdash.evaluation.cutoff import knee, within_one_error
from fsdash.evaluation.embedding import Embedding
from fsdash.evaluation.finding import finding
from fsdash.evaluation.folds import Experiment
from fsdash.evaluation.pipeline import FitConfig, Model
from fsdash.evaluation.sweep import Curve
from fsdash.ingest.options import LoadOptions
from fsdash.methods.ranking import Ranking
from fsdash.methods.table import METHODS, Method
from fsdash.papers.recipes import RECIPES
from fsdash.progress import Progress
from fsdash.study import steps
from fsdash.study.fold_cache import FoldCache
from fsdash.study.keys import Keys
from fsdash.study.library import Library
from fsdash.study.settings import StudySettings
from fsdash.study.source import Loaded, Source, digest
from fsdash.study.steps import Step
from fsdash.study.storage.record import RECORD_FILE, Record, read_record, update_record, write_record
from fsdash.study.storage.store import PARTIAL_SUFFIX, Store

Result = TypeVar("Result")
_ABANDONED_SECONDS = 600  # a half-written file this old has no writer
_make_split = lru_cache(maxsize=4)(make_split)


class Study:
    """A snapshot: what it computes is stored under its own settings, whatever another tab changes meanwhile."""

    def __init__(self, folder: Path, record: Record, shared: Store | None = None) -> None:
        self.folder, self.record, self.store = folder, record, Store(folder)
        self.shared = shared  # results of identical runs by other people
        self._datasets: dict[str, tuple[str, Dataset]] = {}

    @classmethod
    def create(
        cls,
        source: str | Path | Dataset | Source,
        folder: str | Path | None = None,
        *,
        name: str | None = None,
        **options: Any,
    ) -> "Study":
        """Start a study in `folder`, or among the dashboard's own. `options` are those of `load_dataset`."""
        folder = Library().new_folder() if folder is None else Path(folder).expanduser().resolve()
        if (folder / RECORD_FILE).exists():
            raise InputError(f"{folder} already holds a study. Open it, or choose another folder.")
        dataset = source if isinstance(source, Dataset) else None
        origin = _as_source(source, options)
        name = name or (
            dataset.name if dataset else Path((origin.path or "").removeprefix(SAMPLE_PREFIX)).name
        )
        study = cls(
            folder, Record(name, datetime.now(UTC).isoformat(timespec="seconds"), origin, StudySettings())
        )
        study.store.create()
        if dataset:
            study.store.write(
                study.name_of(steps.LOAD), Loaded(study.store.write_dataset(dataset), None, {}, None)
            )
        write_record(folder, study.record)
        return study

    @classmethod
    def open(cls, folder: str | Path) -> "Study":
        folder = Path(folder).expanduser().resolve()
        return cls(folder, read_record(folder))

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def name(self) -> str:
        return self.record.name

    @property
    def source(self) -> Source:
        return self.record.source

    @property
    def settings(self) -> StudySettings:
        return self.record.settings

    @property
    def method(self) -> Method:
        return METHODS[self.settings.method]

    # Changing a study

    def configure(self, **changes: Any) -> "Study":
        """Change and save settings, such as `k=30` or `baseline={"layers": 2}`."""
        self.record = update_record(
            self.folder, lambda now: replace(now, settings=now.settings.changed(changes))
        )
        return self

    def variant(self, **changes: Any) -> "Study":
        """The same study under other settings, which are not saved. Its results are."""
        variant = copy(self)
        if changes:
            variant.record = replace(self.record, settings=self.settings.changed(changes))
        return variant

    def as_printed(self) -> "Study":
        """The variant with the settings of the chosen recipe's paper, and defaults for the rest."""
        kept = {name: getattr(self.settings, name) for name in ("seed", "device", "recipe")}
        printed = RECIPES[self.settings.recipe].settings if self.settings.recipe else {}
        return self.variant(**StudySettings().changed(kept | printed).to_dict())

    def rename(self, name: str) -> None:
        self.record = update_record(self.folder, lambda now: replace(now, name=name.strip() or now.name))

    def change_source(self, source: Source) -> None:
        self.record = update_record(self.folder, lambda now: replace(now, source=source))

    def change_options(self, **changes: Any) -> None:
        """Read the same file another way. The next `load` does the reading."""
        if self.source.path is None:
            raise InputError(
                "This study's source file is not on this machine, so it cannot be read another way."
            )
        options = LoadOptions.from_dict(self.source.options | changes)
        self.change_source(Source.of(self.source.path, options, self.source.extraction))

    # Results

    def name_of(self, step: Step[Any]) -> str:
        return f"{step.id}-{step.key(self)}"

    def result(self, step: Step[Result]) -> Result | None:
        """The step's result under the present settings, if it has been run. Computes nothing."""
        if step is not steps.LOAD and not self.is_loaded:
            return None
        return self.store.read(self.name_of(step), step.kind)

    def has(self, step: Step[Any]) -> bool:
        return (step is steps.LOAD or self.is_loaded) and self.store.result_path(self.name_of(step)).exists()

    def run(self, step: Step[Result], progress: Progress | None = None) -> Result:
        """The step's result, computed (after whatever it needs) unless it is stored already."""
        progress = progress or Progress()
        if step is not steps.LOAD and not self.is_loaded:
            self.load(progress.part(0, 0))
        name = self.name_of(step)
        shared = self.shared if step is not steps.LOAD and self.source.is_sample else None
        if (result := self.result(step)) is None:
            for needed in step.needs(self):
                self.run(needed, progress.part(0, 0))
            if shared:
                self.store.copy_from(shared, name)
            if (result := self.result(step)) is None:
                result = step.compute(self, progress)
                if not self.has(step):
                    self.store.write(name, result)
                if shared:
                    shared.copy_from(self.store, name)
        if (
            isinstance(result, Comparison)
            and (tested := digest(sorted(result.selected))) not in self.record.tested
        ):
            saved = update_record(self.folder, lambda now: replace(now, tested=sorted({*now.tested, tested})))
            self.record = replace(self.record, tested=saved.tested)
        return result

    def load(self, progress: Progress | None = None) -> Dataset:
        if not self.is_loaded and (problem := self.run(steps.LOAD, progress).problem):
            raise InputError(problem)
        return self.dataset

    def train(self, progress: Progress | None = None) -> Model:
        return self.run(steps.BASELINE, progress)

    def rank(self, progress: Progress | None = None) -> Ranking:
        return self.run(steps.RANKING, progress)

    def sweep(self, progress: Progress | None = None) -> Curve:
        return self.run(steps.CURVE, progress)

    def select(self, progress: Progress | None = None) -> list[str]:
        """The kept features' names, best first."""
        for step in steps.for_selection(self):
            self.run(step, progress)
        return [self.dataset.feature_names[feature] for feature in self.order[: self.k]]

    def compare(self, progress: Progress | None = None) -> Comparison:
        return self.run(steps.COMPARISON, progress)

    def embed(self, view: str = "top", progress: Progress | None = None) -> Embedding:
        if view not in steps.EMBEDDINGS:
            raise InputError(f"The view must be one of: {', '.join(steps.EMBEDDINGS)}.")
        return self.run(steps.EMBEDDINGS[view], progress)

    def finding(self) -> str:
        return finding(self.compare(), self.dataset.n_features, self.result(steps.CONTROL))

    # What follows from the stored results

    @property
    def is_loaded(self) -> bool:
        return self._stored() is not None

    @property
    def dataset(self) -> Dataset:
        return self._required()[1]

    @property
    def keys(self) -> Keys:
        return Keys(self._required()[0], self.settings)

    def _required(self) -> tuple[str, Dataset]:
        if (stored := self._stored()) is None:
            raise StorageError("The study's data is not loaded, or was deleted. Load it first.")
        return stored

    def _stored(self) -> tuple[str, Dataset] | None:
        if self.source.key not in self._datasets:
            loaded = self.result(steps.LOAD)
            if loaded is None or loaded.dataset is None:
                return None
            if (dataset := self.store.read_dataset(loaded.dataset)) is None:
                self.store.discard(self.name_of(steps.LOAD))
                return None
            self._datasets[self.source.key] = loaded.dataset, dataset
        return self._datasets[self.source.key]

    @property
    def split(self) -> Split:
        return _make_split(self.dataset, self.settings.split, self.settings.seed)

    @property
    def config(self) -> FitConfig:
        settings, dataset = self.settings, self.dataset
        pinned, banned = {*settings.pinned, *dataset.always_keep} - {*settings.banned}, {*settings.banned}
        return FitConfig(
            settings.method,
            settings.methods[settings.method],
            settings.baseline,
            settings.small,
            settings.seed,
            settings.device,
            dataset.columns_named(pinned),
            dataset.columns_named(banned),
        )

    @property
    def order(self) -> np.ndarray:
        """The features that can be kept, best first. Needs the ranking."""
        config = self.config
        return self.rank().selection_order(config.pinned, config.banned)

    @property
    def k(self) -> int:
        """How many features are kept. Until the validation curve is there, an automatic k is the knee."""
        ranking, order, curve = self.rank(), self.order, self.result(steps.CURVE)
        automatic = within_one_error(curve) if curve else knee(ranking.scores[order])
        k = self.settings.k or ranking.subset_size or automatic
        return int(min(max(k, self.config.least_k(order)), len(order)))

    @property
    def extracted_file(self) -> Path:
        """Where the matrix extracted from the source's images or clips is kept."""
        return self.store.data_path(f"{self.source.extraction_key}-media", ".npz")

    @property
    def media_file(self) -> Path | None:
        """The NPZ that may hold pictures of the rows."""
        if self.source.extraction_key:
            return self.extracted_file
        path = Path(self.source.path or "")
        return path if path.suffix.lower() == ".npz" and path.is_file() else None

    def experiment(self) -> Experiment:
        return Experiment(self.dataset, self.split, self.config, FoldCache(self.store, self.keys))

    # Housekeeping

    def shown(self) -> list[tuple["Study", Step[Any]]]:
        """Each step of each variant that a page can show under the present settings, run or not."""
        variants = [self.variant(method=method) for method in METHODS]
        variants += [self.variant(recipe=recipe).as_printed() for recipe in RECIPES]
        return [(variant, step) for variant in variants for step in steps.STEPS.values()]

    def trim(self) -> None:
        """Delete what the present settings do not show: results of earlier settings, and the folds' fits."""
        kept = {variant.name_of(step) for variant, step in self.shown()}
        kept |= {self.keys.dataset, self.extracted_file.stem}
        for file in [*(self.folder / "results").iterdir(), *(self.folder / "data").iterdir()]:
            with suppress(OSError):
                in_use = (
                    file.suffix == PARTIAL_SUFFIX and time.time() - file.stat().st_mtime < _ABANDONED_SECONDS
                )
                if file.stem not in kept and not in_use:
                    file.unlink()

    def delete(self) -> None:
        self.store.delete()


def _as_source(source: str | Path | Dataset | Source, options: dict[str, Any]) -> Source:
    if isinstance(source, str | Path):
        return Source.of(source, LoadOptions.from_dict(options))
    if options:
        raise InputError("Reading options apply to a file. Pass them to load_dataset instead.")
    return source if isinstance(source, Source) else Source(None, digest(source.hash))
