import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from sklearn import metrics

from fsdash.targets.class_details import ClassDetails, majority_vote
from tests.generated import dataset

ONE_HOT = np.eye(2)


def scorer(y, **more):
    return dataset(np.zeros((len(y), 1)), y, **more).scorer(np.arange(len(y)), 300)


@given(st.integers(2, 5), st.sampled_from([20, 3000]), st.booleans(), st.integers(0, 99))
def test_scores_equal_scikit_learns(classes, rows, tied, seed):
    random = np.random.default_rng(seed)
    y = np.r_[np.arange(classes), random.integers(classes, size=rows)]
    raw = random.random((len(y), classes)) + 0.3 * np.eye(classes)[y]
    raw = np.ceil(raw * 4) if tied else raw
    p = softmax(np.log(raw), axis=1)
    assert {name: scorer(y).score(name, np.log(raw))[0] for name in scorer(y).measures} == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(y, p.argmax(1)),
            "balanced_accuracy": metrics.balanced_accuracy_score(y, p.argmax(1)),
            "macro_f1": metrics.f1_score(y, p.argmax(1), average="macro"),
            "auc": metrics.roc_auc_score(y, p[:, 1] if classes == 2 else p, multi_class="ovr"),
        }
    )


def test_intervals_widen_when_errors_come_in_groups():
    y, group = np.arange(1000) % 2, np.arange(1000) // 100
    predicted = np.where(group < 3, 1 - y, y)
    by_row, by_group = scorer(y), scorer(y, groups=group.astype(str))
    widths = [
        np.ptp(each.interval("accuracy", each.score("accuracy", ONE_HOT[predicted])))
        for each in (by_row, by_group)
    ]
    assert widths[0] == pytest.approx(2 * 1.96 * np.sqrt(0.7 * 0.3 / 1000), rel=0.15)
    assert widths[1] > 5 * widths[0]


def test_intervals_from_four_groups_still_cover_the_truth():
    random, y, group, covered = np.random.default_rng(0), np.arange(800) % 2, np.arange(800) // 200, 0
    grouped = scorer(y, groups=group.astype(str))
    for _ in range(200):
        right = random.random(800) < random.normal(0.7, 0.08, 4)[group]
        _, low, high = grouped.interval(
            "accuracy", grouped.score("accuracy", ONE_HOT[np.where(right, y, 1 - y)])
        )
        covered += low < 0.7 < high
    assert covered >= 180


def test_a_group_that_is_hard_at_every_k_does_not_excuse_a_worse_k():
    y, group = np.arange(900) % 2, np.arange(900) // 300
    best = np.where((group == 0) & (np.arange(900) % 3 == 0), 1 - y, y)
    worse = np.where(np.arange(900) % 15 == 1, 1 - y, best)
    grouped = scorer(y, groups=group.astype(str))
    best, worse = grouped.score("accuracy", ONE_HOT[best]), grouped.score("accuracy", ONE_HOT[worse])
    assert grouped.margin("accuracy", best, worse) < best[0] - worse[0] < grouped.error("accuracy", best)


def test_half_a_point_between_two_ks_does_not_decide_where_groups_differ_by_more():
    rows = np.arange(9_000)
    y, group = rows % 2, rows // 3_000
    best = np.where((group == 0) & (rows % 3 == 0), 1 - y, y)
    worse = np.where(rows % 201 == 1, 1 - y, best)
    for groups, are_equal in ((group.astype(str), True), (None, False)):
        judge = scorer(y, groups=groups)
        first, second = judge.score("accuracy", ONE_HOT[best]), judge.score("accuracy", ONE_HOT[worse])
        assert (first[0] - second[0] < judge.margin("accuracy", first, second)) == are_equal


def test_a_perfect_score_on_few_rows_is_not_certain():
    y = np.arange(14) % 2
    assert scorer(y).interval("accuracy", scorer(y).score("accuracy", ONE_HOT[y])) == pytest.approx(
        [1, 0.785, 1], abs=0.001
    )


def test_clips_go_by_majority_and_ties_by_probability():
    p = np.array([[0.6, 0.4], [0.6, 0.4], [0, 1], [0.6, 0.4], [0.1, 0.9]])
    truth, voted = majority_vote(np.array([5, 5, 5, 9, 9]), np.array([1, 1, 1, 0, 0]), p)
    assert (truth.tolist(), voted.tolist()) == ([1, 0], [0, 1])


def test_the_most_confused_pair_goes_by_share():
    assert ClassDetails(np.array([[990, 10, 0], [0, 995, 5], [0, 4, 6]])).confused_pair == [1, 2]
