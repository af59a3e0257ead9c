"""Clips to rows: decodes each, keeps a bounded sample of its trajectories, and runs several at once."""

import ctypes
import os
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import cv2
import numpy as np

from fsdash.errors import Cancelled, InputError
from fsdash.extract.item import Item, Items, Skipped
from fsdash.extract.settings import ClipSettings
from fsdash.extract.source import MediaFiles
from fsdash.extract.tracking import Finished, trajectories
from fsdash.progress import Progress

MAX_THREADS = 8
PICTURE_TRACKS = 200
_DECODER = {
    "OPENCV_FFMPEG_LOGLEVEL": "-8",  # the list of skipped clips already carries its complaints
    # FFmpeg goes by content, and would otherwise follow a playlist named clip.avi to other files.
    "OPENCV_FFMPEG_CAPTURE_OPTIONS": "format_whitelist;avi,mov,matroska,mpeg,mpegts,mpegvideo,asf,flv,ogg,gif",
}


def clip_items(source: MediaFiles, names: list[str], settings: ClipSettings, progress: Progress) -> Items:
    """In the order of `names`. Only the calling thread touches `progress`."""
    for name, default in _DECODER.items():
        value = os.environ.setdefault(name, default)
        if sys.platform == "win32":  # the decoder's C library has its own copy of the environment
            ctypes.cdll.msvcrt._putenv(f"{name}={value}".encode())
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)
    done = np.zeros(len(names))
    abandoned = threading.Event()

    def work(index: int) -> Item | Skipped:
        def report(fraction: float) -> None:
            if abandoned.is_set():
                raise Cancelled
            done[index] = fraction

        try:
            with source.file(names[index]) as path:
                return _clip_item(names[index], _frames(path, settings.longest_side, report), settings)
        except InputError as error:
            return Skipped(names[index], str(error))
        except cv2.error as error:
            return Skipped(names[index], f"OpenCV could not process it: {error.err}")
        finally:
            done[index] = 1

    # OpenCV and NumPy release the interpreter's lock, so threads use the cores.
    pool = ThreadPoolExecutor(min(cv2.getNumThreads(), MAX_THREADS))
    try:
        futures = {index: pool.submit(work, index) for index in range(len(names))}
        for index in range(len(names)):
            future, ready = futures.pop(index), False
            while not ready:
                progress.update(float(done.mean()), f"Tracking clip {index + 1:,} of {len(names):,}")
                ready = bool(wait([future], timeout=0.2).done)
            yield future.result()
    finally:
        abandoned.set()
        pool.shutdown(cancel_futures=True)


def _frames(path: Path, longest_side: int, report: Callable[[float], None]) -> Iterator[np.ndarray]:
    # Handing over the open file keeps the decoder from reading its name as a pattern or an address.
    try:
        file = path.open("rb")
    except OSError as error:
        raise InputError(f"it cannot be opened: {error.strerror}") from error
    with file:
        capture = cv2.VideoCapture(file, cv2.CAP_FFMPEG, [])  # type: ignore[call-overload]
        try:
            if not capture.isOpened():
                raise InputError("it is damaged, or not a video that OpenCV can decode")
            capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
            total = max(capture.get(cv2.CAP_PROP_FRAME_COUNT), 1)
            size, count = None, 0
            while (frame := capture.read()[1]) is not None:
                count += 1
                report(min(count / total, 1))
                if size is None:
                    shrink = min(1, longest_side / max(frame.shape[:2]))
                    size = [max(1, round(side * shrink)) for side in frame.shape[1::-1]]
                yield cv2.resize(frame, size, interpolation=cv2.INTER_AREA)
        finally:
            capture.release()


def _clip_item(name: str, frames: Iterator[np.ndarray], settings: ClipSettings) -> Item:
    sample = _Sample(settings.tracks_per_clip, settings.seed)
    busiest: Finished | None = None
    for finished in trajectories(frames, settings):
        sample.add(finished.rows)
        if busiest is None or len(finished.rows) > len(busiest.rows):
            busiest = finished
    if busiest is None:
        raise InputError("nothing in it moves against the background")
    shown = busiest.paths[:: -(-len(busiest.paths) // PICTURE_TRACKS)]
    return Item(name, sample.rows(), cv2.imencode(".jpg", busiest.frame)[1].tobytes(), shown.copy())


class _Sample:
    """A uniform sample of a stream of rows, in their order: those that drew the smallest random keys."""

    def __init__(self, size: int, seed: int) -> None:
        self._size = size
        self._random = np.random.default_rng(seed)
        self._rows: list[np.ndarray] = []
        self._keys: list[np.ndarray] = []
        self._held = 0

    def add(self, rows: np.ndarray) -> None:
        self._rows.append(rows)
        self._keys.append(self._random.random(len(rows)))
        self._held += len(rows)
        if self._held > 2 * self._size:
            self._thin()

    def rows(self) -> np.ndarray:
        self._thin()
        return self._rows[0]

    def _thin(self) -> None:
        keys = np.concatenate(self._keys)
        kept = np.sort(np.argsort(keys)[: self._size])
        self._rows, self._keys, self._held = [np.concatenate(self._rows)[kept]], [keys[kept]], len(kept)
