import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from fsdash.cli import main
from fsdash.errors import InputError
from fsdash.progress import Progress
from fsdash.study import steps
from fsdash.study.prediction import predict
from fsdash.study.study import Study
from tests.report import awkward

NEW = awkward.table(40, seed=1)


@pytest.fixture
def new_file(tmp_path):
    def saved(table=NEW, name="new.csv"):
        table.to_csv(tmp_path / name, index=False)
        return str(tmp_path / name)

    return saved


@pytest.mark.parametrize("activation", ["relu", "sigmoid", "tanh"])
def test_numpy_agrees_with_the_network(study, activation):
    variant = study.variant(small={"activation": activation, "layers": 2})
    predictor, fit, rows = variant.run(steps.PREDICTOR), steps.experiment(variant).main, np.arange(90)
    model = fit.train(inputs := fit.inputs_of(np.array(predictor.features)), Progress())
    expected = model.outputs(inputs(rows))
    factor = variant.run(steps.HELD_OUT).calibration(study.dataset).factor
    assert np.allclose(
        predictor.outputs(study.dataset.X[:, predictor.features]), factor * expected, atol=1e-4
    )


def test_apply_matches_columns_by_name_and_scores(study, new_file, tmp_path, capsys):
    shuffled = NEW[NEW.columns[::-1]].drop(columns="snow").assign(extra=1.5)
    out = tmp_path / "made" / "p.parquet"
    assert main(["apply", str(study.folder), new_file(shuffled), "--out", str(out), "--json"]) == 0
    score, written = json.loads(capsys.readouterr().out)["score"], pd.read_parquet(out)
    assert written["id"].tolist() == NEW["id"].tolist()
    assert score["accuracy"] == (written["predicted"] == NEW[awkward.LABEL]).mean() > 0.85
    assert np.allclose(written.iloc[:, 3:], predict(study, new_file()).probabilities)


def test_a_study_file_predicts_too_and_class_names_stay_text(out, new_file, tmp_path, capsys):
    unlabelled = new_file(NEW.drop(columns=awkward.LABEL))
    assert main(["apply", str(out / "study.fsdash"), unlabelled, "--out", str(tmp_path / "p.csv")]) == 0
    assert "no score" in capsys.readouterr().out
    assert set(pd.read_csv(tmp_path / "p.csv")["predicted"]) == {"'=1+1", awkward.CLASSES[1]}


def test_missing_columns_are_named(study, new_file, tmp_path, capsys):
    lacking = new_file(NEW.drop(columns=[awkward.FORMULA, awkward.CATEGORY]))
    assert main(["apply", str(study.folder), lacking, "--out", str(tmp_path / "p.csv")]) == 2
    message = capsys.readouterr().err
    assert awkward.FORMULA in message and awkward.CATEGORY in message
    assert not (tmp_path / "p.csv").exists()


def test_no_input_is_overwritten(study, new_file, tmp_path, capsys):
    file, labels = new_file(), new_file(NEW[["id", awkward.LABEL]], "labels.csv")
    (tmp_path / "link.csv").hardlink_to(file)
    for target in (file, labels, str(tmp_path / "link.csv"), study.source.path):
        before = Path(target).read_bytes()
        assert main(["apply", str(study.folder), file, "--labels", labels, "--out", target]) == 2
        assert "would be overwritten" in capsys.readouterr().err
        assert Path(target).read_bytes() == before
    assert main(["apply", str(study.folder), file, "--out", str(study.folder / "study.json")]) == 2


def test_labels_under_another_name_one_class_and_one_row(study, new_file):
    renamed = new_file(NEW.rename(columns={awkward.LABEL: "truth"}))
    assert predict(study, renamed).score is None
    assert predict(study, renamed, label="truth").score.rows == 40
    with pytest.raises(InputError, match="'truht'"):
        predict(study, renamed, label="truht")
    for rows in (NEW[::2], NEW[1:2]):
        score = predict(study, new_file(rows)).score
        assert score.rows == len(rows) and score.measures["auc"] is None


def test_what_would_mislead_is_said(study, new_file):
    odd = NEW.assign(**{awkward.TAG: NEW[awkward.TAG] + 500})
    odd.loc[:4, awkward.LABEL] = "third"
    prediction = predict(study, new_file(odd))
    notes = " ".join(prediction.notes)
    assert prediction.score.rows == 35 and "no class 'third'" in notes and "other units" in notes
    assert "is optimistic" in " ".join(predict(study, study.source.path).notes)


def test_the_study_label_file_serves_only_rows_that_are_new_to_it(new_file, tmp_path):
    old, unlabelled = awkward.table(), NEW.drop(columns=awkward.LABEL)
    labels = new_file(pd.concat([old, NEW])[["id", awkward.LABEL]], "labels.csv")
    data = new_file(old.drop(columns=[awkward.LABEL, awkward.GROUP]), "old.csv")
    study = Study.create(data, tmp_path / "study", labels=labels).configure(**awkward.QUICK, k=4)
    assert predict(study, new_file(unlabelled)).score.rows == 40
    assert predict(study, new_file(unlabelled.assign(id=old["id"][:40]))).score is None


def test_the_manual_runs_the_exported_model(study, out, new_file):
    manual = (Path(__file__).parents[2] / "docs" / "export.md").read_text("utf-8")
    [example] = [
        code for code in re.findall(r"```python\n(.*?)```", manual, re.DOTALL) if "model.npz" in code
    ]
    file, names = new_file(), {}
    example = example.replace('"model.npz"', repr(str(out / "model.npz"))).replace('"new.csv"', repr(file))
    exec(example, names)
    assert np.allclose(
        names["softmax"](names["signal"], axis=1), predict(study, file).probabilities, atol=1e-5
    )


def test_exporting_and_predicting_import_no_torch(study, new_file):
    program = (
        "import sys; from fsdash import Study; from fsdash.report import bundle;"
        "from fsdash.study.prediction import predict; s = Study.open(sys.argv[1]); predict(s, sys.argv[2]);"
        "[e.content() for e in (bundle.report_file(s), bundle.model_file(s), bundle.study_file(s))];"
        "print('torch' in sys.modules)"
    )
    done = subprocess.run(
        [sys.executable, "-c", program, study.folder, new_file()], capture_output=True, text=True
    )
    assert done.stdout.strip() == "False", done.stderr


def test_the_second_golub_cohort(public_data, tmp_path):
    folder = public_data / "files" / "golub"
    study = Study.create(folder / "data_set_ALL_AML_train.csv", tmp_path / "s", labels=folder / "actual.csv")
    study.configure(method="anova", k=30, device="cpu")
    prediction = predict(study, folder / "data_set_ALL_AML_independent.csv")
    truth = pd.read_csv(folder / "actual.csv", index_col=0).iloc[:, 0]
    assert prediction.labels["label"].tolist() == truth[list(map(int, prediction.row_ids))].tolist()
    assert prediction.score.rows == 34 and prediction.score.measures["accuracy"][0] > 0.8
    wrong = prediction.columns["predicted"] != prediction.labels["label"]
    assert prediction.probabilities[wrong].max(initial=0) < 0.98
