"""Frozen settings whose fields describe themselves, so that forms, checks and reports need no lists."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, Literal, Self

import numpy as np
from annotated_types import Interval

from fsdash.errors import InputError
from fsdash.validation import validated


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
    introduced: Any  # the value that gives what was computed before the setting existed

    def checked(self, value: Any) -> Any:
        """The value as a plain Python one, so that equal settings hash alike."""
        kind: Any = (
            Literal[self.choices]
            if self.choices
            else Annotated[self.kind, Interval(ge=self.low, le=self.high)]
        )
        try:
            return validated(kind, value.item() if isinstance(value, np.generic) else value)
        except ValueError:
            number = f"a {'whole ' * (self.kind is int)}number from {self.low or 0:,} to {self.high or 0:,}"
            wanted = f"one of {', '.join(map(str, self.choices))}" if self.choices else number
            raise InputError(f"{self.label} must be {wanted}, not {value!r}.") from None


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
    introduced: Any = ...,
) -> Any:
    """A field of a `Settings` class. A default of None means "chosen from the data" and needs `kind`.

    When a default changes, `introduced` keeps the first one, so that stored results keep their keys.
    """
    kind, introduced = kind or type(default), default if introduced is ... else introduced
    control = SettingSpec(
        label, help, kind, low, high, (False, True) if kind is bool else choices, advanced, introduced
    )
    return dataclasses.field(default=default, metadata={"control": control})


@dataclass(frozen=True)
class Settings:
    """Base of all flat settings. On its own, the settings of something that has none."""

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            if (value := getattr(self, field.name)) is not field.default and "control" in field.metadata:
                object.__setattr__(self, field.name, field.metadata["control"].checked(value))

    @classmethod
    @cache
    def controls(cls) -> Mapping[str, SettingSpec]:
        return {field.name: field.metadata["control"] for field in dataclasses.fields(cls) if field.metadata}

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> Self:
        if unknown := sorted(set(values) - set(cls.controls())):
            known = ", ".join(cls.controls()) or "none"
            raise InputError(f"There is no setting {unknown[0]!r}. The settings are: {known}.")
        return cls(**values)

    def to_dict(self) -> dict[str, Any]:
        return dataclasses.asdict(self)

    def deciding(self) -> dict[str, Any]:
        """For a result's key: only what differs from its first default, so a new setting changes no key."""
        values = ((name, getattr(self, name), spec) for name, spec in self.controls().items())
        return {name: value for name, value, spec in values if value != spec.introduced}
