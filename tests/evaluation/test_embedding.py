import numpy as np
import pytest

from fsdash import Study
from fsdash.evaluation.embedding import ALGORITHMS, MOST_ROWS, VIEWS
from fsdash.evaluation.profile import block_shares, feature_profile, pixel_map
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
