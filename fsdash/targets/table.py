"""The one list of the kinds of label."""

from typing import TypeAlias

from fsdash.targets.class_details import ClassDetails
from fsdash.targets.classes import Classes
from fsdash.targets.number import Number, NumberDetails
from fsdash.targets.survival import Survival, SurvivalDetails
from fsdash.targets.target import Target

TARGETS: dict[str, type[Target]] = {kind.id: kind for kind in (Classes, Number, Survival)}
MEASURES = {name: measure for kind in TARGETS.values() for name, measure in kind.measures.items()}
Details: TypeAlias = ClassDetails | NumberDetails | SurvivalDetails
