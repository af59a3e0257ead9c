import numpy as np
import pytest
from sklearn.feature_selection import f_classif

from fsdash.methods import anova, mutual_info
from fsdash.methods.reduction import sampled
from fsdash.progress import Progress
from fsdash.settings import Settings


def test_anova_in_blocks_is_scikit_learns(training, planted, monkeypatch):
    monkeypatch.setattr(anova, "_BLOCK_CELLS", 450)
    X, y = planted(classes=3)
    assert anova.rank(training(X, y), Settings(), Progress()).scores == pytest.approx(
        f_classif(X, y)[0], 1e-4
    )


def test_mrmr_passes_over_a_copy(ranked, planted):
    X, y = planted(rows=400)
    X[:, 2] += 0.2 * y
    X[:, 3] = X[:, 2]
    assert list(ranked("mrmr", X, y).order[:2]) == [2, 7]


def test_mutual_information_screens_wide_data_and_says_so(training, planted, monkeypatch):
    monkeypatch.setattr(mutual_info, "_MOST_FEATURES", 4)
    ranking = mutual_info.rank(training(*planted()), Settings(), Progress())
    assert set(ranking.order[:2]) == {2, 7}
    assert (ranking.scores >= 0).sum() == 4
    assert "4 features with the highest F" in ranking.note


def test_a_sample_keeps_a_rare_class_whole_and_says_so(training, planted):
    y = (np.arange(1000) % 100 == 0).astype(int)
    data = training(planted(1000)[0], y, groups=np.arange(1000))
    sample, note = sampled(data, 100)
    assert list(np.bincount(sample.y)) == [90, 10]
    assert np.array_equal(sample.X, data.X[sample.split_groups])
    assert "100 of the 1,000" in note
    assert sampled(data, 1000) == (data, "")
