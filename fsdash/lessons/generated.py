"""Hands the lessons' generated rows to the same fitting code that a study uses."""

from dataclasses import replace

import numpy as np

from fsdash.data.dataset import Dataset
from fsdash.data.split import MAIN, Fold
from fsdash.data.stratify import stratified_split
from fsdash.evaluation.pipeline import FitConfig, FoldPipeline
from fsdash.network.settings import SMALL_NETWORK

# These problems are easy, and a class is waiting.
_QUICK_NETWORK = replace(SMALL_NETWORK, width=32, epochs=25)


def dataset_of(X: np.ndarray, y: np.ndarray) -> Dataset:
    return Dataset(X, y, [str(i) for i in range(X.shape[1])], [str(i) for i in range(y.max() + 1)])


def shifted(rows: int, width: int, useful: int, shift: float, seed: int) -> Dataset:
    """Noise, of which the first `useful` columns are `shift` higher in the second class."""
    X, y = np.random.default_rng(seed).normal(size=(rows, width)), np.arange(rows) % 2
    X[:, :useful] += shift * y[:, None]
    return dataset_of(X, y)


def halves(dataset: Dataset, seed: int) -> Fold:
    train, held = stratified_split(dataset.y, None, np.arange(dataset.n_rows), (1, 1), seed)
    return Fold(MAIN, train, held)


def fit_of(dataset: Dataset, fold: Fold, method: str, seed: int) -> FoldPipeline:
    return FoldPipeline(
        dataset, fold, FitConfig(method, model_settings=_QUICK_NETWORK, seed=seed, device="cpu")
    )
