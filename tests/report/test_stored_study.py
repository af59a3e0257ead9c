"""Studies that earlier releases exported must open whole."""

import zipfile
from pathlib import Path

import pytest

from fsdash.papers.recipes import RECIPES
from fsdash.report.document import report_html
from fsdash.study import steps
from fsdash.study.archive import SUFFIX, import_study
from fsdash.study.prediction import predict
from fsdash.study.storage.record import FORMAT
from tests.report import awkward


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_a_stored_study_opens_whole(version, tmp_path):
    file = Path(__file__).with_name(f"format-{version}{SUFFIX}")
    study = import_study(file, tmp_path / "study")
    found = {variant.name_of(step): step.id for variant, step in steps.shown(study) if variant.result(step)}
    with zipfile.ZipFile(file) as archive:
        stored = [Path(name).stem.partition("-")[0] for name in archive.namelist() if "results/" in name]
    assert sorted(found.values()) == sorted(stored), (
        "A change to the settings or keys has lost stored results."
    )
    assert not study.store.damaged

    assert set(awkward.USEFUL) <= set(study.select())
    awkward.table(seed=1).to_csv(tmp_path / "new.csv", index=False)
    assert predict(study, tmp_path / "new.csv").score.measures["accuracy"][0] > 0.8
    report = report_html(study)
    assert all(recipe.title in report for recipe in RECIPES.values())
    assert "Table IV" in report and "Table 5" in report
    if version == FORMAT:
        assert set(stored) == set(steps.STEPS) - {steps.BATCHES.id}  # its table has no batches
