"""Whole studies beside scripts that do the same steps. Imports are left out on both sides."""

import tempfile
import warnings
from pathlib import Path

import numpy as np
import torch
from sklearn.decomposition import PCA
from sklearn.feature_selection import RFE
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupShuffleSplit
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks import plain
from benchmarks.measuring import generated_file, public_file, row, seconds, table
from fsdash import Study
from fsdash.data.split import Fold
from fsdash.evaluation.sweep import k_grid
from fsdash.network.settings import SMALL_NETWORK, NetworkSettings


def plain_har(path: Path, ks: list[int]) -> float:
    data = np.load(path)
    X, y, test = data["X"], np.unique(data["y"], return_inverse=True)[1], data["split"] == "test"
    rest = np.flatnonzero(~test)
    train, validation = next(
        GroupShuffleSplit(1, test_size=1 / 8, random_state=0).split(rest, groups=data["groups"][rest])
    )
    train, validation = rest[train], rest[validation]
    X = StandardScaler().fit(X[train]).transform(X)
    baseline = plain.train(X[train], y[train], NetworkSettings())
    weight, bias = baseline[0].weight.detach(), baseline[0].bias.detach() / X.shape[1]
    absolute, positive = torch.zeros((2, *weight.shape))
    for block in torch.tensor(X[train]).split(16):
        potential = block[:, None] * weight + bias[:, None]
        absolute += potential.abs().sum(dim=0)
        positive += potential.relu().sum(dim=0)
    order = (positive / absolute.sum(dim=1, keepdim=True)).sum(dim=0).argsort(descending=True).numpy()

    def score(inputs: np.ndarray, rows: np.ndarray) -> float:
        return plain.accuracy(plain.train(inputs[train], y[train], SMALL_NETWORK), inputs[rows], y[rows])

    curve = [score(X[:, order[:k]], validation) for k in ks]
    k = next(k for k, value in zip(ks, curve, strict=True) if value >= max(curve) - 0.01)
    for inputs in (
        PCA(k).fit(X[train]).transform(X),
        X[:, np.random.default_rng(0).permutation(order)[:k]],
        X[:, order[-k:]],
    ):
        score(inputs, test)
    plain.accuracy(baseline, X[test], y[test])
    return score(X[:, order[:k]], test)


def own_study(source: Path, folder: Path, method: str, scores: list[float]) -> Study:
    study = Study.create(source, tempfile.mkdtemp(dir=folder)).configure(method=method)
    scores.append(study.compare().arms["selected"].measures["accuracy"][0])
    return study


def har(folder: Path) -> None:
    path, own, theirs = public_file("benchmarks/har.npz"), [], []
    ks = k_grid(own_study(path, folder, "contribution", own).experiment())
    before, after = seconds(
        lambda: theirs.append(plain_har(path, ks)),
        lambda: own_study(path, folder, "contribution", own),
        turns=2,
    )
    row(
        "har: load, train, c+, sweep, compare",
        before,
        after,
        f"{before / after:.1f}x",
        f"{theirs[0]:.1%}, {own[0]:.1%}",
    )


def pipeline_search(study: Study, folds: list[Fold]) -> tuple[float, float]:
    """Seconds on all cores, and the best k's accuracy, which does not allow for having been picked."""
    pipeline = make_pipeline(
        StandardScaler(), RFE(LogisticRegression(), step=0.1), MLPClassifier(random_state=0)
    )
    grid, cv = (
        {"rfe__n_features_to_select": study.sweep().ks},
        [(fold.train, fold.eval_rows) for fold in folds],
    )
    search = GridSearchCV(pipeline, grid, cv=cv, n_jobs=-1, refit=False)
    with warnings.catch_warnings(action="ignore"):
        (taken,) = seconds(lambda: search.fit(np.array(study.dataset.X), study.dataset.y))
    return taken, search.best_score_


def wide(folder: Path) -> None:
    """fsdash also trains the all-features, PCA, random and bottom networks, which the pipeline does not."""
    path, studies, own = generated_file(folder, 200, 20_000), [], []
    (pruning,) = seconds(lambda: studies.append(own_study(path, folder, "pruning", own)))
    (contribution,) = seconds(lambda: own_study(path, folder, "contribution", own))
    split = studies[0].split
    outer, best = pipeline_search(studies[0], split.folds)
    both = outer + pipeline_search(studies[0], split.inner_folds())[0]
    for title, before, after, score in (
        ("200 x 20,000, the same 30 nested folds", both, pruning, own[0]),
        ("The same with c+", both, contribution, own[1]),
        ("The pipeline on the 10 outer folds only", outer, pruning, own[0]),
    ):
        row(title, before, after, f"{before / after:.1f}x", f"{best:.1%}, {score:.1%}")


def main() -> None:
    table("Job", "Script, s", "fsdash, s", "Ratio", "Accuracy of each")
    with tempfile.TemporaryDirectory() as folder:
        har(Path(folder))
        wide(Path(folder))


if __name__ == "__main__":
    main()
