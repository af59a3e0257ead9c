"""Everything a user can decide about a study. All of it is plain JSON."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self, cast

from fsdash.data.dataset import Dataset
from fsdash.data.preparation import PreparationSettings
from fsdash.data.split import SplitSettings
from fsdash.errors import InputError
from fsdash.evaluation.embedding import ALGORITHMS
from fsdash.evaluation.pipeline import FitConfig
from fsdash.methods.table import METHODS, method_named
from fsdash.models.table import MODELS
from fsdash.network.settings import SMALL_NETWORK, NetworkSettings
from fsdash.papers.recipes import RECIPES
from fsdash.selection.selection import DEFAULT_FDR, DEFAULT_SHARE
from fsdash.selection.table import RULES, rule_for
from fsdash.settings import Settings, setting
from fsdash.validation import validated

CUTOFF_SETTINGS = ("method", "model", "k", "pinned", "banned", "by_block")  # what a saved cutoff holds


@dataclass(frozen=True)
class StudySettings(Settings):
    seed: int = setting(
        0,
        "Seed",
        "Fixes the split and every random choice: the same seed gives the same ranking.",
        low=0,
        high=2**31 - 1,
    )
    device: str = "auto"
    split: SplitSettings = field(default_factory=SplitSettings)
    preparation: PreparationSettings = field(default_factory=PreparationSettings)
    baseline: NetworkSettings = field(default_factory=NetworkSettings)
    model: str = setting("network", "Model", "What is retrained on a selection.", choices=tuple(MODELS))
    small: NetworkSettings = SMALL_NETWORK
    method: str = "pruning"
    methods: dict[str, Settings] = field(
        default_factory=lambda: {m.id: m.settings() for m in METHODS.values()}
    )
    k: int | None = setting(
        None, "k", "How many features to keep. It overrules the rule.", low=1, high=10**9, kind=int
    )
    rule: str | None = setting(None, "The rule", "What chooses k.", choices=tuple(RULES), kind=str)
    share: float = setting(
        DEFAULT_SHARE, "Share of the total", "For the rule of that name.", low=0.01, high=1
    )
    fdr: float = setting(
        DEFAULT_FDR, "False discovery rate", "For the rule of that name.", low=0.001, high=0.9
    )
    by_block: bool = setting(
        False, "Whole blocks", "Rank and keep whole blocks of features, such as a sensor's."
    )
    blocks: dict[str, str] = field(
        default_factory=dict
    )  # feature -> its block, where the user overrules the data's
    positive: str | None = None  # of two classes; None: the rarer
    threshold: float | None = setting(
        None, "Threshold", "The probability from which a row is called positive.", low=0, high=1, kind=float
    )
    pinned: list[str] = field(default_factory=list)
    banned: list[str] = field(default_factory=list)
    saved_cutoffs: list[dict[str, Any]] = field(default_factory=list)
    embedding: str = setting("tsne", "The embedding", "How rows are pictured.", choices=tuple(ALGORITHMS))
    embedded_classes: list[str] = field(default_factory=list)  # none means all
    recipe: str | None = setting(
        None, "The recipe", "A paper's experiment.", choices=tuple(RECIPES), kind=str
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        method_named(str(self.method))
        try:
            for name, kind in (("device", str), ("positive", str | None), ("blocks", dict[str, str])):
                validated(cast(type, kind), getattr(self, name))
            for name in ("pinned", "banned", "embedded_classes"):
                object.__setattr__(self, name, sorted(validated(set[str], getattr(self, name))))
        except ValueError as error:
            raise InputError(f"The setting {name!r} takes names, not {getattr(self, name)!r}.") from error
        self._check_saved_cutoffs()

    def _check_saved_cutoffs(self) -> None:
        for cutoff in self.saved_cutoffs if isinstance(self.saved_cutoffs, list) else [None]:
            if not isinstance(cutoff, dict) or not set(cutoff) <= set(CUTOFF_SETTINGS):
                raise InputError(f"Saved cutoffs are a list of dictionaries of {', '.join(CUTOFF_SETTINGS)}.")
            StudySettings(**cutoff)

    def changed(self, changes: Mapping[str, Any]) -> Self:
        """A nested group takes a partial dictionary: `{"baseline": {"layers": 2}}` leaves the rest of it."""
        names = [item.name for item in dataclasses.fields(self)]
        if unknown := sorted(set(changes) - set(names)):
            raise InputError(f"There is no setting {unknown[0]!r}. The settings are: {', '.join(names)}.")
        return dataclasses.replace(self, **{n: _merged(n, getattr(self, n), v) for n, v in changes.items()})

    def as_printed(self) -> "StudySettings":
        """The chosen recipe's settings, and defaults for the rest."""
        kept = {name: getattr(self, name) for name in ("seed", "device", "recipe", "banned")}
        return StudySettings().changed(kept | (RECIPES[self.recipe].settings if self.recipe else {}))

    def fit_config(self, dataset: Dataset) -> FitConfig:
        pinned = dataset.columns_named({*self.pinned, *dataset.always_keep} - {*self.banned})
        return FitConfig(
            self.method,
            self.methods[self.method],
            self.baseline,
            self.model,
            self._model_settings,
            self.seed,
            self.device,
            pinned,
            dataset.columns_named(self.banned),
            self.rule,
            self.share,
            self.fdr,
            self.preparation,
            self._block_numbers(dataset) if self.by_block else None,
        )

    def block_names(self, dataset: Dataset) -> list[str]:
        """One a feature. A feature outside any block is its own."""
        given = zip(dataset.feature_names, dataset.blocks or dataset.feature_names, strict=True)
        return [self.blocks.get(name, block) for name, block in given]

    def _block_numbers(self, dataset: Dataset) -> tuple[int, ...]:
        numbers: dict[str, int] = {}
        return tuple(numbers.setdefault(name, len(numbers)) for name in self.block_names(dataset))

    def positive_class(self, dataset: Dataset) -> int:
        known = self.positive in dataset.class_names
        return dataset.class_names.index(str(self.positive)) if known else int(dataset.class_counts.argmin())

    @property
    def _model_settings(self) -> Settings:
        return getattr(self, name) if (name := MODELS[self.model].settings) else Settings()

    def key_parts(self, *names: str) -> dict[str, Any]:
        """These settings, for a result's key. A method, a model or a rule brings its own settings."""
        rule = rule_for(METHODS[self.method], self.rule, self.by_block)
        whole = {
            "method": [self.method, self.methods[self.method].deciding()],
            "by_block": self.by_block and [self.blocks],
            "model": [self.model, self._model_settings.deciding()],
            "rule": [rule.id, *(getattr(self, name) for name in rule.settings)],
        }
        values = {name: whole.get(name, getattr(self, name)) for name in names}
        parts = {
            name: value.deciding() if isinstance(value, Settings) else value for name, value in values.items()
        }
        return {name: part for name, part in parts.items() if part}

    def versions(self, *names: str) -> list[str]:
        """Of the method, the model and the rule, where they are among these settings."""
        method = METHODS[self.method]
        rows: dict[str, Any] = {
            "method": method,
            "model": MODELS[self.model],
            "rule": rule_for(method, self.rule, self.by_block),
        }
        return [f"{rows[name].id} {rows[name].version}" for name in names if name in rows]


def _merged(name: str, current: Any, change: Any) -> Any:
    if not (isinstance(current, Settings) or name == "methods") or (
        isinstance(change, Settings) and type(change) is type(current)
    ):
        return change
    if not isinstance(change, Mapping):
        raise InputError(f"The setting {name!r} takes a dictionary, not {change!r}.")
    if isinstance(current, Settings):
        return current.from_dict({**current.to_dict(), **change})
    return current | {
        key: _merged(key, current[method_named(key).id], value) for key, value in change.items()
    }
