"""The `media_*` arrays of an extracted NPZ: their layout, and readers that need no OpenCV or torch."""

import io
import zipfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

PICTURE_SIDE = 640
SUPERSAMPLING = 2  # Pillow's lines have hard edges, so they are drawn large and shrunk
TAIL, NECK, HEAD = np.array([0, 110, 60]), np.array([60, 255, 90]), (255, 60, 50)


def preview_arrays(
    names: Sequence[str], pictures: Sequence[bytes], tracks: Sequence[np.ndarray], skipped: dict[str, str]
) -> dict[str, np.ndarray]:
    """One picture an item, end to end with offsets. `tracks` has one entry a clip, and none for images."""
    arrays = {
        "media_ids": np.array(names, str),
        "media_jpeg": np.frombuffer(b"".join(pictures), np.uint8),
        "media_jpeg_offsets": np.cumsum([0, *map(len, pictures)]),
        "media_skipped": np.array(list(skipped.items()), str).reshape(-1, 2),
    }
    if tracks:
        arrays["media_tracks"] = np.concatenate(tracks)
        arrays["media_tracks_offsets"] = np.cumsum([0, *map(len, tracks)])
    return arrays


def thumbnail(npz_path: Path | str, row_id: str) -> bytes | None:
    """A JPEG of the row's image. For a trajectory, whose id is `clip#number`, a frame of its clip."""
    for name in (row_id, row_id.rpartition("#")[0]):
        if (jpeg := _part(npz_path, "media_jpeg", name)) is not None:
            return jpeg.tobytes()
    return None


def previewed_clips(npz_path: Path | str) -> list[str]:
    names = _array(npz_path, "media_ids")
    return [] if names is None or _array(npz_path, "media_tracks_offsets") is None else names.tolist()


def skipped_items(npz_path: Path | str) -> dict[str, str]:
    """Item -> why it gave no row."""
    pairs = _array(npz_path, "media_skipped")
    return {} if pairs is None else dict(pairs.reshape(-1, 2).tolist())


def tracks_picture(npz_path: Path | str, clip: str) -> bytes | None:
    """A PNG of one frame. Each track is a green trail over its last 15 frames, with a red dot where it is."""
    jpeg, tracks = thumbnail(npz_path, clip), _part(npz_path, "media_tracks", clip)
    if jpeg is None or tracks is None:
        return None
    frame = Image.open(io.BytesIO(jpeg), formats=["JPEG"]).convert("RGB")
    zoom = SUPERSAMPLING * PICTURE_SIDE / max(frame.size)
    canvas = frame.resize((round(frame.width * zoom), round(frame.height * zoom)), Image.Resampling.BICUBIC)
    pen, paths = ImageDraw.Draw(canvas), (tracks + 0.5) * zoom
    for step, colour in enumerate(np.linspace(TAIL, NECK, paths.shape[1] - 1).astype(int).tolist()):
        for segment in paths[:, step : step + 2]:
            pen.line(segment.ravel().tolist(), tuple(colour), width=3)
    for head in paths[:, -1].tolist():
        pen.circle(head, 4, HEAD)
    buffer = io.BytesIO()
    canvas.reduce(SUPERSAMPLING).save(buffer, "PNG")
    return buffer.getvalue()


def _part(npz_path: Path | str, array: str, item: str) -> np.ndarray | None:
    names, offsets = _array(npz_path, "media_ids"), _array(npz_path, f"{array}_offsets")
    if names is None or offsets is None or not len(places := np.flatnonzero(names == item)):
        return None
    values = _array(npz_path, array)
    return None if values is None else values[offsets[places[0]] : offsets[places[0] + 1]]


def _array(npz_path: Path | str, name: str) -> np.ndarray | None:
    """None for any file without the array, whether or not it is an NPZ."""
    try:
        with zipfile.ZipFile(npz_path) as archive, archive.open(f"{name}.npy") as member:
            return np.lib.format.read_array(member, allow_pickle=False)
    except (OSError, KeyError, ValueError, zipfile.BadZipFile):
        return None
