"""A study under fixed settings, and how a step's result is named, found and computed there."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, Generic, Self, TypeVar

from fsdash.data.dataset import Dataset
from fsdash.data.split import Split, make_split
from fsdash.errors import InputError, StorageError
from fsdash.evaluation.pipeline import VERSION as PIPELINE_VERSION
from fsdash.evaluation.pipeline import FitConfig
from fsdash.methods.table import METHODS, Method
from fsdash.progress import Progress
from fsdash.study import loading
from fsdash.study.settings import StudySettings
from fsdash.study.source import Loaded, Source, digest
from fsdash.study.storage.record import Record
from fsdash.study.storage.store import EARLIER, Store

Result = TypeVar("Result")
# Which rows there are and which columns, and all that is drawn by chance.
_EVERY_STEP_READS = ("seed", "device", "split", "preparation", "banned")
_make_split = lru_cache(maxsize=4)(make_split)


@dataclass(frozen=True)
class Step(Generic[Result]):
    """Its key hashes its settings and its parents' keys. Its version does likewise for the code."""

    id: str
    title: str
    kind: type[Result]
    compute: Callable[["Snapshot", Progress], Result]
    settings: tuple[str, ...] = ()
    parents: Callable[["Snapshot"], list["Step[Any]"]] = lambda _: []
    version: int = 1  # raised whenever it would give another result

    def needs(self, study: "Snapshot") -> list["Step[Any]"]:
        return self.parents(study)

    def inputs(self, study: "Snapshot") -> Any:
        own = study.settings.key_parts(*_EVERY_STEP_READS, *self.settings)
        return study.content_key, own, [study.key_of(parent) for parent in self.parents(study)]

    def versions(self, study: "Snapshot") -> Any:
        parents = [parent.versions(study) for parent in self.parents(study)]
        return PIPELINE_VERSION, self.id, self.version, study.settings.versions(*self.settings), parents


class _Load(Step[Loaded]):
    def inputs(self, study: "Snapshot") -> Any:
        return study.source.key

    def versions(self, study: "Snapshot") -> Any:
        return self.id, self.version


LOAD: Step[Loaded] = _Load(
    "load",
    "Load the data",
    Loaded,
    lambda s, p: loading.load(s.source, s.store, s.settings.device, p),
    version=2,
)


class Snapshot:
    """What it computes is stored under its own settings, whatever another tab changes meanwhile."""

    def __init__(self, folder: Path, record: Record, shared: Store | None = None) -> None:
        self.folder, self.record = folder, record
        self.store: Store = Store(folder)
        self.shared = shared  # results of identical runs by other people
        self._datasets: dict[str, tuple[str, Dataset]] = {}

    @property
    def source(self) -> Source:
        return self.record.source

    @property
    def settings(self) -> StudySettings:
        return self.record.settings

    @property
    def method(self) -> Method:
        return METHODS[self.settings.method]

    def variant(self, **changes: Any) -> Self:
        """The same study under other settings, which are not saved. Its results are."""
        variant = copy(self)
        if changes:
            variant.record = replace(self.record, settings=self.settings.changed(changes))
        return variant

    def as_printed(self) -> Self:
        """The variant with the settings of the chosen recipe's paper."""
        return self.variant(**self.settings.as_printed().to_dict())

    # Results

    def key_of(self, step: Step[Any], fold: str | None = None) -> str:
        return f"{step.id}-{digest(step.inputs(self), fold)}"

    def version_of(self, step: Step[Any]) -> str:
        return digest(step.versions(self))[: len(EARLIER)]

    def current_name(self, step: Step[Any], fold: str | None = None) -> str:
        """Of the result that this release's code gives."""
        return f"{self.key_of(step, fold)}-{self.version_of(step)}"

    def name_of(self, step: Step[Any], fold: str | None = None) -> str:
        """An earlier release's result is shown until it is recomputed, and what is built on it is earlier too."""
        key = self.key_of(step, fold)
        current = f"{key}-{self.version_of(step)}"
        if stored := self.store.names_under(key):
            return current if current in stored else min(stored)
        on_earlier = fold is None and any(map(self.is_earlier, step.parents(self)))
        return f"{key}-{EARLIER}" if on_earlier else current

    def is_earlier(self, step: Step[Any]) -> bool:
        return not self.name_of(step).endswith(self.version_of(step))

    def has(self, step: Step[Any]) -> bool:
        return (step is LOAD or self.is_loaded) and self.store.result_path(self.name_of(step)).exists()

    def result(self, step: Step[Result]) -> Result | None:
        """The step's result under the present settings, if it has been run. Computes nothing."""
        return self.store.read(self.name_of(step), step.kind) if step is LOAD or self.is_loaded else None

    def run(self, step: Step[Result], progress: Progress | None = None) -> Result:
        """The step's result, computed (after whatever it needs) unless it is stored already."""
        progress = progress or Progress()
        if step is not LOAD:
            self.load(progress.part(0, 0))
        if (result := self.result(step)) is not None:
            return result
        for needed in step.needs(self):
            self.run(needed, progress.part(0, 0))
        shared = self.shared if step is not LOAD and self.source.is_sample else None
        if shared:
            self.store.copy_from(shared, self.current_name(step))
        if (result := self.result(step)) is None:
            result = step.compute(self, progress)
            if not self.has(step):
                self.store.write(self.name_of(step), result)
            if shared:
                shared.copy_from(self.store, self.current_name(step))
        return result

    def load(self, progress: Progress | None = None) -> Dataset:
        if not self.is_loaded and (problem := self.run(LOAD, progress).problem):
            raise InputError(problem)
        return self.dataset

    # The data

    @property
    def is_loaded(self) -> bool:
        return self._stored() is not None

    @property
    def dataset(self) -> Dataset:
        return self._required()[1]

    @property
    def content_key(self) -> str:
        return self._required()[0]

    def _required(self) -> tuple[str, Dataset]:
        if (stored := self._stored()) is None:
            raise StorageError("The study's data is not loaded, or was deleted. Load it first.")
        return stored

    def _stored(self) -> tuple[str, Dataset] | None:
        if self.source.key not in self._datasets:
            loaded = self.result(LOAD)
            if loaded is None or loaded.dataset is None:
                return None
            if (dataset := self.store.read_dataset(loaded.dataset)) is None:
                self.store.discard(self.name_of(LOAD))
                return None
            self._datasets[self.source.key] = str(loaded.content), dataset
        return self._datasets[self.source.key]

    @property
    def split(self) -> Split:
        return _make_split(self.dataset, self.settings.split, self.settings.seed)

    @property
    def config(self) -> FitConfig:
        return self.settings.fit_config(self.dataset)
