"""A matrix that stays sparse gives what it would give if it were made dense."""

import gzip
import io
import shutil

import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.io import mmwrite, savemat

from benchmarks.sparse_files import CLASSES, counts, sources, write
from fsdash.errors import InputError
from fsdash.ingest import limits
from fsdash.ingest.in_memory import dataset_of
from fsdash.ingest.load import load_dataset
from fsdash.ingest.new_rows import read_new_rows
from fsdash.ingest.options import LoadOptions
from fsdash.ingest.readers.formats import read_table
from fsdash.ingest.table.precision import widened
from fsdash.progress import Progress

DATA = counts(120, 300, 0.03)
LABELS = CLASSES[DATA.y]
FORMATS = ["NPZ", "LIBSVM", "h5ad", "Matrix Market"]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    write(DATA, folder := tmp_path_factory.mktemp("sparse"), "a")
    return sources(folder, "a")


@pytest.fixture
def X():
    return DATA.X.toarray()


@pytest.fixture
def stay_sparse(monkeypatch):
    monkeypatch.setattr(limits, "MOST_DENSIFIED_CELLS", 1000)


@pytest.fixture
def npz(tmp_path):
    def npz(X, name="a.npz", y=LABELS, **others):
        matrix = sparse.csr_array(X)
        parts = {part: getattr(matrix, part) for part in ("data", "indices", "indptr", "shape")}
        np.savez(tmp_path / name, **parts, **others, **({} if y is None else {"y": y}))
        return tmp_path / name

    return npz


@pytest.fixture
def load_both(monkeypatch):
    """Returns the sparse data set, having compared it with the dense one."""

    def load_both(source, **options):
        dense = load_dataset(source, **options)
        with monkeypatch.context() as patch:
            patch.setattr(limits, "MOST_DENSIFIED_CELLS", 1000)
            kept = load_dataset(source, **options)
        assert kept.is_sparse and not dense.is_sparse
        own = {"unlogged_names": [], "unlogged": None}
        assert kept.description() | own == dense.description() | own
        np.testing.assert_array_equal(kept.cells(), dense.X, strict=True)
        for name in dense.arrays().keys() - {"X", "unlogged"}:
            np.testing.assert_array_equal(getattr(kept, name), getattr(dense, name))
        everything = np.arange(kept.n_features)
        for ours, theirs in zip(kept.source_values(everything), dense.source_values(everything), strict=True):
            np.testing.assert_array_equal(widened(ours), widened(theirs))
        return kept

    return load_both


@pytest.mark.parametrize("kind", FORMATS)
def test_each_format(kind, files, X, load_both):
    data = load_both(files[kind][0], labels=files[kind][1])
    np.testing.assert_array_equal(data.cells(), X[:, X.any(axis=0)])
    np.testing.assert_array_equal(data.y, DATA.y)
    assert "constant: always 0" in data.excluded.values()


def test_a_mostly_filled_matrix_is_made_dense(npz, random, stay_sparse):
    assert not load_dataset(npz(random.poisson(1, (120, 50)))).is_sparse


@pytest.mark.parametrize("layout", ["csc", "coo", "bsr"])
def test_other_layouts_with_features_in_rows(layout, files, X, tmp_path, load_both):
    sparse.save_npz(tmp_path / "a.npz", DATA.X.T.asformat(layout))
    data = load_both(tmp_path / "a.npz", labels=files["NPZ"][1])
    np.testing.assert_array_equal(data.cells(), X[:, X.any(axis=0)])


def test_a_matlab_matrix_with_more_cells_than_a_dense_one_may_have(tmp_path, stay_sparse, monkeypatch):
    savemat(tmp_path / "a.mat", {"X": DATA.X.astype(float), "Y": DATA.y})
    monkeypatch.setattr(limits, "MAX_CELLS", 10_000)
    assert load_dataset(tmp_path / "a.mat").X.nnz == DATA.X.nnz


