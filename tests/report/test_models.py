"""Each way of taking a model away gives what `predict` gives."""

import re
from pathlib import Path

import ironcalc
import numpy as np
import openpyxl
import pandas as pd
import pytest

from fsdash import Study
from fsdash.errors import InputError
from fsdash.models.table import MODELS
from fsdash.report import bundle
from fsdash.study.prediction import predict
from tests.generated import QUICK

DOCS = Path(__file__).parents[2] / "docs"
LABELS = {
    "two": {"label": "two"},
    "three": {"label": "three"},
    "amount": {"label": "amount", "target": "number"},
    "time": {"label": "time", "event": "died", "target": "survival"},
}
FEATURES = ["age", "=skewed", "partly", "gene", "smoker"]


def table(rows, seed):
    """With a skewed column, outliers, missing values that follow the label, and categories."""
    random = np.random.default_rng(seed)
    age, level, gene = random.normal(60, 10, rows), random.normal(size=rows), random.integers(3, size=rows)
    smoker = random.random(rows) < 0.3
    risk = 0.1 * (age - 60) + level + 0.8 * gene + smoker
    noisy = risk + random.logistic(size=rows)
    time, censoring = random.exponential(50 * np.exp(-0.5 * risk)), random.exponential(90, rows)
    return pd.DataFrame(
        {
            "age": np.where(random.random(rows) < 0.05, np.nan, age.round()),
            "=skewed": np.exp(4 + 1.5 * level).round(1),
            "partly": np.where(
                risk + random.normal(size=rows) > 2.5, np.nan, random.normal(size=rows).round(2)
            ),
            "gene": np.where(random.random(rows) < 0.05, None, np.array(["AA", "Aa", "aa"])[gene]),
            "smoker": np.where(smoker, "yes", "no"),
            "two": np.where(noisy > 3.5, "=ill", "well"),
            "three": np.array(["low", "middle", "high"])[np.digitize(noisy, [1.5, 4])],
            "amount": (100 + 10 * noisy).round(2),
            "time": np.minimum(time, censoring).round(1),
            "died": (time <= censoring).astype(int),
        }
    )


NEW = table(60, 1)[FEATURES]
NEW.loc[0, ["age", "=skewed"]], NEW.loc[1, ["age", "=skewed"]] = (9000, 1e12), (-9000, -3)


@pytest.fixture(scope="module")
def studies(tmp_path_factory):
    folder, made = tmp_path_factory.mktemp("models"), {}
    for name, options in LABELS.items():
        columns = [*FEATURES, name, *[options.get("event")] * ("event" in options)]
        table(1200, 0)[columns].to_csv(folder / f"{name}.csv", index=False)
        study = Study.create(folder / f"{name}.csv", folder / name, no_group=True, **options)
        made[name] = study.configure(method="anova", k=5, model="linear", device="cpu", **QUICK)
        study.load()
    return made


def predicted(study, rows, folder, **more):
    rows.to_csv(folder / "new.csv", index=False)
    return predict(study, folder / "new.csv", **more).columns


def close_to(values):
    return values.tolist() if values.dtype == object else pytest.approx(values.tolist(), rel=1e-4, abs=1e-6)


def calculated(study, rows, folder, at=None):
    """The first columns of Predict, once the rows are typed in."""
    (file := folder / "formula.xlsx").write_bytes(bundle.formula_file(study).content())
    cells, model = openpyxl.load_workbook(file)["Predict"][1], ironcalc.load_from_xlsx(str(file))
    header = [cell.value for cell in cells]
    assert {cell.data_type for cell in cells} == {"s"}
    for name in rows:
        for row, value in enumerate(rows[name], 2):
            model.set_user_input(0, row, header.index(name) + 1, "" if pd.isna(value) else str(value))
    if at:
        model.set_user_input(2, 1, 2, str(at))
    model.evaluate()
    assert model.get_cell_value(0, len(rows) + 2, 1) == ""
    return {
        name: [model.get_cell_value(0, row + 2, column) for row in range(len(rows))]
        for column, name in enumerate(header[: header.index("id")], 1)
    }


@pytest.mark.parametrize(
    ("label", "settings"),
    [
        *((label, {}) for label in LABELS),
        ("two", {"positive": "well", "threshold": 0.4, "preparation": {"imputation": "lowest"}}),
    ],
)
def test_the_spreadsheet_computes_the_prediction(studies, label, settings, tmp_path):
    study, rows = studies[label].variant(**settings), NEW.copy()
    rows.loc[2, "gene"], at = "unheard of", 30 if label == "time" else None
    expected, found = predicted(study, rows, tmp_path, at=at), calculated(study, rows, tmp_path, at)
    assert len(found) == len(expected)
    for name, values in found.items():
        wanted = expected["survival at 30" if name.startswith("survival") else name]
        assert values == close_to(wanted), name


def test_the_spreadsheet_reads_a_code_for_missing_as_the_file_was_read(tmp_path):
    table(600, 0)[["age", "smoker", "amount"]].fillna(-999).to_csv(tmp_path / "coded.csv", index=False)
    study = Study.create(tmp_path / "coded.csv", tmp_path / "study", no_group=True, **LABELS["amount"])
    study.configure(method="anova", k=2, model="linear", device="cpu", **QUICK).load()
    rows = pd.DataFrame({"age": [-999, np.nan, 30], "smoker": "yes"})
    coded, empty, young = found = calculated(study, rows, tmp_path)["predicted"]
    assert coded == empty > young and found == close_to(predicted(study, rows, tmp_path)["predicted"])


def test_the_formula_is_in_the_files_own_units(studies):
    amount, odds = (studies[name].formula().table().set_index("Term") for name in ("amount", "two"))
    truth = {"age": 1, "ln(1 + =skewed)": 10 / 1.5, "[smoker is yes]": 10, "[smoker is no]": 0}
    assert amount["Coefficient"][list(truth)].tolist() == pytest.approx(list(truth.values()), rel=0.25)
    assert (
        amount["Missing becomes"]["age"] == pytest.approx(60, abs=1) and "[partly is missing]" in amount.index
    )
    assert odds["Odds ratio per SD"]["age"] == pytest.approx(
        odds["Odds ratio per unit"]["age"] ** 10, rel=0.05
    )
    assert str(studies["two"].formula()).startswith("log odds of =ill against well = -")
    with pytest.raises(InputError, match="linear"):
        studies["two"].variant(model="trees").formula()


def examples(page):
    return re.findall(r"```python\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("label", LABELS)
def test_the_manual_runs_every_model_for_every_label(studies, label, model, tmp_path, monkeypatch):
    study = studies[label].variant(model=model, threshold=0.3)
    (tmp_path / "model.npz").write_bytes(bundle.model_file(study).content())
    expected, names = predicted(study, NEW, tmp_path), {}
    first, linear, trees, reading = examples("export.md")
    inputs, network = first.rpartition("predicted = ")[0].split("activate = ")
    monkeypatch.chdir(tmp_path)
    exec(
        inputs + {"network": "activate = " + network, "linear": linear, "trees": trees}[model] + reading,
        names,
    )
    main, *others = expected.values()
    assert names["risk" if label == "time" else "predicted"].tolist() == close_to(main)
    if others:
        rest = names["survival"][:, None] if label == "time" else names["probabilities"]
        np.testing.assert_allclose(rest, np.column_stack(others), atol=1e-4)


def test_the_results_manual_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(examples("results.md")[0], names := {})
    assert "log odds of malignant against benign" in capsys.readouterr().out
    assert (names["predictions"]["predicted"] == names["predictions"]["label"]).mean() > 0.9
