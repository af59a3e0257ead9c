"""Files of statistics programs, Weka, Orange, MATLAB and Spark read as those programs read them."""

import h5py
import numpy as np
import pandas as pd
import pyreadstat
import pytest
import rdata
from scipy import io, sparse

from fsdash.errors import InputError
from fsdash.ingest.load import load_dataset


@pytest.fixture
def coded(random):
    return pd.DataFrame(
        {
            "weight": random.normal(70, 9, 30).round(1),
            "region": [1.0, 2, 3] * 10,
            "pain": [0.0, 1, 2, 3, 4] * 6,
            "outcome": [1.0, 2] * 15,
        }
    )


@pytest.mark.parametrize("way", ["sav", "dta"])
def test_value_labels_and_variable_labels(coded, tmp_path, way):
    labels = {"region": {1: "NA", 2: "EU", 3: "Asia"}, "pain": {0: "none"}, "outcome": {1: "ill", 2: "well"}}
    write = getattr(pyreadstat, f"write_{way}")
    write(coded, tmp_path / "a", column_labels={"weight": "Körpergewicht"}, variable_value_labels=labels)
    data = load_dataset(tmp_path / "a")
    assert (data.class_names, data.descriptions) == (["ill", "well"], {"weight": "Körpergewicht"})
    assert data.categories == {"region": ["Asia", "EU", "NA"]}
    np.testing.assert_allclose(data.X[:, [0, 2]], coded[["weight", "pain"]], rtol=1e-6)


def test_what_spss_declares_missing(coded, tmp_path):
    pyreadstat.write_sav(coded, tmp_path / "a", missing_ranges={"pain": [4]}, compress=True)
    assert np.isnan(load_dataset(tmp_path / "a").X).sum(axis=0).tolist() == [0, 0, 6]


@pytest.mark.parametrize(
    "write",
    [
        pyreadstat.write_xport,
        lambda frame, path: frame.to_stata(path, write_index=False, version=114),
        lambda frame, path: rdata.write_rds(path, frame),
        lambda frame, path: rdata.write_rds(path, frame, compression=None, file_format="ascii"),
        lambda frame, path: rdata.write_rda(path, {"small": frame[:3], "study": frame}, compression="xz"),
    ],
)
def test_other_data_files(coded, tmp_path, assert_reads_as, write):
    frame = coded.assign(outcome=pd.Categorical(["ill", "well"] * 15))
    write(frame, tmp_path / "a")
    assert_reads_as(tmp_path / "a", frame)


def test_r_factors_and_missing_integers(coded, tmp_path):
    frame = coded.assign(region=pd.Categorical(["1", "2", "NA"] * 10), pain=pd.array([None, 1, 2] * 10))
    rdata.write_rds(tmp_path / "a.rds", frame)
    data = load_dataset(tmp_path / "a.rds")
    assert data.categories == {"region": ["1", "2", "NA"]}
    assert np.isnan(data.X).sum(axis=0).tolist() == [0, 0, 10]


def test_an_r_list_of_a_matrix_and_labels(random, tmp_path):
    X = random.normal(size=(30, 4))
    rdata.write_rda(tmp_path / "a.rda", {"set": {"x": X, "y": pd.Categorical(["a", "b"] * 15)}})
    np.testing.assert_array_equal(load_dataset(tmp_path / "a.rda").X, X)


def test_a_cut_file_is_refused(coded, tmp_path, save):
    pyreadstat.write_sav(coded, tmp_path / "a")
    with pytest.raises(InputError, match="cut short"):
        load_dataset(save((tmp_path / "a").read_bytes()[:-100]))


def test_parquet_parts_in_order_with_their_index(plain, tmp_path, save, assert_reads_as):
    frame = plain.set_axis(pd.RangeIndex(500, 560, name="sample id"))
    save("", "out/_SUCCESS")
    for part in range(12):
        frame[5 * part : 5 * part + 5].to_parquet(tmp_path / f"out/part.{part}.parquet")
    assert assert_reads_as(tmp_path / "out", plain).row_ids.tolist() == list(map(str, frame.index))
    plain[["delta"]].to_parquet(tmp_path / "out/part.12.parquet")
    with pytest.raises(InputError, match="other columns"):
        load_dataset(tmp_path / "out")


def test_parquet_partitioned_by_columns(plain, tmp_path, assert_reads_as):
    plain.to_parquet(tmp_path / "out", partition_cols=["city", "class"])
    assert_reads_as(tmp_path / "out", plain.sort_values(["city", "class"], kind="stable"))


def test_parquet_files_of_different_tables_stay_apart(plain, tmp_path, read):
    for name in ("train-00000-of-00002", "train-00001-of-00002", "test-00000-of-00001", "backup2"):
        plain.to_parquet(tmp_path / f"{name}.parquet")
    summary = read(tmp_path).summary
    assert (summary["rows"], sorted(summary["sheets"])) == (120, ["backup2.parquet", "test", "train"])


@pytest.mark.parametrize("row", ["{},{},{}", "{} {}  {}", "{}, {}\t{} % it's checked", "{},{},{}, {{2}}"])
def test_arff_rows_as_weka_reads_them(save, row):
    header = "@attribute a real % first\n@attribute 'b %' {'5% off' NA}\n@attribute c {NA,EU} % {x}\n"
    rows = (row.format(n / 4, ["'5% off'", "NA", "?"][n % 3], ["NA", "EU"][n % 2]) for n in range(12))
    data = load_dataset(save(f"@relation r\n{header}@data\n" + "\n".join(rows)), label="c")
    assert (data.n_rows, data.class_names, data.categories) == (12, ["EU", "NA"], {"b %": ["5% off", "NA"]})
    assert np.isnan(data.X).sum() == 4


def test_orange_declares_what_a_row_is_and_one_odd_name_is_not_orange(random, save):
    frame = pd.DataFrame(random.normal(size=(60, 12)).round(2)).add_prefix("time ")
    frame = frame.assign(function=["repair", "storage"] * 30, gene=[f"G{row}W" for row in range(60)])
    header, body = frame.to_csv(sep="\t", index=False).split("\n", 1)
    data = load_dataset(save("\n".join([header, "c\t" * 12 + "d\tstring", "\t" * 12 + "class", body])))
    assert (data.X.shape, data.label) == ((60, 12), "function")
    names = ["C#", "i#x", "b"]
    assert load_dataset(save(frame.iloc[:, 9:13].set_axis([*names, "label"], axis=1))).feature_names == names


@pytest.mark.parametrize(
    "unrelated",
    [np.ones((200, 300)), np.eye(30), np.ones((50, 50)) * 1j, sparse.csc_array((300_000, 300_000))],
    ids=["image", "distances", "complex", "graph"],
)
def test_a_matlab_workspace_with_a_larger_variable(random, tmp_path, unrelated):
    X = random.normal(size=(30, 4))
    io.savemat(tmp_path / "a.mat", {"other": unrelated, "spectra": X, "labels": np.arange(30) % 2})
    np.testing.assert_array_equal(load_dataset(tmp_path / "a.mat").X, X)


def test_a_variable_past_the_limits_is_passed_over(random, tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["X"], file["y"] = random.normal(size=(30, 4)), np.arange(30) % 2
        file.create_dataset("volume", (100_000, 100_000), float, chunks=(10, 10))
    data = load_dataset(tmp_path / "a.h5")
    assert data.X.shape == (30, 4)
    assert any("'volume'" in note for note in data.notes)
