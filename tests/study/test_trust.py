"""What a reviewer would check."""

from dataclasses import replace

import numpy as np
import pytest

from fsdash import Study
from fsdash.selection.table import RULES
from fsdash.study import steps
from tests.generated import QUICK, dataset, noise, planted

FEW_FOLDS = {"split": {"folds": 3, "repeats": 1}}


@pytest.mark.parametrize("method", ["contribution", "pruning"])
def test_planted_features_come_back_on_top(method):
    study = Study.create(planted(columns=60)).configure(method=method, k=3)
    assert set(study.select()) == {"x57", "x58", "x59"}
    arms = study.compare().arms
    assert arms["selected"].measures["accuracy"][0] > 0.85 > 0.6 > arms["bottom"].measures["accuracy"][0]
    assert study.finding().startswith("The top 3 of 60 features reach")


@pytest.mark.parametrize("rows", [1500, 90], ids=["held out", "cross-validated"])
@pytest.mark.parametrize("method", ["contribution", "pruning"])
def test_test_rows_change_no_ranking_and_no_suggestion(method, rows):
    parts = np.where(np.arange(rows) < 0.8 * rows, 0, 2)
    original, test = planted(rows, 8, parts=parts), parts == 2
    X = original.X.copy()
    X[:, 0], X[::7, 1] = 0, np.nan
    changed = np.where(test[:, None], np.random.default_rng(1).normal(50, 99, X.shape), X)
    results = []
    for data in (replace(original, X=X), replace(original, X=changed, y=np.where(test, 0, original.y))):
        study = Study.create(data).configure(method=method, **QUICK, **FEW_FOLDS)
        curve, scores = study.sweep(), study.rank().scores
        results.append(
            (
                scores.tolist(),
                curve,
                study.selection.k,
                RULES["knee"].select(study.evidence).k,
                study.run(steps.REFERENCE),
            )
        )
    assert results[0] == results[1]


@pytest.mark.parametrize("method", ["contribution", "anova"])
def test_noise_scores_at_chance(method):
    study = Study.create(noise(100, 5000, 0)).configure(method=method, **QUICK, **FEW_FOLDS)
    assert 0.35 < study.compare().arms["selected"].measures["auc"][0] < 0.65
    assert study.finding().startswith("No evidence of signal")


def test_near_copies_of_a_subject_cannot_vouch_for_each_other():
    random = np.random.default_rng(0)
    subject = np.repeat(np.arange(20), 50)
    X = random.normal(size=(20, 30))[subject] + 0.05 * random.normal(size=(1000, 30))
    data = dataset(X, (random.permutation(20) % 2)[subject])
    leaky, grouped = (
        Study.create(each).configure(method="anova", k=10, **QUICK, **FEW_FOLDS).compare()
        for each in (data, replace(data, group="subject", groups=subject.astype(str)))
    )
    assert leaky.arms["all"].measures["accuracy"][0] > 0.95
    _, low, high = grouped.arms["selected"].measures["accuracy"]
    assert low < 0.5 < high
    assert not grouped.signal


def test_two_per_cent_positives_are_judged_by_balanced_measures():
    y = (np.arange(4000) % 50 == 0).astype(int)
    X = np.random.default_rng(0).normal(size=(4000, 6))
    blind = Study.create(dataset(X, y)).configure(method="anova", k=2, **QUICK)
    assert blind.finding().startswith("No evidence of signal")
    X[:, 5] += 2.5 * y
    seeing = Study.create(dataset(X, y)).configure(method="anova", k=2, **QUICK)
    assert "balanced accuracy" in seeing.finding()
    selected = seeing.compare().arms["selected"]
    assert selected.details.confusion[1, 1] / selected.details.confusion[1].sum() > 0.7
    assert selected.details.curves[1].prevalence == pytest.approx(0.02)


def test_this_k_and_the_whole_procedure_are_separate_rows():
    study = Study.create(planted(90, 8)).configure(method="anova", **QUICK, **FEW_FOLDS)
    automatic, by_hand = study.compare(), study.configure(k=6).compare()
    assert by_hand.arms["nested"].measures == automatic.arms["nested"].measures
    assert by_hand.arms["nested"].ks == study.run(steps.NESTED).ks
    assert (automatic.arms["selected"].ks, by_hand.arms["selected"].ks) == ([automatic.k] * 3, [6] * 3)
    top, whole = (by_hand.arms[arm].measures["accuracy"].value for arm in ("selected", "nested"))
    assert study.finding().startswith(f"The top 6 of 8 features reach {top:.1%}")
    assert f"the whole procedure: {whole:.1%}" in study.finding()


