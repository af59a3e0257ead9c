"""Features in rows, label files, test files and new rows."""

import numpy as np
import pandas as pd
import pytest

from fsdash.data.dataset import TEST
from fsdash.errors import InputError
from fsdash.ingest.load import load_dataset
from fsdash.ingest.new_rows import read_new_rows
from fsdash.ingest.options import LoadOptions
from fsdash.progress import Progress

STATES = ["ill", "ill", "well"] * 4


@pytest.fixture
def genes(random):
    """Eighty genes in rows, twelve samples in columns."""
    values = np.exp(random.normal(5, 2, (80, 1)) + random.normal(0, 0.3, (80, 12))).round(2)
    return pd.DataFrame(values, index=[f"G{i}" for i in range(80)], columns=[f"{i}-A" for i in range(12)])


def assert_turned(data, genes):
    assert data.feature_names == genes.index.tolist()
    np.testing.assert_allclose(data.X, genes.T, rtol=1e-6)
    assert [data.class_names[code] for code in data.y] == STATES


@pytest.mark.parametrize("corner", ["gene", "", "thing"])
def test_features_in_rows_are_recognised_without_labels(corner, genes, save, read):
    path = save(genes.to_csv(index_label=corner))
    assert [read(path).summary[key] for key in ("transposed", "rows", "features")] == [True, 12, 80]
    assert read(path, transpose=False).summary["rows"] == 80


@pytest.mark.parametrize("last", [False, True])
@pytest.mark.parametrize(("name", "options"), [("class", {}), ("state", {"label": "state"}), ("state", {})])
def test_a_row_of_labels(name, options, last, genes, save):
    row = pd.DataFrame([STATES], index=[name], columns=genes.columns)
    assert_turned(
        load_dataset(save(pd.concat([genes, row] if last else [row, genes]).to_csv()), **options), genes
    )


def test_labels_as_the_header(genes, save):
    assert_turned(load_dataset(save(genes.set_axis(STATES, axis=1).to_csv(index_label="class"))), genes)


def test_annotations_are_not_samples(genes, save):
    frame = genes.reset_index(names="Geneid")
    frame.insert(1, "Chr", "chr1")
    frame.insert(2, "Length", np.arange(80) * 7 % 50 + 900)
    labels = save("\n".join(STATES), "labels.txt")
    assert_turned(load_dataset(save(frame), labels=labels), genes)


def test_a_wide_table_of_samples_is_left_alone(genes, save):
    assert_turned(load_dataset(save(genes.T.assign(state=STATES).to_csv())), genes)


@pytest.mark.parametrize("turned", [False, True])
@pytest.mark.parametrize(
    "ids", [[f"{i:03}" for i in range(12)], [f"{i}-A" for i in range(12)], ["1", "01", "001", *"abcdefghi"]]
)
def test_labels_join_by_id_in_any_order(ids, turned, genes, save):
    genes.columns = ids
    path = save(genes.to_csv() if turned else genes.T.to_csv(index_label="who"))
    labels = pd.DataFrame({"name": [*ids, "spare"], "state": [*STATES, "ill"]})[::-1]
    data = load_dataset(path, labels=save(labels, "labels.csv"))
    assert_turned(data, genes)
    assert data.row_ids.tolist() == ids
    assert "Only in the label file: 1 id, 'spare'." in data.notes


def test_unmatched_ids_are_listed_and_lost_zeros_forgiven(plain, save):
    path = save(plain.drop(columns="class").assign(id=[f"{i:03}" for i in range(60)]))
    labels = pd.DataFrame({"id": range(60), "class": plain["class"]})[2:]
    data = load_dataset(path, labels=save(labels, "labels.csv"))
    assert data.n_rows == 58
    assert "Not in the label file: 2 ids, '000', '001'." in data.notes


def test_one_label_a_subject(plain, save):
    path = save(plain.drop(columns="class").assign(patient=np.arange(60) % 12 + 1))
    labels = save(
        pd.DataFrame({"patient": range(1, 13), "site": list("xy") * 6, "diagnosis": STATES}), "l.csv"
    )
    data = load_dataset(path, labels=labels)
    assert ([data.class_names[code] for code in data.y], data.group) == (STATES * 5, "patient")
    assert load_dataset(path, labels=labels, label="site").class_names == ["x", "y"]


@pytest.mark.parametrize("header", ["", "state\n", "x\n", "0\n"])
@pytest.mark.parametrize(
    "classes", [("sick", "well"), ("0", "1"), ("type 1", "grade 1"), ("Old Control", "Ill")]
)
def test_labels_by_position(header, classes, plain, save):
    labels = [classes[state == "well"] for state in plain.pop("class")]
    if header == "0\n" and classes[0] == "0":  # pandas' header for a series cannot be told from a label
        with pytest.raises(InputError, match="61 labels for 60 rows"):
            load_dataset(save(plain), labels=save(header + "\n".join(labels), "y.txt"))
        return
    data = load_dataset(save(plain), labels=save(header + "\n".join(labels), "y.txt"))
    assert [data.class_names[code] for code in data.y] == labels


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        ("class\n" + "a\nb\n" * 29 + "a\n", "59 labels for 60 rows"),
        (
            "id,class\n" + "".join(f"q{i},{'ab'[i % 2]}\n" for i in range(60)),
            "No id of the label file matches",
        ),
        ("id,class\n" + "".join(f"p{i},{'ab'[i % 2]}\n" for i in range(60)) + "p0,b\n", "both 'a' and 'b'"),
    ],
)
def test_labels_that_do_not_fit_are_refused(labels, cause, plain, save):
    with pytest.raises(InputError, match=cause):
        load_dataset(save(plain.assign(id=[f"p{i}" for i in range(60)])), labels=save(labels, "labels.csv"))


