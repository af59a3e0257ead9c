import numpy as np
import pytest

from fsdash.data.dataset import TEST
from fsdash.ingest.load import load_dataset
from fsdash.ingest.new_rows import read_new_rows
from fsdash.ingest.options import LoadOptions
from fsdash.progress import Progress

ALZHEIMER = "_primary biochemical AD classification"
# File, options, rows, features before constant ones are set aside, label, class sizes or their number.
READINGS = [
    ("Data_Cortex_Nuclear.csv", {}, 1080, 77, "class", 8),
    ("titanic.csv", {}, 891, 7, "Survived", [549, 342]),
    ("Heart.csv", {}, 303, 13, "AHD", [164, 139]),
    ("winequality-red.csv", {}, 1599, 11, "quality", 6),
    ("horse-colic.data", {"label": "24"}, 300, 26, "column 24", [191, 109]),
    ("GSE7621_series_matrix.txt.gz", {}, 25, 54318, "characteristics", [16, 9]),
    ("Alzheimer.xlsx", {"label": ALZHEIMER}, 197, 1542, ALZHEIMER, [109, 88]),
    ("CTG.xls", {"label": "NSP"}, 2126, 30, "NSP", [1655, 295, 176]),
    ("credit.g.arff", {}, 1000, 20, "class", [700, 300]),
    ("medical.arff", {"label": "Class-4-753_0"}, 978, 1449, "Class-4-753_0", [712, 266]),
    ("heart_scale", {}, 270, 13, "label", [150, 120]),
    ("heart_disease.tab", {}, 303, 13, "diameter narrowing", [164, 139]),
    ("pbmc68k_reduced.h5ad", {}, 700, 765, "bulk_labels", 10),
    ("smtp.mat", {}, 95156, 3, "y", [95126, 30]),
]


@pytest.mark.parametrize(("name", "options", "rows", "features", "label", "classes"), READINGS)
def test_reading(public_data, name, options, rows, features, label, classes):
    data = load_dataset(public_data / "files" / name, **options)
    unvarying = ("constant", "empty") if name == "Alzheimer.xlsx" else ("constant",)
    constant = sum(why.startswith(unvarying) for why in data.excluded.values())
    assert (data.n_rows, data.n_features + constant, data.label) == (rows, features, label)
    assert (
        data.n_classes if isinstance(classes, int) else sorted(data.class_counts, reverse=True)
    ) == classes


def test_mice_are_grouped_and_the_parts_of_the_label_set_aside(public_data):
    data = load_dataset(public_data / "files/Data_Cortex_Nuclear.csv")
    assert set(data.excluded) == {"MouseID", "Genotype", "Treatment", "Behavior"}
    assert (len(set(data.groups)), np.isnan(data.X).sum()) == (72, 1396)


@pytest.mark.parametrize(
    ("name", "options", "excluded", "categories"),
    [
        ("titanic.csv", {}, {"PassengerId", "Name", "Ticket", "Cabin"}, 2),
        ("Heart.csv", {}, {"row names"}, 2),
        ("horse-colic.data", {"label": 24}, {"column 3"}, 0),
        ("credit.g.arff", {}, set(), 13),
    ],
)
def test_set_aside(public_data, name, options, excluded, categories):
    data = load_dataset(public_data / "files" / name, **options)
    assert (set(data.excluded), len(data.categories)) == (excluded, categories)


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        ("files/titanic.csv", 891),
        ("files/CTG.xls", 2126),
        ("tables/leaves.csv", 1907),
        ("regression/yield.csv", 176),
    ],
)
def test_independent_rows_are_neither_grouped_nor_left_out(public_data, name, rows):
    data = load_dataset(public_data / name)
    assert (data.n_rows, data.group) == (rows, None)


@pytest.mark.parametrize(
    ("name", "kind", "features"),
    [("regression/pol.arff", "number", 26), ("survival/rhc.parquet", "survival", 53)],
)
def test_other_kinds_of_label(public_data, name, kind, features):
    data = load_dataset(public_data / name)
    assert (data.kind, data.n_features) == (kind, features)


def test_a_table_without_labels_asks_for_them(public_data, read):
    reading = read(public_data / "files/GSE61741table")
    assert "No label" in reading.problem
    assert [reading.summary[key] for key in ("rows", "features", "transposed")] == [167, 848, True]


def test_golub_is_joined_by_id_and_its_second_cohort_read_alike(public_data):
    folder = public_data / "files/golub"
    first, second = (folder / f"data_set_ALL_AML_{part}.csv" for part in ("train", "independent"))
    data = load_dataset(first, labels=folder / "actual.csv")
    assert (data.X.shape, data.class_counts.tolist()) == ((38, 7129), [27, 11])
    assert {int(name) for name in data.row_ids[data.y == 1]} == set(range(28, 39))

    both = load_dataset(first, labels=folder / "actual.csv", test=second)
    options = LoadOptions(labels=folder / "actual.csv")
    new = read_new_rows(second, options, data, data.feature_names[::-1], Progress())
    assert (new.labels.count("ALL"), new.labels.count("AML")) == (20, 14)
    assert (new.row_ids[0], new.X[0, -1]) == ("39", -342)
    np.testing.assert_array_equal(new.X[:, ::-1], both.X[both.parts == TEST])


def test_har_brings_its_subjects_split_and_repeated_names(public_data):
    data = load_dataset(public_data / "benchmarks/har.npz")
    assert (data.X.shape, len(set(data.groups)), (data.parts == TEST).sum()) == ((10299, 561), 30, 2947)


@pytest.mark.parametrize(
    ("name", "shape"),
    [("mnist.npz", [28, 28]), ("orl.mat", [32, 32]), ("coil20.mat", [32, 32]), ("isolet.mat", None)],
)
def test_images_are_recognised(public_data, name, shape):
    assert load_dataset(public_data / "benchmarks" / name).image_shape == shape
