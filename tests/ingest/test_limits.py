import gzip
import io
import tracemalloc
import zipfile

import h5py
import numpy as np
import pytest
import xlsxwriter
from numpy.lib import format as npy
from scipy import sparse
from scipy.io import savemat

from fsdash.errors import InputError
from fsdash.ingest import limits
from fsdash.ingest.load import load_dataset
from fsdash.ingest.readers import delimited


def npy_header(shape):
    buffer = io.BytesIO()
    npy.write_array_header_1_0(buffer, {"descr": "<f4", "fortran_order": False, "shape": shape})
    return buffer.getvalue()


def huge_npz(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("X.npy", npy_header((10**6, 10**6)))


def huge_sparse_npz(path):
    with path.open("wb") as file:
        sparse.save_npz(file, sparse.coo_array((10**8, 10**6)))


def huge_hdf5(path):
    with h5py.File(path, "w") as file:
        file.create_dataset("X", (10**6, 10**6), "f4", chunks=(100, 100))


def huge_workbook(path):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.write("A1", 1)
        sheet.write("XFD1048576", 1)


HUGE = {
    "npy": lambda path: path.write_bytes(npy_header((10**9, 10**3))),
    "npz": huge_npz,
    "sparse npz": huge_sparse_npz,
    "hdf5": huge_hdf5,
    "workbook": huge_workbook,
    "matlab": lambda path: savemat(path, {"X": sparse.csc_array((10**9, 1000))}, appendmat=False),
    "matrix market": lambda path: path.write_text(
        "%%MatrixMarket matrix coordinate real general\n900000 900000 5000000000\n1 1 1\n"
    ),
    "libsvm": lambda path: path.write_text("1 1:1\n-1 2000000000:1\n"),
}


@pytest.mark.parametrize("kind", HUGE)
def test_a_small_file_that_declares_a_huge_shape(kind, tmp_path):
    HUGE[kind](tmp_path / "huge")
    with pytest.raises(InputError, match="over the limit"):
        load_dataset(tmp_path / "huge")


@pytest.mark.parametrize("packing", ["gzip", "zip"])
def test_an_archive_that_swells(packing, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "ALWAYS_UNPACKED_BYTES", 10**5)
    path, content = tmp_path / "small", b"0,0\n" * 10**6
    path.write_bytes(gzip.compress(content))
    if packing == "zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("a.csv", content)
    with pytest.raises(InputError, match="unpacks to"):
        load_dataset(path)


@pytest.mark.parametrize(("limit", "value"), [("BYTES", 99), ("ROWS", 50), ("COLUMNS", 4), ("CELLS", 200)])
def test_each_limit(limit, value, plain, save, monkeypatch):
    monkeypatch.setattr(limits, f"MAX_{limit}", value)
    with pytest.raises(InputError, match="over the limit"):
        load_dataset(save(plain))


def test_the_stated_sizes_fit_the_limits_but_not_a_small_memory(monkeypatch):
    for shape in ((500_000, 426), (76_000, 2048), (200, 60_000)):
        monkeypatch.setattr(limits, "free_memory", lambda: 2e9)
        limits.check_shape(*shape)
        monkeypatch.setattr(limits, "free_memory", lambda: 5e7)
        with pytest.raises(InputError, match="of memory"):
            limits.check_shape(*shape)


def test_a_large_matrix_is_held_at_most_twice(random, tmp_path):
    X = random.random((60_000, 426), dtype=np.float32)
    X[:, 0] = 0
    np.savez(tmp_path / "a.npz", X=X, y=np.arange(len(X)) % 3)
    tracemalloc.start()
    load_dataset(tmp_path / "a.npz")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2.3 * X.nbytes


def test_rows_just_past_the_limit_are_refused_before_they_are_parsed(save, monkeypatch):
    for module in (limits, delimited):
        monkeypatch.setattr(module, "MAX_ROWS", 1000)
    # The first lines are the longest, so an estimate from them is too low.
    text = "a,label\n" + "0.123456,p\n0.123456,q\n" * 150 + "1,q\n" * 700
    assert load_dataset(save(text)).n_rows == 1000
    monkeypatch.setattr(delimited, "_read_chunks", None)
    with pytest.raises(InputError, match="1,002 rows"):
        load_dataset(save(text + "1,q\n" * 2))


def test_a_size_just_past_the_limit_reads_as_larger():
    with pytest.raises(InputError, match="16,000,000,001 bytes, over the limit of 16,000,000,000 bytes"):
        limits.check_bytes(limits.MAX_BYTES + 1)
