"""The data sets of the selection benchmark, and their splits."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.io import loadmat
from sklearn.impute import SimpleImputer
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.measuring import public_file
from fsdash import load_dataset


@dataclass(frozen=True)
class Rows:
    X: np.ndarray
    y: np.ndarray
    test: np.ndarray | None = None  # flags, where the set has its own split


def _matrix(name: str) -> Rows:
    path = public_file(f"benchmarks/{name}")
    if path.suffix == ".mat":
        arrays = loadmat(path)
        return Rows(arrays["X"], arrays["Y"].ravel())
    arrays = np.load(path)
    return Rows(arrays["X"], arrays["y"], arrays["split"] == "test" if "split" in arrays else None)


def _file(name: str, unwanted: tuple[str, ...] = (), **options: str) -> Rows:
    """Without the columns whose names start with one of `unwanted`."""
    dataset = load_dataset(public_file(f"files/{name}"), **options)
    return Rows(dataset.X[:, [not name.startswith(unwanted) for name in dataset.feature_names]], dataset.y)


def _golub() -> Rows:
    labels = str(public_file("files/golub/actual.csv"))
    second = str(public_file("files/golub/data_set_ALL_AML_independent.csv"))
    return _file("golub/data_set_ALL_AML_train.csv", labels=labels, test=second)


MATRICES = "har.npz vehicles.npz mnist.npz isolet.mat coil20.mat orl.mat madelon.mat pcmac.mat tox171.mat"
TEN: dict[str, Callable[[], Rows]] = {
    **{name.partition(".")[0]: partial(_matrix, name) for name in MATRICES.split()},
    "mice": partial(_file, "Data_Cortex_Nuclear.csv", ("Genotype", "Treatment", "Behavior"), label="class"),
}
# More sets with few rows and many columns, or of words.
EXTRA: dict[str, Callable[[], Rows]] = {
    "golub": _golub,
    "alzheimer": partial(_file, "Alzheimer.xlsx", ("_",), label="_primary biochemical AD classification"),
    "gse7621": partial(_file, "GSE7621_series_matrix.txt.gz"),
    "pbmc": partial(_file, "pbmc68k_reduced.h5ad", label="bulk_labels"),
    "medical": partial(_file, "medical.arff", ("Class-",), label="Class-4-753_0"),
}
SETS = TEN | EXTRA


@dataclass(frozen=True)
class Parts:
    X: np.ndarray
    y: np.ndarray
    test_X: np.ndarray
    test_y: np.ndarray


def divided(rows: Rows, seed: int, test_share: float = 0.3) -> Parts:
    """A stratified split, filled in and standardised on its training part, without constant columns."""
    X, y = rows.X.astype(np.float32), np.unique(rows.y, return_inverse=True)[1]
    if rows.test is None:
        train, test = train_test_split(np.arange(len(y)), test_size=test_share, stratify=y, random_state=seed)
    else:
        train, test = ~rows.test, rows.test
    X = X[:, np.fmax.reduce(X[train]) > np.fmin.reduce(X[train])]
    prepare = make_pipeline(SimpleImputer(), StandardScaler()).fit(X[train])
    return Parts(prepare.transform(X[train]), y[train], prepare.transform(X[test]), y[test])
