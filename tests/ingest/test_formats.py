import shutil
import zipfile

import h5py
import numpy as np
import pandas as pd
import pytest
import xlsxwriter
from scipy import sparse
from scipy.io import savemat

from fsdash.data.dataset import TEST, TRAIN, VALIDATION
from fsdash.data.samples import SAMPLES
from fsdash.errors import InputError
from fsdash.ingest.load import load_dataset


@pytest.fixture
def X(random):
    return random.normal(size=(30, 5)).astype(np.float32)


Y = np.arange(30) % 3
WORDS = np.array(["cat", "dog", "eel"])[Y]
NAMES = np.array(list("vwxyz"))


def assert_holds(data, X, classes=("cat", "dog", "eel")):
    np.testing.assert_allclose(data.X, X, rtol=1e-6)
    assert (data.y.tolist(), data.class_names) == (Y.tolist(), list(classes))


@pytest.mark.parametrize("name", SAMPLES)
def test_samples(name):
    data = load_dataset(f"sample:{name}")
    assert (data.name, data.image_shape) == (name, [8, 8] if name == "digits" else None)
    assert data.n_rows > 400


@pytest.mark.parametrize("writer", ["to_parquet", "to_feather", "to_excel"])
def test_frames(writer, plain, tmp_path, assert_reads_as):
    path = tmp_path / "table.xlsx"  # the content decides, not the name
    getattr(plain, writer)(path)
    assert_reads_as(path, plain)


def test_a_frame_keeps_its_index_types_and_long_ids(plain, random):
    frame = plain.assign(
        ward=pd.Categorical(random.integers(1, 4, 60)),
        smoker=random.random(60) > 0.5,
        visits=pd.array([None, *random.integers(0, 2, 59)], dtype="Int64"),
        patient=10**12 + np.arange(60) // 2,
        vector=list(random.normal(size=(60, 2))),
    ).set_axis([f"r{i}" for i in range(60)])
    before = frame.copy()
    data = load_dataset(frame)
    assert data.feature_names[4:] == ["ward", "smoker", "visits", "vector_1", "vector_2"]
    assert (data.categories["ward"], data.categories["smoker"]) == (["1", "2", "3"], ["False", "True"])
    assert (len(set(data.groups)), data.row_ids[3], np.isnan(data.X).sum()) == (30, "r3", 1)
    pd.testing.assert_frame_equal(frame, before)


def test_a_workbook_with_notes_a_title_and_merged_labels(X, tmp_path, read):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        book.add_worksheet("About").write_column(0, 0, ["Read me", "Some prose"])
        sheet = book.add_worksheet("Data")
        sheet.write(0, 0, "Measurements")
        sheet.write_row(2, 1, ["class", *NAMES])
        for row, values in enumerate(X):
            sheet.write_row(3 + row, 2, values)
        sheet.merge_range(3, 1, 17, 1, "a")
        sheet.merge_range(18, 1, 32, 1, "b")
        sheet.write_row(34, 2, [1.5, 2.5])
    reading = read(tmp_path / "book.xlsx")
    assert (reading.summary["sheets"], reading.summary["sheet"]) == (["About", "Data"], "Data")
    assert (reading.dataset.class_counts.tolist(), reading.dataset.excluded) == ([15, 15], {})
    np.testing.assert_allclose(reading.dataset.X, X, rtol=1e-6)
    assert read(tmp_path / "book.xlsx", sheet="about").problem
    with pytest.raises(InputError, match="Did you mean 'Data'"):
        read(tmp_path / "book.xlsx", sheet="Dta")


@pytest.mark.parametrize(
    "arrays",
    [
        lambda X: {"X": X, "y": WORDS},
        lambda X: {"arr_0": X, "arr_1": WORDS},
        lambda X: {"data": X.T, "labels": WORDS.astype("S")},
        lambda X: {"data": X, "target": Y, "target_names": WORDS[:3]},
        lambda X: {"x_train": X[:20], "y_train": WORDS[:20], "x_test": X[20:], "y_test": WORDS[20:]},
        lambda X: {"X": X, "y": WORDS, "media_thumbnails": np.zeros((30, 9, 9))},
    ],
)
def test_npz(arrays, X, tmp_path):
    np.savez(tmp_path / "a.npz", **arrays(X))
    data = load_dataset(tmp_path / "a.npz")
    assert_holds(data, X)
    assert data.notes == []