def test_options_on_rows_and_columns(npz, X, load_both):
    first, second = (f"column {column + 1}" for column in DATA.planted[:2])
    path = npz(X, groups=np.arange(120) // 4, age=np.arange(120) % 7 + 1e9 + 0.25)
    data = load_both(path, drop=[first], keep=[second], drop_classes=["b"], roles={"age": "number"})
    assert (data.class_names, data.group, data.always_keep) == (["a", "c", "d"], "groups", [second])
    assert first in data.excluded and data.source_values([data.n_features - 1])[0].min() == 1e9 + 0.25


def test_the_label_may_be_a_column_of_the_matrix(npz, X, load_both):
    data = load_both(npz(np.column_stack([X, DATA.y]), y=None), label="301")
    np.testing.assert_array_equal(data.y, DATA.y)


def test_missing_infinite_and_huge_values(npz, X, load_both):
    X = X.astype(float)
    X[DATA.y == 0, 5], X[3, 7], X[4, 9], X[:, 11] = np.nan, np.inf, 1e39, 2.5
    X[DATA.y == 1, 5] = np.arange((DATA.y == 1).sum())
    data = load_both(npz(X))
    notes = " ".join(data.notes)
    assert "infinite" in notes and "depends on the label in 'column 6'" in notes and "beyond" in notes
    assert data.excluded["column 12"] == "constant: always 2.5"


def test_columns_that_restate_the_label(npz, X, random, load_both):
    X[:, 150], X[:, -4:] = DATA.y, np.eye(4)[DATA.y]
    data = load_both(npz(X))
    assert data.excluded["column 300"] == "it marks one class of the label"
    assert "separate the classes: 'column 151'" in " ".join(data.notes)
    X[:, 150] = amount = random.normal(size=120).round(2)
    assert "restates the label" in load_both(npz(X, y=amount * 10)).excluded["column 151"]


def test_copied_rows_stay_together_even_where_most_columns_are_nearly_empty(npz, stay_sparse):
    X = sparse.random_array((400, 20_000), density=0.001, rng=0, format="csr")
    rows, y = np.r_[:400, :40], np.arange(400) % 2
    assert load_dataset(npz(X, y=y)).groups is None
    groups = load_dataset(npz(X[rows], y=y[rows])).groups
    assert (groups[400:] == groups[:40]).all() and len(set(groups)) == 400


@pytest.mark.parametrize("digits", [0, 5])
def test_logarithms_keep_the_source_values(digits, npz, X, random, load_both):
    X = ((X > 0) * random.lognormal(4, 1.5, X.shape)).round(digits) * 10
    data = load_both(npz(X), log=True)
    assert len(data.logged) > 100 and data.X.max() < 15 and (data.unlogged is None) == (digits == 0)
    np.testing.assert_array_equal(
        np.transpose(data.source_values(range(data.n_features))), X[:, X.any(axis=0)]
    )


def test_words_have_no_roles_and_counts_are_no_codes(npz, X, stay_sparse):
    names = np.array(["class", "time", "event", "user", "site", *(f"w{n}" for n in range(295))])
    X[:, :5] = np.arange(600).reshape(120, 5) % [2, 31, 2, 12, 3]
    X[:5, 4] = 999
    data = load_dataset(npz(X, feature_names=names))
    assert data.feature_names[:5] == names[:5].tolist() and data.X.max() == 999 and not data.notes
    with pytest.raises(InputError, match="No label was found"):
        load_dataset(npz(X, y=None, feature_names=names))
    with pytest.raises(InputError, match="cannot have a categorical feature, such as 'site'"):
        load_dataset(npz(X, feature_names=names), roles={"site": "category"})


@pytest.mark.parametrize("test_rows", [2, 40])
def test_a_test_file_with_its_columns_in_another_order(test_rows, npz, X, random, load_both):
    names, order, cut = np.array([f"w{n}" for n in range(300)]), random.permutation(300), 120 - test_rows
    test = npz(X[cut:, order], "test.npz", LABELS[cut:], feature_names=names[order])
    data = load_both(npz(X[:cut], y=LABELS[:cut], feature_names=names), test=test)
    np.testing.assert_array_equal(data.cells(), X[:, X[:cut].any(axis=0)])
    lacking = npz(X[cut:, :200], "test.npz", LABELS[cut:], feature_names=names[:200])
    with pytest.raises(InputError, match="test file lacks"):
        load_dataset(test.with_name("a.npz"), test=lacking)


def test_a_test_file_keeps_its_annotations(files, load_both):
    data = load_both(files["h5ad"][0], test=files["h5ad"][0])
    np.testing.assert_array_equal(data.y, np.tile(DATA.y, 2))
    assert data.row_ids[121] == "cell1"


@pytest.mark.parametrize("kind", FORMATS)
def test_new_rows_are_read_as_the_data_was(kind, files, stay_sparse):
    path, labels = files[kind]
    data, features = load_dataset(path, labels=labels), [30, 2, 11]
    names = [data.feature_names[feature] for feature in features]
    rows = read_new_rows(path, LoadOptions(labels=labels), data, names, Progress())
    np.testing.assert_array_equal(rows.X, data.cells(features=features))
    assert rows.labels == [data.class_names[code] for code in data.y]


def test_libsvm_in_several_chunks(files, monkeypatch, save):
    whole = save(files["LIBSVM"][0].read_text() + "1 400:0.123456789012\n", "a.svm")
    expected = load_dataset(whole)
    monkeypatch.setattr("fsdash.ingest.readers.libsvm._CHARACTERS_A_CHUNK", 500)
    assert load_dataset(whole).hash == expected.hash and expected.X[-1, -1] == 0.123456789012


@pytest.mark.parametrize("kind", FORMATS)
def test_the_limits_count_stored_values(kind, files, stay_sparse, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CELLS", 10_000)
    assert load_dataset(files[kind][0], labels=files[kind][1]).is_sparse
    monkeypatch.setattr(limits, "MAX_STORED", 500)
    with pytest.raises(InputError, match="over the limit of 500 stored values"):
        load_dataset(files[kind][0], labels=files[kind][1])


def test_a_wrong_index_is_refused(files, tmp_path, stay_sparse):
    with h5py.File(shutil.copy(files["h5ad"][0], tmp_path / "a.h5ad"), "r+") as file:
        file["X/indices"][5] = 10**6
    with pytest.raises(InputError, match="damaged"):
        load_dataset(tmp_path / "a.h5ad")


@pytest.mark.parametrize("form", [sparse.csc_matrix, sparse.coo_array, pd.DataFrame])
def test_the_selector_keeps_a_large_matrix_sparse(form, X, stay_sparse):
    given = form(X.astype(int))
    given = given.astype(pd.SparseDtype(int, 0)) if form is pd.DataFrame else given
    data = dataset_of(given, LABELS, None, "auto", None)
    assert data.is_sparse
    np.testing.assert_array_equal(data.cells(), X)


def test_cell_rangers_hdf5(files, X, tmp_path, load_both):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        for part in ("data", "indices", "indptr"):
            file[f"matrix/{part}"] = getattr(DATA.X, part)
        file["matrix/shape"], file["matrix/barcodes"] = (300, 120), [f"cell{n}" for n in range(120)]
        for key in ("id", "name"):
            file[f"matrix/features/{key}"] = np.array([f"{key}{n}" for n in range(300)], dtype="S")
    data = load_both(tmp_path / "a.h5", labels=files["Matrix Market"][1])
    np.testing.assert_array_equal(data.cells(), X[:, X.any(axis=0)])
    np.testing.assert_array_equal(data.y, DATA.y)
    assert data.descriptions[f"name{DATA.planted[0]}"] == f"id{DATA.planted[0]}"


def market_text(matrix):
    mmwrite(buffer := io.BytesIO(), matrix)
    return buffer.getvalue()


@pytest.mark.parametrize("source", ["folder", "file", "zip"])
def test_a_10x_folder_with_its_labels(source, files, X, tmp_path):
    folder = shutil.copytree(files["Matrix Market"][0], tmp_path / "run")
    labels = pd.read_csv(files["Matrix Market"][1]).sample(frac=1, random_state=0)
    labels.to_csv(folder / "labels.csv.gz", index=False)
    paths = {
        "folder": folder,
        "file": folder / "matrix.mtx.gz",
        "zip": shutil.make_archive(folder, "zip", folder),
    }
    data = load_dataset(paths[source])
    np.testing.assert_array_equal(data.cells(), X[:, X.any(axis=0)])
    np.testing.assert_array_equal(data.y, DATA.y)
    assert data.row_ids[1] == "cell1"
    assert data.descriptions[f"M{DATA.planted[0] + 1}"] == f"ENSG{DATA.planted[0]:011}"


WORDS = ['"', "NA", *(f"w{n}" for n in range(298))]


@pytest.mark.parametrize(
    ("matrix", "names", "text"),
    [
        ("GSM1_matrix.mtx", "GSM1_genes.tsv", "".join(f"id{n}\t{w}\r\n" for n, w in enumerate(WORDS))),
        ("bbc.mtx", "bbc.terms", "\ufeff" + "\n".join(WORDS) + "\n  \n"),
        ("counts.mtx.gz", "gene_names.csv", pd.Series(WORDS, name="x").to_csv()),
        ("dtm.mtx", "vocab.txt", "".join(f"{word}\t12\n" for word in WORDS)),
    ],
    ids=["prefix", "ending", "header", "counts"],
)
@pytest.mark.parametrize("turned", [False, True])
def test_matrix_market_companions(matrix, names, text, turned, files, X, save):
    X[0], X[1] = 1, 2
    path = save(b"\xef\xbb\xbf" + market_text(sparse.coo_array(X.T if turned else X)), matrix)
    save(text, names)
    save("other\ngenes\n", "GSM2_genes.tsv")
    data = load_dataset(path, labels=files["NPZ"][1])
    assert data.feature_names == WORDS
    np.testing.assert_array_equal(data.X, X)


def test_a_bare_matrix_market_file_is_turned_by_its_labels(files, X, save, load_both):
    data = load_both(save(gzip.compress(market_text(DATA.X.T)), "a.gz"), labels=files["NPZ"][1])
    np.testing.assert_array_equal(data.cells(), X[:, X.any(axis=0)])
    assert load_dataset(save(market_text(X.T), "dense.mtx"), labels=files["NPZ"][1]).n_rows == 120


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[: len(text) // 2], "cut short"),
        (lambda text: text.replace(b"120 300", b"100 300"), "damaged"),
        (lambda text: text.replace(b"coordinate", b"other"), "damaged"),
        (lambda text: text[:-1] + b"\0\n", "zero bytes"),
        (lambda text: text[:-1] + b",5\n", "commas"),
        (lambda text: market_text(DATA.X * 1j), "complex numbers"),
    ],
)
def test_a_bad_matrix_market_file(change, message, save):
    with pytest.raises(InputError, match=message):
        load_dataset(save(change(market_text(DATA.X)), "a.mtx"))


@pytest.mark.parametrize("end", ["", " ", "\r", "\n\n"])
def test_a_matrix_market_file_that_says_integer_loosely(end, save):
    text = "%%MatrixMarket matrix coordinate integer general\n% a, b\n2 2 2\n1 1 1.5\n2 2 2e+05" + end
    assert read_table(save(text, "a.mtx"), LoadOptions(), Progress()).numbers.tolist() == [[1.5, 0], [0, 2e5]]


@pytest.mark.parametrize("count", [0, 3, 301])
def test_names_that_do_not_fit_the_matrix(count, save):
    save("".join(f"G{n}\n" for n in range(count)), "features.tsv")
    with pytest.raises(InputError, match=rf"120 x 300, but 'features\.tsv' beside it has {count} names"):
        load_dataset(save(market_text(DATA.X), "matrix.mtx"))
