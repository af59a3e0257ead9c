"""Every file that a study can be taken away as: one list for the Export page and for `--out`."""

import io
import zipfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

import pyarrow as pa

from fsdash.progress import Progress
from fsdash.report import replay
from fsdash.report.destination import Writer, refuse_inputs, save
from fsdash.report.figures import Exhibit, exhibits
from fsdash.report.matrices import held_out_table, panel_export, ranking_table, reduced_shape, reduced_table
from fsdash.report.spreadsheets import FORMATS, excel_problem
from fsdash.study import steps
from fsdash.study.archive import write_archive
from fsdash.study.storage.store import storage_errors
from fsdash.study.study import Study

PICTURES = ("png", "svg")
_FIGURES, _FIGURE_PREFIX, _RANKING, _REDUCED = "figures", "figure-", "ranking", "reduced"
_REPORT, _MODEL, _SCRIPT, _COMMAND_FILE = "report.html", "model.npz", "replay.py", "replay.sh"
_PANEL, _HELD_OUT, _FORMULA = "panel", "held-out", "formula.xlsx"


@dataclass(frozen=True)
class Export:
    """Nothing is made until `write` is called. Heavy libraries load only then."""

    name: str
    write: Writer
    problem: str | None = None  # why it cannot be made

    def content(self) -> bytes:
        self.write(file := io.BytesIO())
        return file.getvalue()


def in_each_format(stem: str, build: Callable[[], pa.Table], rows: int, columns: int) -> list[Export]:
    def write(suffix: str, file: IO[bytes]) -> None:
        FORMATS[suffix][1](build(), file)

    problems = {".xlsx": excel_problem(rows, columns)}
    return [Export(stem + suffix, partial(write, suffix), problems.get(suffix)) for suffix in FORMATS]


def ranking_files(study: Study) -> list[Export]:
    return in_each_format(_RANKING, partial(ranking_table, study), study.dataset.n_features, 4)


def reduced_files(study: Study) -> list[Export]:
    return in_each_format(_REDUCED, partial(reduced_table, study), *reduced_shape(study))


def panel_files(study: Study) -> list[Export]:
    return in_each_format(_PANEL, partial(panel_export, study), study.choose().k, 13)


def held_out_files(study: Study) -> list[Export]:
    rows = sum(len(fold.eval_rows) for fold in study.split.validation_folds)
    return in_each_format(_HELD_OUT, partial(held_out_table, study), rows, 5 + study.dataset.n_classes)


def formula_file(study: Study) -> Export:
    """For the linear model."""
    from fsdash.report.calculator import calculator_problem, write_calculator

    problem = calculator_problem(study.formula()) if study.has(steps.PREDICTOR) else None
    return Export(_FORMULA, partial(write_calculator, study), problem)


def figure_file(exhibit: Exhibit, kind: str) -> Export:
    def write(file: IO[bytes]) -> None:
        from fsdash.report.drawing import draw

        width, height = exhibit.inches
        file.write(
            draw(exhibit.build(), kind, (max(width, 5), height * max(1, 5 / width) + 0.3), exhibit.title)
        )

    return Export(f"{_FIGURES}/{_FIGURE_PREFIX}{exhibit.name}.{kind}", write)


def report_file(study: Study) -> Export:
    def write(file: IO[bytes]) -> None:
        from fsdash.report.document import report_html

        file.write(report_html(study).encode())

    return Export(_REPORT, write)


def model_file(study: Study) -> Export:
    def write(file: IO[bytes]) -> None:
        from fsdash.study.prediction import write_model

        write_model(study, file)

    return Export(_MODEL, write)


def study_file(study: Study) -> Export:
    return Export(replay.STUDY_FILE, partial(write_archive, study))


def replay_files(study: Study) -> list[Export]:
    texts = {_SCRIPT: replay.script(study), replay.SETTINGS_FILE: replay.saved_settings(study)}
    if replay.repeats_from_file(study):
        texts[_COMMAND_FILE] = f'#!/bin/sh\ncd "$(dirname "$0")" || exit\n{replay.command(study)} "$@"\n'
    return [Export(name, partial(_write_text, text)) for name, text in texts.items()]


def zipped(name: str, exports: Iterable[Export]) -> Export:
    def write(file: IO[bytes]) -> None:
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
            for export in exports:
                archive.writestr(export.name, export.content())

    return Export(name, write)


def write_exports(
    study: Study, out: Path, progress: Progress, between: Callable[[], None] = lambda: None
) -> list[str]:
    """Returns a note for each file that was skipped.

    The files are made aside. Then the earlier ones go, `between` is called, and the new ones move in, so that
    an interruption leaves no files of two different selections.
    """
    pictures = [figure_file(exhibit, kind) for exhibit in exhibits(study) for kind in PICTURES]
    exports = [report_file(study), *ranking_files(study), *reduced_files(study), model_file(study)]
    exports += panel_files(study) if study.has(steps.PANEL) else []
    exports += held_out_files(study) if study.has(steps.HELD_OUT) else []
    exports += [formula_file(study)] if study.settings.model == "linear" else []
    exports += [*replay_files(study), *pictures, study_file(study)]
    possible = [export for export in exports if not export.problem]
    refuse_inputs([*_exported(out), *(out / export.name for export in exports)], study)
    with storage_errors(out / _FIGURES):
        (out / _FIGURES).mkdir(parents=True, exist_ok=True)
        staging = TemporaryDirectory(prefix=".exports-", dir=out, ignore_cleanup_errors=True)
    with staging as aside:
        for done, export in enumerate(possible):
            progress.update(done / len(possible), export.name)
            save(Path(aside, export.name), export.write)
        remove_exports(out)
        between()
        for export in possible:
            with storage_errors(out / export.name):
                Path(aside, export.name).replace(out / export.name)
    return [f"Skipped {export.name}. {export.problem}" for export in exports if export.problem]


def remove_exports(out: Path) -> None:
    for path in _exported(out):
        with storage_errors(path):
            path.unlink(missing_ok=True)


def _exported(out: Path) -> list[Path]:
    names = [_REPORT, _MODEL, _FORMULA, _SCRIPT, _COMMAND_FILE, replay.SETTINGS_FILE, replay.STUDY_FILE]
    names += [stem + suffix for stem in (_RANKING, _REDUCED, _PANEL, _HELD_OUT) for suffix in FORMATS]
    figures = [path for kind in PICTURES for path in (out / _FIGURES).glob(f"{_FIGURE_PREFIX}*.{kind}")]
    return [out / name for name in names] + figures


def _write_text(text: str, file: IO[bytes]) -> None:
    file.write(text.encode())