def test_npz_with_everything_an_extractor_writes(X, tmp_path):
    np.savez(
        tmp_path / "a.npz",
        X=X,
        y=WORDS,
        feature_names=["a", "a", "b", "a (2)", "y"],
        ids=[f"{i:03}" for i in range(30)],
        groups=np.arange(30) // 6,
        clips=[f"clip {i // 6} {i % 3}" for i in range(30)],
        blocks=["p", "p", "q", "q", "q"],
        split=np.repeat(["train", "val", "test"], [18, 6, 6]),
    )
    data = load_dataset(tmp_path / "a.npz")
    assert_holds(data, X)
    assert data.feature_names == ["a", "a (3)", "b", "a (2)", "y"]
    assert (data.row_ids[7], data.groups[7], data.clips[7], data.blocks[2]) == ("007", "1", "clip 1 1", "q")
    assert data.parts[[0, 18, 24]].tolist() == [TRAIN, VALIDATION, TEST]


def test_one_hot_labels_and_stacked_images(random, tmp_path):
    images = random.random((30, 4, 6))
    np.savez(tmp_path / "a.npz", images=images, Y=np.eye(3)[Y])
    data = load_dataset(tmp_path / "a.npz")
    assert_holds(data, images.reshape(30, 24), "012")
    assert data.image_shape == [4, 6]


def test_a_pickle_is_never_opened(X, tmp_path, read):
    np.savez(tmp_path / "a.npz", X=X, y=WORDS.astype(object))
    assert "astype(str)" in read(tmp_path / "a.npz").problem
    np.save(tmp_path / "a.npy", np.array([{}, {}]))
    with pytest.raises(InputError, match="never opens"):
        read(tmp_path / "a.npy")


def test_labels_of_the_wrong_length_are_explained(X, tmp_path, read):
    np.savez(tmp_path / "a.npz", X=np.c_[X, Y], y=Y[:-1])
    assert "29" in read(tmp_path / "a.npz").problem


@pytest.mark.parametrize("kind", ["dense", "sparse"])
def test_a_bare_matrix_takes_labels_by_position(kind, X, tmp_path):
    path = tmp_path / ("X.npy" if kind == "dense" else "X.npz")
    np.save(path, X) if kind == "dense" else sparse.save_npz(path, sparse.csr_array(X))
    np.save(tmp_path / "y.npy", WORDS)
    assert_holds(load_dataset(path, labels=tmp_path / "y.npy"), X)


@pytest.mark.parametrize(
    "variables",
    [
        lambda X: {"fea": X, "gnd": WORDS.astype(object)},
        lambda X: {"X": sparse.csc_array(X.astype(float)), "Y": WORDS},
        lambda X: {"study": {"data": X.T, "labels": WORDS.astype(object)}},
    ],
)
def test_matlab(variables, X, tmp_path):
    savemat(tmp_path / "a.mat", variables(X))
    assert_holds(load_dataset(tmp_path / "a.mat"), X)


def test_matlab_73_with_a_sparse_matrix_and_cells_of_text(X, tmp_path):
    with h5py.File(tmp_path / "a.mat", "w", userblock_size=512) as file:
        matrix, group = sparse.csc_array(X), file.create_group("X")
        group.attrs.update({"MATLAB_class": b"double", "MATLAB_sparse": 30})
        group.update(
            {"data": matrix.data, "ir": matrix.indices.astype("u8"), "jc": matrix.indptr.astype("u8")}
        )
        for word in WORDS[:3]:
            file[f"#refs#/{word}"] = np.array([[ord(letter)] for letter in word], dtype="u2")
            file[f"#refs#/{word}"].attrs["MATLAB_class"] = b"char"
        file.create_dataset("y", data=[[file[f"#refs#/{word}"].ref for word in WORDS]], dtype=h5py.ref_dtype)
        file["y"].attrs["MATLAB_class"] = b"cell"
    assert_holds(load_dataset(tmp_path / "a.mat"), X)


