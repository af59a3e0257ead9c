from dataclasses import replace

import numpy as np
import pytest

from fsdash import Study
from fsdash.charts.embedding import colouring
from fsdash.evaluation.embedding import ALGORITHMS, MOST_ROWS, VIEWS, separation
from fsdash.evaluation.marked import setting_apart
from fsdash.evaluation.profile import block_shares, feature_profile, pixel_map
from fsdash.study import steps
from tests.generated import dataset, planted


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_every_view_works_at_20_rows_and_one_feature(algorithm):
    study = Study.create(planted(20, 4)).configure(method="anova", k=1, embedding=algorithm)
    for view in VIEWS:
        embedding = study.embed(view)
        assert embedding.points.shape == (20, 2)
        assert np.isfinite(embedding.points).all()


def test_useful_features_separate_and_the_last_do_not():
    study = Study.create(planted()).configure(method="anova", k=3)
    top, last = study.embed("top"), study.embed("last")
    assert top.separation > 0.8 > 0.6 > last.separation
    assert not set(top.rows) & set(study.split.test)


def test_large_data_is_sampled_and_classes_filter():
    study = Study.create(planted(27_000, 4, classes=3)).configure(method="anova", k=4, embedding="pca")
    embedding = study.configure(embedded_classes=["class 0", "class 2"]).embed()
    assert (len(embedding.rows), embedding.available) == (MOST_ROWS, 1800)
    assert set(study.dataset.y[embedding.rows]) == {0, 2}
    assert study.embed("next").separation is None


def test_rows_that_only_resemble_their_own_group_do_not_count_as_separated():
    random, groups = np.random.default_rng(0), np.arange(600) // 10
    points = random.normal(size=(60, 2))[groups] + 0.001 * random.normal(size=(600, 2))
    assert separation(points, groups % 2) > 0.99
    assert separation(points, groups % 2, groups) < 0.65


def test_marked_rows_are_told_apart_by_a_number_and_a_level_but_not_by_a_mostly_empty_column():
    X, marked = np.random.default_rng(0).normal(size=(200, 5)), np.arange(200) < 50
    X[:, 1] -= 9 * marked
    X[:, 2] = np.where(marked, 1, np.arange(200) % 3)
    X[:, 3] = np.nan
    X[[0, 199], 3] = 5, 1
    data = replace(dataset(X, np.arange(200) % 2), feature_names=list("abcde"), categories={"c": list("xyz")})
    first, second, third, *_ = setting_apart(data, np.arange(200), marked, np.arange(5))
    assert (first, second) == ((1, "lower", 1), (2, "more often y", pytest.approx(5 / 6)))
    assert third[2] < 0.62
    assert list(colouring(data, np.arange(200), 2)[1].values()) == list("xyz")
    assert list(colouring(data, np.arange(200), 3)[1].values()) == ["1", "5", "Missing"]


@pytest.mark.parametrize("scheme", ["auto", "holdout"])
def test_the_cutoffs_scatter_draws_apart_with_useful_features_and_not_with_noise(scheme):
    random, y = np.random.default_rng(0), np.arange(600) % 4
    noise = random.normal(size=(600, 900))
    useful = noise + np.pad(6.0 * np.column_stack([y % 2, y // 2]), ((0, 0), (0, 898)))
    apart = []
    for X in (useful, noise):
        study = Study.create(dataset(X, y)).configure(method="anova", split={"scheme": scheme})
        drawn = study.run(steps.SCATTER)
        assert drawn.fits(study.dataset) and not set(drawn.rows) & set(study.split.test)
        apart.append([separation(points, y[drawn.rows]) for points in drawn.points])
    assert apart[0][0] < 0.7 and min(apart[0][1:10]) > 0.9
    assert max(apart[1]) < 0.45


def test_a_features_most_redundant_feature_is_its_near_copy():
    X = np.random.default_rng(0).normal(size=(200, 9))
    X[:, 7] = -X[:, 2] + 0.1 * X[:, 7]
    profile = feature_profile(dataset(X, np.arange(200) % 2), np.arange(150), 2)
    assert profile.redundant[0] == (7, pytest.approx(-0.995, abs=0.005))
    assert len(profile.values) == 150


def test_blocks_and_pixels_follow_the_kept_features():
    data = planted(10, 3, blocks=["a", "b", "b"], image_shape=[2, 2], pixels=np.array([0, 2, 3]))
    assert block_shares(data, np.array([2, 1])) == {"b": (2, 2), "a": (0, 1)}
    np.testing.assert_equal(pixel_map(data, np.array([2, 1])), [[np.nan, np.nan], [2, 1]])
