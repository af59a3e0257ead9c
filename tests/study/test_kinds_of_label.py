"""The main job on a number and on a survival time."""

import io
from dataclasses import replace

import numpy as np
import pytest

from fsdash import Study
from fsdash.errors import InputError
from fsdash.progress import Progress
from fsdash.report.bundle import write_exports
from fsdash.study import plans, steps
from fsdash.study.archive import import_study, write_archive
from tests.generated import QUICK, planted_for

FEW_FOLDS = {"split": {"folds": 3, "repeats": 1}}
either_kind = pytest.mark.parametrize("kind", ["number", "survival"])


@pytest.mark.parametrize(("kind", "least"), [("number", 0.75), ("survival", 0.75)])
def test_the_default_finds_the_useful_columns_and_every_result_travels(kind, least, tmp_path):
    study = Study.create(planted_for(kind, columns=12)).configure(embedding="pca")
    assert set(study.select()) == {"x9", "x10", "x11"}
    comparison = study.compare()
    assert comparison.signal and comparison.arms["selected"].measures[comparison.measure].value > least
    for task in plans.for_export(study) + plans.tasks(steps.BASELINE, steps.PANEL, steps.EMBEDDINGS["top"]):
        task.run(study, Progress())
    write_exports(study, tmp_path / "out", Progress())
    assert study.dataset.target.measures[comparison.measure].name in (tmp_path / "out/report.html").read_text(
        "utf-8"
    )
    write_archive(study, file := io.BytesIO())
    assert import_study(file, tmp_path / "copy").finding() == study.finding()
    with pytest.raises(InputError, match="label of classes"):
        study.variant(recipe="roy").run(steps.RECIPE)


@either_kind
def test_unrelated_labels_show_no_signal_and_real_ones_pass_the_control(kind):
    data = planted_for(kind, 90, 5, useful=2)
    settings = {"method": "anova", "model": "linear", **FEW_FOLDS}
    assert Study.create(data).configure(**settings).run(steps.CONTROL).signal
    unrelated = Study.create(replace(data, y=np.roll(data.y, 1, axis=0))).configure(**settings)
    assert unrelated.finding().startswith("No evidence of signal")


@either_kind
@pytest.mark.parametrize("rows", [1500, 120], ids=["held out", "cross-validated"])
def test_test_rows_change_no_ranking_and_no_suggestion(kind, rows):
    parts = np.where(np.arange(rows) < 0.8 * rows, 0, 2)
    original, results = replace(planted_for(kind, rows, 6), parts=parts), []
    X, y = original.X.copy(), original.y.copy()
    X[parts == 2], y.reshape(rows, -1)[parts == 2, 0] = 99, 1e4
    for data in (original, replace(original, X=X, y=y)):
        study = Study.create(data).configure(method="anova", **QUICK, **FEW_FOLDS)
        results.append((study.rank().scores.tolist(), study.sweep(), study.select()))
    assert results[0] == results[1]


@pytest.mark.parametrize(
    "spoil",
    [lambda y: np.where(np.arange(len(y)) % 100 == 0, 1e7, y), lambda y: np.exp(y / 12)],
    ids=["outliers", "skewed"],
)
def test_a_wild_label_does_not_wreck_the_selection(spoil):
    data = planted_for("number", 400, 15)
    study = Study.create(replace(data, y=spoil(data.y))).configure(**FEW_FOLDS)
    assert set(study.select()) == {"x12", "x13", "x14"}
    assert max(study.sweep().scores) > 0.25
