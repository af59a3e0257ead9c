"""Puts an export on disk: whole or not at all, and never over a file that was read."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import IO

from fsdash.errors import InputError
from fsdash.study.library import home
from fsdash.study.source import digest, file_hash
from fsdash.study.storage.store import storage_errors, writing
from fsdash.study.study import Study

Writer = Callable[[IO[bytes]], object]


def refuse_inputs(targets: Iterable[Path], study: Study, *more: str | None) -> None:
    source = study.source
    named = [source.path, source.options.get("labels"), source.options.get("test"), *more]
    inputs = [path for name in named if name and (path := Path(name).expanduser()).exists()]
    for target in targets:
        if target.exists() and any(target.samefile(path) for path in inputs):
            raise InputError(f"{target} is an input, and would be overwritten. Choose another --out.")


def refuse_foreign(path: Path) -> None:
    """Only a file that is still as `mark_own` found it may be replaced unasked."""
    if not path.exists():
        return
    with suppress(OSError):
        if _mark(path).read_text() == file_hash(path):
            return
    raise InputError(
        f"{path} exists, and is not as fsdash wrote it. Choose another --out, or add --overwrite to replace it."
    )


def mark_own(path: Path) -> None:
    with suppress(OSError):  # without the mark, the next run only asks for --overwrite
        _mark(path).parent.mkdir(parents=True, exist_ok=True)
        _mark(path).write_text(str(file_hash(path)))


def _mark(path: Path) -> Path:
    return home() / "written" / digest(str(path.resolve()))


def save(path: Path, write: Writer) -> None:
    with storage_errors(path):
        path.parent.mkdir(parents=True, exist_ok=True)
    with writing(path) as file:
        write(file)
