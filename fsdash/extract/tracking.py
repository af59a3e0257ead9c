"""Improved dense trajectories (Wang and Schmid 2013): sample points, follow them, keep those that move."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from fsdash.errors import InputError
from fsdash.extract.camera import camera_motion, project, steadied
from fsdash.extract.descriptors import BINS, LENGTH, PATCH, TIME_CELLS, describe, patch_histograms
from fsdash.extract.flow import flow_pyramid, pyramid
from fsdash.extract.settings import ClipSettings

CORNER_QUALITY = 0.001  # of the frame's strongest corner
# In pixels of the full frame.
MIN_SPREAD, MAX_SPREAD = np.sqrt(3), 50
MAX_JUMP, MAX_JUMP_SHARE = 20, 0.7
MIN_OWN_STEP = 1

TRACK = np.dtype(
    [
        ("age", np.int32),
        ("path", np.float32, (LENGTH + 1, 2)),  # as seen, in pixels of the track's scale
        ("steps", np.float32, (LENGTH, 2)),  # with the camera's motion removed
        ("histograms", np.float32, (TIME_CELLS, 4, BINS)),
    ]
)


@dataclass(frozen=True)
class Finished:
    """The trajectories that end on one frame."""

    frame: np.ndarray
    number: int  # of the frame, from 0
    paths: np.ndarray  # tracks x 16 x (x, y), in the frame's pixels
    rows: np.ndarray  # tracks x 426


def trajectories(frames: Iterable[np.ndarray], settings: ClipSettings) -> Iterator[Finished]:
    """Streams BGR frames of one size, holding only two of them and the tracks under way."""
    before: list[np.ndarray] = []
    number = -1
    for number, frame in enumerate(frames):
        if min(frame.shape[:2]) < PATCH:
            raise InputError(f"its frames are less than {PATCH} pixels wide or high")
        after = pyramid(cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY))
        if number == 0:
            scales = [_Scale(grey, after[0], settings.spacing) for grey in after[: settings.scales]]
        else:
            camera = camera_motion(before[0], after[0]) if settings.cancel_camera else None
            steady = after if camera is None else pyramid(steadied(before[0], after[0], camera))
            levels = zip(scales, before, flow_pyramid(before, steady), strict=False)
            ended = [scale.advance(grey, flow, camera) for scale, grey, flow in levels]
            paths, steps, histograms = (np.concatenate(part) for part in zip(*ended, strict=True))
            if (kept := is_informative(paths, steps)).any():
                yield Finished(frame, number, paths[kept], describe(steps[kept], histograms[kept]))
        before = after
    if number < LENGTH:
        raise InputError(f"it has {number + 1} readable frames, and a trajectory needs {LENGTH + 1}")


def is_informative(paths: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """False for tracks that are static, erratic, or moved by the camera alone."""
    own = np.linalg.norm(steps, axis=2).max(axis=1) > MIN_OWN_STEP
    # A subject that the camera follows is still in the frame, so motion is judged against the background.
    course = np.cumsum(np.pad(steps, ((0, 0), (1, 0), (0, 0))), axis=1)
    moving = course.std(axis=1).max(axis=1) >= MIN_SPREAD
    seen = np.linalg.norm(np.diff(paths, axis=1), axis=2)
    jumps = seen.max(axis=1) > np.maximum(MAX_JUMP, MAX_JUMP_SHARE * seen.sum(axis=1))
    return own & moving & ~jumps & (paths.std(axis=1).max(axis=1) <= MAX_SPREAD)


class _Scale:
    """The tracks under way at one size of the frame."""

    def __init__(self, grey: np.ndarray, full: np.ndarray, spacing: int) -> None:
        self.size = np.array(grey.shape[::-1], np.float32)
        self.zoom = np.array(full.shape[::-1], np.float32) / self.size
        self.spacing = spacing
        self.tracks = np.zeros(0, TRACK)

    def advance(
        self, grey: np.ndarray, flow: np.ndarray, camera: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Move one frame on. Returns the ended tracks' paths, steps (both at full size) and histograms."""
        tracks = np.concatenate([self.tracks, self._seeds(grey)])
        inside = np.ones(len(tracks), bool)
        if len(tracks):
            each, age, points = np.arange(len(tracks)), tracks["age"], _heads(tracks)
            x, y = np.rint(points).astype(int).T
            step = flow[y, x]
            moved = points + step
            if camera is not None:
                moved = self._from_full(project(self._to_full(moved), camera))
            tracks["histograms"][each, age * TIME_CELLS // LENGTH] += patch_histograms(grey, flow, points)
            tracks["steps"][each, age] = step
            tracks["path"][each, age + 1] = moved
            tracks["age"] += 1
            inside = ((moved >= 0) & (moved <= self.size - 1)).all(axis=1)
        ended = tracks[inside & (tracks["age"] == LENGTH)]
        self.tracks = tracks[inside & (tracks["age"] < LENGTH)]
        return self._to_full(ended["path"]), ended["steps"] * self.zoom, ended["histograms"]

    def _seeds(self, grey: np.ndarray) -> np.ndarray:
        """New tracks at the textured grid points that have none nearby."""
        strength = cv2.cornerMinEigenVal(grey, 3, ksize=3)
        middle = self.spacing // 2
        free = strength[middle :: self.spacing, middle :: self.spacing] > CORNER_QUALITY * strength.max()
        taken = (_heads(self.tracks) // self.spacing).astype(int)
        x, y = np.minimum(taken, np.array(free.shape[::-1]) - 1).T
        free[y, x] = False
        seeds = np.zeros(np.count_nonzero(free), TRACK)
        seeds["path"][:, 0] = np.argwhere(free)[:, ::-1] * self.spacing + middle
        return seeds

    def _to_full(self, points: np.ndarray) -> np.ndarray:
        return (points + 0.5) * self.zoom - 0.5

    def _from_full(self, points: np.ndarray) -> np.ndarray:
        return (points + 0.5) / self.zoom - 0.5


def _heads(tracks: np.ndarray) -> np.ndarray:
    return tracks["path"][np.arange(len(tracks)), tracks["age"]]
