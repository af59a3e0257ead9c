import errno
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import make_dataclass, replace

import numpy as np
import pytest

from fsdash import Study
from fsdash.data.preparation import Preparation
from fsdash.errors import Cancelled, InputError, StorageError
from fsdash.ingest.options import LoadOptions
from fsdash.methods.table import METHODS
from fsdash.network.settings import NetworkSettings
from fsdash.progress import Progress
from fsdash.report.tables import repeated_testing_warning
from fsdash.settings import setting
from fsdash.study import steps, upkeep
from fsdash.study.library import Library
from fsdash.study.source import Source
from tests.generated import QUICK, planted

FORBID_WORK = Progress(stopped=lambda: True)


@pytest.fixture
def study():
    return Study.create(planted()).configure(method="contribution", **QUICK)


@pytest.fixture
def file(tmp_path):
    data = planted(60, 4)
    np.savez(tmp_path / "data.npz", X=data.X, y=data.y)
    return tmp_path / "data.npz"


def test_results_follow_their_settings_and_survive_reopening(study):
    first = study.rank().scores
    assert study.configure(baseline={"layers": 2}).result(steps.RANKING) is None
    study.configure(baseline={"layers": 1})
    assert np.array_equal(Study.open(study.folder).rank(FORBID_WORK).scores, first)


def test_a_stopped_step_stores_nothing(study):
    answers = iter([False] * 50 + [True])
    with pytest.raises(Cancelled):
        study.train(Progress(stopped=lambda: next(answers)))
    assert not study.has(steps.BASELINE)


def test_pins_and_bans_shape_the_selection(study):
    selected = study.configure(k=3, pinned=["x0"], banned=["x19"]).select()
    assert (selected[0], set(selected[1:])) == ("x0", {"x17", "x18"})
    assert study.configure(k=1, pinned=["x0", "x1"]).selection.k == 2
    assert study.configure(k=999).choose().k == 19


def test_no_k_is_shown_until_it_is_chosen_and_reading_computes_nothing(study):
    assert (study.evidence, study.selection, study.has(steps.BASELINE)) == (None, None, False)
    study.rank()
    assert study.evidence and study.selection is None
    assert study.variant(rule="knee").selection.rule == "knee"
    study.sweep()
    assert (study.selection.rule, study.selection.k) == ("one_error", study.compare().k)


def test_typing_the_k_that_was_compared_keeps_its_result(study):
    k = study.compare().k
    assert study.configure(k=k).compare(FORBID_WORK).k == k
    assert not study.configure(k=k + 1).has(steps.COMPARISON)


def test_a_result_of_an_earlier_version_says_so_and_is_never_taken_for_a_current_one(study, monkeypatch):
    study.compare()
    study.variant(method="anova").rank()
    monkeypatch.setitem(METHODS, "contribution", replace(METHODS["contribution"], version=99))
    study = Study.open(study.folder)
    assert {step.id for step in upkeep.earlier_steps(study)} == {"ranking", "curve", "comparison"}
    study.recompute()
    assert study.has(steps.BASELINE) and study.variant(method="anova").has(steps.RANKING)
    assert not study.has(steps.RANKING)


def test_keys_ignore_notes_and_a_new_setting_at_its_default(study):
    noted = Study.create(replace(study.dataset, notes=["Reworded."])).configure(**study.settings.to_dict())
    assert noted.key_of(steps.RANKING) == study.key_of(steps.RANKING)
    later = make_dataclass(
        "Later", [("new", int, setting(3, "New", "", low=0, high=9))], bases=(NetworkSettings,), frozen=True
    )
    assert (
        later(width=8).deciding() == NetworkSettings(width=8).deciding() != later(width=8, new=4).deciding()
    )


def test_repeated_testing_is_counted(study):
    for k in (1, 2, 2):
        study.configure(k=k).compare()
    assert repeated_testing_warning(study) is None
    study.configure(k=3).compare()
    assert repeated_testing_warning(Study.open(study.folder)).startswith("3 different selections")


@pytest.mark.parametrize(
    "change",
    [
        {"k": 0},
        {"method": "x"},
        {"seed": -1},
        {"baseline": {"width": "wide"}},
        {"baseline": 3},
        {"colour": 1},
    ],
    ids=str,
)
def test_a_bad_setting_is_refused_and_changes_nothing(study, change):
    with pytest.raises(InputError):
        study.configure(**change)
    assert Study.open(study.folder).settings == study.settings


def test_two_writers_lose_no_change(study):
    changes = [{"k": 7}, {"seed": 3}, {"baseline": {"layers": 2}}, {"baseline": {"epochs": 9}}] * 5
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda change: Study.open(study.folder).configure(**change), changes))
    saved = Study.open(study.folder).settings
    assert (saved.k, saved.seed, saved.baseline.layers, saved.baseline.epochs) == (7, 3, 2, 9)


