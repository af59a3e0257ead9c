"""Epochs, and the score against k, beside the usual PyTorch loop. Takes a device: cpu (default), cuda or mps."""

import sys
import time
import warnings
from dataclasses import replace

import numpy as np
import torch
from sklearn.neural_network import MLPClassifier

from benchmarks import plain
from benchmarks.measuring import public_file, row, seconds, table
from fsdash import load_dataset
from fsdash.data.split import SplitSettings, make_split
from fsdash.evaluation.folds import Experiment
from fsdash.evaluation.pipeline import FitConfig, FoldPipeline
from fsdash.evaluation.sweep import k_grid
from fsdash.network.fit import fit_network
from fsdash.network.settings import SMALL_NETWORK, NetworkSettings
from fsdash.papers.recipes import RECIPES
from fsdash.progress import Progress

SEEDS = 3


def experiment_on(name: str, device: str, **split: int) -> Experiment:
    dataset = load_dataset(public_file(f"benchmarks/{name}.npz"))
    return Experiment(
        dataset, make_split(dataset, SplitSettings(**split), 0), FitConfig("contribution", device=device)
    )


def epochs(
    title: str, fit: FoldPipeline, settings: NetworkSettings, columns: np.ndarray | None = None
) -> float:
    """Returns fsdash's floating-point operations a second."""
    device, held = fit.device, np.union1d(fit.fold.early_stop_rows, fit.fold.eval_rows)
    X, X_held, y_held = fit.inputs(fit.fold.train, columns), fit.inputs(held, columns), fit.dataset.y[held]

    def ours(seed: int) -> float:
        trained = fit_network(
            X, fit.y, fit.dataset.n_classes, settings, seed=seed, device=device, progress=Progress()
        )
        return float(np.mean(trained.network.outputs(X_held)[0].argmax(axis=1) == y_held))

    def usual(seed: int) -> float:
        return plain.accuracy(plain.train(X, fit.y, settings, device, seed), X_held, y_held, device)

    taken, scores = np.empty((2, SEEDS, 2))
    for seed, side in np.ndindex(taken.shape):
        began = time.perf_counter()
        scores[seed, side] = (usual, ours)[side](seed)
        taken[seed, side] = (time.perf_counter() - began) / settings.epochs
    width, batch, _ = settings.sized(*X.shape)
    activation = settings.activation.replace("sigmoid", "logistic")
    peer = MLPClassifier([width] * settings.layers, activation, batch_size=batch, max_iter=2)
    with warnings.catch_warnings(action="ignore"):
        (peer_seconds,) = seconds(lambda: peer.fit(X, fit.y))
    (before, after), (plain_score, own_score) = taken.min(axis=0).tolist(), scores.mean(axis=0)
    row(
        title,
        before,
        after,
        f"{before / after:.1f}x",
        f"{plain_score:.1%}, {own_score:.1%}",
        peer_seconds / 2,
    )
    first, later = X.shape[1] * width, (settings.layers - 1) * width**2 + width * fit.dataset.n_classes
    return len(X) * (4 * first + 6 * later) / after


def product_rate(device: str, dtype: torch.dtype) -> float:
    a = torch.randn(2048, 2048, device=device).to(dtype)
    products = 1 if device == "cpu" else 200  # a GPU finishes one sooner than it can say so
    taken = seconds(lambda: [(a @ a)[0, 0].clone() for _ in range(products)][-1].item(), turns=5)[0]
    return products * 2 * 2048**3 / taken


def sweep(experiment: Experiment) -> None:
    fit = FoldPipeline(experiment.dataset, experiment.split.validation_folds[0], experiment.config)
    order, ks, y = fit.order(Progress()), k_grid(experiment)[:16], fit.dataset.y[fit.fold.eval_rows]
    scores = {}

    def usual() -> None:
        models = (
            plain.train(fit.inputs(fit.fold.train, order[:k]), fit.y, SMALL_NETWORK, fit.device) for k in ks
        )
        held = (fit.inputs(fit.fold.eval_rows, order[:k]) for k in ks)
        scores["usual"] = np.mean(
            [plain.accuracy(model, X, y, fit.device) for model, X in zip(models, held, strict=True)]
        )

    def ours() -> None:
        scores["ours"] = np.mean(fit.sweep(order, ks, Progress()) == y)

    before, alone, after = seconds(
        usual, lambda: [fit.sweep(order, [k], Progress()) for k in ks], ours, turns=2
    )
    table("Score against k, 16 values", "One by one, s", "Side by side, s", "Ratio", "Mean accuracy of each")
    row(
        "The usual loop",
        before,
        after,
        f"{before / after:.1f}x",
        f"{scores['usual']:.1%}, {scores['ours']:.1%}",
    )
    row("fsdash's own loop", alone, after, f"{alone / after:.1f}x", "")


def main(device: str = "cpu") -> None:
    har, vehicles = experiment_on("har", device), experiment_on("vehicles", device, train_rows=2000)
    steady = {"schedule": "decay", "pretraining": False, "early_stopping": False, "epochs": 6}
    table("An epoch", "Usual loop, s", "fsdash, s", "Ratio", "Held-out accuracy of each", "MLPClassifier, s")
    rate = epochs(
        "Roy's 3 x 1000, har", har.main, NetworkSettings(**RECIPES["roy"].settings["baseline"] | steady)
    )
    epochs(
        "Liu's 1500, vehicles", vehicles.main, NetworkSettings(**RECIPES["liu"].settings["baseline"] | steady)
    )
    epochs("30 inputs, har", har.main, replace(SMALL_NETWORK, epochs=20), har.main.order(Progress())[:30])
    sweep(har)
    table("Matrix products, 2,048 square", "GFLOP/s", "The 3 x 1000 network's share")
    for dtype in (torch.float32, torch.bfloat16):
        row(dtype, f"{(peak := product_rate(device, dtype)) / 1e9:,.0f}", f"{rate / peak:.0%}")


if __name__ == "__main__":
    main(*sys.argv[1:])
