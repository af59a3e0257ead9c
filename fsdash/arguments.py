"""The command line's words and help."""

import argparse
from pathlib import Path

from fsdash import __version__

DATA_OPTIONS = (
    "label",
    "target",
    "event",
    "event_values",
    "labels",
    "id",
    "join",
    "test",
    "group",
    "no_group",
    "batch",
    "drop",
    "keep",
    "drop_classes",
    "sheet",
    "transpose",
    "header",
    "decimal",
    "separator",
    "encoding",
    "log",
)
RUN_SETTINGS = (
    "method",
    "model",
    "k",
    "rule",
    "fdr",
    "by_block",
    "positive",
    "threshold",
    "recipe",
    "seed",
    "device",
)


def command_parser(chosen: str) -> argparse.ArgumentParser:
    """For the chosen command. The tables that `run` lists are slow to import, so others go without."""
    parser = argparse.ArgumentParser(
        "fsdash", description="Which of my features do I need? Alone, opens the dashboard."
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, purpose: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=purpose, description=purpose)

    file_help = "a table, a folder, or a sample such as sample:digits"
    serve = command("serve", "open the dashboard")
    serve.add_argument("file", nargs="?", help=file_help)
    serve.add_argument("--port", type=int, help="default: the first free one from 8501")
    serve.add_argument("--host", default="127.0.0.1", help="any address but loopback starts a classroom")
    serve.add_argument(
        "--classroom", action="store_true", help="a classroom on loopback, to try it or to proxy it"
    )
    serve.add_argument("--no-browser", action="store_true")

    inspect = command("inspect", "show how a file is read")
    run = command("run", "rank the features, choose k, and test the selection")
    if chosen == "run":
        _add_run_options(run)

    apply = command("apply", "predict a new file's rows with a study's model")
    apply.add_argument("study", type=Path, metavar="STUDY_DIR")
    apply.add_argument(
        "--out", metavar="FILE", type=Path, required=True, help="a .csv, .parquet or .xlsx file"
    )
    apply.add_argument(
        "--at", type=float, metavar="TIME", help="predict survival at this time (default: the median)"
    )
    apply.add_argument("--overwrite", action="store_true", help="replace a file that apply did not write")

    extract = command("extract", "turn images or video clips into a feature matrix")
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


def _add_run_options(run: argparse.ArgumentParser) -> None:
    from fsdash.methods.table import METHODS
    from fsdash.models.table import MODELS
    from fsdash.selection.table import RULES

    run.add_argument("--method", choices=METHODS, help="how features are ranked (default: pruning)")
    run.add_argument("--model", choices=MODELS, help="what is retrained on the selection")
    run.add_argument("--k", type=_k, metavar="N|auto", help="how many features to keep (default: auto)")
    run.add_argument("--rule", choices=RULES, help="what chooses an automatic k")
    run.add_argument(
        "--fdr", type=float, metavar="Q", help="keep features up to this false discovery rate, such as 0.1"
    )
    run.add_argument(
        "--by-block", action=argparse.BooleanOptionalAction, help="rank and keep whole blocks of features"
    )
    run.add_argument("--positive", metavar="CLASS", help="of two classes (default: the rarer)")
    run.add_argument(
        "--threshold", type=float, metavar="P", help="the probability from which a row is called positive"
    )
    run.add_argument("--recipe", choices=("roy", "liu"), help="run a paper's experiment as printed")
    run.add_argument("--seed", type=int)
    run.add_argument("--control", action="store_true", help="also run the shuffled-label control")
    run.add_argument(
        "--settings", metavar="FILE", help="a JSON file of further settings, as --out writes one"
    )
    run.add_argument(
        "--out", metavar="DIR", type=Path, help="keep the study, the report and all exports here"
    )
    run.add_argument(
        "--overwrite", action="store_true", help="start from the defaults, and replace the exports in --out"
    )
    run.add_argument(
        "--recompute", action="store_true", help="compute again what an earlier release stored in --out"
    )


def _add_data_options(parser: argparse.ArgumentParser) -> None:
    data = parser.add_argument_group("reading the file")
    data.add_argument("--label", metavar="COL", help="the label column's name, or its number from 1")
    data.add_argument("--target", choices=("classes", "number", "survival"), help="the kind of label")
    data.add_argument("--event", metavar="COL", help="for survival, the outcome; --label is then the time")
    data.add_argument(
        "--event-value",
        dest="event_values",
        metavar="VALUE",
        action="append",
        help="a value that means that the event happened (repeatable)",
    )
    data.add_argument("--labels", metavar="FILE", help="a second file that holds the labels")
    data.add_argument("--id", metavar="COL", help="the label file's column of ids")
    data.add_argument("--join", choices=("id", "position"), help="how the label file's rows are matched")
    data.add_argument("--test", metavar="FILE", help="a second file that holds the test rows")
    data.add_argument("--group", metavar="COL", help="rows that share this column's value stay in one part")
    data.add_argument("--no-group", action="store_true", default=None, help="treat the rows as independent")
    data.add_argument(
        "--batch", metavar="COL", help="a site or batch: no feature, and each is scored when left out"
    )
    data.add_argument("--drop", metavar="COL", action="append", help="leave this column out (repeatable)")
    data.add_argument("--keep", metavar="COL", action="append", help="always keep this feature (repeatable)")
    data.add_argument(
        "--drop-class",
        dest="drop_classes",
        metavar="NAME",
        action="append",
        help="leave this class's rows out (repeatable)",
    )
    data.add_argument("--sheet", metavar="NAME")
    data.add_argument(
        "--transpose", action=argparse.BooleanOptionalAction, help="whether features are in rows"
    )
    data.add_argument("--header", metavar="ROW", type=int, help="the header's row from 1, or 0 for none")
    data.add_argument("--decimal", choices=(".", ","), metavar="MARK", help="the decimal mark: . or ,")
    data.add_argument("--separator", metavar="CHARACTER", help="between cells")
    data.add_argument("--encoding", metavar="NAME", help="of a text file, such as cp1251")
    data.add_argument("--log", action="store_true", default=None, help="take the logarithm of skewed counts")


def _k(word: str) -> int | str:
    if word != "auto" and not (word.isdecimal() and int(word) > 0):
        raise argparse.ArgumentTypeError("give a whole number from 1, or auto")
    return word if word == "auto" else int(word)
