"""Frozen settings whose fields describe themselves, so that forms, checks and reports need no lists."""

import dataclasses
import math
import numbers
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from fsdash.errors import InputError


@dataclass(frozen=True)
class SettingSpec:
    """What a setting accepts and how a form presents it."""

    label: str
    help: str
    kind: type
    low: float | None
    high: float | None
    choices: tuple[Any, ...]
    advanced: bool

    def checked(self, value: Any) -> Any:
        """The value as a plain Python one, so that equal settings hash alike."""
        if self.choices:
            if value not in self.choices:
                raise InputError(f"{self.label} must be one of {', '.join(map(str, self.choices))}.")
            return self.kind(value)
        number = isinstance(value, numbers.Integral if self.kind is int else numbers.Real)
        low = -math.inf if self.low is None else self.low
        high = math.inf if self.high is None else self.high
        if not number or not low <= value <= high:
            what = "a whole number" if self.kind is int else "a number"
            raise InputError(f"{self.label} must be {what} from {low:,} to {high:,}, not {value!r}.")
        return self.kind(value)


def setting(
    default: Any,
    label: str,
    help: str,
    *,
    low: float | None = None,
    high: float | None = None,
    choices: tuple[Any, ...] = (),
    kind: type | None = None,
    advanced: bool = False,
) -> Any:
    """A field of a `Settings` class. A default of None means "chosen from the data" and needs `kind`."""
    kind = kind or type(default)
    control = SettingSpec(label, help, kind, low, high, (False, True) if kind is bool else choices, advanced)
    return dataclasses.field(default=default, metadata={"control": control})


@dataclass(frozen=True)
class Settings:
    """Base of all flat settings. On its own, the settings of something that has none."""

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            value = getattr(self, field.name)
            if value is not None or field.default is not None:
                object.__setattr__(self, field.name, field.metadata["control"].checked(value))

    @classmethod
    def controls(cls) -> dict[str, SettingSpec]:
        return {field.name: field.metadata["control"] for field in dataclasses.fields(cls)}

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> Self:
        if unknown := sorted(set(values) - set(cls.controls())):
            known = ", ".join(cls.controls()) or "none"
            raise InputError(f"There is no setting {unknown[0]!r}. The settings are: {known}.")
        return cls(**values)

    def to_dict(self) -> dict[str, Any]:
        return dataclasses.asdict(self)
