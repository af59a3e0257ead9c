"""Unpacks zip, tar, gzip, bzip2 and xz, within the limits on size."""

import bz2
import gzip
import lzma
import shutil
import tarfile
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

from fsdash.errors import InputError
from fsdash.ingest.limits import check_unpacked
from fsdash.progress import Progress

_STREAMS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}


def is_packed(start: bytes) -> bool:
    """From a file's first bytes."""
    return start.startswith((b"PK\x03\x04", b"PK\x05\x06", *_STREAMS)) or start[257:262] == b"ustar"


def unpack(path: Path, start: bytes, folder: Path, progress: Progress) -> Path:
    packed = path.stat().st_size
    if opener := next((opener for mark, opener in _STREAMS.items() if start.startswith(mark)), None):
        with path.open("rb") as raw, opener(raw) as stream, (folder / path.stem).open("wb") as file:
            while block := stream.read(1 << 22):
                _check_room(file.tell() + len(block), raw.tell(), folder, written=file.tell())
                file.write(block)
                progress.update(raw.tell() / packed, "Unpacking")
        return folder / path.stem
    if start.startswith(b"PK"):
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
            _check_room(sum(member.file_size for member in members), packed, folder)
            for done, member in enumerate(members):
                progress.update(done / len(members), "Unpacking")
                archive.extract(member, folder)
        return folder
    with tarfile.open(path) as tar:
        files = [member for member in tar if member.isfile()]
        _check_room(sum(member.size for member in files), packed, folder)
        tar.extractall(folder, files, filter="data")
    return folder


def _check_room(size: int, packed: int, folder: Path, written: int = 0) -> None:
    check_unpacked(size, packed)
    if size - written > shutil.disk_usage(folder).free:
        raise InputError(
            f"There is no room to unpack {size:,} bytes in {folder.parent}. Free some disk space."
        )
