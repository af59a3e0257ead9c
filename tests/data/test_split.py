from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fsdash.data.dataset import TEST, TRAIN, VALIDATION
from fsdash.data.split import SplitSettings, make_split
from fsdash.errors import InputError
from tests.generated import dataset, planted

HOLDOUT = SplitSettings(scheme="holdout")


def parts_of(split):
    return split.train, split.validation, split.test


@given(st.lists(st.integers(10, 400), min_size=2, max_size=6), st.integers(0, 99))
def test_each_class_is_divided_70_10_20(counts, seed):
    y = np.repeat(np.arange(len(counts)), counts)
    split = make_split(dataset(np.zeros((len(y), 1)), y), HOLDOUT, seed)
    assert sorted(np.concatenate(parts_of(split))) == list(range(len(y)))
    for rows, share in zip(parts_of(split), (0.7, 0.1, 0.2), strict=True):
        assert np.abs(np.bincount(y[rows], minlength=len(counts)) - share * np.array(counts)).max() < 2


@given(st.integers(20, 60), st.booleans(), st.integers(0, 99))
def test_groups_stay_whole_in_every_part_and_fold(n_groups, one_label_each, seed):
    random = np.random.default_rng(seed)
    group = np.repeat(np.arange(n_groups), random.integers(4, 12, n_groups))
    y = group % 2 if one_label_each else np.arange(len(group)) % 2
    data = dataset(np.zeros((len(y), 1)), y, group="subject", groups=group.astype(str))
    parts = parts_of(make_split(data, HOLDOUT, seed))
    assert sum(len(set(group[rows])) for rows in parts) == n_groups
    assert [len(rows) / len(y) for rows in parts] == pytest.approx([0.7, 0.1, 0.2], abs=0.08)
    split = make_split(data, SplitSettings(scheme="cross-validation"), seed)
    for fold in split.folds + split.inner_folds():
        assert not set(group[fold.train]) & set(group[fold.eval_rows])
        assert set(y[fold.eval_rows]) == {0, 1}


def test_the_files_own_split_is_followed():
    parts = np.repeat([TRAIN, VALIDATION, TEST], [700, 200, 300])
    split = make_split(planted(parts=parts), SplitSettings(), 0)
    assert [rows.tolist() for rows in parts_of(split)] == [
        np.flatnonzero(parts == p).tolist() for p in range(3)
    ]


def test_a_small_files_own_test_rows_stay_out_of_the_folds():
    split = make_split(planted(72, parts=np.repeat([TRAIN, TEST], [38, 34])), SplitSettings(), 0)
    assert split.test.tolist() == list(range(38, 72))
    assert not split.nested
    assert max(max(fold.train.max(), fold.eval_rows.max()) for fold in split.folds) == 37


def test_small_data_is_cross_validated_and_says_why():
    split = make_split(planted(72), SplitSettings(), 0)
    assert split.title == "2 × 5-fold nested cross-validation"
    assert "7 of the rows" in split.reason
    assert np.bincount(np.concatenate([fold.eval_rows for fold in split.folds])).tolist() == [2] * 72


def test_a_rare_class_asks_for_cross_validation_however_many_rows():
    y = (np.arange(5000) < 20).astype(int)
    assert "smallest class" in make_split(dataset(np.zeros((5000, 1)), y), SplitSettings(), 0).reason


def test_time_gives_past_and_future():
    times = np.random.default_rng(0).permutation(200).astype(float)
    train, validation, test = (
        times[rows] for rows in parts_of(make_split(planted(200, times=times), HOLDOUT, 0))
    )
    assert train.max() < validation.min() <= validation.max() < test.min()


def test_a_short_past_is_cross_validated_and_the_future_still_tests():
    split = make_split(planted(50, times=np.arange(50.0)), SplitSettings(), 0)
    assert split.test.tolist() == list(range(40, 50))
    assert max(fold.train.max() for fold in split.folds) == 39


def test_the_cap_on_training_rows_holds_under_cross_validation():
    assert len(make_split(planted(500), SplitSettings(train_rows=100), 0).train) == 100


def test_a_class_inside_one_group_is_named():
    data = planted(60)
    groups = np.where(data.y == 1, "only", np.arange(60).astype(str))
    with pytest.raises(InputError, match=r"'class 1' has only 1 group.*Drop or merge"):
        make_split(replace(data, group="site", groups=groups), SplitSettings(), 0)
