import numpy as np
import pytest

from fsdash.data.dataset import Dataset
from fsdash.data.split import MAIN, NO_ROWS, Fold
from fsdash.evaluation.pipeline import FitConfig, FoldPipeline
from fsdash.methods.ranking import TrainingData
from fsdash.methods.table import METHODS
from fsdash.network.settings import NetworkSettings
from fsdash.progress import Progress
from fsdash.targets.classes import Classes

QUICK = {"forest": {"trees": 60}, "genetic": {"budget": 4, "population": 12, "generations": 4}}


@pytest.fixture
def ranked():
    """Ranks raw columns the way a study does: prepared, and after a baseline where the method reads one."""

    def rank(method, X, y, *, categorical=(), n_classes=None, seed=0, kind="classes", groups=None, width=32):
        dataset = Dataset(
            X,
            y,
            [str(column) for column in range(X.shape[1])],
            [str(label) for label in range(n_classes or y.max() + 1)] if kind == "classes" else [],
            kind=kind,
            group=None if groups is None else "group",
            groups=None if groups is None else groups.astype(str),
            categories={
                str(i): [str(level) for level in range(int(np.nanmax(X[:, i])) + 1)] for i in categorical
            },
        )
        settings = METHODS[method].settings.from_dict(QUICK.get(method, {}))
        config = FitConfig(method, settings, NetworkSettings(width=width), seed=seed, device="cpu")
        return FoldPipeline(dataset, Fold(MAIN, np.arange(len(y)), NO_ROWS), config).ranking(Progress())

    return rank


@pytest.fixture
def training():
    """Numeric columns, standardised, as a method receives them."""

    def make(X, y, *, groups=None, baseline=(), seed=0):
        X = ((X - X.mean(axis=0)) / X.std(axis=0)).astype(np.float32)
        return TrainingData(
            X, y, Classes(range(y.max() + 1)), groups, seed, source=np.arange(X.shape[1]), baseline=baseline
        )

    return make


@pytest.fixture
def planted():
    """Noise in which the `useful` columns shift with the class."""

    def make(rows=150, columns=10, useful=(2, 7), classes=2, shift=1.5, seed=0):
        X, y = np.random.default_rng(seed).normal(size=(rows, columns)), np.arange(rows) % classes
        X[:, list(useful)] += shift * y[:, None]
        return X, y

    return make
