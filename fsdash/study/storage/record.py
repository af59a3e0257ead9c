"""study.json: a study's name, source and settings."""

import json
import platform
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from importlib import metadata
from pathlib import Path
from typing import Any

from fsdash import __version__
from fsdash.errors import InputError, StorageError
from fsdash.study.settings import StudySettings
from fsdash.study.source import Source
from fsdash.study.storage.store import storage_errors, writing

FORMAT = 2
RECORD_FILE = "study.json"
LOCK_FILE = ".lock"


def installed_versions() -> dict[str, str]:
    """Of what a result's numbers depend on. Read from the packages' metadata, so nothing is imported."""
    packages = {name: metadata.version(name) for name in ("torch", "numpy", "pandas", "scikit-learn")}
    return {"fsdash": __version__, "Python": platform.python_version(), **packages}


@dataclass(frozen=True)
class Record:
    name: str
    created: str  # ISO 8601
    source: Source
    settings: StudySettings
    tested: list[str] = field(default_factory=list)  # a key for each selection that was scored on test rows
    versions: dict[str, str] = field(default_factory=installed_versions)  # when the study was started
    format: int = FORMAT

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, values: dict[str, Any]) -> "Record":
        if values["format"] not in range(1, FORMAT + 1):
            raise StorageError(f"This study has format {values['format']!r}. Upgrade fsdash to open it.")
        settings = StudySettings().changed(values["settings"])
        source = Source(**values["source"])
        tested, versions = list(values["tested"]), dict(values.get("versions", {}))
        return cls(
            str(values["name"]), str(values["created"]), source, settings, tested, versions, values["format"]
        )


def read_record(folder: Path) -> Record:
    try:
        return Record.from_dict(json.loads((folder / RECORD_FILE).read_bytes()))
    except OSError as error:
        raise StorageError(f"There is no study in {folder}. It may have been deleted.") from error
    except (InputError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise StorageError(f"{folder / RECORD_FILE} is damaged ({error}). Start a new study.") from error


def write_record(folder: Path, record: Record) -> None:
    with writing(folder / RECORD_FILE) as file:
        file.write(json.dumps(record.to_dict(), indent=1).encode())


def update_record(folder: Path, change: Callable[[Record], Record]) -> Record:
    """Read, change and write under a lock, so that two tabs or a tab and a command lose nothing."""
    from filelock import FileLock

    read_record(folder)  # taking the lock would bring a deleted study's folder back
    with storage_errors(folder / RECORD_FILE), FileLock(folder / LOCK_FILE, timeout=10):
        before = read_record(folder)
        if (after := change(before)) != before:
            write_record(folder, after)
        return after
