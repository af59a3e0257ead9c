from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import torch

from fsdash import FeatureSelector, Study
from fsdash.errors import Cancelled, TrainingError
from fsdash.network import device as devices
from fsdash.network.graphs import release_memory
from fsdash.network.model import Network
from fsdash.network.trainer import Trainer
from fsdash.progress import Progress
from tests.generated import planted_for
from tests.network.test_fit import DATA, SETTINGS, X, Y, fit, weights

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
LARGE = replace(SETTINGS, layers=2, width=1024)  # enough work for bfloat16
RATES = np.linspace(0.01, 0, 20)


def trainer_on(device):
    network = Network([slice(0, X.shape[1])], [16, 2], "relu", 0, device)
    return Trainer(network, X, Y, DATA.target, batch=32, seed=0, dropout=0.3, noise=0.3, penalty=0.01)


@pytest.mark.parametrize(
    "change",
    [
        {},
        {"layers": 3, "pretraining": True},
        {"activation": "sigmoid", "dropout": 0, "penalty": 0},
        {"activation": "tanh", "class_weights": "balanced", "batch": 7},
        {"schedule": "plateau"},
    ],
    ids=str,
)
def test_training_agrees_with_the_cpu(change):
    on_gpu, on_cpu = (fit(replace(SETTINGS, **change), device=device) for device in ("cuda", "cpu"))
    np.testing.assert_allclose(on_gpu.network.outputs(X), on_cpu.network.outputs(X), atol=0.005)
    assert on_gpu.best_epoch == on_cpu.best_epoch


def test_networks_side_by_side_agree_with_the_cpu():
    columns = [slice(0, 1), slice(0, 3), slice(10, 19)]
    on_gpu, on_cpu = (fit(device=name, columns=columns).network.outputs(X) for name in ("cuda", "cpu"))
    np.testing.assert_allclose(on_gpu, on_cpu, atol=0.005)


def test_a_recording_follows_cut_inputs_and_a_changed_penalty():
    def course(device):
        trainer = trainer_on(device)
        trainer.run(RATES, Progress())
        trainer.keep_inputs(np.arange(0, X.shape[1], 2))
        trainer.run(RATES, Progress())
        trainer.penalty = 0.2
        trainer.run(RATES, Progress())
        return trainer.network.weights.flat.cpu()

    torch.testing.assert_close(course("cuda"), course("cpu"), atol=1e-3, rtol=0)


def test_steps_do_not_wait_for_the_device():
    trainer = trainer_on("cuda")
    before = trainer.network.weights.flat.clone()
    torch.cuda.set_sync_debug_mode("error")
    try:
        trainer.run(RATES, Progress())
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert not torch.equal(trainer.network.weights.flat, before)


def test_bfloat16_is_repeatable_and_close_to_the_cpu():
    first, second, on_cpu = (fit(LARGE, device=device) for device in ("cuda", "cuda", "cpu"))
    assert weights(first) == weights(second)
    assert (first.network.dtype == torch.bfloat16) == torch.cuda.is_bf16_supported(including_emulation=False)
    assert np.abs(first.network.outputs(X) - on_cpu.network.outputs(X)).mean() < 0.02


def test_threads_do_not_disturb_each_other():
    def train(seed):
        return weights(fit(LARGE, seed=seed, device="cuda"))

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(train, range(8))) == [train(seed) for seed in range(8)]


@pytest.mark.parametrize("settings", [SETTINGS, LARGE], ids=["float32", "bfloat16"])
def test_data_too_large_for_the_gpu_is_streamed(monkeypatch, settings):
    resident = weights(fit(settings, device="cuda"))
    monkeypatch.setattr(devices, "_free_bytes", lambda _: 0)
    assert weights(fit(settings, device="cuda")) == resident


@pytest.mark.parametrize("megabytes", [1, 100, 200, 300, 400])
def test_running_out_of_memory_is_explained_and_survived(megabytes):
    expected = weights(fit(device="cuda"))
    release_memory()
    torch.cuda.set_per_process_memory_fraction(megabytes * 1e6 / torch.cuda.mem_get_info()[1])
    try:
        with pytest.raises(TrainingError, match="does not fit"):
            fit(replace(SETTINGS, layers=3, width=4096, pretraining=True), device="cuda")
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert weights(fit(device="cuda")) == expected


def test_stop_is_heard_among_replays():
    answers = iter([False] * 5 + [True])
    with pytest.raises(Cancelled):
        fit(replace(SETTINGS, epochs=100_000), device="cuda", progress=Progress(stopped=answers.__next__))


def test_memory_stays_level_over_many_recordings():
    reserved = []
    for _ in range(4):
        FeatureSelector("pruning", k=3, device="cuda").fit(X, Y)
        reserved.append(torch.cuda.memory_reserved())
    assert reserved[-1] == reserved[1]
    release_memory()
    assert torch.cuda.memory_reserved() < reserved[-1]


@pytest.mark.parametrize("method", ["contribution", "pruning"])
@pytest.mark.parametrize("kind", ["classes", "number", "survival"])
def test_a_study_keeps_the_same_features_on_either_device(tmp_path, kind, method):
    study = Study.create(planted_for(kind, 2000), tmp_path).configure(method=method, k=3)
    on_gpu, on_cpu = (study.variant(device=device) for device in ("cuda", "cpu"))
    assert on_gpu.train().device.startswith("GPU")
    assert set(on_gpu.select()) == set(on_cpu.select())
    for arm in ("all", "selected", "pca"):
        scores = [
            each.compare().arms[arm].measures[on_cpu.compare().measure].value for each in (on_gpu, on_cpu)
        ]
        assert scores[0] == pytest.approx(scores[1], abs=0.02)
