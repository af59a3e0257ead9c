from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.special import softmax
from sklearn.metrics import log_loss

from fsdash.data.training_rows import TrainingRows
from fsdash.errors import Cancelled, InputError, TrainingError
from fsdash.network import device as devices
from fsdash.network.fit import fit_network
from fsdash.network.settings import NetworkSettings
from fsdash.progress import Progress
from tests.generated import noise, planted

DATA = planted(400)
X, Y = np.array(DATA.X), DATA.y
SETTINGS = NetworkSettings(width=16, epochs=12)


def fit(settings=SETTINGS, X=X, y=Y, seed=0, device="cpu", progress=None, columns=None):
    rows = TrainingRows(
        X[:300], y[:300], DATA.target, None, seed, device, None if columns else (X[300:], y[300:])
    )
    return fit_network(rows, settings, progress or Progress(), columns)


def weights(trained):
    return trained.network.weights.flat.cpu().tolist()


def test_the_seed_alone_decides_the_result():
    first = weights(fit())
    torch.manual_seed(123)
    assert weights(fit()) == first != weights(fit(seed=1))


@pytest.mark.parametrize(
    "change",
    [
        {"layers": 2},
        {"width": 8},
        {"epochs": 5},
        {"penalty": 0},
        {"activation": "tanh"},
        {"dropout": 0},
        {"learning_rate": 0.01},
        {"batch": 32},
        {"schedule": "constant"},
        {"class_weights": "balanced"},
    ],
    ids=str,
)
def test_each_setting_takes_effect(change):
    assert weights(fit(replace(SETTINGS, **change))) != weights(fit())


def test_pretraining_adds_stages_and_ends_at_full_depth():
    trained = fit(replace(SETTINGS, layers=3, pretraining=True))
    assert (trained.epochs, trained.network.sizes) == (3 + 3 + 12, [16, 16, 16, 2])


def test_early_stopping_keeps_the_best_epoch():
    data = noise(400, 50, 0)
    X, settings = (
        np.array(data.X),
        replace(SETTINGS, epochs=60, penalty=0, learning_rate=0.02, schedule="constant"),
    )
    trained = fit(settings, X, data.y)
    losses = trained.history["validation_loss"]
    kept = log_loss(data.y[300:], softmax(trained.network.outputs(X[300:])[0], axis=1))
    assert trained.best_epoch == np.argmin(losses) + 1 < trained.epochs < 60
    assert kept == pytest.approx(min(losses), abs=1e-3)


def test_side_by_side_equals_one_by_one():
    columns = [slice(0, 3), slice(10, 20)]
    together = fit(columns=columns).network.outputs(X)
    for member, span in enumerate(columns):
        np.testing.assert_allclose(fit(columns=[span]).network.outputs(X)[0], together[member], atol=1e-3)


@pytest.mark.parametrize("rate", [10, 1000])
def test_divergence_is_an_explained_error(rate):
    with pytest.raises(TrainingError, match=r"diverged.*Lower the learning rate"):
        fit(replace(SETTINGS, learning_rate=rate))


def test_stop_is_heard_within_a_step():
    answers = iter([False] * 5 + [True])
    with pytest.raises(Cancelled):
        fit(replace(SETTINGS, epochs=100_000), progress=Progress(stopped=lambda: next(answers)))


def test_a_missing_device_is_refused():
    with pytest.raises(InputError, match="not available"):
        devices.resolve_device("cuda:99")


def test_running_out_of_memory_is_a_clear_error():
    with pytest.raises(TrainingError, match="does not fit"), devices.explaining_memory():
        torch.empty(1 << 60, dtype=torch.uint8)


def test_auto_passes_over_a_card_that_cannot_run_a_kernel(monkeypatch):
    def fail(*_, **__):
        raise RuntimeError("no kernel image is available for execution on the device")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", fail)
    assert devices.resolve_device("auto") != "cuda"
