"""Format 1 studies, made by the release that wrote them, open whole and without training."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

from fsdash import Study
from fsdash.errors import StorageError
from fsdash.progress import Progress
from fsdash.report.document import report_html
from fsdash.report.tables import earlier_warning
from fsdash.study import steps
from fsdash.study.archive import import_study, write_archive
from fsdash.study.prediction import predict
from fsdash.study.storage.store import Store

STORED = Path(__file__).with_name("stored")
EXPECTED = json.loads((STORED / "format-1.json").read_text())
FORBID_WORK = Progress(stopped=lambda: True)


def folder(name, tmp_path):
    shutil.unpack_archive(STORED / f"format-1-{name}-folder.zip", tmp_path / "old")
    return tmp_path / "old"


def assert_whole(study, name):
    before = set(study.store.names())
    for method, expected in EXPECTED[name].items():
        variant = study.variant(method=method)
        assert variant.select(FORBID_WORK) == expected["selected"]
        banned = study.config.banned
        assert variant.rank(FORBID_WORK).order.tolist() == sorted(expected["order"], key=banned.__contains__)
        assert variant.sweep(FORBID_WORK).scores == expected["curve"]
        arms = variant.compare(FORBID_WORK).arms
        assert {arm: {m: list(v) for m, v in arms[arm].measures.items()} for arm in arms} == expected["test"]
        predicted = predict(variant, STORED / "new-rows.csv").probabilities[:, 1]
        np.testing.assert_allclose(predicted, expected["probabilities"], atol=1e-6)
    assert study.select() == EXPECTED[name][study.method.id]["selected"]
    assert bool(study.split.folds) == (name == "folds")
    assert all(map(study.has, (steps.BASELINE, steps.REFERENCE, steps.STABILITY, steps.EMBEDDINGS["top"])))
    assert set(study.store.names()) == before
    assert "earlier method" in earlier_warning(study)


@pytest.mark.parametrize("name", EXPECTED)
def test_a_folder_opens_whole_and_survives_export(name, tmp_path):
    assert_whole(study := Study.open(folder(name, tmp_path)), name)
    assert "earlier method" in report_html(study)
    with (tmp_path / "again.fsdash").open("wb") as file:
        write_archive(study, file)
    again = import_study(tmp_path / "again.fsdash", tmp_path / "again")
    assert (again.select(FORBID_WORK), again.finding()) == (study.select(), study.finding())
    assert earlier_warning(again)


@pytest.mark.parametrize("name", EXPECTED)
def test_a_study_file_opens_whole(name, tmp_path):
    assert_whole(import_study(STORED / f"format-1-{name}.fsdash", tmp_path / "new"), name)


@pytest.mark.parametrize("fault", [KeyboardInterrupt, OSError(28, "No space left on device")])
@pytest.mark.parametrize("writes", [0, 1, 30])
def test_an_interrupted_migration_loses_nothing(writes, fault, tmp_path, monkeypatch):
    old = folder("folds", tmp_path)
    before, left = {path: path.read_bytes() for path in old.rglob("*.*") if path.suffix}, iter(range(writes))

    def fail(_):
        if next(left, None) is None:
            raise fault

    with monkeypatch.context() as patch, pytest.raises((KeyboardInterrupt, StorageError)):
        patch.setattr(os, "fsync", fail)
        Study.open(old)
    assert all(path.read_bytes() == content for path, content in before.items())
    assert_whole(Study.open(old), "folds")


def test_a_damaged_result_costs_only_itself(tmp_path):
    old = folder("folds", tmp_path)
    for path in (old / "results").glob("stability-*"):
        os.truncate(path, 10)
    study = Study.open(old)
    assert study.has(steps.COMPARISON) and not study.has(steps.STABILITY)


def test_a_new_k_keeps_the_earlier_ranking_until_it_is_recomputed(tmp_path):
    study = Study.open(folder("folds", tmp_path)).configure(k=6)
    assert study.compare().selected == EXPECTED["folds"]["contribution"]["order"][:6]
    assert study.is_earlier(steps.COMPARISON)
    stored = set(study.store.names())
    study.recompute()
    assert study.is_loaded and not study.has(steps.RANKING) and not earlier_warning(study)
    assert stored == {*Store(study.folder).names(), *(path.stem for path in study.folder.glob("earlier/*"))}
    assert study.compare().k == 6
    assert not earlier_warning(Study.open(study.folder))
