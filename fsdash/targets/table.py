"""The one list of the kinds of label."""

from typing import TypeAlias

from fsdash.targets.class_details import ClassDetails
from fsdash.targets.classes import Classes
from fsdash.targets.target import Target

TARGETS: dict[str, type[Target]] = {kind.id: kind for kind in (Classes,)}
MEASURES = {name: measure for kind in TARGETS.values() for name, measure in kind.measures.items()}
Details: TypeAlias = ClassDetails
