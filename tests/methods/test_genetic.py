import copy

import numpy as np
import pytest
from sklearn.metrics import accuracy_score, balanced_accuracy_score
from sklearn.svm import SVC

from fsdash.errors import InputError
from fsdash.methods import genetic
from fsdash.methods.fitness import Fitness
from fsdash.methods.settings import GeneticSettings
from fsdash.progress import Progress


@pytest.mark.parametrize(
    ("weight", "metric"), [(None, accuracy_score), ("balanced", balanced_accuracy_score)]
)
def test_fitness_is_a_plain_svms_accuracy(weight, metric, training, planted):
    X, y = planted(classes=5, shift=0.6)
    data, subset = training(X, np.minimum(y, 2)), np.arange(10) % 3 > 0
    fitness, X = Fitness.on(data, weight), data.X[:, subset].astype(float)
    predicted = np.empty_like(y)
    for fitted, held in fitness.folds:
        predicted[held] = SVC(class_weight=weight).fit(X[fitted], data.y[fitted]).predict(X[held])
    assert fitness.of(subset, Progress()) == pytest.approx(metric(data.y, predicted))


def test_fitness_keeps_units_whole(training, planted):
    groups = np.arange(150) // 6
    for fitted, held in Fitness.on(training(*planted(), groups=groups), None).folds:
        assert not set(groups[fitted]) & set(groups[held])


def test_one_unit_a_class_is_explained(training, planted):
    X, y = planted()
    with pytest.raises(InputError, match="Add rows or groups"):
        Fitness.on(training(X, y, groups=y), None)


def test_the_subset_is_the_top_of_the_order_and_has_the_best_fitness(training, planted):
    data, live = training(*planted(columns=40)), []
    progress = Progress(lambda _, __, values: live.extend(copy.deepcopy(list(values.values()))))
    ranking = genetic.rank(data, GeneticSettings(budget=6, generations=5), progress)
    subset = np.isin(np.arange(40), ranking.order[: ranking.subset_size])
    history = ranking.history
    assert 1 <= ranking.subset_size <= 6
    assert Fitness.on(data, None).of(subset, Progress()) == history["best"][-1]
    assert history["generation"] == list(range(6))
    assert history["mean"][-1] > history["mean"][0]
    assert [len(search["best"]) for search in live] == [1, 2, 3, 4, 5, 6]
    assert live[-1] == history


def test_as_printed_ignores_the_budget_and_keeps_about_half(training, planted):
    settings = GeneticSettings(budget=5, generations=1, population=6, as_printed=True)
    assert 70 < genetic.rank(training(*planted(60, 200)), settings, Progress()).subset_size < 130


def test_no_individual_is_measured_twice(training, planted, monkeypatch):
    measured = []
    monkeypatch.setattr(Fitness, "of", lambda _, subset, __: measured.append(subset.tobytes()) or 0.5)
    genetic.rank(training(*planted(columns=4, useful=[0])), GeneticSettings(), Progress())
    assert 5 < len(measured) == len(set(measured))
