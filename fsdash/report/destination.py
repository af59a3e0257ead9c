"""Puts an export on disk: whole or not at all, and never over a file that was read."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import IO

from fsdash.errors import InputError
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


def save(path: Path, write: Writer) -> None:
    with storage_errors(path):
        path.parent.mkdir(parents=True, exist_ok=True)
    with writing(path) as file:
        write(file)
