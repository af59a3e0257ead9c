"""A label file is joined by whichever ids match, and says what it guessed."""

import numpy as np
import pandas as pd
import pytest

from fsdash.ingest.load import load_dataset

NUMBERS = np.arange(1, 31)
Y = np.random.default_rng(0).permutation(NUMBERS % 2)
SHUFFLED = np.random.default_rng(1).permutation(30)


@pytest.fixture
def join(save, random, read):
    def join(own, sheet, **options):
        data = pd.DataFrame(random.normal(size=(30, 3)), columns=list("abc")).assign(**own)
        labels = pd.DataFrame({"cancer": np.array(["ALL", "AML"])[Y], **sheet}).iloc[SHUFFLED]
        return read(save(data), labels=save(labels, "labels.csv"), **options)

    return join


def spelled(pattern):
    return [pattern.format(number) for number in NUMBERS]


@pytest.mark.parametrize(
    ("own", "sheet"),
    [
        ({"id": NUMBERS}, {"Array": NUMBERS}),
        ({"chip": NUMBERS * 7}, {"age": NUMBERS[::-1] + 20, "Array": NUMBERS * 7}),
        ({"id": NUMBERS}, {"no": np.argsort(SHUFFLED) + 1, "Array": NUMBERS}),
        ({"run": spelled("aligned/lib{:02}.bam")}, {"sample": spelled("lib{:02}")}),
        ({"run": spelled("LFQ intensity lib{:02}")}, {"sample": spelled("Lib{}")}),
        ({"id": NUMBERS}, {"file": spelled("scan_{:03}.nii.gz")}),
        ({"run": spelled("a/S{}.bam")}, {"file": spelled("S{}_R1.fastq")}),
    ],
)
def test_matching_ids_are_found(own, sheet, join):
    data = join(own, sheet).dataset
    assert (data.y.tolist(), data.feature_names) == (Y.tolist(), list("abc"))


def test_other_beginnings_are_other_samples(join):
    assert "No id" in join({"id": spelled("train_{}")}, {"id": spelled("test_{}")}).problem


def test_the_user_can_name_the_id_or_join_by_position(join):
    sheet = {"first": NUMBERS[::-1], "second": NUMBERS}
    assert "'second' matches as well" in join({"id": NUMBERS}, sheet).dataset.notes[1]
    assert join({"id": NUMBERS}, sheet, id="second").dataset.y.tolist() == Y.tolist()
    assert join({"id": NUMBERS}, {"id": NUMBERS}, join="position").dataset.y.tolist() == Y[SHUFFLED].tolist()
    assert "no column of ids" in join({}, {"id": spelled("s{}")}, join="id").problem
    assert "no column 'nope'" in join({"id": NUMBERS}, sheet, id="nope").problem


def test_guesses_are_stated(join):
    assert "by position, which is a guess" in join({"id": spelled("s{}")}, {}).dataset.notes[0]
    data = join({"id": NUMBERS}, {"id": NUMBERS, "day": NUMBERS % 3}).dataset
    assert data.label == "cancer"
    assert "is a guess" in data.notes[1]


def test_without_a_label_file_the_id_names_the_rows(plain):
    data = load_dataset(plain, id="income")
    assert (data.row_ids[0], data.n_features) == (str(plain["income"][0]), 3)
