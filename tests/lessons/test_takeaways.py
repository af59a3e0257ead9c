"""Each lesson shows what its takeaway says, with every seed that the page offers."""

import json
from functools import cache
from itertools import product

import numpy as np
import pytest

from fsdash.lessons import contribution, copies, discoveries, fewer, genetic, leakage, pca, training
from fsdash.lessons.results import SEEDS
from fsdash.lessons.table import LESSONS
from fsdash.progress import Progress

each_seed = pytest.mark.parametrize("seed", SEEDS)


@cache
def result(lesson, seed):
    return lesson.computation.run(seed, Progress())


@pytest.mark.parametrize(
    ("move", "value", "mode"), list(product(["Weight", "Bias"], [-2, 0, 0.7], ["Shared", "Full"]))
)
def test_the_steps_shown_add_up_to_the_products_score(move, value, mode):
    working = contribution.moved(move, value, mode)
    assert working.shares.sum(axis=0) == pytest.approx(working.scores)


def test_a_weights_size_counts_and_its_sign_does_not():
    score = {w: contribution.moved("Weight", w, "Shared").scores[0] for w in (-1.5, 0, 0.7, 1.5)}
    assert score[0] < score[0.7] < score[1.5] == pytest.approx(score[-1.5])


def test_the_full_bias_overrates_a_feature_without_weights():
    shared, full = (contribution.moved("Weight", 1.5, mode).scores for mode in ("Shared", "Full"))
    assert not contribution.WEIGHT[:, 2].any()
    assert full[2] / full.max() > 1.5 * shared[2] / shared.max()


@each_seed
def test_noise_features_cost_accuracy_and_more_rows_lessen_that(seed):
    accuracy, place = result(fewer.LESSON, seed).accuracy, fewer.KS.index(fewer.USEFUL)
    cost = accuracy[:, 1, place] - accuracy[:, 1, -1]
    assert cost[0] > cost[-1] > 0.05 and accuracy[0, 0, -1] > 0.99


@each_seed
def test_decoys_count_the_noise_and_keep_none_of_pure_noise(seed):
    screens = result(discoveries.LESSON, seed)
    assert screens.kept[0] == 0 and screens.kept[-1] > 10
    assert screens.scores[0, 0] > 2 * screens.scores[0, -1]
    assert screens.estimate[-1, 24] == pytest.approx((~screens.useful[-1, :25]).sum(), abs=4)


@each_seed
def test_the_penalty_makes_the_knee(seed):
    course, run = result(training.LESSON, seed), training.PENALTIES.index("0.01")
    assert course.noise_level(run, 0) > 0.75
    assert course.noise_level(0, -1) > 0.35
    assert course.noise_level(run, -1) < 0.15
    assert set(course.kinds[np.argsort(-course.scores[run, -1])[:8]]) == {"useful"}
    assert course.accuracy[run, -1] > course.accuracy[0, -1] - 0.02


@each_seed
def test_pca_wins_only_where_the_classes_differ_along_the_most_variance(seed):
    contest = result(pca.LESSON, seed)
    (pca_along, selection_along), (pca_across, selection_across) = contest.accuracy[[0, -1]]
    assert pca_across < 0.6 < 0.9 < selection_across
    assert pca_along > selection_along + 0.05
    for plane, (component, _) in zip(contest.plane, contest.kept, strict=True):
        assert abs(np.corrcoef(plane[:, 0], component)[0, 1]) > 0.95


def needed(rankings, problem, signals):
    """How many features each method keeps before it holds all these signals."""
    ranked = rankings.ranked[copies.PROBLEMS.index(problem)].tolist()
    return {name: 1 + max(map(row.index, signals)) for name, row in zip(copies.RIVALS, ranked, strict=True)}


@each_seed
def test_copies_crowd_a_one_shot_ranking_and_pruning_drops_them(seed):
    rankings = result(copies.LESSON, seed)
    ks = needed(rankings, "Near-copies", "PQR")
    assert ks["pruning"] < min(ks["anova"], ks["contribution"])
    anova, _, pruning = rankings.accuracy[0, :, ks["pruning"] - 1]
    assert pruning > anova + 0.04


@each_seed
def test_anova_misses_xor_and_pruning_finds_it(seed):
    rankings = result(copies.LESSON, seed)
    ks = needed(rankings, "XOR", "PQ")
    assert ks["pruning"] == 2 < ks["anova"]
    anova, _, pruning = rankings.accuracy[1, :, copies.KS.index(copies.LESSON.scene(rankings, "XOR").start)]
    assert anova < 0.6 < 0.9 < pruning


@each_seed
def test_selecting_before_splitting_finds_accuracy_in_noise(seed):
    trial, place = result(leakage.LESSON, seed), leakage.KS.index(30)
    leaky, honest = trial.accuracy[:, 0], trial.accuracy[:, 1]
    assert leaky[-1, place] > 0.88
    assert leaky[-1, place] > leaky[0, place] + 0.1
    assert np.abs(honest.mean(axis=1) - 0.5).max() < 0.1
    assert np.abs(honest - 0.5).max() < leakage.LUCK
    assert leaky[0, -1] < 0.62  # all 100 kept: nothing was selected, so nothing leaked
    used, fresh = ((trial.blend[-1, place] > 0) == trial.y).reshape(2, -1).mean(axis=1)
    assert fresh < 0.62 < 0.9 < used


@each_seed
def test_useful_features_spread_and_only_mutation_brings_one_back(seed):
    searches = result(genetic.LESSON, seed)
    for populations, fitness in zip(searches.populations, searches.fitness, strict=True):
        assert fitness[-1].mean() > fitness[0].mean() + 0.1
        assert populations[-1][:, searches.useful].mean() > 2 * populations[-1][:, ~searches.useful].mean()
    alive = searches.populations.any(axis=2)
    returns = (alive[:, 1:] & ~alive[:, :-1]).sum(axis=(1, 2))
    assert returns[0] == 0 < returns[1]
    none, some, much = (searches.tried(index, len(alive[0]) - 1) for index in range(3))
    assert none < some < much


@pytest.mark.parametrize("lesson", LESSONS.values(), ids=LESSONS)
def test_every_control_changes_the_picture(lesson):
    computed = [result(lesson, SEEDS[0])] if lesson.computation else []
    assert lesson.prediction.right in lesson.prediction.endings
    names, pictures = [choice.name for choice in lesson.choices], []
    for options in product(*(choice.options for choice in lesson.choices)):
        scene = lesson.scene(*computed, **dict(zip(names, options, strict=True)))
        drawn = {frame.value: json.dumps(frame.panels, allow_nan=False) for frame in scene.frames}
        assert len(set(drawn.values())) == len(scene.frames)
        assert {len(frame.panels) for frame in scene.frames} == {len(scene.widths)}
        pictures.append(drawn[scene.start])
    assert len(set(pictures)) == len(pictures)
