"""`run --out` keeps a study and its exports in agreement, and `apply --out` loses nobody's file."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from fsdash import Study
from fsdash.cli import main
from fsdash.report import bundle
from fsdash.study import steps
from fsdash.study.source import file_hash
from tests.generated import planted
from tests.study.stored.make_format_1 import table as stored_table
from tests.study.test_migration import EXPECTED, folder

QUICK = {"split": {"scheme": "holdout"}, "small": {"epochs": 5}, "pinned": ["a"], "banned": ["b"]}


@pytest.fixture(autouse=True)
def no_pictures(monkeypatch):
    """They take most of an export's time."""
    monkeypatch.setattr(bundle, "exhibits", lambda _: [])
    monkeypatch.setattr("fsdash.report.document.report_html", lambda study: " ".join(study.select()))


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs into a folder that holds a finished study."""
    monkeypatch.chdir(tmp_path)
    data = planted(rows=200, columns=6, useful=1)
    frame = pd.DataFrame(data.X, columns=[*"abcde", "TNF-α"]).assign(flat=1, outcome=data.y)
    frame.to_csv("table.csv", index=False)
    Path("quick.json").write_text(json.dumps({"settings": QUICK}))

    def run(*words, status=0, file="table.csv", out="out"):
        assert main(["run", file, "--out", out, "--json", *words]) == status
        printed = capsys.readouterr()
        return printed.err if status else json.loads(printed.out) | {"told": printed.err}

    run("--settings", "quick.json", "--method", "anova", "--k", "3", "--drop", "c")
    return run


def contents(folder="out"):
    return {path: file_hash(path) for path in Path(folder).rglob("*")}


def assert_exports_agree():
    study = Study.open("out")
    assert Path("out/report.html").read_text("utf-8") == " ".join(study.select())
    assert json.loads(Path("out/settings.json").read_text())["settings"] == study.settings.to_dict()


def test_a_refused_run_saves_nothing(run):
    before = contents()
    for words in (["--label", "typo"], ["--drop", "typo"], ["--device", "abacus"], ["--rule", "knee"]):
        run("--k", "2", *words, status=2)
        assert contents() == before
        run(*words, "--method", "anova", out="new", status=2)
        assert not Path("new").exists()


def test_a_recipe_that_does_not_apply_is_refused_before_any_training(capsys):
    assert main(["run", "sample:diabetes", "--recipe", "roy"]) == 2
    assert "label of classes" in (told := capsys.readouterr().err) and "Train" not in told


def test_a_rerun_keeps_the_studys_choices_and_flags_overrule_them(run):
    before, again = Study.open("out").record, run()
    assert Study.open("out").record == before
    assert (again["k"], again["selected"][:2], set(again["excluded"])) == (3, ["a", "TNF-α"], {"c", "flat"})
    assert "Set aside:\n  c" in again["told"] and again["notes"] == Study.open("out").dataset.notes
    assert run("--method", "forest", "--rule", "knee")["rule"] == "knee"
    assert (run()["rule"], Study.open("out").settings.banned) == ("knee", ["b"])
    assert "--rule knee" in Path("out/replay.sh").read_text()
    assert_exports_agree()


def test_ctrl_c_leaves_the_study_and_its_exports_as_they_were(run, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    for place in ("fsdash.study.steps.compare", "fsdash.report.bundle.write_archive"):
        with monkeypatch.context() as patch:
            patch.setattr(place, interrupt)
            run("--k", "2", status=130)
        assert Study.open("out").settings.k == 3
        assert_exports_agree()


def test_a_second_run_into_the_folder_is_refused_while_the_first_lasts(run, monkeypatch):
    compare, refusals = steps.compare, []
    monkeypatch.setattr(
        steps, "compare", lambda *a: refusals.append(run("--k", "4", status=2)) or compare(*a)
    )
    assert run("--k", "2")["k"] == Study.open("out").settings.k == 2
    assert "Another run" in refusals[0]
    assert_exports_agree()


def test_overwrite_replaces_exports_and_nothing_else(run):
    pd.read_csv("table.csv")[:150].to_csv("other.csv", index=False)
    assert "other data" in run(file="other.csv", status=2)
    words = "--overwrite", "--settings", "quick.json", "--method", "anova", "--k", "2"
    assert "c" not in run(*words, file="other.csv")["excluded"]
    assert_exports_agree()
    run(*words, out=".")
    assert Path("report.html").exists() and Path("other.csv").exists()
    Path("mine/data").mkdir(parents=True)
    assert "of its own" in run(*words, out="mine", status=2)
    assert list(contents("mine")) == [Path("mine/data")]


def test_apply_replaces_only_its_own_output(run):
    words = ["apply", "out", "table.csv", "--out", "predicted.csv"]
    assert (main(words), main(words)) == (0, 0)
    Path("predicted.csv").write_text(edited := Path("predicted.csv").read_text() + "my remark\n")
    assert main(words) == 2
    assert Path("predicted.csv").read_text() == edited
    assert main([*words, "--overwrite"]) == 0
    assert Path("predicted.csv").read_text() != edited
    assert main([*words[:-1], "table.csv", "--overwrite"]) == 2


def test_redirected_output_holds_any_letter(run):
    root = str(Path(__file__).parents[2])
    narrow = os.environ | {"PYTHONIOENCODING": "cp1252", "PYTHONPATH": root}
    for words in (["-m", "fsdash", "inspect", "table.csv"], ["out/replay.py"]):
        assert "TNF-α" in subprocess.check_output([sys.executable, *words], env=narrow).decode()


def test_an_earlier_releases_results_are_reused_until_they_are_recomputed(run, tmp_path):
    shutil.move(folder("folds", tmp_path), "earlier")
    stored_table(60, 1, 0).to_csv("stored.csv", index=False, lineterminator="\n")
    reused = run(file="stored.csv", out="earlier")
    assert reused["selected"] == EXPECTED["folds"]["contribution"]["selected"]
    assert reused["earlier"] and "--recompute" in reused["told"]
    assert not run("--recompute", file="stored.csv", out="earlier")["earlier"]
