import numpy as np
import pytest
from sklearn import metrics

from fsdash.targets.number import Number


def scorer(y, resamples=300):
    return Number().scorer(y, None, np.arange(len(y)), resamples)


def test_scores_equal_scikit_learns():
    y, errors = np.random.default_rng(0).normal(1e6, 50, (2, 200))
    predicted = y + (errors - 1e6) / 2
    assert {name: scorer(y).score(name, predicted[:, None])[0] for name in Number.measures} == pytest.approx(
        {
            "r2": metrics.r2_score(y, predicted),
            "mae": metrics.mean_absolute_error(y, predicted),
            "rmse": metrics.root_mean_squared_error(y, predicted),
        }
    )


@pytest.mark.parametrize(("measure", "truth"), [("r2", 0.5), ("rmse", 1), ("mae", (2 / np.pi) ** 0.5)])
def test_intervals_cover_at_their_stated_rate(measure, truth):
    random, covered = np.random.default_rng(0), 0
    for _ in range(200):
        predicted, errors = random.normal(size=(2, 60))
        each = scorer(predicted + errors, 200)
        _, low, high = each.interval(measure, each.score(measure, predicted[:, None]))
        covered += low < truth < high
    assert 182 <= covered <= 198


def test_an_outlier_sets_neither_the_scale_nor_the_verdict():
    random = np.random.default_rng(0)
    y = random.normal(size=200)
    spoilt = np.append(1e9, y[1:])
    assert Number().scaling(spoilt) == pytest.approx(Number().scaling(y), abs=0.2)
    assert scorer(spoilt).beats_chance(y[:, None], 5)
    assert not scorer(spoilt).beats_chance(np.append(1e9, random.normal(size=199))[:, None], 2)


def test_colours_follow_the_value_and_keep_equal_values_together():
    styles, names = Number().legend(np.array([0.0] * 12 + [1, 2, 3, 4, 5, 6, 7, 2500]))
    assert list(names.values()) == ["0", "1 to 4", "5 to 2,500"]
    assert styles.tolist() == [-5] * 12 + [-3] * 4 + [-1] * 4
