"""The files of a folder or a zip, by their relative names."""

import os
import shutil
import tempfile
import unicodedata
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path, PurePosixPath
from typing import Protocol

from fsdash.errors import InputError

MAX_ZIP_ENTRIES = 200_000
MAX_ZIP_BYTES = 50 * 10**9
MAX_MEMBER_BYTES = 4 * 10**9
_UTF8_FLAG = 0x800


class MediaFiles(Protocol):
    names: list[str]  # sorted, in the form of `plain_name`

    def file(self, name: str) -> AbstractContextManager[Path]:
        """The item as a file on disk. Raises `InputError` with the reason if it cannot be had."""


@contextmanager
def open_source(path: Path, suffixes: frozenset[str]) -> Iterator[MediaFiles]:
    if path.is_dir():
        yield _Folder(path, suffixes)
        return
    if not path.is_file():
        raise InputError(f"There is no folder or zip {str(path)!r}. Check the path.")
    try:
        archive = zipfile.ZipFile(path)
    except (zipfile.BadZipFile, OSError, ValueError, NotImplementedError) as error:
        raise InputError(
            f"{path.name} is neither a folder nor a readable zip. Give the folder that holds the files."
        ) from error
    with archive:
        yield _Zip(archive, suffixes)


def plain_name(name: str) -> str:
    """With forward slashes, and with each accent joined to its letter: macOS stores the two apart."""
    return unicodedata.normalize("NFC", name).replace("\\", "/").removeprefix("./")


def _member_name(entry: zipfile.ZipInfo) -> str:
    """macOS and many tools write UTF-8 without the flag that says so, and zipfile then reads code page 437."""
    if not entry.flag_bits & _UTF8_FLAG:
        with suppress(UnicodeError):
            return entry.filename.encode("cp437").decode()
    return entry.filename


def _wanted(name: str, suffixes: frozenset[str]) -> bool:
    path = PurePosixPath(name)
    hidden = any(part.startswith(".") or part == "__MACOSX" for part in path.parts)
    return path.suffix.lower() in suffixes and not hidden


class _Folder:
    def __init__(self, root: Path, suffixes: frozenset[str]) -> None:
        self._paths: dict[str, Path] = {}
        root, visited = root.resolve(), set()
        for folder, inner, files in os.walk(root, followlinks=True):
            # Links are followed, but a folder is read once: a loop must end, and copies would leak.
            if (real := Path(folder).resolve()) in visited:
                inner.clear()
                continue
            visited.add(real)
            inner.sort(key=lambda name: (Path(folder, name).is_symlink(), name))
            paths = (Path(folder, file) for file in files)
            self._paths |= {plain_name(str(path.relative_to(root))): path for path in paths}
        self.names = sorted(name for name in self._paths if _wanted(name, suffixes))

    def file(self, name: str) -> AbstractContextManager[Path]:
        if not self._paths[name].is_file():
            raise InputError("it is a broken link or not an ordinary file")
        return nullcontext(self._paths[name])


class _Zip:
    """Unpacks one member at a time under a name of our own, so a member's path never reaches the disk."""

    def __init__(self, archive: zipfile.ZipFile, suffixes: frozenset[str]) -> None:
        self._archive = archive
        entries = {plain_name(_member_name(entry)): entry for entry in archive.filelist}
        self._members = {
            name: entry for name, entry in entries.items() if _wanted(name, suffixes) and not entry.is_dir()
        }
        self.names = sorted(self._members)
        # zipfile never yields more than a member's declared size, so these sums bind.
        size = sum(entry.file_size for entry in self._members.values())
        if len(entries) > MAX_ZIP_ENTRIES or size > MAX_ZIP_BYTES:
            raise InputError(
                f"The zip has {len(entries):,} entries and unpacks to {size / 1e9:.1f} GB; the limits are "
                f"{MAX_ZIP_ENTRIES:,} and {MAX_ZIP_BYTES / 1e9:g} GB. Unpack it and give the folder."
            )

    @contextmanager
    def file(self, name: str) -> Iterator[Path]:
        entry = self._members[name]
        if entry.file_size > MAX_MEMBER_BYTES:
            raise InputError(f"it unpacks to more than {MAX_MEMBER_BYTES / 1e9:g} GB; unpack the zip first")
        # zipfile expands the other methods without a bound on memory.
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError("its compression method is not Deflate; unpack the zip first")
        with tempfile.TemporaryDirectory(prefix="fsdash-") as folder:
            path = Path(folder, "item" + PurePosixPath(name).suffix)
            try:
                with self._archive.open(entry) as packed, path.open("wb") as unpacked:
                    shutil.copyfileobj(packed, unpacked)
            except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
                raise InputError("it is damaged or encrypted in the zip") from error
            yield path
