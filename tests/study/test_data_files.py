"""The stored matrix, which other processes may have mapped."""

import weakref

import numpy as np
import pandas as pd

from fsdash.data.dataset import Dataset
from fsdash.ingest.load import load_dataset
from fsdash.study.storage.dataset_checks import check_dataset
from fsdash.study.storage.file_checks import check_matrix_file
from fsdash.study.storage.store import Store


def stored(tmp_path):
    dataset = Dataset(
        np.random.default_rng(0).normal(size=(12, 2)), np.arange(12) % 2, ["a", "b"], ["p", "q"]
    )
    store = Store(tmp_path / "study")
    store.create()
    return store, dataset, store.write_dataset(dataset)


def test_a_data_file_is_written_again_only_if_damaged(tmp_path):
    store, dataset, key = stored(tmp_path)
    path = store.data_path(key, ".npy")
    before = path.stat()
    assert store.write_dataset(dataset) == key
    assert (path.stat().st_ino, path.stat().st_mtime_ns) == (before.st_ino, before.st_mtime_ns)
    store.delete()
    store, dataset, key = stored(tmp_path)
    path.write_bytes(path.read_bytes()[:-8] + bytes(8))
    store.write_dataset(dataset)
    np.testing.assert_array_equal(store.read_dataset(key).X, dataset.X)


def test_deleting_releases_the_matrix(tmp_path):
    store, _, key = stored(tmp_path)
    mapped = weakref.ref(store.read_dataset(key))
    store.delete()
    assert mapped() is None


def test_float64_codes_and_unlogged_values_are_stored_and_pass_the_import_checks(tmp_path):
    values = np.exp(np.random.default_rng(0).normal(2, 3, size=60))
    frame = pd.DataFrame({"a": values, "b": [1, 2, 3, -99] * 15, "label": ["p", "q", "q"] * 20})
    store = stored(tmp_path)[0]
    key = store.write_dataset(load_dataset(frame, log=True))
    check_matrix_file(store.data_path(key, ".npy"))
    check_dataset(store.data_path(key, ".npy"), store.data_path(key, ".npz"))
    dataset = store.read_dataset(key)
    assert (dataset.missing_codes, dataset.logged) == ({"b": [-99]}, ["a"])
    np.testing.assert_array_equal(dataset.source_values([0])[0], values)
