"""What every row of the target table promises."""

import numpy as np
import pytest
import torch

from fsdash.errors import InputError
from fsdash.targets.table import TARGETS
from tests.generated import planted_for


@pytest.fixture(params=TARGETS)
def data(request):
    return planted_for(request.param, 200, 3, useful=1)


def test_the_gradient_is_that_of_the_loss(data):
    target, y = data.target, data.y[:20]
    centre, scale = target.scaling(y)
    outputs = np.random.default_rng(0).normal(0, 0.3, (20, target.n_outputs))
    outputs -= outputs.mean()
    gradient = target.gradient(torch.tensor(outputs[None]), torch.tensor(target.encoded(y)).double())[0]

    def loss(step):
        return target.losses(y, (outputs + step) * scale + centre).sum() / scale**2

    steps = 1e-4 * np.eye(outputs.size).reshape(-1, *outputs.shape)
    np.testing.assert_allclose(gradient.flatten(), [(loss(s) - loss(-s)) / 2e-4 for s in steps], atol=1e-4)


def test_residuals_are_centred_and_point_at_the_useful_column(data):
    residuals = data.target.residuals(data.y)
    np.testing.assert_allclose(residuals.mean(axis=0), 0, atol=1e-5)
    assert np.abs(data.X.T @ residuals).max(axis=1).argmax() == 2


def test_measures_tell_knowledge_from_guessing(data):
    target, scorer = data.target, data.scorer(np.arange(200))
    centre, scale = target.scaling(data.y)
    residuals = target.residuals(data.y)
    informed, guessed = (centre + scale * each for each in (residuals, 0.01 * np.roll(residuals, 1, axis=0)))
    assert scorer.beats_chance(informed, 5) and not scorer.beats_chance(guessed, 2.5)
    level = scorer.score(target.signal_measure, guessed)[0]
    assert level == pytest.approx(target.chance(data.y), abs=0.1)
    for name in target.measures:
        value, low, high = scorer.interval(name, scorer.score(name, guessed))
        assert low <= value <= high and low < high
    details = target.details_type.of(data.y, target.link(informed), np.zeros(200, dtype=int), None)
    assert details.fits(target.n_outputs)


def test_strata_are_few_and_each_can_be_split(data):
    assert np.bincount(data.strata).min() >= 10


def test_a_constant_label_is_refused(data):
    with pytest.raises(InputError, match="'flat'"):
        data.target.checked(np.ones_like(data.y) if data.kind != "survival" else 0 * data.y + [1, 0], "flat")
