"""The real data sets of the selection benchmark, and their splits. A category is one column of codes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
from scipy.io import arff, loadmat
from sklearn import datasets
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
    kind: str = "classes"
    test: np.ndarray | None = None  # flags, where the set has its own split


Sets = dict[str, Callable[[], Rows]]
_READERS = {
    ".csv": pd.read_csv,
    ".tsv": lambda path: pd.read_csv(path, sep="\t").rename(columns=str.strip),
    ".parquet": pd.read_parquet,
    ".arff": lambda path: pd.DataFrame(arff.loadarff(path)[0]),
}


def _coded(frame: pd.DataFrame) -> np.ndarray:
    text = frame.select_dtypes(exclude="number")
    return frame.assign(**{name: pd.factorize(text[name], sort=True)[0] for name in text}).to_numpy(float)


def _table(name: str, label: str | list[str] = "", kind: str = "classes", drop: tuple[str, ...] = ()) -> Rows:
    """The label is the last column unless it is named."""
    path = public_file(name)
    frame = _READERS[path.suffix](path).drop(columns=list(drop))
    label = label or frame.columns[-1]
    return Rows(_coded(frame.drop(columns=label)), frame[label].to_numpy(), kind)


def _matrix(name: str) -> Rows:
    path = public_file(f"benchmarks/{name}")
    if path.suffix == ".mat":
        arrays = loadmat(path)
        return Rows(arrays["X"], arrays["Y"].ravel())
    arrays = np.load(path)
    return Rows(arrays["X"], arrays["y"], test=arrays["split"] == "test" if "split" in arrays else None)


def _file(name: str, unwanted: tuple[str, ...] = (), **options: str) -> Rows:
    """Without the columns whose names start with one of `unwanted`."""
    dataset = load_dataset(public_file(f"files/{name}"), **options)
    return Rows(dataset.X[:, [not name.startswith(unwanted) for name in dataset.feature_names]], dataset.y)


def _golub() -> Rows:
    labels = str(public_file("files/golub/actual.csv"))
    second = str(public_file("files/golub/data_set_ALL_AML_independent.csv"))
    return _file("golub/data_set_ALL_AML_train.csv", labels=labels, test=second)


def _bundled(name: str, kind: str = "classes") -> Rows:
    return Rows(*getattr(datasets, f"load_{name}")(return_X_y=True), kind)


def _cohort(name: str) -> Rows:
    from sksurv import datasets

    frame, y = getattr(datasets, f"load_{name}")()
    event, time = y.dtype.names
    return Rows(_coded(frame), np.column_stack([y[time], y[event]]), "survival")


def _first_column(load: Callable[[], Rows]) -> Rows:
    """The first column as a number to predict from the others."""
    X = load().X
    X = X[~np.isnan(X[:, 0])]
    return Rows(X[:, 1:], X[:, 0], "number")


def _sampled(load: Callable[[], Rows], most: int = 4_000) -> Rows:
    rows = load()
    kept = np.sort(np.random.default_rng(0).permutation(len(rows.y))[:most])
    return Rows(rows.X[kept], rows.y[kept], rows.kind)


def _number(name: str, label: str = "", drop: tuple[str, ...] = ()) -> Callable[[], Rows]:
    return partial(_sampled, partial(_table, f"regression/{name}", label, "number", drop))


_MATRICES = "har.npz vehicles.npz mnist.npz isolet.mat coil20.mat orl.mat madelon.mat pcmac.mat tox171.mat"
TEN: Sets = {
    **{name.partition(".")[0]: partial(_matrix, name) for name in _MATRICES.split()},
    "mice": partial(_file, "Data_Cortex_Nuclear.csv", ("Genotype", "Treatment", "Behavior"), label="class"),
}
ORDINARY: Sets = {
    "ad_csf": partial(_table, "tables/ad_csf.csv"),
    "pd_speech": partial(_table, "tables/pd_speech.csv"),
    "cells": partial(_table, "tables/cells.csv", "class"),
    "sonar": partial(_table, "tables/sonar.arff"),
    "ionosphere": partial(_table, "tables/ionosphere.arff"),
    "Heart": partial(_table, "files/Heart.csv", drop=("Unnamed: 0",)),
    "credit.g": partial(_table, "files/credit.g.arff"),
}
LARGE: Sets = {
    **{name: partial(_sampled, TEN[name]) for name in ("har", "mnist", "isolet", "orl", "madelon", "coil20")},
    "leaves": partial(_table, "tables/leaves.csv", "species"),
}
NUMBERS: Sets = {
    "ames": _number("ames.csv", "Sale_Price"),
    "meats": _number("meats.csv", "fat", ("water", "protein")),
    "permeability": _number("permeability.csv", "permeability"),
    "yield": _number("yield.csv", "yield"),
    "communities": _number("communities.tsv"),
    "pol": _number("pol.arff"),
    "puma32H": _number("puma32H.arff"),
}
SURVIVAL: Sets = {
    name: partial(_sampled, partial(_table, f"survival/{name}.parquet", ["time", "event"], "survival"), 2_000)
    for name in ("mcl", "dbcd", "dlbcl", "ovarian", "rhc")
}

# No default may be chosen by looking at these.
ORDINARY_HELD_OUT: Sets = {
    "alzheimer": partial(_file, "Alzheimer.xlsx", ("_",), label="_primary biochemical AD classification"),
    "golub": _golub,
    "breast_cancer": partial(_bundled, "breast_cancer"),
    "wine": partial(_file, "winequality-red.csv", label="quality"),
    "heart_scale": partial(_file, "heart_scale"),
}
LARGE_HELD_OUT: Sets = {
    "pbmc": partial(_file, "pbmc68k_reduced.h5ad", label="bulk_labels"),
    "medical": partial(_file, "medical.arff", ("Class-",), label="Class-4-753_0"),
    "digits": partial(_bundled, "digits"),
}
NUMBERS_HELD_OUT: Sets = {
    "diabetes": partial(_bundled, "diabetes", "number"),
    "protein": _number("meats.csv", "protein", ("water", "fat")),
    "mice DYRK1A": partial(_first_column, TEN["mice"]),
    "tumour radius": partial(_first_column, ORDINARY_HELD_OUT["breast_cancer"]),
    "pbmc gene": partial(_first_column, LARGE_HELD_OUT["pbmc"]),
}
SURVIVAL_HELD_OUT: Sets = {name: partial(_cohort, name) for name in ("breast_cancer", "whas500", "aids")}


def divided(rows: Rows, seed: int, test_share: float = 0.3) -> tuple[Rows, Rows]:
    """Training and test rows, filled in and standardised on the first, without constant columns."""
    X, y = rows.X.astype(np.float32), rows.y
    y = np.unique(y, return_inverse=True)[1] if rows.kind == "classes" else y.astype(np.float64)
    if rows.test is None:
        strata = y if rows.kind == "classes" else y[:, 1] if rows.kind == "survival" else None
        everyone = np.arange(len(y))
        train, test = train_test_split(everyone, test_size=test_share, stratify=strata, random_state=seed)
    else:
        train, test = ~rows.test, rows.test
    if rows.kind == "number":
        y = (y - y[train].mean()) / y[train].std()
    X = X[:, np.fmax.reduce(X[train]) > np.fmin.reduce(X[train])]
    X = make_pipeline(SimpleImputer(), StandardScaler()).fit(X[train]).transform(X)
    return replace(rows, X=X[train], y=y[train]), replace(rows, X=X[test], y=y[test])
