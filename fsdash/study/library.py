"""The folder that holds a person's studies."""

import os
import re
import secrets
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from fsdash.errors import StorageError
from fsdash.study.storage.record import RECORD_FILE, Record, read_record


def home() -> Path:
    if chosen := os.environ.get("FSDASH_HOME"):
        return Path(chosen).expanduser().resolve()
    from platformdirs import user_data_path

    return user_data_path("fsdash", appauthor=False)


def name_file(upload: Path) -> Path:
    """Holds an upload's own name, which may be one that this disk cannot hold."""
    return upload.parent.with_name(f"{upload.parent.name}.name")


def own_name(path: Path) -> str:
    with suppress(OSError, ValueError):
        if path.is_relative_to(home()):
            return name_file(path).read_text("utf-8")
    return path.name


@dataclass(frozen=True)
class Entry:
    id: str
    record: Record
    changed: float  # seconds since the epoch


class Library:
    def __init__(self, root: Path | None = None) -> None:
        self.root = root or home() / "studies"

    def new_folder(self) -> Path:
        return self.root / secrets.token_hex(8)

    def folder(self, study_id: str) -> Path:
        """An id arrives in a URL, so it must never be able to name a path."""
        if not re.fullmatch("[0-9a-f]{16}", study_id) or not (self.root / study_id / RECORD_FILE).exists():
            raise StorageError("This study does not exist. It may have been deleted.")
        return self.root / study_id

    def recent(self, most: int = 50) -> list[Entry]:
        changed, entries = {}, []
        for file in self.root.glob(f"*/{RECORD_FILE}"):
            with suppress(OSError):
                changed[file.parent] = file.stat().st_mtime
        for folder in sorted(changed, key=changed.__getitem__, reverse=True)[:most]:
            with suppress(StorageError):
                entries.append(Entry(folder.name, read_record(folder), changed[folder]))
        return entries
