"""The panel, the held-out predictions and the threshold, by `Study`, by command and in the report."""

import json
import shlex
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from fsdash import Study
from fsdash.cli import main
from fsdash.evaluation.profile import partial_dependence
from fsdash.progress import Progress
from fsdash.report import panel, replay
from fsdash.report.bundle import write_exports
from fsdash.report.explanations import false_discovery_text
from fsdash.study import plans, results, steps
from tests.generated import noise, planted, planted_for

LINEAR = {"method": "anova", "model": "linear", "split": {"folds": 3, "repeats": 1}}


def saved(data, folder, names=None):
    frame = pd.DataFrame(data.X, columns=names or data.feature_names)
    labels = zip(("label", "event"), data.target.label_columns(data.y), strict=False)
    frame.assign(**dict(labels)).to_csv(folder / "data.csv", index=False)
    return str(folder / "data.csv")


def run(capsys, *words):
    assert main([*map(str, words), "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_a_pick_that_the_folds_do_not_repeat_is_marked():
    study = Study.create(planted(120, 300, useful=2)).configure(k=12, **LINEAR)
    table = study.panel()
    assert set(table["name"][:2]) == {"x298", "x299"} and not table["unstable"][:2].any()
    assert table["unstable"].any() and "unstable" in panel.panel_caption(study)
    assert "optimistic" in panel.panel_caption(study)
    assert panel.headline(study) == (
        "12 of the 300 features are kept; the selection is not tested yet.",
        False,
    )
    assert false_discovery_text(study, study.run(steps.DECOYS)).startswith(("About 8", "About 9", "About 1"))


def test_held_out_predictions_follow_the_threshold_and_leave_the_test_rows_alone():
    study = Study.create(planted()).configure(k=3, positive="class 1", threshold=0.8, **LINEAR)
    table, known = study.held_out_predictions(), results.probabilities(study)
    assert table["id"].tolist() == study.dataset.ids(np.sort(study.split.validation))
    called, positive = table["predicted"] == "class 1", table["label"] == "class 1"
    assert called.equals(table["p(class 1)"] >= 0.8)
    assert known.roc.at(0.8).sensitivity.value == pytest.approx(called[positive].mean())
    assert not study.record.tested and not study.has(steps.COMPARISON)


def test_the_models_own_threshold_gives_its_own_calls():
    data = planted(classes=2)
    rows = np.flatnonzero((data.y == 0) | (np.arange(data.n_rows) % 6 == 0))
    study = Study.create(replace(data, X=data.X[rows], y=data.y[rows])).configure(k=3, **LINEAR)
    table, threshold = study.held_out_predictions(), results.probabilities(study).own_threshold
    assert threshold < 0.25 and (table["predicted"] == "class 1").equals(table["p(class 1)"] >= threshold)


def test_partial_dependence_recovers_a_slope():
    study = Study.create(planted_for("number")).configure(k=3, **LINEAR)
    grid, means = partial_dependence(study.load(), study.split.train, study.run(steps.PREDICTOR), 19)
    assert np.polyfit(grid, means["predicted"], 1)[0] == pytest.approx(10, abs=0.7)


def test_an_empty_selection_is_exported_and_said(tmp_path):
    study = Study.create(noise(150, 30, 0)).configure(rule="fdr", **LINEAR)
    study.load()
    for task in plans.for_export(study):
        task.run(study, Progress())
    assert study.panel().empty and panel.headline(study)[0].startswith("No evidence of signal")
    assert write_exports(study, tmp_path, Progress()) == []
    assert "False discoveries" in (tmp_path / "report.html").read_text("utf-8")


def test_flags_reach_the_exports_and_the_replay(tmp_path, capsys):
    file, out = saved(planted(1200, 40, useful=12), tmp_path), tmp_path / "out"
    flags = ["--model", "linear", "--fdr", "0.05", "--positive", "class 1", "--threshold", "0.9"]
    summary = run(capsys, "run", file, "--method", "anova", *flags, "--out", out)
    assert summary["rule"] == "fdr" and [each["name"] for each in summary["panel"]] == summary["selected"]
    assert (
        summary["panel"][0]["direction"] == "Higher → class 1" and summary["panel"][0]["chosen_by_folds"] == 1
    )
    assert pd.read_csv(out / "panel.csv")["Feature"].tolist() == summary["selected"]
    assert len(pd.read_csv(out / "held-out.csv")) == 120 and (out / "formula.xlsx").exists()
    report = (out / "report.html").read_text("utf-8")
    for words in (
        "log odds of class 1",
        "Odds ratio per SD",
        "Reliability",
        "0.9, as set",
        "could be chance",
    ):
        assert words in report
    study = Study.open(out)
    assert "--settings" not in replay.command(study)
    _, *words = shlex.split(replay.command(study))
    assert run(capsys, *words)["selected"] == summary["selected"]
    assert all(flag in words for flag in flags)


def test_whole_blocks_by_flag(tmp_path, capsys):
    names = [
        f"{block}_{part}" for block in ("arm", "leg", "hip", "toe") for part in ("x", "y", "z", "sum", "max")
    ]
    file = saved(planted(useful=2), tmp_path, names)
    summary = run(capsys, "run", file, "--method", "anova", "--model", "linear", "--by-block")
    assert sorted(summary["selected"]) == sorted(names[15:])


def test_survival_is_applied_at_a_time(tmp_path, capsys):
    file, out = saved(planted_for("survival", columns=5), tmp_path), tmp_path / "study"
    Study.create(file, out, label="label", event="event").configure(k=3, **LINEAR).load()
    summary = run(capsys, "apply", out, file, "--at", "2", "--out", tmp_path / "p.csv")
    assert summary["score"]["concordance"] > 0.75
    assert pd.read_csv(tmp_path / "p.csv")["survival at 2"].between(0, 1).all()


@pytest.mark.parametrize(
    ("classes", "flags", "message"),
    [
        (2, ["--positive", "class 7"], "no class 'class 7'"),
        (3, ["--threshold", "0.5"], "for two classes"),
        (2, ["--threshold", "50"], "Threshold must be"),
        (2, ["--fdr", "0.1", "--k", "3"], "chooses k itself"),
        (2, ["--fdr", "0.1", "--by-block"], "does not apply to whole blocks"),
        (2, ["--by-block"], "needs blocks"),
    ],
)
def test_a_flag_that_would_do_nothing_is_refused(classes, flags, message, tmp_path, capsys):
    assert main(["run", saved(planted(90, 4, classes=classes), tmp_path), *flags]) == 2
    assert message in capsys.readouterr().err
