"""A study as one file, and back. Import trusts nothing in it. See docs/study-format.md."""

import json
import re
import shutil
import zipfile
import zlib
from dataclasses import asdict, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

from fsdash.errors import InputError, StorageError
from fsdash.ingest.limits import check_unpacked
from fsdash.ingest.options import LoadOptions
from fsdash.study import steps
from fsdash.study.keys import Keys
from fsdash.study.result_checks import check_dataset, check_result, checked_fields
from fsdash.study.source import Loaded, Source, digest
from fsdash.study.steps import Step
from fsdash.study.storage.file_checks import check_matrix_file, check_tree_file, require
from fsdash.study.storage.record import RECORD_FILE, Record, write_record
from fsdash.study.storage.store import read_tree, write_tree, writing
from fsdash.study.study import Study

SUFFIX = ".fsdash"
_KEY = "[0-9a-f]{24}"
_MEMBER = re.compile(rf"study\.json|data/{_KEY}\.np[yz]|results/[a-z_]+-{_KEY}\.npz")
_LARGEST_RECORD_BYTES = 16 << 20
_LARGEST_DEFLATED_BYTES = 100 << 20  # measurements barely shrink, so packing more is time lost
_LONGEST_NAME = 200
_DAMAGE = (
    *(ValueError, LookupError, TypeError, AttributeError, OverflowError, EOFError),
    *(RuntimeError, zipfile.BadZipFile, zlib.error),
)


def write_archive(study: Study, file: IO[bytes]) -> None:
    """The data in use and the results that the pages show. No path, and no column that was set aside."""
    store, loaded = study.store, replace(study.run(steps.LOAD), summary={})
    paths = [store.data_path(study.keys.dataset, suffix) for suffix in (".npy", ".npz")]
    paths += [store.result_path(name) for name in dict(_results(study))]
    with zipfile.ZipFile(file, "w", strict_timestamps=False) as archive, TemporaryDirectory() as aside:
        archive.writestr(RECORD_FILE, json.dumps(_portable(study.record).to_dict(), indent=1))
        write_tree(Path(aside) / "loaded", asdict(loaded))
        archive.write(Path(aside) / "loaded", f"results/{study.name_of(steps.LOAD)}.npz")
        for path in filter(Path.exists, paths):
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
            _unpack(archive, folder)
        except _DAMAGE as error:
            raise _refusal(error) from error
        finally:
            if not (folder / RECORD_FILE).exists():
                shutil.rmtree(folder, ignore_errors=True)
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


def _results(study: Study) -> list[tuple[str, Step[Any]]]:
    return [(variant.name_of(step), step) for variant, step in study.shown() if step is not steps.LOAD]


def _unpack(archive: zipfile.ZipFile, folder: Path) -> None:
    """Members are looked up under names that are worked out here: none of the file's own becomes a path."""
    _check_members(archive)
    sent = _record(archive)
    # The results are someone's claims. Under keys of their own they never answer for the same source or data
    # loaded afresh, here or among a classroom's shared results.
    record = replace(sent, source=replace(sent.source, key=digest("imported", sent.source.key)))
    study = Study(folder, record).variant(device="cpu" if record.settings.device == "cpu" else "auto")
    store, load_name = study.store, study.name_of(steps.LOAD)
    store.create()
    if shutil.disk_usage(folder).free < sum(member.file_size for member in archive.infolist()):
        raise StorageError("There is no room to unpack this study. Free some disk space.")
    member = f"results/{Study(folder, sent).name_of(steps.LOAD)}.npz"
    loaded = checked_fields(Loaded, read_tree(_extract(archive, member, store.result_path(load_name))))
    require(loaded.dataset and re.fullmatch(_KEY, loaded.dataset), "it names no data")
    require(re.fullmatch("([0-9a-f]{64})?", loaded.file_hash or ""), "the file's hash is not one")
    key = digest("imported", loaded.dataset)
    files = [(f"data/{loaded.dataset}{suffix}", store.data_path(key, suffix)) for suffix in (".npy", ".npz")]
    check_dataset(*(_extract(archive, member, path) for member, path in files))
    store.write(load_name, Loaded(key, None, {}, loaded.file_hash))
    wanted = dict(zip(_results(_AsSent(sent, str(loaded.dataset))), _results(study), strict=True))
    members = set(archive.namelist())
    for (sent_name, step), (name, _) in wanted.items():
        if (member := f"results/{sent_name}.npz") in members:
            tree = read_tree(_extract(archive, member, store.result_path(name)))
            check_result(checked_fields(step.kind, tree), study.dataset)
    write_record(folder, study.record)


class _AsSent(Study):
    """Names results as the study that was exported did."""

    def __init__(self, record: Record, dataset_key: str) -> None:
        super().__init__(Path(), record)
        self._dataset_key = dataset_key

    @property
    def keys(self) -> Keys:
        return Keys(self._dataset_key, self.settings)


def _check_members(archive: zipfile.ZipFile) -> None:
    members = archive.infolist()
    for member in members:
        require(_MEMBER.fullmatch(member.filename), f"it holds {member.filename[:60]!r}")
        # The other methods unpack without bound before the declared size is looked at.
        require(member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED), "unknown compression")
    require(len({member.filename for member in members}) == len(members), "it holds a name twice")
    require(all(member.header_offset >= 0 for member in members), "its start is missing")
    check_unpacked(sum(member.file_size for member in members), archive.start_dir)


def _record(archive: zipfile.ZipFile) -> Record:
    require(archive.getinfo(RECORD_FILE).file_size <= _LARGEST_RECORD_BYTES, "its settings are too long")
    with archive.open(RECORD_FILE) as file:
        record = _portable(Record.from_dict(json.loads(file.read(_LARGEST_RECORD_BYTES))))
    json.dumps(record.to_dict(), ensure_ascii=False).encode()  # fails on half of a character, as a page would
    keys = [record.source.key, *record.tested]
    require(all(re.fullmatch(_KEY, key) for key in keys), "a key is not one")
    versions = {str(name)[:40]: str(version)[:40] for name, version in list(record.versions.items())[:20]}
    return replace(record, name=record.name[:_LONGEST_NAME], created=record.created[:40], versions=versions)


def _extract(archive: zipfile.ZipFile, member: str, path: Path) -> Path:
    with archive.open(member) as source, writing(path) as target:
        shutil.copyfileobj(source, target)
    (check_matrix_file if path.suffix == ".npy" else check_tree_file)(path)
    return path
