"""Whole studies beside scripts that do the same steps. Imports are left out on both sides."""

import tempfile
import warnings
from functools import partial
from pathlib import Path

import joblib
import numpy as np
import torch
from sklearn.decomposition import PCA
from sklearn.feature_selection import RFE
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupShuffleSplit
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler

from benchmarks import plain
from benchmarks.measuring import generated_file, public_file, ratio_row, ratio_table, timed
from benchmarks.studies import accuracy, compared
from fsdash import Study
from fsdash.data.split import Fold
from fsdash.network.settings import SMALL_NETWORK, NetworkSettings

TITLES = {"pruning": "pruning (the default)", "contribution": "c+"}


def by_contribution(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    first = plain.train(X, y, NetworkSettings())[0]
    weight, bias = first.weight.detach(), first.bias.detach() / X.shape[1]
    absolute, positive = torch.zeros((2, *weight.shape))
    for block in torch.tensor(X).split(16):
        potential = block[:, None] * weight + bias[:, None]
        absolute += potential.abs().sum(dim=0)
        positive += potential.relu().sum(dim=0)
    return (positive / absolute.sum(dim=1, keepdim=True)).sum(dim=0).argsort(descending=True).numpy()


def by_elimination(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """One elimination serves every k: it drops a tenth at a time, and the last tenth goes by its weights."""
    with warnings.catch_warnings(action="ignore"):
        rfe = RFE(LogisticRegression(), n_features_to_select=0.1, step=0.1).fit(X, y)
    weights = np.zeros(X.shape[1])
    weights[rfe.support_] = np.linalg.norm(rfe.estimator_.coef_, axis=0)
    return np.lexsort((-weights, rfe.ranking_))


def plain_har(path: Path, method: str, ks: list[int]) -> float:
    data = np.load(path)
    X, y, test = data["X"], np.unique(data["y"], return_inverse=True)[1], data["split"] == "test"
    rest = np.flatnonzero(~test)
    splitter = GroupShuffleSplit(1, test_size=1 / 8, random_state=0)
    train, validation = (rest[part] for part in next(splitter.split(rest, groups=data["groups"][rest])))
    X = StandardScaler().fit(X[train]).transform(X)
    order = (by_contribution if method == "contribution" else by_elimination)(X[train], y[train])

    def score(inputs: np.ndarray, rows: np.ndarray) -> float:
        return plain.accuracy(plain.train(inputs[train], y[train], SMALL_NETWORK), inputs[rows], y[rows])

    curve = [score(X[:, order[:k]], validation) for k in ks]
    k = next(k for k, value in zip(ks, curve, strict=True) if value >= max(curve) - 0.01)
    random = np.random.default_rng(0).permutation(order)[:k]
    for inputs in (X, PCA(k).fit(X[train]).transform(X), X[:, random], X[:, order[-k:]]):
        score(inputs, test)
    return score(X[:, order[:k]], test)


def har(folder: Path) -> None:
    path = public_file("benchmarks/har.npz")
    compared("sample:digits", folder, method="contribution")  # imports
    plain.train(np.eye(2, dtype=np.float32), np.arange(2), SMALL_NETWORK)
    for method, title in TITLES.items():
        after, study = timed(partial(compared, path, folder, method=method))
        before, theirs = timed(partial(plain_har, path, method, study.sweep().ks))
        baseline = f"A script with {'c+' if method == 'contribution' else 'RFE'} and the plain loop"
        ratio_row(
            f"har from loading to the comparison, {title}", baseline, before, after, theirs, accuracy(study)
        )


def right_answers(X: np.ndarray, y: np.ndarray, ks: list[int], fold: Fold) -> np.ndarray:
    """ks x the fold's evaluation rows."""
    X = StandardScaler().fit(X[fold.train]).transform(X)
    order = by_elimination(X[fold.train], y[fold.train])
    with warnings.catch_warnings(action="ignore"):
        models = [MLPClassifier(random_state=0).fit(X[fold.train][:, order[:k]], y[fold.train]) for k in ks]
    held = X[fold.eval_rows]
    answers = [model.predict(held[:, order[:k]]) for k, model in zip(ks, models, strict=True)]
    return np.array(answers) == y[fold.eval_rows]


def plain_nested(study: Study) -> float:
    """On all cores, and on the study's own folds. Each outer fold takes the k that is best in its inner ones."""
    outer, inner = study.split.folds, study.split.inner_folds()
    work = partial(right_answers, np.array(study.dataset.X), study.dataset.y, study.sweep().ks)
    results = joblib.Parallel(-1)(joblib.delayed(work)(fold) for fold in [*outer, *inner])
    right, scores = dict(zip([*outer, *inner], results, strict=True)), []
    for fold in outer:
        own = [each for each in inner if each.repeat == fold.repeat and fold.eval_rows[0] in each.eval_rows]
        seen = np.hstack([right[each][:, ~np.isin(each.eval_rows, fold.eval_rows)] for each in own])
        scores.append(right[fold][seen.mean(axis=1).argmax()].mean())
    return float(np.mean(scores))


def wide(folder: Path, rows: int = 200, columns: int = 20_000) -> None:
    """fsdash also trains the all-features, PCA, random and bottom networks, which the script does not."""
    path = generated_file(folder, rows, columns)
    runs = {method: timed(partial(compared, path, folder, method=method)) for method in TITLES}
    before, theirs = timed(partial(plain_nested, runs["pruning"][1]))
    for method, (after, study) in runs.items():
        work = f"{rows:,} × {columns:,} under nested folds, {TITLES[method]}"
        baseline = "RFE once a fold and MLPClassifier, on the same folds"
        ratio_row(work, baseline, before, after, theirs, accuracy(study, "nested"))


def ratios() -> None:
    with tempfile.TemporaryDirectory() as folder:
        har(Path(folder))
        wide(Path(folder))


if __name__ == "__main__":
    ratio_table()
    ratios()
