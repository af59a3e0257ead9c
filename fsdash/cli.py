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

from fsdash import __version__
from fsdash.errors import FsdashError, InputError
from fsdash.methods.table import METHODS
from fsdash.parallel import cluster
from fsdash.parallel.threads import BRIEF_SPIN
from fsdash.progress import Progress

if TYPE_CHECKING:
    from fsdash.study.study import Study

_DATA_OPTIONS = (
    "label",
    "labels",
    "test",
    "group",
    "no_group",
    "drop",
    "sheet",
    "transpose",
    "header",
    "decimal",
    "separator",
    "encoding",
    "log",
)


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    if not words or (words[0].startswith("-") and words[0] not in ("-h", "--help", "--version")):
        words.insert(0, "serve")
    arguments = _parser().parse_args(words)
    os.environ.update(BRIEF_SPIN | os.environ)
    try:
        arguments.command(arguments)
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


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "fsdash", description="Which of my features do I need? Alone, opens the dashboard."
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(function: Any, purpose: str) -> argparse.ArgumentParser:
        sub = commands.add_parser(function.__name__.strip("_"), help=purpose, description=purpose)
        sub.set_defaults(command=function)
        return sub

    file_help = "a table, a folder, or a sample such as sample:digits"
    serve = command(_serve, "open the dashboard")
    serve.add_argument("file", nargs="?", help=file_help)
    serve.add_argument("--port", type=int, help="default: the first free one from 8501")
    serve.add_argument("--host", default="127.0.0.1", help="any address but loopback starts a classroom")
    serve.add_argument(
        "--classroom", action="store_true", help="a classroom on loopback, to try it or to proxy it"
    )
    serve.add_argument("--no-browser", action="store_true")

    inspect = command(_inspect, "show how a file is read")
    run = command(_run, "rank the features, choose k, and test the selection")
    run.add_argument("--method", choices=METHODS, help="default: pruning")
    run.add_argument("--k", type=_k, metavar="N|auto", help="how many features to keep (default: auto)")
    run.add_argument("--recipe", choices=("roy", "liu"), help="run a paper's experiment as printed")
    run.add_argument("--seed", type=int)
    run.add_argument("--control", action="store_true", help="also run the shuffled-label control")
    run.add_argument(
        "--settings", metavar="FILE", help="a JSON file of further settings, as --out writes one"
    )
    run.add_argument(
        "--out", metavar="DIR", type=Path, help="keep the study, the report and all exports here"
    )

    apply = command(_apply, "predict a new file's rows with a study's model")
    apply.add_argument("study", type=Path, metavar="STUDY_DIR")
    apply.add_argument(
        "--out", metavar="FILE", type=Path, required=True, help="a .csv, .parquet or .xlsx file"
    )

    extract = command(_extract, "turn images or video clips into a feature matrix")
    extract.add_argument("kind", choices=("images", "clips"))
    extract.add_argument(
        "folder", type=Path, metavar="DIR", help="a folder or a zip, with a folder for each class"
    )
    extract.add_argument("--out", metavar="FILE.npz", type=Path, required=True)
    extract.add_argument("--labels", metavar="FILE", type=Path, help="a table of file names and classes")
    extract.add_argument("--model", help="for images: a hub name or a folder (default: microsoft/resnet-50)")
    extract.add_argument(
        "--set", action="append", default=[], metavar="NAME=VALUE", help="such as tracks_per_clip=500"
    )

    for sub in (inspect, run, apply):
        sub.add_argument("file", help=file_help)
        sub.add_argument("--json", action="store_true", help="print one JSON object")
        _add_data_options(sub)
    for sub in (serve, run):
        sub.add_argument("--scheduler", metavar="ADDRESS", help="run folds on this Dask cluster")
    for sub in (run, extract):
        sub.add_argument("--device", help="auto (default), cpu, cuda, cuda:N or mps")
    return parser


def _add_data_options(parser: argparse.ArgumentParser) -> None:
    data = parser.add_argument_group("reading the file")
    data.add_argument("--label", metavar="COL", help="the label column's name, or its number from 1")
    data.add_argument("--labels", metavar="FILE", help="a second file that holds the labels")
    data.add_argument("--test", metavar="FILE", help="a second file that holds the test rows")
    data.add_argument("--group", metavar="COL", help="rows that share this column's value stay in one part")
    data.add_argument("--no-group", action="store_true", default=None, help="treat the rows as independent")
    data.add_argument("--drop", metavar="COL", action="append", help="leave this column out (repeatable)")
    data.add_argument("--sheet", metavar="NAME")
    data.add_argument(
        "--transpose", action=argparse.BooleanOptionalAction, help="whether features are in rows"
    )
    data.add_argument("--header", metavar="ROW", type=int, help="the header's row from 1, or 0 for none")
    data.add_argument("--decimal", choices=(".", ","), metavar="MARK", help="the decimal mark: . or ,")
    data.add_argument("--separator", metavar="CHARACTER", help="between cells")
    data.add_argument("--encoding", metavar="NAME", help="for text that is neither Unicode nor Windows-1252")
    data.add_argument("--log", action="store_true", default=None, help="take the logarithm of skewed counts")


def _k(word: str) -> int | str:
    if word != "auto" and not (word.isdecimal() and int(word) > 0):
        raise argparse.ArgumentTypeError("give a whole number from 1, or auto")
    return word if word == "auto" else int(word)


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
    from fsdash.data.load import read_source
    from fsdash.data.options import LoadOptions
    from fsdash.report import console

    with _bar("Load the data") as progress:
        reading = read_source(
            arguments.file, LoadOptions.from_dict(_given(arguments, _DATA_OPTIONS)), progress
        )
    if reading.dataset is None:
        raise InputError(reading.problem)
    summary = console.dataset_summary(reading.dataset)
    print(json.dumps(summary) if arguments.json else console.dataset_text(summary))


def _run(arguments: argparse.Namespace) -> None:
    from fsdash.evaluation.recipes import RECIPES
    from fsdash.report import console
    from fsdash.study import plans, steps
    from fsdash.study.settings import StudySettings

    saved = _saved_settings(arguments.settings)
    settings = StudySettings().changed(RECIPES[arguments.recipe].settings if arguments.recipe else {})
    chosen = _given(arguments, ("method", "k", "recipe", "seed", "device"))
    settings = settings.changed(saved.get("settings", {})).changed(
        chosen | ({"k": None} if arguments.k == "auto" else {})
    )
    options = saved.get("options", {}) | _given(arguments, _DATA_OPTIONS)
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
    from fsdash.data.options import LoadOptions
    from fsdash.study.record import RECORD_FILE
    from fsdash.study.source import Source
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
    from fsdash.report.predictions import apply_to_file

    with _bar("Predict") as progress:
        summary, text = apply_to_file(
            arguments.study, arguments.file, _given(arguments, _DATA_OPTIONS), arguments.out, progress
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
