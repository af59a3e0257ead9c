"""Arguments in, Study calls out. Heavy modules load only in the command that needs them."""

import argparse
import atexit
import gc
import io
import json
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fsdash.arguments import DATA_OPTIONS, RUN_SETTINGS, command_parser
from fsdash.errors import FsdashError, InputError
from fsdash.parallel import cluster
from fsdash.parallel.threads import BRIEF_SPIN
from fsdash.progress import Progress

if TYPE_CHECKING:
    from fsdash.study.study import Study

# At Python's own pace, collecting takes a tenth of the time that importing torch and drawing do.
_OBJECTS_BETWEEN_COLLECTIONS = 50_000


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    if not words or (words[0].startswith("-") and words[0] not in ("-h", "--help", "--version")):
        words.insert(0, "serve")
    os.environ.update(BRIEF_SPIN | os.environ)
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # a last collection of all that torch made would take half a second
    for stream in (sys.stdout, sys.stderr):
        # Redirected output would otherwise take the system's code page, which lacks most letters.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    arguments = command_parser(words[0]).parse_args(words)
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


def _say(result: str) -> None:
    try:
        print(result, flush=True)
    except BrokenPipeError:  # as under `| head`; Python would try the pipe again when it exits
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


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
    dataset = reading.dataset
    _say(json.dumps(console.dataset_summary(dataset)) if arguments.json else console.dataset_text(dataset))


def _run(arguments: argparse.Namespace) -> None:
    from fsdash.papers.recipes import RECIPES
    from fsdash.report import console, run_folder
    from fsdash.study import plans, steps

    saved = _saved_settings(arguments.settings)
    chosen = _chosen_settings(arguments)
    request = run_folder.Request(
        arguments.file,
        saved.get("options", {}) | _given(arguments, DATA_OPTIONS),
        [RECIPES[arguments.recipe].settings if arguments.recipe else {}, saved.get("settings", {}), chosen],
        arguments.overwrite,
        arguments.recompute,
    )
    with run_folder.opened(request, arguments.out) as study, cluster.connected(arguments.scheduler):
        _require_suitable_rule(study, chosen.get("rule"))
        with _bar(steps.LOAD.title) as progress:
            study.load(progress)
            if arguments.recompute:
                run_folder.recompute(study)
                study.load(progress)
        _require_suitable_data(study, chosen)
        print(console.reading_text(study), file=sys.stderr)
        plan = plans.for_export(study) if arguments.out else plans.for_comparison(study)
        plan += plans.for_panel(study) if arguments.json else []
        plan += plans.for_batches(study)
        plan += plans.tasks(
            *[steps.CONTROL] * arguments.control, *[steps.RECIPE] * bool(study.settings.recipe)
        )
        for task in plans.remaining(study, plan):
            with _bar(task.title) as progress:
                task.run(study, progress)
        if arguments.out:
            with _bar("Write the exports") as progress:
                skipped = run_folder.publish(study, progress)
            for note in skipped:
                print(note, file=sys.stderr)
        if notice := console.earlier_notice(study):
            print(notice, file=sys.stderr)
        _say(json.dumps(console.run_summary(study)) if arguments.json else console.run_text(study))


def _chosen_settings(arguments: argparse.Namespace) -> dict[str, Any]:
    chosen = _given(arguments, RUN_SETTINGS)
    if "fdr" in chosen and (chosen.setdefault("rule", "fdr") != "fdr" or isinstance(arguments.k, int)):
        raise InputError("--fdr chooses k itself. Leave out --k and --rule, or leave out --fdr.")
    if arguments.k == "auto" or ("rule" in chosen and not arguments.k):
        chosen["k"] = None
    return chosen


def _require_suitable_rule(study: "Study", rule: str | None) -> None:
    from fsdash.selection.table import rules_for

    by_block = study.settings.by_block
    if rule and rule not in (suitable := [each.id for each in rules_for(study.method, by_block)]):
        subject = "whole blocks" if by_block else f"the method {study.method.id!r}"
        raise InputError(
            f"The rule {rule!r} does not apply to {subject}, whose rules are: {', '.join(suitable)}."
        )


def _require_suitable_data(study: "Study", chosen: dict[str, Any]) -> None:
    """A flag that would do nothing is refused."""
    from fsdash.papers.recipes import recipe_problem
    from fsdash.wording import suggestion

    dataset = study.dataset
    if study.settings.recipe and (problem := recipe_problem(dataset)):
        raise InputError(problem)
    if {"positive", "threshold"} & set(chosen) and dataset.n_classes != 2:
        raise InputError(
            f"--positive and --threshold are for two classes, and the label is {dataset.target.description(dataset.y)}."
        )
    if "positive" in chosen and (name := chosen["positive"]) not in dataset.class_names:
        raise InputError(f"There is no class {name!r}. {suggestion(name, dataset.class_names)}")
    if chosen.get("by_block") and not (dataset.blocks or study.settings.blocks):
        raise InputError(
            "--by-block needs blocks, and the features' names show none. Start a block's names alike, or give "
            'the setting "blocks" with --settings.'
        )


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


def _apply(arguments: argparse.Namespace) -> None:
    from fsdash.report.apply import apply_to_file

    options = _given(arguments, DATA_OPTIONS)
    with _bar("Predict") as progress:
        summary, text = apply_to_file(
            arguments.study,
            arguments.file,
            options,
            arguments.out,
            progress,
            arguments.overwrite,
            arguments.at,
        )
    _say(json.dumps(summary) if arguments.json else text)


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
