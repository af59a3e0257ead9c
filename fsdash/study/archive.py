"""A study as one file, and back. Import trusts nothing in it. See docs/study-format.md."""

import json
import re
import shutil
import zipfile
import zlib
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

from fsdash.errors import InputError, StorageError
from fsdash.ingest.limits import check_unpacked
from fsdash.ingest.options import LoadOptions
from fsdash.study import steps
from fsdash.study.migration import migrate
from fsdash.study.snapshot import Snapshot
from fsdash.study.source import Loaded, Source, digest
from fsdash.study.steps import Step
from fsdash.study.storage.dataset_checks import check_dataset
from fsdash.study.storage.file_checks import check_matrix_file, check_tree_file
from fsdash.study.storage.record import RECORD_FILE, Record, write_record
from fsdash.study.storage.store import DATA_SUFFIXES, Store, read_tree, write_tree, writing
from fsdash.study.study import Study
from fsdash.validation import require, validated

SUFFIX = ".fsdash"
_KEY = "[0-9a-f]{24}"
_MEMBER = re.compile(
    rf"study\.json|data/{_KEY}\.(np[yz]|columns)|results/[a-z_]+-{_KEY}(-[0-9a-f]{{8}})?\.npz"
)
_LARGEST_RECORD_BYTES = 16 << 20
_LARGEST_DEFLATED_BYTES = 100 << 20  # measurements barely shrink, so packing more is time lost
_LONGEST_NAME = 200
_INCOMING = "incoming"
_DAMAGE = (
    *(ValueError, LookupError, TypeError, AttributeError, OverflowError, EOFError),
    *(RuntimeError, zipfile.BadZipFile, zlib.error),
)


def write_archive(study: Study, file: IO[bytes]) -> None:
    """The data in use and the results that the pages show. No path, and no column that was set aside."""
    store, loaded = study.store, replace(study.run(steps.LOAD), summary={})
    paths = [store.data_path(str(loaded.dataset), suffix) for suffix in DATA_SUFFIXES]
    paths += [store.result_path(name) for name in {each.name_of(step) for each, step in _results(study)}]
    with zipfile.ZipFile(file, "w", strict_timestamps=False) as archive, TemporaryDirectory() as aside:
        archive.writestr(RECORD_FILE, json.dumps(_portable(study.record).to_dict(), indent=1))
        write_tree(Path(aside) / "loaded", loaded)
        archive.write(Path(aside) / "loaded", f"results/{study.name_of(steps.LOAD)}.npz")
        for path in filter(Path.exists, sorted(paths)):
            small = path.stat().st_size <= _LARGEST_DEFLATED_BYTES
            packing = zipfile.ZIP_DEFLATED if small else zipfile.ZIP_STORED
            archive.write(path, path.relative_to(study.folder), packing, compresslevel=1)


def unpacked_size(file: str | Path | IO[bytes]) -> int:
    """The most bytes that importing it writes."""
    with _opened(file) as archive:
        return sum(member.file_size for member in archive.infolist())


def import_study(file: str | Path | IO[bytes], folder: str | Path) -> Study:
    """Unpack a study file into a new folder. Nothing is left behind unless all of it passes the checks."""
    folder = Path(folder).expanduser().resolve()
    if folder.exists():
        raise InputError(f"{folder} exists already. Import the study into a new folder.")
    with _opened(file) as archive:
        try:
            _unpack(archive, folder / _INCOMING)
            _adopt(Snapshot(folder / _INCOMING, migrate(folder / _INCOMING, strict=True)), folder)
        except _DAMAGE as error:
            raise _refusal(error) from error
        finally:
            shutil.rmtree(
                folder / _INCOMING if (folder / RECORD_FILE).exists() else folder, ignore_errors=True
            )
    return Study.open(folder)


def _opened(file: str | Path | IO[bytes]) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(file)
    except OSError as error:
        raise InputError(f"Cannot open the study file: {error.strerror}. Check the path.") from error
    except _DAMAGE as error:
        raise _refusal(error) from error


def _refusal(error: Exception) -> InputError:
    reason = " ".join(str(error).split())[:200].rstrip(".")
    return InputError(
        f"This is not a study file, or it is damaged ({reason}). Export it again from the Export page."
    )


def _portable(record: Record) -> Record:
    """Without a path, a study can neither read a file nor extract, and is never taken for a sample."""
    options = replace(LoadOptions.from_dict(record.source.options), labels=None, test=None)
    return replace(record, source=Source(None, record.source.key, options.to_dict()))


