import numpy as np
import pytest

from fsdash.data.preparation import Preparation

NAN = np.nan
#                 number, constant in training, three levels, two levels
X = np.array([[1, 7, 0, 0], [2, 7, 1, 1], [NAN, 7, 2, 0], [3, 7, NAN, 1], [1e9, 8, 3, 0]], dtype=np.float32)
TRAIN = np.arange(4)


@pytest.fixture
def preparation():
    return Preparation.fit(X, np.array([False, False, True, True]), TRAIN)


def test_only_training_rows_shape_it(preparation):
    assert preparation.source.tolist() == [0, 2, 2, 2, 3]
    assert preparation.mean[0] == 2


def test_a_gap_is_the_training_mean_and_a_wild_value_is_bounded(preparation):
    assert preparation.transform(X)[:, 0] == pytest.approx([-1.2247, 0, 0, 1.2247, 10], abs=1e-3)


def test_a_category_varies_as_much_as_one_number(preparation):
    assert preparation.transform(X, np.arange(3))[:, 1:4].var(axis=0).sum() == pytest.approx(1)


def test_a_subset_comes_in_the_order_asked_for(preparation):
    assert np.array_equal(preparation.only([3, 2]).transform(X), preparation.transform(X)[:, [4, 1, 2, 3]])


def test_a_large_offset_does_not_swamp_the_spread():
    column = (1e6 + np.random.default_rng(0).normal(size=(5000, 1))).astype(np.float32)
    prepared = Preparation.fit(column, np.array([False]), np.arange(5000)).transform(column)
    assert prepared.std() == pytest.approx(1, abs=0.01)
