"""The kept features, their model and its probabilities, on tables whose answer is known."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss, recall_score

from fsdash import FeatureSelector, Study
from fsdash.evaluation.decoys import shuffled_rows
from fsdash.evaluation.profile import clustered
from fsdash.evaluation.thresholds import Reliability, Roc
from fsdash.models.table import MODELS
from fsdash.study import steps
from fsdash.study.prediction import predict
from fsdash.targets.calibration import calibrate
from tests.generated import dataset, noise, planted

LINEAR = {"method": "anova", "model": "linear"}


@pytest.mark.parametrize("model", MODELS)
def test_each_model_serves_the_curve_and_every_arm(model):
    study = Study.create(planted(columns=6)).configure(method="anova", model=model)
    assert set(study.select()) == {"x3", "x4", "x5"}
    assert study.compare().arms["selected"].measures["accuracy"].value > 0.85
    assert study.run(steps.PREDICTOR).model.model == model


def test_the_panel_tells_direction_worth_missing_values_and_substitutes():
    random, y = np.random.default_rng(0), np.arange(3000) % 2
    X = random.normal(size=(3000, 5)) + np.outer(y, [2, -1, 0, 0, 0])
    X[:, 4] = X[:, 0] + 0.4 * X[:, 4]
    X[(y == 1) & (random.random(3000) < 0.02), 1] = np.nan
    study = Study.create(dataset(X, y)).configure(k=2, pinned=["x0", "x1"], **LINEAR)
    panel = study.run(steps.PANEL)
    strong, weak = panel.members
    assert (strong.direction, weak.direction) == ("Higher → class 1", "Higher → class 0")
    assert (strong.effect, weak.effect) == pytest.approx((2, 1), abs=0.15)
    assert (strong.alone, weak.alone) == pytest.approx((0.84, 0.69), abs=0.05)
    assert strong.lost_without > 0.1 > weak.lost_without
    assert (strong.substitutes, weak.substitutes) == ([(4, pytest.approx(0.96, abs=0.02))], [])
    assert weak.missing == pytest.approx([0, 0.02], abs=0.01)
    order, _ = clustered(study.dataset, study.split.train, [0, 2, 3, 4])
    assert abs(order.index(0) - order.index(4)) == 1


def test_compare_shows_what_the_panel_adds_to_pinned_covariates():
    study = Study.create(planted(columns=6)).configure(k=4, pinned=["x0"], **LINEAR)
    assert study.compare().added.low > 0.25
    assert "The pinned features alone reach" in study.finding()


def test_a_false_discovery_rate_keeps_the_useful_columns_or_nothing():
    useful, empty = planted(300, 100, useful=12), noise(300, 100, 0)
    selector = FeatureSelector("anova", fdr=0.1).fit(useful.X, useful.y)
    assert set(range(88, 100)) <= set(selector.get_support(indices=True)) and selector.k_ <= 17
    assert FeatureSelector("anova", fdr=0.1).fit(empty.X, empty.y).k_ == 0
    study = Study.create(empty).configure(rule="fdr", split={"folds": 3, "repeats": 1}, **LINEAR)
    assert study.select() == [] and study.finding().startswith("No evidence")
    assert study.run(steps.DECOYS).by_chance(20) > 10


def test_decoys_swap_whole_groups():
    groups = np.repeat([5, 1, 9, 3], [3, 4, 2, 4])
    taken = groups[shuffled_rows(13, groups, [0])]
    assert len(set(zip(groups, taken, strict=True))) == len(set(taken)) == 4


def test_whole_blocks_are_ranked_and_cut():
    data = planted(columns=24, useful=3)
    study = Study.create(replace(data, blocks=[name for name in "abcd" for _ in range(6)])).configure(
        by_block=True, **LINEAR
    )
    assert set(study.select()) == {f"x{index}" for index in range(18, 24)}
    assert study.sweep().ks == [6, 12, 18, 24]
    assert study.configure(k=11).choose().k == 12
    edited = study.configure(k=None, blocks={"x21": "mine", "x22": "mine", "x23": "mine"})
    assert set(edited.select()) == {"x21", "x22", "x23"}


def test_calibration_undoes_overconfidence_and_class_weights():
    random = np.random.default_rng(0)
    y = (random.random(4000) < 0.1).astype(int)
    evidence = 2 * (random.normal(size=4000) + 2 * y) - 2  # the log of the likelihood ratio
    calibration = calibrate(y, np.column_stack([0 * evidence, 5 * evidence]), balanced=True)
    assert calibration.factor == pytest.approx(0.2, abs=0.02)
    reliability = Reliability.of(
        y == 1, calibration.probabilities(np.column_stack([0 * evidence, 5 * evidence]))[:, 1]
    )
    np.testing.assert_allclose(reliability.observed, reliability.predicted, atol=0.04)


def test_a_wide_tables_model_is_not_overconfident_and_obeys_the_threshold(tmp_path):
    random, y = np.random.default_rng(0), np.arange(460) % 2
    X = random.normal(size=(460, 300)) + 0.9 * np.outer(y, np.arange(300) < 3)
    study = Study.create(dataset(X[:60], y[:60])).configure(method="anova", k=15, split={"repeats": 1})
    labels = np.array(study.dataset.class_names)[y[60:]]
    pd.DataFrame(X[60:], columns=study.dataset.feature_names).assign(label=labels).to_csv(
        new := tmp_path / "new.csv", index=False
    )
    assert log_loss(y[60:], predict(study, new).probabilities) < 0.69
    strict = predict(study.configure(positive="class 1", threshold=0.7), new)
    called = strict.columns["predicted"] == "class 1"
    assert np.array_equal(called, strict.probabilities[:, 1] >= 0.7)
    assert strict.score.measures["accuracy"].value == pytest.approx(np.mean(called == y[60:]))


def test_operating_points():
    positive = np.arange(400) < 100
    chance = 1 / (1 + np.exp(-np.random.default_rng(0).normal(2 * positive - 1)))
    roc = Roc(positive, chance, None, np.arange(400))
    point = roc.at(roc.threshold_for(0.9))
    assert 0.9 <= point.specificity.value < 0.91
    assert point.sensitivity.value == recall_score(positive, chance >= point.threshold)
    assert point.predictive_values(0.25)[0] == pytest.approx(positive[chance >= point.threshold].mean())
    rates, low, high = roc.band()
    assert low[rates.searchsorted(0.1)] < 0.76 < high[rates.searchsorted(0.1)]  # the true value