def test_a_test_file_is_matched_by_name(plain, save, assert_reads_as):
    test = save(plain[45:][plain.columns[::-1]].to_csv(index=False, sep=";", decimal=","), "test.csv")
    data = assert_reads_as(save(plain[:45]), plain, test=test)
    assert np.flatnonzero(data.parts == TEST).tolist() == list(range(45, 60))


@pytest.mark.parametrize(
    ("missing", "cause"), [("delta", "lacks 1 column: 'delta'"), ("class", "No test row has")]
)
def test_a_test_file_that_lacks_a_column(missing, cause, plain, save):
    with pytest.raises(InputError, match=cause):
        load_dataset(save(plain[:45]), test=save(plain[45:].drop(columns=missing), "test.csv"))


def new_rows(path, like, features=None, **options):
    return read_new_rows(path, LoadOptions(**options), like, features or like.feature_names, Progress())


def test_new_rows_are_coded_like_the_data(plain, random, save):
    frame = plain.assign(reads=np.exp(random.normal(3, 2, 60)).round(), id=[f"p{i}" for i in range(60)])
    like = load_dataset(frame, log=True)
    frame.loc[1, ["city", "class"]], frame.loc[2, "class"] = ["Oslo", None], "WELL"
    new = new_rows(save(frame[:3][frame.columns[::-1]]), like, ["reads", "city"])
    expected = like.X[:3, [4, 3]]
    expected[1, 1] = np.nan
    np.testing.assert_array_equal(new.X, expected)
    assert (new.row_ids, new.labels) == (["p0", "p1", "p2"], ["sick", None, "well"])
    assert "'Oslo'" in new.notes[0]


def test_a_single_new_row_without_a_label(plain, save):
    like = load_dataset(plain)
    new = new_rows(save(plain[:1].drop(columns="class")), like)
    np.testing.assert_array_equal(new.X, like.X[:1])
    assert new.labels is None
    with pytest.raises(InputError, match="lacks 1 column that the model needs: 'delta'"):
        new_rows(save(plain.drop(columns="delta")), like)


@pytest.mark.parametrize("samples", [1, 12])
def test_new_rows_may_lie_either_way(samples, genes, save):
    like = load_dataset(genes.T.assign(state=STATES))
    np.testing.assert_array_equal(
        new_rows(save(genes.iloc[::-1, :samples].to_csv()), like).X, like.X[:samples]
    )


def test_new_rows_without_names_or_their_label_column(plain, save):
    frame = plain[["class", "income", "delta", "âge"]]
    like = load_dataset(save(frame.to_csv(index=False, header=False)))
    np.testing.assert_array_equal(
        new_rows(save(frame.iloc[:, 1:].to_csv(index=False, header=False)), like).X, like.X
    )
    with pytest.raises(InputError, match="no names to match by"):
        new_rows(save(frame.iloc[:, 2:].to_csv(index=False, header=False)), like)


def test_proteins_can_be_the_samples(random, save):
    frame = pd.DataFrame(
        random.normal([0, 9, 90, 900], size=(60, 4)), columns=["mass", "charge", "pI", "size"]
    )
    frame.insert(0, "Protein ID", [f"P{i}" for i in range(60)])
    assert load_dataset(save(frame.assign(site=["nucleus", "membrane"] * 30))).X.shape == (60, 4)


def test_a_label_series_saved_by_pandas(plain, save):
    labels = plain.pop("class").rename("Class")
    data = load_dataset(save(plain.to_csv()), labels=save(labels[::-1].to_csv(), "labels.csv"))
    assert (data.label, [data.class_names[code] for code in data.y]) == ("Class", labels.tolist())


def test_numbers_as_sample_ids_are_a_header(genes, save):
    genes.columns = [101, 105, 103, 220, 17, 18, 19, 400, 401, 55, 56, 57]
    labels = save(pd.DataFrame({"id": genes.columns, "class": STATES})[::-1], "labels.csv")
    assert_turned(load_dataset(save(genes.to_csv(index_label="Compound")), labels=labels), genes)


def test_genotypes_in_rows_are_joined_by_id(genes, random, save):
    calls = pd.DataFrame(random.choice(["AA", "AG", "GG"], genes.shape), genes.index, genes.columns)
    labels = save(pd.DataFrame({"sample": genes.columns, "class": STATES})[::-1], "labels.csv")
    data = load_dataset(save(calls.to_csv()), labels=labels)
    assert (len(data.categories), [data.class_names[code] for code in data.y]) == (80, STATES)


@pytest.mark.parametrize("above", ["", "12 2 1\n# ill well\n"])
def test_labels_on_one_line(above, genes, save):
    assert_turned(load_dataset(save(genes.to_csv()), labels=save(above + " ".join(STATES), "a.cls")), genes)