def _results(study: Snapshot) -> list[tuple[Snapshot, Step[Any]]]:
    return [(variant, step) for variant, step in steps.shown(study) if step is not steps.LOAD]


def _unpack(archive: zipfile.ZipFile, folder: Path) -> None:
    """As the study that was sent, once every name and array header has been checked."""
    _check_members(archive)
    record = _record(archive)
    Store(folder).create()
    if shutil.disk_usage(folder).free < 2 * sum(member.file_size for member in archive.infolist()):
        raise StorageError("There is no room to unpack this study. Free some disk space.")
    for member in set(archive.namelist()) - {RECORD_FILE}:
        _extract(archive, member, folder / member)
    for rest in (folder / "data").glob("*.npz"):
        require(rest.with_suffix(".npy").exists(), "its data is missing")
        check_dataset(rest.with_suffix(".npy"), rest)
    for reading in (folder / "results").glob(f"{steps.LOAD.id}-*"):
        require(re.fullmatch(_KEY, read_tree(reading)["dataset"]), "it names no data")
    (folder / RECORD_FILE).write_text(json.dumps(record))


def _adopt(sent: Snapshot, folder: Path) -> None:
    """The results are someone's claims. Under keys of their own they never answer for the same source or data
    loaded afresh, here or among a classroom's shared results.
    """
    loaded = sent.result(steps.LOAD)
    require(loaded and sent.is_loaded, "its data is missing")
    assert loaded is not None
    require(re.fullmatch("([0-9a-f]{64})?", loaded.file_hash or ""), "the file's hash is not one")
    names = []
    for variant, step in _results(
        sent
    ):  # in the order of the steps, so each is checked before another reads it
        if (path := sent.store.result_path(variant.name_of(step))).exists():
            require(
                validated(step.kind, read_tree(path)).fits(sent.dataset),
                f"its {step.id} does not fit the data",
            )
        names.append(path)
    record = replace(sent.record, source=replace(sent.source, key=digest("imported", sent.source.key)))
    study = Snapshot(folder, record).variant(device="cpu" if record.settings.device == "cpu" else "auto")
    key, store = digest("imported", loaded.dataset), study.store
    store.create()
    for suffix in DATA_SUFFIXES:
        if (path := sent.store.data_path(str(loaded.dataset), suffix)).exists():
            shutil.copyfile(path, store.data_path(key, suffix))
    store.write(
        study.name_of(steps.LOAD), Loaded(key, digest("imported", loaded.content), None, {}, loaded.file_hash)
    )
    for path, (variant, step) in zip(names, _results(study), strict=True):
        if path.exists():
            store.take(path, f"{variant.key_of(step)}-{path.stem.rpartition('-')[2]}")
    write_record(folder, study.record)


def _check_members(archive: zipfile.ZipFile) -> None:
    members = archive.infolist()
    for member in members:
        require(_MEMBER.fullmatch(member.filename), f"it holds {member.filename[:60]!r}")
        # The other methods unpack without bound before the declared size is looked at.
        require(member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED), "unknown compression")
    require(len({member.filename for member in members}) == len(members), "it holds a name twice")
    require(all(member.header_offset >= 0 for member in members), "its start is missing")
    check_unpacked(sum(member.file_size for member in members), archive.start_dir)


def _record(archive: zipfile.ZipFile) -> dict[str, Any]:
    require(archive.getinfo(RECORD_FILE).file_size <= _LARGEST_RECORD_BYTES, "its settings are too long")
    with archive.open(RECORD_FILE) as file:
        sent = json.loads(file.read(_LARGEST_RECORD_BYTES))
    record = _portable(Record.from_dict(sent))
    json.dumps(record.to_dict(), ensure_ascii=False).encode()  # fails on half of a character, as a page would
    require(all(re.fullmatch(_KEY, key) for key in [record.source.key, *record.tested]), "a key is not one")
    versions = {str(name)[:40]: str(version)[:40] for name, version in list(record.versions.items())[:20]}
    record = replace(record, name=record.name[:_LONGEST_NAME], created=record.created[:40], versions=versions)
    return record.to_dict() | {"settings": sent["settings"]}  # an earlier format's keys hash them as written


def _extract(archive: zipfile.ZipFile, member: str, path: Path) -> None:
    with archive.open(member) as source, writing(path) as target:
        shutil.copyfileobj(source, target)
    (check_tree_file if path.suffix == ".npz" else check_matrix_file)(path)
