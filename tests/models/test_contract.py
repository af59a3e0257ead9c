"""What every row of the model table promises, on every kind of label."""

from dataclasses import replace

import numpy as np
import pytest

from fsdash.data.training_rows import TrainingRows
from fsdash.errors import Cancelled
from fsdash.models.table import MODELS, Fitted
from fsdash.progress import Progress
from fsdash.study.settings import StudySettings
from fsdash.study.storage.store import Store
from fsdash.targets.table import TARGETS
from tests.generated import planted_for

pytestmark = [pytest.mark.parametrize("model", MODELS), pytest.mark.parametrize("kind", TARGETS)]


class Problem:
    """Only the third of four columns is useful."""

    def __init__(self, model, kind):
        self.data = data = planted_for(kind, 600, 3, useful=1)
        self.X = np.column_stack([data.X, data.X[::-1, 0]])
        self.rows, self.model = TrainingRows(self.X[:400], data.y[:400], data.target), MODELS[model]
        self.settings = StudySettings(model=model).fit_config(data).model_settings

    def fit(self, progress=None):
        return self.model.fit(self.rows, self.settings, progress or Progress())

    def beats_chance(self, outputs):
        return self.data.scorer(np.arange(400, 600)).beats_chance(outputs, 3)


def test_it_learns_and_predicts_the_same_after_storing(model, kind, tmp_path):
    problem, store = Problem(model, kind), Store(tmp_path)
    store.create()
    store.write("model", fitted := problem.fit())
    stored = store.read("model", Fitted)
    outputs = stored.outputs(problem.X[400:])
    assert problem.beats_chance(outputs)
    np.testing.assert_array_equal(outputs, fitted.outputs(problem.X[400:]))
    np.testing.assert_array_equal(outputs, problem.fit().outputs(problem.X[400:]))
    assert stored.has_shape(4, outputs.shape[1]) and not stored.has_shape(2, outputs.shape[1])


def test_a_sweep_gives_each_model_only_its_own_inputs(model, kind):
    problem = Problem(model, kind)
    swept = problem.model.sweep(
        problem.rows, [slice(0, 0), slice(0, 2), slice(2, 3)], problem.X[400:], problem.settings, Progress()
    )
    assert list(map(problem.beats_chance, swept)) == [False, False, True]


def test_it_can_take_inputs_that_are_not_centred(model, kind):
    problem, shift = Problem(model, kind), np.array([0.5, -1, 0.25, 2])
    fitted, X = problem.fit(), problem.X[400:].astype(float)
    np.testing.assert_allclose(
        replace(fitted, arrays=fitted.adjusted(shift, 0.5)).outputs(X + shift),
        fitted.outputs(X) / 2,
        atol=1e-3,
    )


def test_stop_is_obeyed(model, kind):
    with pytest.raises(Cancelled):
        Problem(model, kind).fit(Progress(stopped=lambda: True))
