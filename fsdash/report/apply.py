"""The file that `fsdash apply` writes."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from fsdash.errors import InputError
from fsdash.progress import Progress
from fsdash.report.console import printable
from fsdash.report.destination import mark_own, refuse_foreign, refuse_inputs, save
from fsdash.report.predictions import outcome, prediction_summary, prediction_table
from fsdash.report.spreadsheets import FORMATS
from fsdash.study.archive import import_study
from fsdash.study.prediction import predict
from fsdash.study.study import Study


def apply_to_file(
    study_dir: Path,
    file: str,
    options: dict[str, Any],
    out: Path,
    progress: Progress,
    overwrite: bool = False,
    at: float | None = None,
) -> tuple[dict[str, Any], str]:
    """`study_dir` may be a study file too. Returns a summary as JSON and as text."""
    if out.suffix.lower() not in FORMATS:
        raise InputError(f"--out must end in one of {', '.join(FORMATS)}, which {out.name!r} does not.")
    with _opened(study_dir) as study:
        refuse_inputs([out], study, file, options.get("labels"))
        if not overwrite:
            refuse_foreign(out)
        prediction = predict(study, file, progress, at=at, **options)
    table = prediction_table(prediction)
    save(out, lambda target: FORMATS[out.suffix.lower()][1](table, target))
    mark_own(out)
    summary = {
        "rows": table.num_rows,
        "out": str(out),
        **prediction_summary(prediction),
    }
    return summary, printable("\n".join([outcome(prediction), *prediction.notes, f"Wrote {out}."]))


@contextmanager
def _opened(path: Path) -> Iterator[Study]:
    if not path.is_file():
        yield Study.open(path)
        return
    with TemporaryDirectory(prefix="fsdash-", ignore_cleanup_errors=True) as aside:
        yield import_study(path, Path(aside) / "study")