def test_keeping_every_feature_differs_from_all_features_by_nothing():
    X = np.random.default_rng(0).normal(size=(3000, 6))
    study = Study.create(dataset(X, (X[:, :3].prod(axis=1) > 0).astype(int))).configure(method="anova", k=6)
    assert study.compare().arms["selected"].difference["accuracy"] == (0, 0, 0)
    assert study.finding().startswith("All features are kept")
    assert study.run(steps.REFERENCE).beside(study.sweep(), 6) == study.sweep().scores[-1]


@pytest.mark.parametrize("rows", [1200, 90], ids=["held out", "cross-validated"])
@pytest.mark.parametrize("method", ["contribution", "pruning"])
def test_a_ban_equals_dropping_the_column(method, rows):
    data = planted(rows, 8)
    X = np.column_stack([data.y + data.X[:, 0] / 9, data.X])
    leaky = replace(data, X=X, feature_names=["leak", *data.feature_names])
    results = []
    for each, banned in ((leaky, ["leak"]), (data, [])):
        study = Study.create(each).configure(
            method=method, banned=banned, embedding="pca", **QUICK, **FEW_FOLDS
        )
        scores = {arm: result.measures for arm, result in study.compare().arms.items()}
        pictures = [study.embed(view).points.tolist() for view in ("all", "pca")]
        results.append((study.select(), study.finding(), scores, study.run(steps.REFERENCE), pictures))
        assert study.variant(recipe="roy").as_printed().settings.banned == banned
    assert results[0] == results[1]


def test_pins_join_the_genetic_subset():
    study = Study.create(planted(1200, 12)).configure(
        method="genetic", methods={"genetic": {"budget": 3}}, **QUICK
    )
    subset = set(study.select())
    assert set(study.configure(pinned=["x0", "x1"]).select()) == subset | {"x0", "x1"}
    assert study.sweep().subset.k == study.selection.k


def test_a_folds_k_is_chosen_without_its_rows():
    data = planted(90, 8)
    study = Study.create(data).configure(method="anova", **QUICK, **FEW_FOLDS)
    X = data.X.copy()
    X[study.split.folds[0].eval_rows] = np.random.default_rng(1).normal(size=(30, 8))
    other = Study.create(replace(data, X=X)).configure(**study.settings.to_dict())
    assert other.run(steps.NESTED).ks[0] == study.run(steps.NESTED).ks[0]


def test_the_shuffled_control_tells_signal_from_none():
    """On noise the p-value is uniform, so one table in twenty shows signal."""
    real, *empty = (
        Study.create(data).configure(method="anova", k=3, **QUICK).run(steps.CONTROL)
        for data in (planted(), *(noise(1200, 20, seed) for seed in range(10)))
    )
    assert real.signal and np.mean(real.shuffled) == pytest.approx(0.5, abs=0.05)
    assert sum(control.signal for control in empty) <= 3
    assert 0.3 < np.mean([control.p_value for control in empty]) < 0.85


def test_stability_singles_out_the_planted_features():
    stability = Study.create(planted()).configure(method="anova").run(steps.STABILITY)
    assert stability.frequency(3).tolist() == [0] * 17 + [1] * 3
    assert stability.index[stability.ks.index(3)] == 1 > stability.index[stability.ks.index(10)]


def test_the_finding_admits_that_pca_wins():
    random = np.random.default_rng(0)
    y = np.arange(1500) % 2
    study = Study.create(dataset(random.normal(size=(1500, 40)) + 0.6 * y[:, None], y))
    assert "points worse than all features" in study.configure(method="anova", k=2, **QUICK).finding()
    assert "PCA does better" in study.finding()


def test_clips_are_voted_on():
    clip = np.arange(3000) // 20
    X = np.random.default_rng(0).normal(size=(3000, 3)) + 0.6 * (clip % 2)[:, None]
    study = Study.create(dataset(X, clip % 2, clip="clip", clips=clip.astype(str)))
    arm = (
        study.configure(method="anova", k=3, split={"scheme": "holdout"}, **QUICK).compare().arms["selected"]
    )
    assert arm.details.clip_accuracy > 0.85 > 0.75 > arm.measures["accuracy"][0]
    assert arm.details.clip_confusion.sum() == 30


def test_the_automatic_k_keeps_weak_effects_that_a_validation_part_cannot_see():
    random, y = np.random.default_rng(0), np.arange(6000) % 2
    X = random.normal(size=(6000, 30)) + 0.2 * np.outer(y, np.arange(30) < 8)
    kept = Study.create(dataset(X, y)).select()
    assert set(kept[:8]) == {f"x{index}" for index in range(8)}
    assert len(kept) <= 9  # the rule's test is at 10%, so one useless column can follow


def test_few_subjects_are_cross_validated():
    subject = np.arange(3000) // 100
    study = Study.create(planted(3000, 4, group="subject", groups=subject.astype(str)))
    assert len(study.split.folds) == 5
