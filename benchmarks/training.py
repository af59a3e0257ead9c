"""Epochs, and the score against k, beside a plain PyTorch loop. Takes a device: cpu (default), cuda or mps."""

import sys
from dataclasses import replace
from functools import partial

import numpy as np

from benchmarks import plain
from benchmarks.measuring import ratio_row, ratio_table, timed
from benchmarks.studies import experiment_on
from fsdash.data.training_rows import TrainingRows
from fsdash.evaluation.folds import Experiment
from fsdash.evaluation.pipeline import FoldPipeline
from fsdash.evaluation.sweep import k_grid
from fsdash.network.fit import fit_network
from fsdash.network.settings import SMALL_NETWORK, NetworkSettings
from fsdash.papers.recipes import RECIPES
from fsdash.progress import Progress

SEEDS = 2


def epochs(
    title: str, fit: FoldPipeline, settings: NetworkSettings, columns: np.ndarray | None = None
) -> None:
    held = np.union1d(fit.fold.early_stop_rows, fit.fold.eval_rows)
    X, X_held, y_held = fit.inputs(fit.fold.train, columns), fit.inputs(held, columns), fit.dataset.y[held]

    def ours(seed: int) -> float:
        rows = TrainingRows(X, fit.y, fit.dataset.target, None, seed, fit.device)
        outputs = fit_network(rows, settings, Progress()).network.outputs(X_held)[0]
        return float(np.mean(outputs.argmax(axis=1) == y_held))

    def theirs(loader: bool, seed: int) -> float:
        return plain.accuracy(plain.train(X, fit.y, settings, fit.device, seed, loader), X_held, y_held)

    sides = ours, partial(theirs, False), partial(theirs, True)
    runs = np.array([[timed(partial(side, seed)) for side in sides] for seed in range(SEEDS)])
    taken, scores = (runs[..., 0].min(axis=0) / settings.epochs).tolist(), runs[..., 1].mean(axis=0)
    for side, baseline in ((1, "The plain loop"), (2, "The plain loop with a DataLoader")):
        ratio_row(
            f"An epoch of {title}" * (side == 1), baseline, taken[side], taken[0], scores[side], scores[0]
        )


def sweep(experiment: Experiment) -> None:
    fit = FoldPipeline(experiment.dataset, experiment.split.validation_folds[0], experiment.config)
    order, ks, held = fit.order(Progress()), k_grid(fit)[:16], fit.fold.eval_rows
    y = fit.dataset.y[held]

    def theirs(k: int) -> float:
        model = plain.train(fit.inputs(fit.fold.train, order[:k]), fit.y, SMALL_NETWORK, fit.device)
        return plain.accuracy(model, fit.inputs(held, order[:k]), y)

    def ours(ks: list[int]) -> float:
        return float(np.mean(fit.sweep(order, ks, Progress()).argmax(axis=-1) == y))

    after, own = timed(partial(ours, ks))
    work = f"Score against k on har, {len(ks)} values"
    for title, loop, one in (
        (work, "the plain loop", theirs),
        ("", "fsdash's own loop", lambda k: ours([k])),
    ):
        before, scores = timed(partial(list, map(one, ks)))
        ratio_row(title, f"One by one in {loop}", before, after, np.mean(scores), own)


def ratios(device: str = "cpu") -> None:
    har, vehicles = experiment_on("har", device), experiment_on("vehicles", device, train_rows=2000)
    steady = {"schedule": "decay", "pretraining": False, "early_stopping": False, "epochs": 4}
    for title, recipe, data in (
        ("3 × 1,000 on har", "roy", har),
        ("Liu's network on vehicles", "liu", vehicles),
    ):
        epochs(title, data.main, NetworkSettings(**RECIPES[recipe].settings["baseline"] | steady))
    top = har.main.order(Progress())[:30]
    epochs("the 30-input network on har", har.main, replace(SMALL_NETWORK, epochs=20), top)
    sweep(har)


if __name__ == "__main__":
    ratio_table()
    ratios(*sys.argv[1:])
