"""Everything a user can decide about a study. All of it is plain JSON."""

import dataclasses
import numbers
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from fsdash.data.split import SplitSettings
from fsdash.errors import InputError
from fsdash.evaluation.embedding import ALGORITHMS
from fsdash.methods.table import METHODS, method_named
from fsdash.network.settings import SMALL_NETWORK, NetworkSettings
from fsdash.papers.recipes import RECIPES
from fsdash.settings import Settings

MOST_SEED = 2**31 - 1


@dataclass(frozen=True)
class StudySettings:
    seed: int = 0
    device: str = "auto"
    split: SplitSettings = field(default_factory=SplitSettings)
    baseline: NetworkSettings = field(default_factory=NetworkSettings)
    small: NetworkSettings = SMALL_NETWORK
    method: str = "pruning"
    methods: dict[str, Settings] = field(
        default_factory=lambda: {m.id: m.settings() for m in METHODS.values()}
    )
    k: int | None = None  # None: the method's own subset, else the smallest k within one standard error
    pinned: list[str] = field(default_factory=list)
    banned: list[str] = field(default_factory=list)
    embedding: str = "tsne"
    embedded_classes: list[str] = field(default_factory=list)  # none means all
    recipe: str | None = None

    def __post_init__(self) -> None:
        method_named(str(self.method))
        self._whole("seed", 0, MOST_SEED)
        if self.k is not None:
            self._whole("k", 1, 10**9)
        for name, choices in (("embedding", tuple(ALGORITHMS)), ("recipe", (*RECIPES, None))):
            if getattr(self, name) not in choices:
                raise InputError(f"The {name} must be one of: {', '.join(map(str, choices))}.")
        for name in ("pinned", "banned", "embedded_classes"):
            names = getattr(self, name)
            if not isinstance(names, list | tuple) or not all(isinstance(item, str) for item in names):
                raise InputError(f"The setting {name!r} must be a list of names.")
            object.__setattr__(self, name, sorted(map(str, set(names))))
        if not isinstance(self.device, str):
            raise InputError("The device must be a name, such as auto, cpu or cuda.")

    def _whole(self, name: str, low: int, high: int) -> None:
        value = getattr(self, name)
        if not isinstance(value, numbers.Integral) or not low <= int(value) <= high:
            raise InputError(f"{name} must be a whole number from {low} to {high:,}, not {value!r}.")
        object.__setattr__(self, name, int(value))

    def changed(self, changes: Mapping[str, Any]) -> Self:
        """A nested group takes a partial dictionary: `{"baseline": {"layers": 2}}` leaves the rest of it."""
        names = [item.name for item in dataclasses.fields(self)]
        if unknown := sorted(set(changes) - set(names)):
            raise InputError(f"There is no setting {unknown[0]!r}. The settings are: {', '.join(names)}.")
        return dataclasses.replace(self, **{n: _merged(n, getattr(self, n), v) for n, v in changes.items()})

    def to_dict(self) -> dict[str, Any]:
        return dataclasses.asdict(self)


def _merged(name: str, current: Any, change: Any) -> Any:
    if not isinstance(current, Settings | dict) or (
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
