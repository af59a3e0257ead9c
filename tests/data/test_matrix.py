from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

from fsdash.data.dataset import Dataset
from fsdash.data.matrix import cells
from fsdash.study.storage.store import Store

PLACES = [slice(None), slice(1, 3), np.array([4, 0, 0, 2]), [3], [], (1, 2)]


@pytest.fixture
def dense():
    X = np.random.default_rng(0).poisson(0.5, (12, 6)).astype(np.float32)
    X[2, 1] = np.nan
    return Dataset(X, np.arange(12) % 2, list("abcdef"), ["no", "yes"])


def test_both_forms_give_the_same_cells(dense):
    kept = replace(dense, X=sparse.csc_matrix(dense.X))
    assert kept.is_sparse and not dense.is_sparse
    for rows in PLACES:
        for features in PLACES:
            expected = dense.X[_listed(rows, 12)][:, _listed(features, 6)]
            for dataset in (dense, kept):
                np.testing.assert_array_equal(dataset.cells(rows, features), expected, strict=True)
    np.testing.assert_array_equal(kept.source_values([5, 1]), dense.source_values([5, 1]))


def _listed(places, count):
    return list(range(count)[places] if isinstance(places, slice) else places)


def test_a_sparse_matrix_is_made_canonical_and_the_given_one_is_left_alone():
    given = sparse.csr_array(([1, 2, 0, 4], [1, 1, 0, 0], [0, 3, 4]), shape=(2, 2))
    dataset = Dataset(given, np.array([0, 1]), ["a", "b"], ["no", "yes"])
    assert dataset.X.data.tolist() == [3, 4] and dataset.X.dtype == np.float32
    assert not dataset.X.data.flags.writeable
    assert given.data.tolist() == [1, 2, 0, 4] and given.data.flags.writeable
    assert dataset.hash == replace(dataset, X=sparse.coo_array([[0, 3], [4, 0]])).hash
    assert dataset.hash != replace(dataset, X=sparse.coo_array([[3, 0], [4, 0]])).hash


def test_a_sparse_data_set_comes_back_from_the_store(dense, tmp_path):
    dataset, store = replace(dense, X=sparse.csr_array(dense.X)), Store(tmp_path)
    store.create()
    stored = store.read_dataset(store.write_dataset(dataset))
    assert stored.is_sparse and stored.hash == dataset.hash
    np.testing.assert_array_equal(stored.cells(), dense.X)


def test_a_few_columns_of_long_rows_are_found_by_search():
    X = sparse.random_array((40, 2000), density=0.3, rng=0).toarray()
    X[[0, 7, 39]] = 0
    for columns in ([0], [1999, 3, 3], slice(5, 7)):
        np.testing.assert_array_equal(cells(sparse.csr_array(X), columns=columns), X[:, columns], strict=True)
    np.testing.assert_array_equal(cells(sparse.csr_array(X), [8, 7, 2], [4]), X[[8, 7, 2], 4:5])
