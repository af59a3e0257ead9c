import numpy as np
import pytest

from fsdash.methods.leftovers import leftovers
from fsdash.methods.linear import ridge, shared_scales
from fsdash.methods.network_order import copied_strength
from fsdash.methods.subset_model import SubsetModel, standard_error
from fsdash.progress import Progress


def test_scores_are_what_each_feature_adds_to_the_share_explained(ranked):
    random = np.random.default_rng(0)
    X = random.normal(size=(1500, 12))
    y = X[:, [9, 4, 6]] @ np.sqrt([0.5, 0.25, 0.1]) + 0.15**0.5 * random.normal(size=1500)
    scores = ranked("pruning", X, y, kind="number").scores
    assert scores[[9, 4, 6]] == pytest.approx([0.5, 0.25, 0.1], abs=0.04)
    assert np.delete(scores, [9, 4, 6]).max() < 0.005
    assert len(set(scores)) == 12


def test_a_curved_effect_is_found_among_thousands_of_columns(ranked):
    X = np.random.default_rng(0).normal(size=(300, 3000))
    assert set(ranked("pruning", X, X[:, 7] + X[:, 2000] ** 2, kind="number").order[:2]) == {7, 2000}


def test_errors_of_pure_noise_are_seldom_explained():
    random, found = np.random.default_rng(0), 0
    for _ in range(40):
        errors = np.eye(2)[random.integers(0, 2, 200)] - 0.5
        found += len(leftovers(random.normal(size=(200, 100)), errors, [0], None, Progress()))
    assert found <= 1


def test_a_feature_that_only_names_the_group_explains_nothing(training):
    random, groups = np.random.default_rng(0), np.arange(400) // 20
    X, y = random.normal(size=(20, 4))[groups] + 0.01 * random.normal(size=(400, 4)), groups % 2

    def explained(groups):
        model = SubsetModel(training(X, y, groups=groups), 400, Progress())
        model.tune(np.arange(4))
        return 1 - model.losses(range(4)).sum() / model.losses([]).sum()

    assert explained(None) > 0.9 > 0.2 > explained(groups)


def test_copied_rows_do_not_shrink_the_standard_error():
    values = np.random.default_rng(0).normal(size=(1, 30))
    copied = standard_error(np.repeat(values, 9, axis=1), np.arange(270) // 9)
    assert copied == pytest.approx(standard_error(values, None))


def test_it_finds_an_interaction_that_no_single_column_shows(ranked):
    X = np.random.default_rng(0).normal(size=(1000, 60))
    y = (X[:, 11] * X[:, 40] > 0).astype(int)
    assert set(ranked("pruning", X, y).order[:2]) == {11, 40}


def test_it_finds_an_interaction_of_categories(ranked):
    X = np.random.default_rng(0).integers(0, 3, size=(600, 8)).astype(float)
    y = (X[:, 2] == X[:, 5]).astype(int)
    assert set(ranked("pruning", X, y, categorical=range(8)).order[:2]) == {2, 5}


def test_a_telling_category_with_many_levels_beats_a_weaker_number(ranked, planted):
    X, y = planted(rows=600, useful=[1], shift=0.7)
    X[:, 4] = y + 2 * np.random.default_rng(1).integers(0, 20, len(y))
    assert ranked("pruning", X, y, categorical=[4]).order[0] == 4


def test_copies_do_not_crowd_out_a_second_signal(ranked, planted):
    X, y = planted(rows=600, columns=30, useful=[0, 20])
    X[:, 0] += 0.5 * y
    X[:, 1:8] = X[:, :1] + 0.05 * X[:, 1:8]
    assert 20 not in ranked("anova", X, y).order[:8]
    assert 20 in ranked("pruning", X, y).order[:2]


def test_it_finds_a_few_columns_among_thousands_with_few_rows(ranked, planted):
    X, y = planted(rows=60, columns=3000, useful=[5, 1500, 2999], shift=2.5)
    assert set(ranked("pruning", X, y).order[:3]) == {5, 1500, 2999}


def test_a_rare_class_gets_its_marker_among_the_first(ranked):
    y = np.minimum(np.arange(3000) % 2 + 2 * (np.arange(3000) < 12), 2)
    X = np.random.default_rng(0).normal(size=(3000, 20))
    X[:, :4] += 1.5 * (y == 1)[:, None]
    X[:, 17] += 4 * (y == 2)
    assert 17 in ranked("pruning", X, y).order[:3]


@pytest.mark.parametrize("shape", [(30, 8), (8, 30)])
def test_ridge_agrees_with_the_normal_equations_either_way_round(shape):
    X, y = np.random.default_rng(0).normal(size=shape), np.arange(shape[0]) % 3
    targets = np.eye(3)[y] - np.eye(3)[y].mean(axis=0)
    coefficients = np.linalg.solve(X.T @ X + 1.5 * len(X) * np.eye(shape[1]), X.T @ targets)
    assert ridge(X, targets, 1.5) == pytest.approx(coefficients, abs=1e-6)


def test_inputs_that_move_together_are_scaled_up_and_share_strength():
    X = np.random.default_rng(0).normal(size=(80, 400))
    X[:, :50] = X[:, :1] + 0.2 * X[:, :50]
    scales, copied = shared_scales(X, 1), copied_strength(X, np.eye(400)[0])
    assert scales[:50].min() > 1.5 * scales[50:].max()
    assert copied[:50].min() > 0.8 > 0.3 > copied[50:].max()


def test_a_word_is_found_although_one_text_repeats_it_endlessly(ranked):
    random, y = np.random.default_rng(0), np.arange(600) % 2
    X = random.poisson(0.2, size=(600, 50)).astype(float)
    X[:, 9], X[:, 30] = random.poisson(0.02 + 0.9 * y), random.poisson(0.15 + 0.15 * y)
    X[0, 9] = 300
    assert ranked("pruning", X, y).order[0] == 9
