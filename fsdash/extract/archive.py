"""Collects rows on disk and writes the NPZ whole, or not at all."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from fsdash.errors import StorageError


class Archive:
    def __init__(self, out: Path, folder: Path, spool: BinaryIO) -> None:
        self._out, self._folder, self._spool = out, folder, spool

    def add(self, rows: np.ndarray) -> None:
        self._spool.write(rows.astype(np.float32).tobytes())

    def finish(self, features: int, arrays: dict[str, Any]) -> None:
        self._spool.flush()
        aside = self._folder / "whole.npz"
        np.savez(
            aside,
            X=np.memmap(self._spool, np.float32, "r").reshape(-1, features),
            allow_pickle=False,
            **arrays,
        )
        aside.replace(self._out)


@contextmanager
def new_archive(out: Path) -> Iterator[Archive]:
    """Opened before the work, so that a place that cannot be written is known at once."""
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        with (
            tempfile.TemporaryDirectory(prefix=".fsdash-", dir=out.parent) as folder,
            Path(folder, "rows").open("w+b") as spool,
        ):
            yield Archive(out, Path(folder), spool)
    except OSError as error:
        raise StorageError(
            f"{out} cannot be written: {error.strerror or error}. Free some space or choose another place."
        ) from error
