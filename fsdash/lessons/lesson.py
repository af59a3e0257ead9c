"""What a lesson is: one slider over ready-drawn frames, a few choices, a question, a prediction and a takeaway."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from fsdash.charts.theme import Figure
from fsdash.progress import Progress


@dataclass(frozen=True)
class Choice:
    name: str  # in a link, and as an argument of the lesson's `scene`
    label: str
    help: str
    options: tuple[str, ...]
    default: str


@dataclass(frozen=True)
class Frame:
    """What is shown at one value of the slider."""

    value: float
    panels: list[tuple[str, Figure]]  # each with its title
    readout: str


@dataclass(frozen=True)
class Scene:
    name: str  # of the slider, in a link
    label: str
    frames: list[Frame]
    start: float
    widths: Sequence[float]  # of the panels, in proportion
    unit: str = ""
    plays: bool = False  # from the first frame, on opening


@dataclass(frozen=True)
class Computation:
    """The part that runs in a worker. From a seed it gives a `kind`, for every setting of the controls."""

    kind: type
    run: Callable[[int, Progress], Any]


@dataclass(frozen=True)
class Prediction:
    """A sentence for the reader to finish before the takeaway shows."""

    opening: str
    endings: tuple[str, ...]
    right: str


@dataclass(frozen=True)
class Lesson:
    name: str  # on its tab, and in a link
    headline: str
    question: str
    prediction: Prediction
    takeaway: str
    choices: tuple[Choice, ...]
    scene: Callable[..., Scene]  # of the computation's result, if there is one, and the choices
    computation: Computation | None = None
