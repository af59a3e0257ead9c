"""What the exports of a long and of a wide study cost, beside pandas writing the same reduced matrix."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.measuring import cpu_seconds, row, table
from fsdash.data.dataset import Dataset
from fsdash.report import bundle
from fsdash.report.destination import save
from fsdash.report.matrices import reduced_table
from fsdash.study import steps
from fsdash.study.archive import import_study
from fsdash.study.study import Study

SHAPES = ((500_000, 426), (200, 60_000))
K = 30
_BRIEF = {"width": 8, "epochs": 1}  # training is not what is measured


def _study(rows: int, columns: int, folder: Path) -> Study:
    X, y = np.random.default_rng(0).standard_normal((rows, columns), dtype=np.float32), np.arange(rows) % 4
    X[:, :K] += y[:, None]
    study = Study.create(Dataset(X, y, [f"f{i}" for i in range(columns)], list("ABCD")), folder)
    study.configure(method="anova", k=K, baseline=_BRIEF, small=_BRIEF, split={"scheme": "holdout"})
    study.configure(split={"train_rows": 5_000, "test_rows": 5_000}).compare()
    study.run(steps.PREDICTOR)
    return study


def _cpu_seconds(work: Callable[..., object], *arguments: object) -> str:
    return f"{cpu_seconds(lambda: work(*arguments))[0]:.2f}"


def _measure(rows: int, columns: int, folder: Path) -> dict[str, str]:
    study, cells = _study(rows, columns, folder / "study"), {}
    exports = [bundle.report_file(study), *bundle.ranking_files(study), *bundle.reduced_files(study)]
    for export in [*exports, bundle.study_file(study)]:
        path = folder / export.name
        cells[export.name] = "skipped" if export.problem else _cpu_seconds(save, path, export.write)
    cells["importing the study file"] = _cpu_seconds(import_study, path, folder / "imported")
    frame = reduced_table(study).to_pandas()
    cells["baseline: reduced.csv by pandas"] = _cpu_seconds(frame.to_csv, folder / "pandas.csv")
    return cells


def main() -> None:
    results = []
    for shape in SHAPES:
        with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            results.append(_measure(*shape, Path(folder)))
    table(f"CPU seconds, k = {K}", *(f"{rows:,} x {columns:,}" for rows, columns in SHAPES))
    for name in results[0]:
        row(name, *(cells[name] for cells in results))


if __name__ == "__main__":
    main()
