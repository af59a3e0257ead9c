"""Columns are set aside only where they give the label away."""

import numpy as np
import pandas as pd
import pytest

from fsdash.ingest.load import load_dataset

ROWS = np.arange(240)


@pytest.fixture
def animals(random):
    kinds = np.array(["bird", "fish", "mammal", "insect"])[random.permutation(ROWS) % 4]
    return pd.DataFrame({"size": random.normal(size=240), "class": kinds})


def yes_for(frame, *kinds):
    return np.where(frame["class"].isin(kinds), "yes", "no")


def test_true_markers_are_kept_and_flagged(animals):
    data = load_dataset(animals.assign(wings=yes_for(animals, "bird"), gills=yes_for(animals, "fish")))
    assert data.feature_names == ["size", "wings", "gills"]
    assert "each class has one value of 'wings', 'gills'" in data.notes[0]


@pytest.mark.parametrize("typos", [0, 3])
def test_columns_that_give_the_label_away_together_are_set_aside(animals, typos):
    frame = animals.assign(
        a=yes_for(animals, "bird", "fish"), b=1 * animals["class"].isin(["bird", "insect"])
    )
    frame.loc[: typos - 1, "b"] = 1 - frame["b"]
    assert load_dataset(frame).feature_names == ["size"]


@pytest.mark.parametrize("typo", ["fish", "brid", None])
def test_a_copy_of_the_label_is_found_despite_typos(animals, typo):
    frame = animals.assign(copy=animals["class"].str.upper())
    frame.loc[frame.index[frame["class"] == "bird"][:3], "copy"] = typo
    assert load_dataset(frame).excluded == {"copy": "it restates the label"}


def test_a_strong_category_stays(animals, random):
    guess = np.where(random.random(240) < 0.1, random.permutation(animals["class"]), animals["class"])
    assert "guess" in load_dataset(animals.assign(guess=guess)).feature_names


@pytest.mark.parametrize(
    "split",
    [{"part": np.where(ROWS < 192, "train", "test")}, {"day": pd.date_range("2024-01-01", periods=240)}],
)
def test_known_test_rows_do_not_decide_what_is_set_aside(animals, split, random):
    frame = animals.assign(copy=animals["class"].str[0], **split)
    changed = frame.copy()
    changed.loc[192:, "copy"] = random.choice(list("bfmi"), 48)
    assert load_dataset(frame).feature_names == load_dataset(changed).feature_names == ["size"]


@pytest.mark.parametrize("yes", ["yes", 1])
def test_a_yes_or_blank_column_is_a_feature(animals, yes, random, save):
    data = load_dataset(save(animals.assign(smoker=np.where(random.random(240) < 0.3, yes, None))))
    assert (data.feature_names, data.notes) == (["size", "smoker"], [])


def test_missing_values_that_follow_the_class_are_reported(animals, random):
    values = pd.DataFrame(random.normal(size=(240, 40))).add_prefix("m").mask(random.random((240, 40)) < 0.2)
    assert not load_dataset(animals.join(values)).notes
    values.loc[(animals["class"] == "fish") & (random.random(240) < 0.7), "m7"] = np.nan
    assert "missing depends on the label in 'm7'." in load_dataset(animals.join(values)).notes[0]