def test_hdf5_with_groups_for_the_parts(X, tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        for part, rows in (("train", slice(21)), ("test", slice(21, 30))):
            file[f"{part}/data"], file[f"{part}/labels"] = X[rows], WORDS[rows].astype("S")
    data = load_dataset(tmp_path / "a.h5")
    assert_holds(data, X)
    assert (data.parts == TEST).sum() == 9


def test_hdf5_as_pandas_stores_numbers(X, tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_group("df").attrs["pandas_type"] = b"frame"
        file["df"].update({"axis0": [b"class", *NAMES.astype("S")], "axis1": np.arange(30)})
        file["df"].update({"block0_items": NAMES.astype("S"), "block0_values": X})
        file["df"].update({"block1_items": [b"class"], "block1_values": Y[:, None]})
    assert_holds(load_dataset(tmp_path / "a.h5"), X, "012")


def test_hdf5_does_not_follow_links_to_other_files(X, tmp_path, read):
    with h5py.File(tmp_path / "other.h5", "w") as other, h5py.File(tmp_path / "a.h5", "w") as file:
        other["X"] = X
        file["X"] = h5py.ExternalLink(tmp_path / "other.h5", "X")
    with pytest.raises(InputError, match="another file"):
        read(tmp_path / "a.h5")


def test_anndata_with_a_sparse_matrix_and_donors(X, tmp_path):
    with h5py.File(tmp_path / "a.h5ad", "w") as file:
        matrix = sparse.csr_array(X)
        file.create_group("X").update({key: getattr(matrix, key) for key in ("data", "indices", "indptr")})
        file["X"].attrs.update({"encoding-type": "csr_matrix", "shape": X.shape})
        file["var/_index"], file["obs/_index"] = NAMES.astype("S"), [f"cell{i}".encode() for i in range(30)]
        file["obs/cell_type/codes"], file["obs/cell_type/categories"] = Y, WORDS[:3].astype("S")
        file["obs/donor"], file["obs/depth"] = np.arange(30) // 6, X[:, 0] + 1
        file["var"].attrs["_index"] = file["obs"].attrs["_index"] = "_index"
        file["obs"].attrs["column-order"] = ["cell_type", "donor", "depth"]
    data = load_dataset(tmp_path / "a.h5ad")
    assert_holds(data, X)
    assert (data.feature_names, data.group, data.row_ids[0]) == (list(NAMES), "donor", "cell0")
    assert load_dataset(tmp_path / "a.h5ad", roles={"depth": "feature"}).feature_names[-1] == "depth"


ARFF = """% A comment
@RELATION test
@attribute 'body mass' REAL
@attribute grade {1, 2,
  3}
@attribute "home" {'Paris, TX', "O'Fallon", none}
@attribute class{yes,no}
@data
"""


def test_arff_dense_and_sparse_rows(save):
    rows = "1.5, 3, 'Paris, TX', yes\n?,2,'O\\'Fallon',no, {2}\n% skip\n"
    rows += '{0 2.5, 2 "O\'Fallon"}\n{1 2,2 none,3 no}\n'
    data = load_dataset(save(ARFF + rows * 2 + "{}\n4,1,none,no\n"))
    assert data.categories == {"grade": ["1", "2", "3"], "home": ["O'Fallon", "Paris, TX", "none"]}
    np.testing.assert_array_equal(data.X[:4], [[1.5, 2, 1], [np.nan, 1, 0], [2.5, 0, 0], [0, 1, 2]])
    assert [data.class_names[code] for code in data.y[:4]] == ["yes", "no", "yes", "no"]


@pytest.mark.parametrize("row", ["1,2,none", "1,2,none,yes,5", "{9 1}", "{0 1", "{x 1}"])
def test_a_bad_arff_row_is_named(row, save, read):
    with pytest.raises(InputError, match="Line 9"):
        read(save(ARFF + row))


def test_libsvm_with_a_narrower_test_file(save):
    train = save("".join(f"{i % 2 * 2 - 1:+} 1:{i % 5}.5 {2 + i % 3}:1 # note\n" for i in range(12)), "train")
    data = load_dataset(train, test=save("+1 2:7\n-1 1:3\n", "test"))
    assert (data.feature_names[-1], data.class_names) == ("feature 4", ["-1", "1"])
    assert data.X[[0, -2]].tolist() == [[0.5, 1, 0, 0], [0, 7, 0, 0]]


@pytest.mark.parametrize(
    "header",
    ["kind\tsize\tgrade\tnote\nd\tc\t1 2 3\tc\nclass\t\t\tmeta\n", "cD#kind\tsize\tD#grade\tmC#note\n"],
)
def test_orange(header, X, save):
    rows = "".join(
        f"{word}\t{x[0]}\t{1 + i // 10}\t{x[1]}\n" for i, (word, x) in enumerate(zip(WORDS, X, strict=True))
    )
    data = load_dataset(save(header + rows, "a.tab"))
    assert (data.label, data.feature_names, list(data.categories)) == ("kind", ["size", "grade"], ["grade"])
    assert data.n_rows == 30


def test_geo_sorts_characteristics_by_key(X, save):
    def line(tag, cells):
        return "\t".join([tag, *(f'"{cell}"' for cell in cells)]) + "\n"

    ages, states = [f"age: {20 + i}" for i in range(30)], [f"disease: {word}" for word in WORDS]
    ages[0], states[0] = states[0], ""
    content = '!Series_title\t"A study"\n\n' + line("!Sample_characteristics_ch1", ["tissue: liver"] * 30)
    content += line("!Sample_characteristics_ch1", ages) + line("!Sample_characteristics_ch1", states)
    content += "!series_matrix_table_begin\n" + line('"ID_REF"', [f"GSM{i}" for i in range(30)])
    content += "".join(line(str(probe + 1000), values) for probe, values in enumerate(X.T))
    data = load_dataset(save(content + "!series_matrix_table_end\n"))
    assert_holds(data, X)
    assert (data.label, data.feature_names[0], set(data.excluded)) == ("disease", "1000", {"sample", "age"})


def test_dense_trajectories(random, tmp_path):
    (folder := tmp_path / "kth").mkdir()
    for person in range(1, 5):
        for action in ("boxing", "walking"):
            rows = random.random((3, 436))
            np.savetxt(
                folder / f"person{person:02}_{action}_d1_uncomp.txt", rows, delimiter="\t", newline="\t\n"
            )
    (folder / "person05_boxing_d1_uncomp.txt").touch()
    data = load_dataset(shutil.make_archive(tmp_path / "kth", "zip", folder))
    assert (data.X.shape, data.class_names) == ((24, 426), ["boxing", "walking"])
    assert (len(set(data.groups)), len(set(data.clips))) == (4, 8)
    assert [data.blocks.count(name) for name in ("trajectory", "HOG", "HOF", "MBHx")] == [30, 96, 108, 96]
    np.testing.assert_allclose(data.X[-3:], rows[:, 10:], rtol=1e-6)
    assert "person05" in data.notes[-1]
    assert (data.feature_names[0], data.feature_names[30]) == ("trajectory_t01_dx", "HOG_t1_x1_y1_right")


def test_trajectory_files_with_weizmann_names(random, tmp_path):
    for name in ("daria_run", "daria_walk", "eli_run", "eli_walk", "lena_run1", "lena_run2", "lena_walk1"):
        np.savetxt(tmp_path / f"{name}.avi.txt", random.random((3, 436)))
    data = load_dataset(tmp_path)
    assert (data.class_names, sorted(set(data.groups))) == (["run", "walk"], ["daria", "eli", "lena"])


def test_vehiclex(X, tmp_path):
    items = []
    for row, part in enumerate(np.repeat(["a/train", "a/val", "a/test"], [18, 6, 6])):
        (tmp_path / part).mkdir(parents=True, exist_ok=True)
        np.save(tmp_path / part / f"{row:05}_c1.npy", X[row][None])
        items.append(
            f'<Item imageName="{row:05}_c1.jpg" typeID="{Y[row]}" colorID="{row % 2}" vehicleID="{row}"/>'
        )
    document = f'<?xml version="1.0" encoding="gb2312"?><All><Items>{"".join(items[::-1])}</Items></All>'
    (tmp_path / "a/finegrained_label.xml").write_text(document)
    data = load_dataset(tmp_path / "a")
    order = np.argsort(data.row_ids)
    np.testing.assert_array_equal(data.X[order], X)
    assert (data.y[order].tolist(), np.bincount(data.parts).tolist()) == (Y.tolist(), [18, 6, 6])
    assert load_dataset(tmp_path / "a", label="colorID").n_classes == 2


def test_a_folder_of_tables_offers_them_as_sheets(plain, save, read):
    save(plain[:30], "all/small.csv")
    folder = save(plain, "all/large.csv").parent
    assert read(folder).summary["sheets"] == ["large.csv", "small.csv"]
    assert (load_dataset(folder).n_rows, load_dataset(folder, sheet="small.csv").n_rows) == (60, 30)


def test_an_open_document_sheet(X, tmp_path):
    def row(word, values):
        cells = "".join(f'<table:table-cell office:value-type="float" office:value="{x}"/>' for x in values)
        cells += f'<table:table-cell office:value-type="string"><text:p>{word}</text:p></table:table-cell>'
        return f"<table:table-row>{cells}</table:table-row>"

    with zipfile.ZipFile(tmp_path / "a.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr(
            "content.xml", f'<table:table table:name="a">{"".join(map(row, WORDS, X))}</table:table>'
        )
    assert_holds(load_dataset(tmp_path / "a.ods"), X)


def test_a_tar_archive(plain, save, tmp_path, assert_reads_as):
    assert_reads_as(shutil.make_archive(tmp_path / "a", "gztar", save(plain, "in/table.csv").parent), plain)


def test_a_folder_of_images_points_to_extraction(save, read):
    with pytest.raises(InputError, match="fsdash extract"):
        read(save(b"x", "images/cats/1.png").parent.parent)
