"""Tables as people lay them out and type them."""

import numpy as np
import pandas as pd
import pytest

from fsdash.data.split import SplitSettings, make_split
from fsdash.errors import InputError
from fsdash.ingest.load import load_dataset


@pytest.mark.parametrize("mark", [".", ","])
def test_a_column_with_one_unit_is_numbers(plain, save, assert_reads_as, mark):
    typed = plain.assign(
        âge=[f"{age} years" for age in plain["âge"]],
        income=[f"{value}mg/dL".replace(".", mark) for value in plain["income"]],
    )
    data = assert_reads_as(save(typed.to_csv(index=False, sep=";", decimal=mark)), plain)
    assert "without their unit: 'âge', 'income'" in data.notes[0]


def test_other_units_are_not_taken_for_the_columns_own(plain, save):
    typed = plain.astype({"âge": object}).assign(dose=np.tile(["1 g", "5 mg"], 30))
    typed.loc[0, "âge"] = "6 months"
    data = load_dataset(save(typed))
    assert np.isnan(data.X[0, 0])
    assert data.categories["dose"] == ["1 g", "5 mg"]


def test_a_limit_among_measurements_is_its_number_but_a_band_is_a_level(plain, save, assert_reads_as):
    plain = plain.assign(band=np.tile(["<2000", ">=2000"], 30))
    typed = plain.assign(income=["<2000" if value < 2000 else value for value in plain["income"]])
    data = assert_reads_as(save(typed), plain.assign(income=plain["income"].clip(2000)))
    assert data.categories["band"] == ["<2000", ">=2000"]


@pytest.mark.parametrize(
    "header",
    [
        "Before,,After,,Outcome\nGlucose,CRP,Glucose,CRP,\n",
        "Before,Before,After,After,info\nGlucose,CRP,Glucose,CRP,Outcome\n",
    ],
)
def test_a_header_of_two_rows(random, save, assert_reads_as, header):
    names = ["Before Glucose", "Before CRP", "After Glucose", "After CRP"]
    frame = pd.DataFrame(random.random((30, 4)), columns=names).assign(Outcome=np.tile(["a", "b"], 15))
    assert assert_reads_as(save(header + frame.to_csv(index=False, header=False)), frame).label == "Outcome"


def test_a_legend_beside_the_table_is_no_feature(plain, save, assert_reads_as):
    beside = pd.DataFrame({"": np.nan, "Legend": ["mean age", "mean income"], "value": [50.5, 4500]})
    data = assert_reads_as(save(pd.concat([plain, beside], axis=1)), plain)
    assert data.excluded["Legend"] == "a remark beside the table"


def test_the_training_file_is_read_although_the_test_file_is_larger(plain, save):
    save(pd.concat([plain] * 3).drop(columns="class"), "contest/test.csv")
    assert load_dataset(save(plain, "contest/train.csv").parent).n_rows == 60


def test_refusals_name_the_real_cause(plain, save):
    lines = plain.drop(columns="city").to_csv(index=False).splitlines()
    ordered = plain.sort_values("class")
    cases = {
        "reads as one column": "".join(f'"{line}"\n' for line in lines),
        "fill it down": ordered.assign(**{"class": ordered["class"].mask(ordered["class"].duplicated())}),
        "a web page": plain.to_html(),
    }
    for cause, content in cases.items():
        with pytest.raises(InputError, match=cause):
            load_dataset(save(content))


def test_copied_rows_stay_on_one_side_of_the_split(plain, random):
    data = load_dataset(pd.concat([plain] * 3).sample(frac=1, random_state=0, ignore_index=True))
    assert "120 of the 180 rows repeat" in data.notes[-1]
    for fold in make_split(data, SplitSettings(), 0).folds:
        assert not set(data.X[fold.train, 1]) & set(data.X[fold.eval_rows, 1])
    flags = pd.DataFrame(random.integers(2, size=(60, 6))).add_prefix("has ").assign(label=plain["class"])
    assert flags.duplicated().mean() > 0.05
    assert load_dataset(flags).groups is None


def test_subjects_seen_on_the_same_dates_are_split_by_subject(plain):
    visits = plain.assign(
        date=np.tile(pd.date_range("2024-01-01", periods=10, freq="MS"), 6),
        subject=np.repeat(list("ABCDEF"), 10),
    )
    data = load_dataset(visits)
    assert (data.group, data.times) == ("subject", None)
    assert make_split(data, SplitSettings(), 0).folds
