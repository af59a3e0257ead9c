"""A study's source in, its stored data set out."""

from pathlib import Path

from fsdash.data.dataset import Dataset
from fsdash.errors import InputError
from fsdash.ingest.options import LoadOptions
from fsdash.progress import Progress
from fsdash.study.source import Loaded, Source, file_hash
from fsdash.study.storage.store import Store


def load(source: Source, store: Store, device: str, progress: Progress) -> Loaded:
    from fsdash.ingest.load import read_source

    if source.path is None:
        raise InputError("This study's source file is not on this machine. Start a new study from the file.")
    if (extracted := extracted_file(source, store)) and not extracted.exists():
        _extract(source, extracted, device, progress.part(0, 0.95))
    rest = progress.part(0.95 if extracted else 0, 1)
    reading = read_source(
        str(extracted or source.path), LoadOptions.from_dict(source.options), rest.part(0, 0.9)
    )
    rest.update(0.9, "Saving the data")
    key, content = stored_keys(reading.dataset, store) if reading.dataset else (None, None)
    return Loaded(key, content, reading.problem, reading.summary, file_hash(Path(source.path)))


def stored_keys(dataset: Dataset, store: Store) -> tuple[str, str]:
    """Stores it, and returns the key of its files and that of its content."""
    return store.write_dataset(dataset), dataset.hash[:24]


def extracted_file(source: Source, store: Store) -> Path | None:
    """Where the matrix that is extracted from the source's images or clips is kept."""
    return store.data_path(f"{source.extraction_key}-media", ".npz") if source.extraction else None


def media_file(source: Source, store: Store) -> Path | None:
    """The NPZ that may hold pictures of the rows."""
    path = Path(source.path or "")
    return extracted_file(source, store) or (
        path if path.suffix.lower() == ".npz" and path.is_file() else None
    )


def _extract(source: Source, out: Path, device: str, progress: Progress) -> None:
    from fsdash.extract.extract import SETTINGS, extract
    from fsdash.extract.settings import DEFAULT_MODEL
    from fsdash.network.device import resolve_device

    extraction = source.extraction or {}
    settings = SETTINGS[extraction["kind"]].from_dict(extraction.get("settings", {}))
    labels = Path(extraction["labels"]) if extraction.get("labels") else None
    device, model = resolve_device(device), extraction.get("model") or DEFAULT_MODEL
    extract(extraction["kind"], Path(str(source.path)), out, settings, progress, labels, device, model)
