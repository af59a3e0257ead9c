"""What an extractor returns for one image or clip."""

from collections.abc import Generator
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Item:
    name: str
    rows: np.ndarray  # rows x features, float32
    picture: bytes  # a JPEG: an image's thumbnail, or one frame of a clip
    tracks: np.ndarray | None = None  # the paths that end on that frame: tracks x points x (x, y)


@dataclass(frozen=True)
class Skipped:
    name: str
    reason: str


Items = Generator[Item | Skipped, None, None]
