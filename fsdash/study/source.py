"""Where a study's data comes from, and what came of reading it."""

import hashlib
import json
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from fsdash.data.samples import PREFIX as SAMPLE_PREFIX
from fsdash.errors import InputError
from fsdash.ingest.companions import companions, is_named_as_market
from fsdash.ingest.options import LoadOptions

# The options that stop making sense with another label.
ABOUT_LABEL = ("target", "event", "event_values", "drop_classes", "merge_classes")


def cleared(*options: str) -> dict[str, Any]:
    """The changes that put these options back to their defaults."""
    return {name: getattr(LoadOptions(), name) for name in options}


def digest(*parts: Any) -> str:
    """The key of anything that is made from these JSON values."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:24]


def file_hash(path: Path) -> str | None:
    """Its SHA-256; None for a folder or a sample."""
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@dataclass(frozen=True)
class Source:
    """`key` is fixed when the source is chosen, so a file that later moves or changes disturbs no result."""

    path: str | None  # a file, a folder or a sample's name; None where only the loaded data is at hand
    key: str
    options: dict[str, Any] = field(default_factory=dict)  # of LoadOptions
    extraction: dict[str, Any] | None = None  # kind, settings, and optionally model and labels
    extraction_key: str | None = None

    @classmethod
    def of(cls, path: str | Path, options: LoadOptions, extraction: dict[str, Any] | None = None) -> "Source":
        text = str(path) if str(path).startswith(SAMPLE_PREFIX) else _existing(path)
        options = replace(
            options,
            labels=options.labels and _existing(options.labels),
            test=options.test and _existing(options.test),
        )
        if extraction and extraction.get("labels"):
            extraction = extraction | {"labels": _existing(extraction["labels"])}
        extraction_key = extraction and digest(text, stamp(text), extraction, stamp(extraction.get("labels")))
        stamps = [stamp(each) for each in (text, options.labels, options.test)]
        chosen = {
            name: value for name, value in options.to_dict().items() if value != getattr(LoadOptions(), name)
        }
        key = digest(text, stamps, chosen, extraction_key)
        return cls(text, key, options.to_dict(), extraction, extraction_key or None)

    def renewed(self, **changes: Any) -> "Source":
        """The same path, as its files are now, with these changes to the options."""
        if self.path is None:
            raise InputError(
                "This study's source file is not on this machine, so it cannot be read another way."
            )
        return Source.of(self.path, LoadOptions.from_dict(self.options | changes), self.extraction)

    @property
    def is_sample(self) -> bool:
        return (self.path or "").startswith(SAMPLE_PREFIX)


@dataclass(frozen=True)
class Loaded:
    dataset: str | None  # the key of the stored data set
    content: str | None  # what results are keyed on, which the wording of its notes does not change
    problem: str | None  # why there is none
    summary: dict[str, Any]  # what the reader saw, for the Data page
    file_hash: str | None  # SHA-256 of the source file


def _existing(path: str | Path) -> str:
    try:
        return str(Path(path).expanduser().resolve(strict=True))
    except (OSError, RuntimeError, ValueError):
        raise InputError(
            f"There is no file or folder {str(path)!r}. Check the path; it may have moved."
        ) from None


def stamp(path: str | None) -> list[int] | None:
    if path is None or path.startswith(SAMPLE_PREFIX):
        return None
    files = [Path(path), *(Path(path).rglob("*") if Path(path).is_dir() else ())]
    files += companions(files[0]).values() if is_named_as_market(files[0]) and files[0].is_file() else ()
    states = [file.stat() for file in files if file.exists()]
    return [
        len(states),
        sum(state.st_size for state in states),
        max((state.st_mtime_ns for state in states), default=0),
    ]
