"""Removing results: those that no page shows, and those that an earlier release computed."""

import time
from contextlib import suppress

from fsdash.errors import InputError
from fsdash.study import steps
from fsdash.study.loading import extracted_file
from fsdash.study.snapshot import Snapshot
from fsdash.study.storage.store import PARTIAL_SUFFIX

_ABANDONED_SECONDS = 600  # a half-written file this old has no writer


def trim(study: Snapshot) -> None:
    """Delete what the present settings do not show: results of earlier settings, and the folds' fits."""
    kept = {variant.name_of(step) for variant, step in steps.shown(study)} | {study.run(steps.LOAD).dataset}
    kept |= {path.stem for path in [extracted_file(study.source, study.store)] if path}
    for file in [*(study.folder / "results").iterdir(), *(study.folder / "data").iterdir()]:
        with suppress(OSError):
            in_use = file.suffix == PARTIAL_SUFFIX and time.time() - file.stat().st_mtime < _ABANDONED_SECONDS
            if file.stem not in kept and not in_use:
                file.unlink()


def earlier_steps(study: Snapshot) -> list[steps.Step[object]]:
    """Of the results under the present settings, those that this release would compute differently."""
    names = study.store.names() if study.is_loaded else []

    def has_other_version(step: steps.Step[object]) -> bool:
        """Every page asks, and this is far quicker than working out the step's key."""
        stored = [name for name in names if name.startswith(f"{step.id}-")]
        return bool(stored) and {name.rpartition("-")[2] for name in stored} != {study.version_of(step)}

    suspects = filter(has_other_version, steps.STEPS.values())
    return [
        step for step in suspects if step is not steps.LOAD and study.has(step) and study.is_earlier(step)
    ]


def set_aside_earlier(study: Snapshot) -> None:
    """Move an earlier release's results to the folder `earlier`, so that their steps run again.

    The data is read again too, if its file is still as it was.
    """
    names = {variant.name_of(step): variant.current_name(step) for variant, step in steps.shown(study)}
    versions = {name.rpartition("-")[2] for name in names.values()}
    reading, source_intact = study.name_of(steps.LOAD), False
    with suppress(InputError):
        source_intact = study.source.path is not None and study.source.renewed().key == study.source.key
    for name in study.store.names():
        if name.rpartition("-")[2] not in versions and (name != reading or source_intact):
            study.store.set_aside(name)