@pytest.mark.parametrize("kept_share", [0, 0.5, 0.99])
def test_a_truncated_result_is_computed_again(study, kept_share):
    scores, path = study.rank().scores, study.store.result_path(study.name_of(steps.RANKING))
    os.truncate(path, int(path.stat().st_size * kept_share))
    assert study.result(steps.RANKING) is None
    assert study.store.damaged
    assert study.has(steps.BASELINE)
    assert np.array_equal(study.rank().scores, scores)


def test_a_truncated_matrix_is_read_again_from_its_source(file):
    study = Study.create(file)
    X = np.array(study.load().X)
    os.truncate(study.store.data_path(study.run(steps.LOAD).dataset, ".npy"), 200)
    assert np.array_equal(Study.open(study.folder).load().X, X)


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EROFS])
def test_a_full_or_read_only_disk_loses_nothing_finished(study, monkeypatch, code):
    study.train()
    before = set(study.folder.rglob("*"))

    def refuse(_):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(os, "fsync", refuse)
    for action in (study.rank, lambda: study.configure(k=2)):
        with pytest.raises(StorageError, match=os.strerror(code)):
            action()
    assert set(study.folder.rglob("*")) == before
    assert Study.open(study.folder).train(FORBID_WORK).epochs


def test_the_main_folds_preparation_is_fitted_once_and_follows_the_split(study, monkeypatch):
    assert steps.experiment(study).main.preparation
    with monkeypatch.context() as patch:
        patch.delattr(Preparation, "fit")
        assert steps.experiment(study.variant(k=2)).main.preparation
    study = study.variant(preparation={"scaling": "plain"})  # clipping would move the means
    assert steps.experiment(study).main.preparation
    other = steps.experiment(study.variant(seed=1)).main
    np.testing.assert_allclose(
        other.preparation.mean, study.dataset.X[other.fold.train].mean(axis=0), atol=1e-5
    )


def test_deleting_a_study_during_a_step_does_not_bring_it_back(study):
    def delete(*_):
        if study.folder.exists():
            study.delete()

    with pytest.raises(StorageError, match="deleted"):
        study.train(Progress(delete))
    with pytest.raises(StorageError, match="deleted"):
        study.configure(k=2)
    assert not study.folder.exists()


def test_the_source_may_move_after_loading(file):
    study = Study.create(file).configure(method="anova", k=2)
    study.load()
    file.unlink()
    assert len(Study.open(study.folder).select()) == 2
    with pytest.raises(InputError, match="may have moved"):
        study.change_options(drop=["1"])
    assert Study.open(study.folder).is_loaded


def test_trimming_keeps_what_the_settings_show(study):
    study.variant(seed=5).rank()
    study.rank()
    size = study.store.size()
    upkeep.trim(study)
    assert study.store.size() < size
    assert Study.open(study.folder).has(steps.RANKING)
    assert not study.variant(seed=5).has(steps.RANKING)


def test_the_library_lists_studies_and_takes_no_path_for_an_id(study):
    study.rename("Mine")
    assert [(entry.id, entry.record.name) for entry in Library().recent()] == [(study.id, "Mine")]
    with pytest.raises(StorageError):
        Library().folder(f"../studies/{study.id}")


@pytest.mark.parametrize("method", METHODS)
def test_every_method_goes_through_to_a_comparison_on_a_tiny_table(method):
    study = Study.create(planted(15, 2, useful=1))
    comparison = study.configure(method=method, split={"folds": 3, "repeats": 1}, **QUICK).compare()
    assert comparison.rows == 15
    assert comparison.selected[0] == 1 or method == "random" or not comparison.signal


def test_the_library_runs_on_a_bare_host(file, tmp_path):
    absent = [
        "streamlit",
        "plotly",
        "umap",
        "openTSNE",
        "platformdirs",
        "psutil",
        "tqdm",
        "matplotlib",
        "h5py",
        "distributed",
    ]
    script = f"""
import sys
sys.modules.update(dict.fromkeys({absent}))
from fsdash import Study
study = Study.create({str(file)!r}, {str(tmp_path / "study")!r})
print(study.configure(k=2, split={{"scheme": "holdout"}}).compare().k)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "2\n"


def test_a_study_that_is_being_read_again_has_no_earlier_steps():
    study = Study.create("sample:breast_cancer").configure(method="anova", k=3, model="linear")
    study.compare()
    study.change_source(Source.of("sample:digits", LoadOptions()))
    assert not study.is_loaded and upkeep.earlier_steps(study) == []
