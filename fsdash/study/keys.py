"""What each result depends on. Its key is a hash of its own settings and its parents' keys."""

from dataclasses import dataclass
from functools import cached_property

from fsdash.data.split import MAIN
from fsdash.methods.table import METHODS
from fsdash.study.settings import StudySettings
from fsdash.study.source import digest


@dataclass(frozen=True)
class Keys:
    dataset: str
    settings: StudySettings

    @cached_property
    def split(self) -> str:
        return digest(self.dataset, self.settings.split.to_dict(), self.settings.seed)

    def baseline(self, fold: str = MAIN) -> str:
        return digest(self.split, fold, self.settings.device, self.settings.baseline.to_dict())

    def ranking(self, fold: str = MAIN) -> str:
        method = self.settings.method
        parent = (
            self.baseline(fold)
            if METHODS[method].reads_baseline
            else [self.split, fold, self.settings.device]
        )
        return digest(parent, method, self.settings.methods[method].to_dict())

    @property
    def order(self) -> str:
        return digest(self.ranking(), self.settings.pinned, self.settings.banned)

    @property
    def curve(self) -> str:
        return digest(self.order, self.settings.small.to_dict())

    @property
    def reference(self) -> str:
        return digest(
            self.baseline(), self.settings.small.to_dict(), self.settings.pinned, self.settings.banned
        )

    @property
    def selection(self) -> str:
        return digest(self.curve, self.settings.k)

    @property
    def comparison(self) -> str:
        return digest(self.selection, self.baseline())

    def embedding(self, view: str) -> str:
        parent = self.split if view == "all" else self.selection
        return digest(parent, view, self.settings.embedding, self.settings.embedded_classes)

    @property
    def recipe(self) -> str:
        settings = self.settings
        return digest(self.dataset, settings.recipe, settings.seed, settings.device)
