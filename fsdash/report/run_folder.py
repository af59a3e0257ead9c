"""The study that `fsdash run` works on. Its choices are saved together with its exports, or not at all."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from filelock import FileLock, Timeout

from fsdash.errors import InputError
from fsdash.ingest.options import LoadOptions
from fsdash.progress import Progress
from fsdash.report.bundle import remove_exports, write_exports
from fsdash.study import steps
from fsdash.study.settings import StudySettings
from fsdash.study.source import ABOUT_LABEL, Source, file_hash
from fsdash.study.storage.record import LOCK_FILE, RECORD_FILE, read_record, update_record, write_record
from fsdash.study.storage.store import storage_errors
from fsdash.study.study import Study
from fsdash.study.upkeep import earlier_steps

_LOCK_FILE = ".run.lock"


@dataclass(frozen=True)
class Request:
    file: str
    options: dict[str, Any]
    settings: list[dict[str, Any]]  # each overrules those before it
    overwrite: bool = False
    recompute: bool = False

    def source(self, saved: dict[str, Any]) -> Source:
        """A saved option gives way to one that contradicts it, or that changes what it was about."""
        given, outdated = self.options, set[str]()
        if given.get("group") or given.get("no_group"):
            outdated |= {"group", "no_group", "group_by_prefix"}
        if saved.get("label") not in (None, given.get("label", saved.get("label"))):
            outdated |= {*ABOUT_LABEL}
        if given.get("target") not in (None, "survival") or given.get(
            "event", saved.get("event")
        ) != saved.get("event"):
            outdated |= {"event", "event_values"}
        if given.get("id") or given.get("join") == "position":
            outdated |= {"id", "join"}
        kept = {name: value for name, value in saved.items() if name not in outdated}
        return Source.of(self.file, LoadOptions.from_dict(kept | given))

    def applied_to(self, settings: StudySettings) -> StudySettings:
        for changes in self.settings:
            settings = settings.changed(changes)
        return settings


@contextmanager
def opened(request: Request, out: Path | None) -> Iterator[Study]:
    """Without `out`, a temporary study. A refused run leaves the folder as it was."""
    if out is None:
        with TemporaryDirectory(prefix="fsdash-", ignore_cleanup_errors=True) as folder:
            yield _started(request, Path(folder))
        return
    out = out.expanduser().resolve()
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file. Choose a folder for --out.")
    with _locked(out):
        study = Study.open(out) if (out / RECORD_FILE).exists() else None
        if study is None:
            _require_room(out, request.overwrite)
        before = _own_files(out)
        try:
            yield _resumed(request, study) if study else _started(request, out)
        except InputError:
            for path in sorted(_own_files(out) - before, reverse=True):
                with suppress(OSError):
                    path.rmdir() if path.is_dir() else path.unlink()
            raise


def recompute(study: Study) -> None:
    """The exports go first, since they show the results that are set aside."""
    if earlier_steps(study) or study.is_earlier(steps.LOAD):
        remove_exports(study.folder)
        study.recompute()


def publish(study: Study, progress: Progress) -> list[str]:
    """Saves the run's choices and its exports. Returns a note for each export that was skipped."""

    def save() -> None:
        update_record(study.folder, lambda now: replace(study.record, tested=now.tested))

    study.record = replace(study.record, tested=read_record(study.folder).tested)
    return write_exports(study, study.folder, progress, save)


@contextmanager
def _locked(out: Path) -> Iterator[None]:
    is_new = not out.exists()
    with ExitStack() as stack:
        stack.callback(_remove_if_unused, out, is_new)
        with storage_errors(out / _LOCK_FILE):
            out.mkdir(parents=True, exist_ok=True)
            try:
                stack.enter_context(FileLock(out / _LOCK_FILE, blocking=False))
            except Timeout:
                stack.pop_all()
                raise InputError(
                    f"Another run is writing to {out}. Wait for it, or choose another --out."
                ) from None
        yield


def _remove_if_unused(out: Path, is_new: bool) -> None:
    if not (out / RECORD_FILE).exists():
        with suppress(OSError):
            (out / _LOCK_FILE).unlink(missing_ok=True)
            if is_new:
                out.rmdir()


def _require_room(out: Path, overwrite: bool) -> None:
    if taken := [path.name for path in _own_files(out) if path.parent == out]:
        raise InputError(f"{out} has a {taken[0]!r} of its own, which a study needs. Choose another --out.")
    if not overwrite and any(path.name != _LOCK_FILE for path in out.iterdir()):
        raise InputError(
            f"{out} is not empty, and exports could replace its files. Choose a new folder for --out, or "
            "add --overwrite."
        )


def _own_files(out: Path) -> set[Path]:
    tops = [out / name for name in (RECORD_FILE, LOCK_FILE, "data", "results") if (out / name).exists()]
    return {*tops, *(path for top in tops for path in top.glob("*"))}


def _started(request: Request, folder: Path) -> Study:
    settings = request.applied_to(StudySettings())
    study = Study.create(request.source({}), folder)
    study.record = replace(study.record, settings=settings)
    write_record(folder, study.record)
    return study


def _resumed(request: Request, study: Study) -> Study:
    """Results are stored under the settings that made them, so nothing needs saving before `publish`."""
    source = request.source({} if request.overwrite else study.source.options)
    loaded = study.result(steps.LOAD)
    same_bytes = bool(loaded and loaded.file_hash and loaded.file_hash == file_hash(Path(str(source.path))))
    if not (same_bytes or source.path == study.source.path or request.overwrite):
        raise InputError(
            f"{study.folder} holds a study of other data. Choose another folder for --out, or add --overwrite."
        )
    second_files = any(source.options[name] for name in ("labels", "test"))
    same_reading = LoadOptions.from_dict(source.options) == LoadOptions.from_dict(study.source.options)
    if same_bytes and same_reading and not second_files and not request.recompute:
        source = replace(source, key=study.source.key)  # a file that was only moved or touched
    settings = request.applied_to(StudySettings() if request.overwrite else study.settings)
    name = study.name if same_bytes or source.path == study.source.path else Path(request.file).name
    return Study(study.folder, replace(study.record, name=name, source=source, settings=settings))
