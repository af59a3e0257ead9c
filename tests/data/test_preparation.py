import numpy as np
import pytest

from fsdash.data.preparation import NUMERIC, PRESENT, Preparation, PreparationSettings
from tests.generated import dataset

NAN = np.nan
#                 number, constant in training, three levels, two levels
X = np.array([[1, 7, 0, 0], [2, 7, 1, 1], [NAN, 7, 2, 0], [3, 7, NAN, 1], [1e9, 8, 3, 0]], dtype=np.float32)
TRAIN = np.arange(4)


def fitted(X, y=None, robust=True, rows=None, **more):
    data = dataset(X, np.arange(len(X)) % 2 if y is None else y, **more)
    return Preparation.fit(
        data,
        np.arange(len(X)) if rows is None else rows,
        PreparationSettings("robust" if robust else "plain"),
    )


def prepared(X, y=None, robust=True):
    return fitted(X, y, robust).transform(X.astype(np.float32))


@pytest.fixture
def preparation():
    return fitted(X, rows=TRAIN, categories={"x2": list("abcd"), "x3": list("ab")})


@pytest.fixture
def shifted():
    y = np.arange(400) % 2
    return np.random.default_rng(0).normal(size=(400, 1)) + 1.5 * y[:, None], y


def test_only_training_rows_shape_it(preparation):
    assert preparation.source.tolist() == [0, 2, 2, 2, 3]
    assert preparation.mean[0] == 2


def test_a_missing_value_is_the_training_mean_and_a_wild_value_is_bounded(preparation):
    assert preparation.transform(X)[:, 0] == pytest.approx([-1.2247, 0, 0, 1.2247, 10], abs=1e-3)


def test_a_category_varies_as_much_as_one_number(preparation):
    assert preparation.transform(X, np.arange(3))[:, 1:4].var(axis=0).sum() == pytest.approx(1)


def test_a_subset_comes_in_the_order_asked_for(preparation):
    assert np.array_equal(preparation.only([3, 2]).transform(X), preparation.transform(X)[:, [4, 1, 2, 3]])


def test_a_large_offset_does_not_swamp_the_spread():
    column = (1e6 + np.random.default_rng(0).normal(size=(5000, 1))).astype(np.float32)
    prepared = fitted(column).transform(column)
    assert prepared.std() == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda x: np.where(np.arange(400)[:, None] == 7, 999_999, x),
        lambda x: np.where(np.arange(400)[:, None] % 33 == 0, -999, x),
        lambda x: 1e5 * np.exp(3 * x),
        lambda x: np.where(np.arange(400)[:, None] == 7, 3e38, x),
    ],
    ids=["one wild cell", "3% of a code", "raw intensities", "the largest float"],
)
def test_extreme_values_do_not_hide_an_effect(spoil, shifted):
    clean, y = shifted
    inputs = prepared(spoil(clean), y)
    assert np.corrcoef(inputs[:, 0], y)[0, 1] > 0.8 * np.corrcoef(clean[:, 0], y)[0, 1]
    assert (inputs.mean(), inputs.std()) == pytest.approx((0, 1), abs=1e-3)
    assert np.corrcoef(prepared(spoil(clean), y, robust=False)[:, 0], y)[0, 1] < 0.2


def test_clean_columns_are_plainly_standardised():
    random = np.random.default_rng(0)
    X = np.column_stack(
        [random.normal(50, 9, 3000), random.random(3000) < 0.01, random.integers(5, size=3000)]
    )
    np.testing.assert_allclose(prepared(X), (X - X.mean(axis=0)) / X.std(axis=0), atol=1e-3)


def test_a_rare_class_keeps_its_extreme_values():
    X = np.random.default_rng(0).normal(size=(20_000, 1))
    X[:10] += 1000
    assert prepared(X)[:10].min() > 10


def test_missing_values_get_an_input_only_where_they_follow_the_label(shifted):
    X, y = np.tile(shifted[0], 3), shifted[1]
    X[(y == 1) & (np.arange(400) < 200), 0] = X[:100, 1] = NAN
    X[:, 2] = np.where(np.arange(400) < 50, 1, NAN)
    preparation = fitted(X, y)
    assert list(zip(preparation.source, preparation.level, strict=True)) == [
        (0, NUMERIC),
        (0, PRESENT),
        (1, NUMERIC),
        (2, PRESENT),
    ]
    present = ~np.isnan(X[:, 0])
    np.testing.assert_allclose(
        preparation.transform(X)[:, 1], (present - present.mean()) / present.std(), atol=1e-5
    )


def test_values_below_detection_become_the_lowest_and_sparse_columns_can_be_left_out(shifted):
    x, y = shifted
    X = np.column_stack([np.where(x < 0, NAN, x), np.where(np.arange(400)[:, None] < 300, NAN, x)]).astype(
        np.float32
    )
    settings = PreparationSettings("plain", "lowest", most_missing=0.5)
    inputs = Preparation.fit(dataset(X, y), np.arange(400), settings).transform(X)
    filled = np.nan_to_num(X[:, :1], nan=np.nanquantile(X[:, 0], 0.01, method="lower"))
    np.testing.assert_allclose(inputs, (filled - filled.mean()) / filled.std(), atol=1e-4)
