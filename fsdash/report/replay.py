"""A Python script and a command line that repeat a study."""

import json
import pprint
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from fsdash import __version__
from fsdash.ingest.options import LoadOptions
from fsdash.papers.recipes import RECIPES
from fsdash.study import steps
from fsdash.study.archive import SUFFIX
from fsdash.study.library import home, own_name
from fsdash.study.settings import StudySettings
from fsdash.study.study import Study

SETTINGS_FILE, STUDY_FILE = "settings.json", f"study{SUFFIX}"
_FLAGGED_OPTIONS = ("label", "target", "event", "labels", "id", "join", "test", "group", "sheet")
_FLAGGED_SETTINGS = ("method", "k", "seed", "device", "recipe")


def repeats_from_file(study: Study) -> bool:
    """Otherwise from the study file: its data was imported, extracted, or never had a file."""
    return study.source.path is not None and not study.source.extraction


def saved_settings(study: Study) -> str:
    """What `fsdash run --settings` reads. Complete, so that a later release's defaults change nothing."""
    saved = {"options": _options(study), "settings": study.settings.to_dict()}
    return json.dumps(saved, indent=1) + "\n"


def command_words(study: Study) -> list[str]:
    """It names the settings file only where flags cannot say everything."""
    settings, options = study.settings, _options(study)
    flags = {name: value for name in _FLAGGED_OPTIONS if (value := options.get(name)) and value.isprintable()}
    complete = len(flags) == len(options)
    chosen = {name: getattr(settings, name) for name in _FLAGGED_SETTINGS}
    chosen |= _flagged_choices(study)
    base = StudySettings().changed(RECIPES[settings.recipe].settings if settings.recipe else {})
    flags |= {
        name: value
        for name, value in chosen.items()
        if value is not None and (name, value) != ("device", "auto")
    }
    flags["k"] = settings.k or "auto"
    if not complete or base.changed(chosen) != settings:
        flags["settings"] = SETTINGS_FILE
    words = ["fsdash", "run", _data(study)]
    for name, value in flags.items():
        flag = f"--{name.replace('_', '-')}"
        words += (
            [flag]
            if value is True
            else [f"{flag}={value}"]
            if str(value).startswith("-")
            else [flag, str(value)]
        )
    return words + ["--control"] * study.has(steps.CONTROL)


def _flagged_choices(study: Study) -> dict[str, Any]:
    """Those that were changed, and that their flag would accept."""
    settings, dataset, rule = study.settings, study.dataset, study.config.rule.id
    two_classes = dataset.n_classes == 2
    flagged = {
        "model": settings.model != StudySettings.model,
        "rule": settings.rule == rule,
        "fdr": rule == "fdr" and not settings.k,
        "by_block": settings.by_block and dataset.blocks,
        "positive": two_classes
        and settings.positive in dataset.class_names
        and str(settings.positive).isprintable(),
        "threshold": two_classes and settings.threshold is not None,
    }
    return {name: getattr(settings, name) for name, applies in flagged.items() if applies}


def command(study: Study) -> str:
    return shlex.join(command_words(study))


def script(study: Study) -> str:
    """Every name from the user's file enters through `repr`, and none enters a comment."""
    settings = {"method": study.method.id, "seed": study.settings.seed, "k": study.settings.k}
    settings |= _changes(study.settings.to_dict(), StudySettings().to_dict())
    imports = ["from fsdash import Study"]
    if repeats_from_file(study):
        file_hash = study.run(steps.LOAD).file_hash
        data = [f"DATA = {_data(study)!r}", f"OPTIONS = {_literal(_options(study), 10)}"]
        data[:0] = [f"# SHA-256 {file_hash}"] if file_hash else []
        start = ["study = Study.create(DATA, folder, **OPTIONS)"]
    else:
        imports.append("from fsdash.study.archive import import_study")
        data = [f"DATA = {STUDY_FILE!r}  # only its data is used; every result is computed afresh"]
        start = [
            'dataset = import_study(DATA, f"{folder}/imported").dataset',
            'study = Study.create(dataset, f"{folder}/repeated")',
        ]
    body = [*start, "study.configure(**SETTINGS)", 'print(*study.select(), sep="\\n")']
    lines = [
        f'"""Repeats a study made with fsdash {__version__}, and prints the kept features, best first."""',
        "",
        "import sys",
        "from tempfile import TemporaryDirectory",
        "",
        *imports,
        "",
        *data,
        f"SETTINGS = {_literal(settings, 11)}",
        "",
        'if __name__ == "__main__":',
        '    if hasattr(sys.stdout, "reconfigure"):',
        '        sys.stdout.reconfigure(encoding="utf-8")',
        "    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:",
        *(f"        {line}" for line in body),
    ]
    return "\n".join(lines) + "\n"


def _data(study: Study) -> str:
    return _reachable(str(study.source.path))


def _options(study: Study) -> dict[str, Any]:
    options = _changes(study.source.options, LoadOptions().to_dict())
    return options | {name: _reachable(options[name]) for name in ("labels", "test") if name in options}


def _reachable(path: str) -> str:
    """An upload's place on the server is of no use to its owner, who has the file under its own name."""
    return f"./{own_name(Path(path))}" if Path(path).is_relative_to(home()) else path


def _changes(values: Mapping[str, Any], defaults: Mapping[str, Any]) -> dict[str, Any]:
    return {
        name: _changes(value, default) if isinstance(default, dict) and default else value
        for name, value in values.items()
        if value != (default := defaults.get(name))
    }


def _literal(value: Any, indent: int) -> str:
    return pprint.pformat(value, width=100 - indent, compact=True, sort_dicts=False).replace(
        "\n", "\n" + " " * indent
    )
