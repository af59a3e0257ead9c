import io
import json
import zipfile

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from scipy import sparse

from fsdash.errors import FsdashError, InputError
from fsdash.ingest import limits
from fsdash.study import steps
from fsdash.study.archive import import_study, unpacked_size, write_archive
from fsdash.study.loading import media_file
from fsdash.study.storage.store import Store, folder_size, read_tree, write_tree
from fsdash.study.study import Study
from tests.report import awkward


@pytest.fixture(scope="module")
def packed(study):
    write_archive(study, file := io.BytesIO())
    return file.getvalue()


@pytest.fixture
def members(packed):
    with zipfile.ZipFile(io.BytesIO(packed)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(members, method=zipfile.ZIP_STORED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file


def named(members, start, end=".npz"):
    return next(name for name in members if name.startswith(start) and name.endswith(end))


def change_tree(members, start, change, tmp_path):
    name, path = named(members, start), tmp_path / "tree"
    path.write_bytes(members[name])
    change(tree := read_tree(path))
    write_tree(path, tree)
    members[name] = path.read_bytes()


def change_record(members, change):
    change(record := json.loads(members["study.json"]))
    members["study.json"] = json.dumps(record)


def header(shape, descr="<f4"):
    fields = {"descr": descr, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(file := io.BytesIO(), fields)
    return file.getvalue()


def assert_refused(file, tmp_path, reason):
    with pytest.raises(FsdashError, match=reason):
        import_study(file, tmp_path / "library" / "new")
    assert not list(tmp_path.glob("library/*"))


def test_a_study_comes_back_with_its_data_and_results(study, packed, tmp_path):
    imported = import_study(io.BytesIO(packed), tmp_path / "new")
    assert imported.dataset.hash == study.dataset.hash
    assert (imported.settings, imported.record.tested) == (study.settings, study.record.tested)
    assert [each.has(step) for each, step in steps.shown(imported)] == [
        each.has(step) for each, step in steps.shown(study)
    ]
    assert (imported.select(), imported.finding()) == (study.select(), study.finding())
    assert folder_size(imported.folder) <= unpacked_size(io.BytesIO(packed)) + 1000

    write_archive(imported, again := io.BytesIO())
    second = import_study(again, tmp_path / "second")
    assert second.has(steps.COMPARISON)
    assert len(second.configure(k=8).select()) == second.compare().k == 8


def test_the_file_holds_no_path_and_no_cell_that_was_set_aside(study, members):
    everything = b"".join(members.values())
    assert str(study.folder.parent).encode() not in everything
    assert b"private 1" not in everything


def test_an_import_cannot_name_a_file_a_model_or_a_sample(members, tmp_path):
    def plant(record):
        record["source"] |= {"path": "sample:digits", "extraction_key": "../x"}
        record["source"]["extraction"] = {"kind": "images", "model": "some/model"}
        record["source"]["options"] |= {"labels": str(tmp_path / "a.csv"), "test": str(tmp_path / "b.csv")}

    change_record(members, plant)
    imported = import_study(zipped(members), tmp_path / "new")
    source = imported.source
    assert (source.path, source.extraction, media_file(source, imported.store)) == (None, None, None)
    assert (source.options["labels"], source.options["test"]) == (None, None)
    (tmp_path / "shared" / "results").mkdir(parents=True)
    Study(imported.folder, imported.record, Store(tmp_path / "shared")).variant(k=8).run(steps.PREDICTOR)
    assert folder_size(tmp_path / "shared") == 0


def test_imported_results_never_answer_for_the_same_data_loaded_afresh(study, packed, tmp_path):
    imported = import_study(io.BytesIO(packed), tmp_path / "new")
    imported.change_source(study.source)
    assert imported.load().hash == study.dataset.hash
    assert not imported.has(steps.RANKING)


def test_results_from_a_gpu_open_on_a_machine_without_one(study, tmp_path):
    on_gpu = study.variant(device="cuda:3")
    study.store.write(on_gpu.name_of(steps.RANKING), study.rank())
    write_archive(on_gpu, file := io.BytesIO())
    imported = import_study(file, tmp_path / "new")
    assert imported.settings.device == "auto" and imported.has(steps.RANKING)


@pytest.mark.parametrize("name", ["../out.txt", "/out.txt", "results/../../x.npz", "data\\x.npy", "run.py"])
def test_a_foreign_member_is_refused(name, members, tmp_path):
    assert_refused(zipped(members | {name: b"x"}), tmp_path, "it holds")


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda record: record.update(format=99), "Upgrade fsdash"),
        (lambda record: record["source"].update(key="../../x"), "a key"),
        (lambda record: record["settings"]["baseline"].update(width=10**9), "Width must be"),
        (lambda record: record.update(tested=[{}]), "damaged"),
        (lambda record: record.update(name="\ud800"), "damaged"),
        (lambda record: record["settings"].update(pinned=["\ud800"]), "damaged"),
        (lambda record: record.pop("source"), "damaged"),
    ],
)
def test_a_wrong_record_is_refused(change, reason, members, tmp_path):
    change_record(members, change)
    assert_refused(zipped(members), tmp_path, reason)


