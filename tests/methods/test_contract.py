"""What every row of the method table promises."""

import subprocess
import sys

import numpy as np
import pytest

from fsdash.errors import Cancelled, InputError
from fsdash.methods.table import METHODS, method_named
from fsdash.progress import Progress
from tests.generated import planted_for

every_method = pytest.mark.parametrize("method", METHODS)
informed = pytest.mark.parametrize("method", [method for method in METHODS if method != "random"])
other_kinds = pytest.mark.parametrize(
    ("method", "kind"),
    [
        (id, kind)
        for id, row in METHODS.items()
        for kind in row.targets
        if kind != "classes" and id != "random"
    ],
)


def is_ranking_of(ranking, features):
    return np.isfinite(ranking.scores).all() and sorted(ranking.order) == list(range(features))


@informed
def test_planted_features_come_first(method, ranked, planted):
    ranking = ranked(method, *planted(rows=300))
    assert is_ranking_of(ranking, 10)
    assert set(ranking.order[:2]) == {2, 7}
    assert not METHODS[method].additive or ranking.scores.min() >= 0


@every_method
def test_the_seed_alone_decides(method, ranked, planted):
    first = ranked(method, *planted(), seed=3)
    np.random.seed(1)
    assert np.array_equal(ranked(method, *planted(), seed=3).scores, first.scores)


@every_method
def test_constant_columns_come_last_and_copies_are_harmless(method, ranked, planted):
    X, y = planted()
    X[:, 0], X[:, 1], X[:, 3], X[:, 5] = 4, np.nan, X[:, 2], X[:, 4]
    ranking = ranked(method, X, y)
    assert is_ranking_of(ranking, 10)
    assert list(ranking.order[-2:]) == [0, 1]
    assert method == "random" or ranking.order[0] in {2, 3, 7}


@informed
@pytest.mark.parametrize("classes", [2, 3])
def test_a_category_counts_for_what_it_tells_not_for_its_levels(method, classes, ranked, planted):
    X, y = planted(rows=450, columns=6, useful=[1], classes=classes, shift=1.2)
    random = np.random.default_rng(1)
    X[:, 0] = random.integers(0, 40, len(y))
    X[:, 4] = np.where(random.random(len(y)) < 0.6, y, random.integers(0, classes, len(y)))
    X[:, 4] += classes * random.integers(0, 3, len(y))
    X[:9, 4] = np.nan
    ranking = ranked(method, X, y, categorical=[0, 4])
    assert is_ranking_of(ranking, 6)
    assert set(ranking.order[:2]) == {1, 4}


@informed
def test_a_rare_class_counts(method, ranked):
    X, y = np.random.default_rng(0).normal(size=(500, 8)), (np.arange(500) < 15).astype(int)
    X[:, 5] += 3 * y
    assert ranked(method, X, y).order[0] == 5


@informed
def test_a_feature_that_restates_the_label_comes_first(method, ranked, planted):
    X, y = planted(useful=[])
    X[:, 6] = y
    assert ranked(method, X, y).order[0] == 6


@every_method
@pytest.mark.parametrize(("rows", "columns"), [(15, 1), (15, 40)])
def test_tiny_data_with_a_lone_row_and_an_absent_class(method, rows, columns, ranked, planted):
    X, y = planted(rows, columns, useful=[0])
    y[-1] = 3
    assert is_ranking_of(ranked(method, X, y, n_classes=5), columns)


@other_kinds
def test_planted_features_come_first_for_other_labels(method, kind, ranked):
    table, random = planted_for(kind, rows=400, columns=8), np.random.default_rng(1)
    X = np.array(table.X)
    X[:, 0], X[:, 1], X[:, 2] = 4, random.integers(0, 30, 400), X[:, 3]
    X[:, 6] = random.permutation(6)[np.digitize(X[:, 6], [-1, -0.5, 0, 0.5, 1])]
    ranking = ranked(method, X, table.y, kind=kind, categorical=[1, 6])
    assert is_ranking_of(ranking, 8)
    assert set(ranking.order[:3]) == {5, 6, 7}
    assert ranking.order[-1] == 0
    assert ranking.by_class is None
    assert not METHODS[method].additive or ranking.scores.min() >= 0


@other_kinds
def test_tiny_data_with_other_labels(method, kind, ranked):
    table = planted_for(kind, rows=12, columns=30)
    first, second = (ranked(method, table.X, table.y, kind=kind, groups=np.arange(12) // 6) for _ in range(2))
    assert is_ranking_of(first, 30)
    assert np.array_equal(first.scores, second.scores)


def test_a_method_says_where_it_does_not_apply(ranked):
    table = planted_for("number", rows=40)
    with pytest.raises(InputError, match=r"Genetic search does not apply.*pruning"):
        ranked("genetic", table.X, table.y, kind="number")


@informed
def test_missing_values_that_follow_the_label_count(method, ranked, planted):
    X, y = planted(rows=300, columns=6, useful=[1], shift=1.2)
    X[(y == 1) & (np.arange(300) % 5 > 1), 4] = np.nan
    assert set(ranked(method, X, y).order[:2]) == {1, 4}


@pytest.fixture
def data(training, planted):
    random = np.random.default_rng(0)
    layers = [(random.normal(size=shape), random.normal(size=shape[0])) for shape in ((4, 10), (2, 4))]
    return training(*planted(rows=60), groups=np.arange(60) // 4, baseline=layers)


@every_method
def test_input_is_untouched_and_progress_only_advances(method, data):
    arrays = [data.X, data.y, data.split_groups, *(array for layer in data.baseline for array in layer)]
    before, fractions = [array.copy() for array in arrays], []
    METHODS[method].rank(data, METHODS[method].settings(), Progress(lambda done, *_: fractions.append(done)))
    assert all(map(np.array_equal, arrays, before))
    assert fractions == sorted(fractions)


@every_method
def test_stop_is_obeyed_once_work_has_begun(method, data):
    answers = iter([] if method == "random" else [False])
    with pytest.raises(Cancelled):
        METHODS[method].rank(data, METHODS[method].settings(), Progress(stopped=lambda: next(answers, True)))


def test_an_unknown_method_lists_the_known_ones():
    with pytest.raises(InputError, match="contribution, pruning"):
        method_named("lasso")


def test_the_table_loads_neither_torch_nor_scikit_learn():
    code = "import sys, fsdash.methods.table; sys.exit('torch' in sys.modules or 'sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
