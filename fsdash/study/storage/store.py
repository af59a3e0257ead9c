"""A study's files. Each is written aside and renamed, so it is whole or absent. Nothing is pickled."""

import dataclasses
import json
import os
import secrets
import shutil
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property, lru_cache
from pathlib import Path
from typing import IO, Any, TypeVar

import numpy as np

from fsdash.data.dataset import Dataset
from fsdash.data.matrix import csr
from fsdash.errors import StorageError
from fsdash.study.source import digest
from fsdash.validation import validated

Result = TypeVar("Result")
EARLIER = "00000000"  # in place of a version: from before results had one, or built on an earlier result
PARTIAL_SUFFIX = ".partial"
DAMAGE = (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile)
COLUMNS_SUFFIX = ".columns"  # an NPY file that only a sparse matrix has: the column of each stored value
DATA_SUFFIXES = (".npy", COLUMNS_SUFFIX, ".npz")
_LARGEST_CACHED_BYTES = 4 << 20


@contextmanager
def writing(path: Path) -> Iterator[IO[bytes]]:
    aside = path.with_name(f".{secrets.token_hex(8)}{PARTIAL_SUFFIX}")
    try:
        with storage_errors(path), aside.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        with storage_errors(path):
            aside.replace(path)
    finally:
        with suppress(OSError):
            aside.unlink(missing_ok=True)


@contextmanager
def storage_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError as error:
        raise StorageError(f"The folder {path.parent} is gone. Was the study deleted?") from error
    except OSError as error:
        raise StorageError(
            f"Cannot write to {path.parent}: {error.strerror or error}. Finished results are safe. "
            "Free some space or make the folder writable, then run the step again."
        ) from error


def write_tree(path: Path, tree: Any) -> None:
    """JSON values and dataclasses with arrays anywhere inside, as one NPZ: the JSON refers to each array by name."""
    arrays: dict[str, Any] = {}

    def refer(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if dataclasses.is_dataclass(value):
            return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        arrays[f"a{len(arrays)}"] = value
        return {"$array": [len(arrays) - 1]}

    text = json.dumps(tree, default=refer)
    with writing(path) as file:
        np.savez(file, allow_pickle=False, json=np.frombuffer(text.encode(), np.uint8), **arrays)


def read_tree(path: Path) -> Any:
    with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:

        def resolve(item: dict[str, Any]) -> Any:
            reference = item.get("$array")
            # A column may be called "$array" too, but then it maps to text.
            is_array = len(item) == 1 and isinstance(reference, list) and list(map(type, reference)) == [int]
            return archive[f"a{item['$array'][0]}"] if is_array else item

        return json.loads(archive["json"].tobytes(), object_hook=resolve)


@lru_cache(maxsize=48)
def _read_result(path: Path, kind: Any, _stamp: tuple[int, int]) -> Any:
    return validated(kind, read_tree(path))


def mapped(path: Path) -> np.ndarray:
    # Windows cannot delete a mapped file, and any tab, job or cache may still hold the matrix.
    return np.load(path, None if os.name == "nt" else "r", allow_pickle=False)


@lru_cache(maxsize=4)
def _read_dataset(matrix: Path, rest: Path, _stamp: tuple[int, ...]) -> Dataset:
    X, fields = mapped(matrix), read_tree(rest)
    if (starts := fields.pop("row_starts", None)) is not None:
        X = csr(X, mapped(matrix.with_suffix(COLUMNS_SUFFIX)), starts, len(fields["feature_names"]))
        X.check_format()  # with a damaged index, SciPy would read outside its arrays
    return Dataset(X=X, **fields)


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.damaged: list[str] = []  # results that could not be read, and were removed

    def create(self) -> None:
        with storage_errors(self.folder / "results"):
            for part in ("data", "results"):
                (self.folder / part).mkdir(parents=True, exist_ok=True)

    def result_path(self, name: str) -> Path:
        return self.folder / "results" / f"{name}.npz"

    def data_path(self, key: str, suffix: str) -> Path:
        return self.folder / "data" / f"{key}{suffix}"

    def names(self) -> list[str]:
        return [path.stem for path in (self.folder / "results").glob("*.npz")]

    def names_under(self, key: str) -> set[str]:
        """The results that have this key, of any version. Another process's new ones may be missing."""
        return self._by_key[key]

    @cached_property
    def _by_key(self) -> dict[str, set[str]]:
        by_key = defaultdict(set)
        for name in self.names():
            by_key[name.rpartition("-")[0]].add(name)
        return by_key

    def _index(self, name: str) -> set[str]:
        return self.names_under(name.rpartition("-")[0])

    def take(self, path: Path, name: str) -> None:
        path.rename(self.result_path(name))
        self._index(name).add(name)

    def set_aside(self, name: str) -> None:
        path = self.folder / "earlier" / f"{name}.npz"
        with storage_errors(path):
            path.parent.mkdir(exist_ok=True)
            self.result_path(name).replace(path)
        self._index(name).discard(name)

    def read(self, name: str, kind: type[Result]) -> Result | None:
        path = self.result_path(name)
        try:
            state = path.stat()
            reader = _read_result if state.st_size <= _LARGEST_CACHED_BYTES else _read_result.__wrapped__
            return reader(path, kind, (state.st_mtime_ns, state.st_size))  # type: ignore[arg-type]
        except FileNotFoundError:
            return None
        except DAMAGE:
            self.discard(name)
            return None

    def discard(self, name: str) -> None:
        """Remove a damaged result, so that its step runs again."""
        self.damaged.append(name)
        self._index(name).discard(name)
        with suppress(OSError):
            self.result_path(name).unlink()

    def write(self, name: str, result: Any) -> None:
        write_tree(self.result_path(name), result)
        self._index(name).add(name)

    def copy_from(self, other: "Store", name: str) -> None:
        if other.result_path(name).exists() and not self.result_path(name).exists():
            with other.result_path(name).open("rb") as source, writing(self.result_path(name)) as target:
                shutil.copyfileobj(source, target)

    def write_dataset(self, dataset: Dataset) -> str:
        """The matrix has a file of its own, so that every process can map it rather than load it."""
        key, arrays = digest(dataset.hash, dataset.description()), dataset.arrays()
        if (stored := self.read_dataset(key)) is not None and stored.hash == dataset.hash:
            return key
        X = arrays.pop("X")
        files = {".npy": X}
        if dataset.is_sparse:
            files, arrays["row_starts"] = {".npy": X.data, COLUMNS_SUFFIX: X.indices}, X.indptr
        for suffix, array in files.items():
            with writing(self.data_path(key, suffix)) as file:
                np.save(file, np.ascontiguousarray(array), allow_pickle=False)
        write_tree(self.data_path(key, ".npz"), dataset.description() | arrays)
        return key

    def read_dataset(self, key: str) -> Dataset | None:
        """None where its files are missing or damaged."""
        paths = self.data_path(key, ".npy"), self.data_path(key, ".npz")
        try:
            return _read_dataset(*paths, tuple(path.stat().st_mtime_ns for path in paths))
        except (FileNotFoundError, *DAMAGE):
            return None

    def size(self) -> int:
        return folder_size(self.folder)

    def delete(self) -> None:
        _read_dataset.cache_clear()  # a mapped file keeps its room on the disk
        with storage_errors(self.folder / "study.json"):
            shutil.rmtree(self.folder)


def folder_size(folder: Path) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(FileNotFoundError):
                total += (Path(parent) / name).stat().st_size
    return total