@pytest.mark.parametrize(
    ("start", "changes"),
    [
        ("results/load", {"dataset": "../../x"}),
        ("results/load", {"file_hash": "0\nimport os"}),
        ("data/", {"y": np.full(90, 7)}),
        ("data/", {"feature_names": ["a"]}),
        ("data/", {"categories": {awkward.CATEGORY: ["only"]}}),
        ("data/", {"image_shape": [10**6, 10**6]}),
        ("data/", {"image_shape": [2, 2]}),
        ("data/", {"blocks": ["a"]}),
        ("data/", {"notes": [{"a": 1}]}),
        ("results/ranking", {"scores": np.zeros(3)}),
        ("results/ranking", {"scores": np.full(10, np.nan)}),
        ("results/ranking", {"surprise": 1}),
        ("results/curve", {"ks": [10**9]}),
        ("results/curve", {"measure": "<b>"}),
        ("results/comparison", {"selected": [99]}),
        ("results/comparison", {"k": "<script>"}),
        ("results/comparison", {"arms": {"all": {}}}),
        ("results/baseline", {"activation": "eval"}),
        ("results/model", {"features": [-1]}),
        ("results/model", {"model": {"model": "network", "arrays": {}, "weights": 1, "seconds_an_epoch": 1}}),
        ("results/stability", {"places": np.zeros((2, 3), int)}),
        ("results/embedding_top", {"rows": np.arange(90) + 1}),
        ("results/control", {"shuffled": []}),
    ],
)
def test_contents_that_disagree_are_refused(start, changes, members, tmp_path):
    change_tree(members, start, lambda tree: tree.update(changes), tmp_path)
    assert_refused(zipped(members), tmp_path, "damaged")


@pytest.mark.parametrize(
    "array",
    [header((10**6, 10**6)), header((10**15, 0)), header((10**15,), "<U0"), header((1,), "|O") + b"12345678"],
    ids=["huge", "huge and empty", "no width", "objects"],
)
def test_an_array_header_that_lies_is_refused(array, members, tmp_path):
    assert_refused(zipped(members | {named(members, "data/", ".npy"): array}), tmp_path, "an array")
    inner = zipped({"json.npy": header((2,), "|u1") + b"{}", "a0.npy": array}).getvalue()
    assert_refused(zipped(members | {named(members, "results/ranking"): inner}), tmp_path, "an array")


def test_bombs_are_refused(members, tmp_path):
    ranking = named(members, "results/ranking")
    np.savez_compressed(packed := io.BytesIO(), json=np.zeros(10**6, np.uint8))
    assert_refused(zipped(members | {ranking: packed.getvalue()}), tmp_path, "compressed")

    text = np.frombuffer(json.dumps([{"$array": [0]}] * 1000).encode(), np.uint8)
    np.savez(repeated := io.BytesIO(), json=text, a0=np.zeros(1000))
    assert_refused(zipped(members | {ranking: repeated.getvalue()}), tmp_path, "used twice")

    assert_refused(zipped(members | {"study.json": b"[" * 10**5}), tmp_path, "damaged")
    assert_refused(zipped(members, zipfile.ZIP_BZIP2), tmp_path, "compression")

    with zipfile.ZipFile(declared := zipped(members), "a") as archive:
        archive.writestr(f"results/model-{'0' * 24}.npz", b"")
        archive.infolist()[-1].file_size = 10**9
    assert_refused(declared, tmp_path, "unpacks to")


