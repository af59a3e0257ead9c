"""A folder or zip of images or clips in, an NPZ data set out."""

import importlib.util
from collections import Counter
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np

from fsdash.errors import InputError
from fsdash.extract.archive import Archive, new_archive
from fsdash.extract.item import Items, Skipped
from fsdash.extract.labels import Labels, label_items
from fsdash.extract.previews import preview_arrays
from fsdash.extract.settings import DEFAULT_MODEL, ClipSettings, ImageSettings
from fsdash.extract.source import MediaFiles, open_source
from fsdash.ingest.trajectory_columns import BLOCKS, COLUMNS
from fsdash.progress import Progress

Kind = Literal["images", "clips"]

SETTINGS: dict[str, type[ImageSettings | ClipSettings]] = {"images": ImageSettings, "clips": ClipSettings}
# A module of each extra.
MODULES = {"images": "transformers", "clips": "cv2"}
SUFFIXES = {
    # Pillow cannot read HEIC, but photos from phones should be listed as skipped rather than overlooked.
    "images": "avif bmp gif heic heif jfif jp2 jpeg jpg pbm pgm png ppm tif tiff webp",
    "clips": "3gp avi flv gif m4v mkv mov mp4 mpeg mpg mts ogv webm wmv",
}


@dataclass(frozen=True)
class Extraction:
    rows: int
    features: int
    skipped: dict[str, str]  # item -> reason
    classes: dict[str, int]  # class -> its images or clips


def missing_extra(kind: Kind) -> str | None:
    """How to install what this kind needs, or None if it is there. Imports nothing."""
    if importlib.util.find_spec(MODULES[kind]) is not None:
        return None
    return f'Extracting {kind} needs an optional extra. In the fsdash checkout, run: pip install ".[{kind}]"'


def extract(
    kind: Kind,
    source: Path,
    out: Path,
    settings: ImageSettings | ClipSettings,
    progress: Progress,
    labels: Path | None = None,
    device: str = "cpu",
    model: str = DEFAULT_MODEL,
) -> Extraction:
    """`device` and `model` concern images only. After Stop or an error, `out` is as it was."""
    if not isinstance(settings, SETTINGS.get(kind, ())):
        raise InputError("Extract 'images' with ImageSettings, or 'clips' with ClipSettings.")
    if message := missing_extra(kind):
        raise InputError(message)
    if out.suffix.lower() != ".npz" or out.is_dir() or out.resolve() == source.resolve():
        raise InputError(f"The result cannot be saved as {str(out)!r}. Name a new file that ends in .npz.")
    progress.update(0, f"Looking for {kind}")
    with open_source(source, frozenset(f".{suffix}" for suffix in SUFFIXES[kind].split())) as files:
        if not files.names:
            endings = SUFFIXES[kind].replace(" ", ", ")
            raise InputError(f"{source} holds no {kind}. Their names must end in one of: {endings}.")
        labelled = label_items(files.names, labels, source.resolve().stem, with_subjects=kind == "clips")
        with new_archive(out) as archive:
            items, columns = _start(files, list(labelled.classes), settings, progress, model, device)
            with closing(items):
                return _write(archive, items, columns, labelled, progress)


def _start(
    files: MediaFiles,
    names: list[str],
    settings: ImageSettings | ClipSettings,
    progress: Progress,
    model: str,
    device: str,
) -> tuple[Items, dict[str, list[str]]]:
    """The stream of results, and the arrays that describe its columns."""
    work = progress.part(0, 0.99)
    if isinstance(settings, ClipSettings):
        from fsdash.extract.clips import clip_items

        return clip_items(files, names, settings, work), {"feature_names": COLUMNS, "blocks": BLOCKS}

    progress.update(0, f"Loading {model}")
    from fsdash.extract.encoder import Encoder
    from fsdash.extract.images import image_items

    encoder = Encoder(model, device)
    columns = [f"pooled_{column:04d}" for column in range(encoder.width)]
    return image_items(files, names, encoder, settings, work), {"feature_names": columns}


def _write(
    archive: Archive, items: Items, columns: dict[str, list[str]], labels: Labels, progress: Progress
) -> Extraction:
    skipped = dict(labels.unlabelled)
    counts: dict[str, int] = {}
    pictures, tracks = [], []
    for item in items:
        if isinstance(item, Skipped):
            skipped[item.name] = item.reason
            continue
        archive.add(item.rows)
        counts[item.name] = len(item.rows)
        pictures.append(item.picture)
        if item.tracks is not None:
            tracks.append(item.tracks)
    if not counts:
        name, reason = list(skipped.items())[-1]
        raise InputError(
            f"None of the {len(skipped):,} files gave a row. For example, {name}: {reason}. Check the files."
        )
    progress.update(0.99, "Saving")
    names, skipped = list(counts), dict(sorted(skipped.items()))

    def by_row(values: dict[str, str]) -> np.ndarray:
        return np.repeat([values[name] for name in names], list(counts.values()))

    arrays: dict[str, Any] = {"y": by_row(labels.classes), "ids": names, **columns}
    if tracks:
        arrays["clips"] = by_row({name: name for name in names})
        arrays["ids"] = [f"{name}#{row + 1}" for name in names for row in range(counts[name])]
    if labels.groups:
        arrays["groups"] = by_row(labels.groups)
    if labels.parts:
        arrays["split"] = by_row(labels.parts)
    features = len(columns["feature_names"])
    archive.finish(features, arrays | preview_arrays(names, pictures, tracks, skipped))
    classes = Counter(labels.classes[name] for name in names)
    return Extraction(sum(counts.values()), features, skipped, dict(sorted(classes.items())))
