"""What the user can say about how a file is read. Light to import: pages and the command line use it."""

import dataclasses
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from fsdash.errors import InputError

# "feature" leaves the choice between "number" and "category" to the column's content.
ROLES = (
    "feature",
    "number",
    "category",
    "label",
    "event",
    "group",
    "clip",
    "batch",
    "split",
    "time",
    "id",
    "ignored",
)
KINDS = ("classes", "number", "survival")
JOINS = ("id", "position")
SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
# Starts each note about something that may be wrong, as opposed to something that was merely done.
CHECK = "Check: "
# A class needs a row each for training, validation and test.
SMALLEST_CLASS = 3


def cautions_and_remarks(notes: list[str]) -> tuple[list[str], list[str]]:
    return [n for n in notes if n.startswith(CHECK)], [n for n in notes if not n.startswith(CHECK)]


@dataclass(frozen=True)
class LoadOptions:
    """None means "work it out from the file". A column is given by its name, or by its number from 1."""

    label: str | None = None
    labels: str | None = None  # the path of a label file
    target: str | None = None  # the kind of label: one of KINDS
    event: str | None = None  # for survival, where the label is the time
    event_values: list[str] = field(default_factory=list)  # those that mean that the event happened
    id: str | None = None  # the column of ids, in the label file, the data or both
    join: str | None = None  # how a label file is joined: one of JOINS
    test: str | None = None  # the path of a file of test rows
    group: str | None = None
    group_by_prefix: bool | None = None  # the group is the part of the id before its last separator
    batch: str | None = None  # where or when each row was measured, such as its site
    no_group: bool = False
    drop: list[str] = field(default_factory=list)
    keep: list[str] = field(default_factory=list)  # features that every selection includes
    roles: dict[str, str] = field(default_factory=dict)  # column -> one of ROLES
    sheet: str | None = None  # a workbook's sheet, an archive's member or a container's matrix
    transpose: bool | None = None
    header: int | None = None  # the header's row from 1, or 0 where there is none
    separator: str | None = None  # one of SEPARATORS
    decimal: str | None = None  # "." or ","
    encoding: str | None = None  # for text that is neither Unicode nor Western European
    log: bool = False  # take sign(x) * log(1 + |x|) of skewed counts
    drop_classes: list[str] = field(default_factory=list)
    merge_classes: dict[str, str] = field(default_factory=dict)  # class -> the class it joins

    def __post_init__(self) -> None:
        columns = ("label", "event", "id", "group", "batch")
        for name in (*columns, "labels", "test", "sheet", "separator", "decimal", "encoding"):
            if getattr(self, name) is not None:
                object.__setattr__(self, name, _text(name, getattr(self, name)))
        for name in ("drop", "keep", "drop_classes", "event_values"):
            given = getattr(self, name)
            items = given if isinstance(given, list | tuple) else [given]
            object.__setattr__(self, name, [_text(name, item) for item in items])
        for name in ("roles", "merge_classes"):
            given = getattr(self, name)
            if not isinstance(given, Mapping):
                raise InputError(f"The option {name!r} must map names to names, not be {given!r}.")
            object.__setattr__(self, name, {_text(name, key): _text(name, given[key]) for key in given})
        for name in ("group_by_prefix", "no_group", "transpose", "log"):
            if not isinstance(getattr(self, name), bool | None):
                raise InputError(f"The option {name!r} must be true or false, not {getattr(self, name)!r}.")
        if unknown := sorted(set(self.roles.values()) - set(ROLES)):
            raise InputError(f"There is no role {unknown[0]!r}. The roles are: {', '.join(ROLES)}.")
        for name, choices in (("target", KINDS), ("join", JOINS)):
            if (given := getattr(self, name)) not in (None, *choices):
                raise InputError(f"The option {name!r} must be one of {', '.join(choices)}, not {given!r}.")
        if self.id is not None and self.join == "position":
            raise InputError("A join by position uses no id. Give the id column or the join, not both.")
        if self.separator not in (None, *SEPARATORS):
            raise InputError(f"The separator must be one of {list(SEPARATORS)}, not {self.separator!r}.")
        if self.decimal not in (None, ".", ","):
            raise InputError(f"The decimal mark must be '.' or ',', not {self.decimal!r}.")
        try:
            "".encode(self.encoding or "utf-8")
        except (LookupError, ValueError):
            raise InputError(
                f"There is no encoding {self.encoding!r}. Try one such as cp1251 or gbk."
            ) from None
        if self.header is not None and (not isinstance(self.header, int) or self.header < 0):
            raise InputError(f"The header must be a row's number, or 0 for none, not {self.header!r}.")

    def named_columns(self) -> list[tuple[str, str]]:
        """Each column that is given a role, with that role. Later entries overrule earlier ones."""
        named = [(name, "feature") for name in self.keep if name not in self.roles]
        named += [*self.roles.items(), *((name, "ignored") for name in self.drop)]
        return named + [
            (name, role) for role in ("batch", "group", "event", "label") if (name := getattr(self, role))
        ]

    def to_dict(self) -> dict[str, Any]:
        return dataclasses.asdict(self)

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> Self:
        known = [item.name for item in dataclasses.fields(cls)]
        if unknown := sorted(set(values) - set(known)):
            raise InputError(f"There is no option {unknown[0]!r}. The options are: {', '.join(known)}.")
        return cls(**values)


def _text(option: str, value: Any) -> str:
    if not isinstance(value, str | int | os.PathLike):
        raise InputError(f"The option {option!r} takes text, not {value!r}.")
    return str(value)
