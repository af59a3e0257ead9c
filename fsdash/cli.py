"""Arguments in, Study calls out. Heavy modules load only in the command that needs them."""

import argparse
import json
import os
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fsdash.arguments import DATA_OPTIONS, command_parser
from fsdash.errors import FsdashError, InputError
from fsdash.parallel import cluster
from fsdash.parallel.threads import BRIEF_SPIN
from fsdash.progress import Progress

if TYPE_CHECKING:
    from fsdash.study.study import Study


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    if not words or (words[0].startswith("-") and words[0] not in ("-h", "--help", "--version")):
        words.insert(0, "serve")
    arguments = command_parser().parse_args(words)
    os.environ.update(BRIEF_SPIN | os.environ)
    commands = {"serve": _serve, "inspect": _inspect, "run": _run, "apply": _apply, "extract": _extract}
    try:
        commands[arguments.command](arguments)
    except FsdashError as error:
        print(f"fsdash: {error}", file=sys.stderr)
        return 2
    except MemoryError:
        print("fsdash: Out of memory. Close other programs, or use less data.", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("fsdash: Stopped.", file=sys.stderr)
        return 130
    return 0


def _given(arguments: argparse.Namespace, names: Sequence[str]) -> dict[str, Any]:
    return {name: getattr(arguments, name) for name in names if getattr(arguments, name) is not None}


@contextmanager
def _bar(title: str) -> Iterator[Progress]:
    from tqdm import tqdm

    on_terminal = sys.stderr.isatty()
    if not on_terminal:
        print(f"{title}...", file=sys.stderr)
    layout = "{desc:<26} {percentage:3.0f}%|{bar:24}| {elapsed}<{remaining}{postfix}"
    with tqdm(total=1.0, desc=title, bar_format=layout, disable=not on_terminal, leave=False) as bar:

        def show(fraction: float, message: str | None, _live: dict[str, Any]) -> None:
            if message:
                bar.set_postfix_str(message, refresh=False)
            bar.update(max(fraction - bar.n, 0))

        yield Progress(show)


def _serve(arguments: argparse.Namespace) -> None:
    from fsdash.ui.hosting import is_loopback
    from fsdash.ui.launch import serve

    study_id, classroom = None, arguments.classroom or not is_loopback(arguments.host)
    if arguments.file:
        from fsdash.study.study import Study

        if classroom:
            raise InputError(
                "A classroom opens no file of the server's. Let each person upload it, or use a sample."
            )
        study_id = Study.create(arguments.file).configure(method="contribution").id
    serve(arguments.host, arguments.port, not arguments.no_browser, classroom, arguments.scheduler, study_id)


def _inspect(arguments: argparse.Namespace) -> None:
    from fsdash.ingest.load import read_source
    from fsdash.ingest.options import LoadOptions
    from fsdash.report import console

    with _bar("Load the data") as progress:
        reading = read_source(
            arguments.file, LoadOptions.from_dict(_given(arguments, DATA_OPTIONS)), progress
        )
    if reading.dataset is None:
        raise InputError(reading.problem)
    summary = console.dataset_summary(reading.dataset)
    print(json.dumps(summary) if arguments.json else console.dataset_text(summary))


def _run(arguments: argparse.Namespace) -> None:
    from fsdash.papers.recipes import RECIPES
    from fsdash.report import console
    from fsdash.study import plans, steps
    from fsdash.study.settings import StudySettings

    saved = _saved_settings(arguments.settings)
    settings = StudySettings().changed(RECIPES[arguments.recipe].settings if arguments.recipe else {})
    chosen = _given(arguments, ("method", "k", "recipe", "seed", "device"))
    settings = settings.changed(saved.get("settings", {})).changed(
        chosen | ({"k": None} if arguments.k == "auto" else {})
    )
    options = saved.get("options", {}) | _given(arguments, DATA_OPTIONS)
    with _study(arguments.file, options, arguments.out) as study, cluster.connected(arguments.scheduler):
        study.configure(**settings.to_dict())
        with _bar(steps.LOAD.title) as progress:
            dataset = study.load(progress)
        for note in [*dataset.notes, f"{study.split.title}. {study.split.reason}"]:
            print(console.printable(note), file=sys.stderr)
        plan = plans.for_export(study) if arguments.out else plans.for_comparison(study)
        plan += plans.tasks(*[steps.CONTROL] * arguments.control, *[steps.RECIPE] * bool(settings.recipe))
        for task in plans.remaining(study, plan):
            with _bar(task.title) as progress:
                task.run(study, progress)
        if arguments.out:
            from fsdash.report.bundle import write_exports

            with _bar("Write the exports") as progress:
                skipped = write_exports(study.open(study.folder), arguments.out, progress)
            for note in skipped:
                print(note, file=sys.stderr)
        print(json.dumps(console.run_summary(study)) if arguments.json else console.run_text(study))


def _saved_settings(path: str | None) -> dict[str, dict[str, Any]]:
    try:
        saved = json.loads(Path(path).read_bytes()) if path else {}
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read the settings in {path}: {error}") from error
    if not isinstance(saved, dict) or not all(
        n in ("options", "settings") and isinstance(saved[n], dict) for n in saved
    ):
        raise InputError(f'{path} must hold a JSON object with the objects "options" and "settings".')
    return saved


@contextmanager
def _study(file: str, options: dict[str, Any], out: Path | None) -> Iterator["Study"]:
    """A study in `out`, whose finished steps are reused if it is there already; else a temporary one."""
    from fsdash.ingest.options import LoadOptions
    from fsdash.study.source import Source
    from fsdash.study.storage.record import RECORD_FILE
    from fsdash.study.study import Study

    source = Source.of(file, LoadOptions.from_dict(options))
    if out is None:
        with tempfile.TemporaryDirectory(prefix="fsdash-", ignore_cleanup_errors=True) as folder:
            yield Study.create(source, folder)
    elif (out / RECORD_FILE).exists():
        study = Study.open(out)
        if study.source.path != source.path:
            raise InputError(f"{out} holds a study of other data. Choose another folder for --out.")
        study.change_source(source)
        yield study
    elif out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(
            f"{out} is not empty, and exports could overwrite its files. Choose a new folder for --out."
        )
    else:
        yield Study.create(source, out)


def _apply(arguments: argparse.Namespace) -> None:
    from fsdash.report.apply import apply_to_file

    with _bar("Predict") as progress:
        summary, text = apply_to_file(
            arguments.study, arguments.file, _given(arguments, DATA_OPTIONS), arguments.out, progress
        )
    print(json.dumps(summary) if arguments.json else text)


def _extract(arguments: argparse.Namespace) -> None:
    from fsdash.extract.extract import SETTINGS, extract
    from fsdash.report.console import printable

    try:
        changes = {name: json.loads(value) for name, value in (word.split("=", 1) for word in arguments.set)}
    except ValueError:
        raise InputError("--set takes NAME=VALUE, where the value is a number, true or false.") from None
    settings, more = SETTINGS[arguments.kind].from_dict(changes), _given(arguments, ("labels", "model"))
    if arguments.kind == "images":
        from fsdash.network.device import resolve_device

        more["device"] = resolve_device(arguments.device or "auto")
    with _bar(f"Extract {arguments.kind}") as progress:
        done = extract(arguments.kind, arguments.folder, arguments.out, settings, progress, **more)
    for item, reason in done.skipped.items():
        print(printable(f"Skipped {item}: {reason}"), file=sys.stderr)
    if len(done.classes) < 2:
        print("All items have one class. Give each class a folder, or name a --labels file.", file=sys.stderr)
    print(f"Wrote {done.rows:,} rows of {done.features:,} features to {arguments.out}.")