def test_other_files_and_missing_data_are_refused(packed, members, tmp_path):
    assert_refused(io.BytesIO(b"a,b\n1,2\n"), tmp_path, "not a study file")
    assert_refused(io.BytesIO(packed[: len(packed) // 2]), tmp_path, "not a study file")
    assert_refused(tmp_path / "absent.fsdash", tmp_path, "Check the path")
    del members[named(members, "data/", ".npy")]
    assert_refused(zipped(members), tmp_path, "damaged")


def test_an_existing_folder_is_left_alone(packed, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="exists already"):
        import_study(io.BytesIO(packed), tmp_path)
    assert (tmp_path / "notes.txt").read_text() == "mine"


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.data())
def test_any_flipped_byte_gives_a_message_or_the_same_study(study, packed, tmp_path, data):
    damaged = bytearray(packed)
    # The directory, at the end, is where a flip escapes the checksums.
    damaged[-data.draw(st.integers(1, 2500) | st.integers(1, len(packed)))] ^= data.draw(st.integers(1, 255))
    try:
        imported = import_study(io.BytesIO(damaged), tmp_path / "new")
    except FsdashError:
        assert not (tmp_path / "new").exists()
    else:
        assert imported.dataset.hash == study.dataset.hash
        imported.delete()


@pytest.fixture
def sparse_study(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MOST_DENSIFIED_CELLS", 100)
    X = sparse.random_array((60, 40), density=0.2, rng=0, format="csr")
    X.data = np.exp(8 * X.data)
    np.savez(
        tmp_path / "a.npz",
        data=X.data,
        indices=X.indices,
        indptr=X.indptr,
        shape=X.shape,
        y=np.arange(60) % 2,
    )
    study = Study.create(tmp_path / "a.npz", tmp_path / "study", log=True)
    assert study.load().is_sparse and study.dataset.unlogged is not None
    write_archive(study, file := io.BytesIO())
    with zipfile.ZipFile(file) as archive:
        return study, {name: archive.read(name) for name in archive.namelist()}


def test_a_sparse_study_comes_back(sparse_study, tmp_path):
    study, members = sparse_study
    imported = import_study(zipped(members), tmp_path / "new").dataset
    assert imported.is_sparse and imported.hash == study.dataset.hash


@pytest.mark.parametrize(
    ("end", "change", "reason"),
    [
        (".columns", None, "columns are missing"),
        (".columns", lambda columns: columns + 1, "outside its columns"),
        (".columns", lambda columns: columns - 1, "outside its columns"),
        (".columns", lambda columns: columns[::-1], "out of order"),
        (".columns", lambda columns: columns[1:], "do not match their columns"),
        (".columns", lambda columns: columns / 1, "not indices"),
        (".npy", lambda values: values * 0, "or zero"),
        (".npy", lambda values: values * np.inf, "infinite"),
        ("row_starts", lambda starts: starts[::-1], "rows do not match"),
        ("row_starts", lambda starts: starts[[0, 2, 1, *range(3, 61)]], "rows do not match"),
        ("row_starts", lambda starts: starts[1:], "rows do not match"),
        ("unlogged", lambda values: values[1:], "before the logarithm"),
    ],
)
def test_a_damaged_sparse_matrix_is_refused(end, change, reason, sparse_study, tmp_path):
    members = sparse_study[1]
    if not end.startswith("."):
        change_tree(members, "data/", lambda tree: tree.update({end: change(tree[end])}), tmp_path)
    elif (content := members.pop(name := named(members, "data/", end))) and change:
        np.save(file := io.BytesIO(), change(np.load(io.BytesIO(content))))
        members[name] = file.getvalue()
    assert_refused(zipped(members), tmp_path, reason)
