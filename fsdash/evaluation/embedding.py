"""Two-dimensional pictures of the rows, through a chosen set of features."""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from fsdash.data.dataset import Dataset
from fsdash.data.split import sample_of
from fsdash.errors import InputError
from fsdash.evaluation.folds import Experiment
from fsdash.evaluation.pipeline import FoldPipeline
from fsdash.evaluation.projection import principal_components
from fsdash.progress import Progress
from fsdash.selection.selection import Selection
from fsdash.validation import are_indices, are_numbers
from fsdash.wording import counted, spread

ALGORITHMS = {"pca": "PCA", "tsne": "t-SNE", "umap": "UMAP"}
VIEWS = {"top": "Top k", "next": "Next k", "last": "Last k", "all": "All features", "pca": "PCA-k"}
MOST_ROWS = 1_500
LEAST_HELD_OUT_ROWS = 300
_LEAST_ROWS = 5
_NEIGHBOURS = 5
_SPARSE_COMPONENTS = 50  # stand for all columns of a sparse matrix, as is usual for single cells


@dataclass(frozen=True, eq=False)
class Embedding:
    title: str
    rows: np.ndarray
    points: np.ndarray  # rows x 2; empty when the view has no features
    separation: float | None  # balanced accuracy of each point's nearest neighbours in the picture
    available: int  # rows before sampling
    held_out: bool  # whether the rows are ones that the ranking never trained on

    def fits(self, dataset: Dataset) -> bool:
        whole = self.rows.dtype.kind == "i" and are_indices(self.rows, dataset.n_rows)
        return whole and len(self.rows) <= dataset.n_rows and are_numbers(self.points, len(self.rows), 2)


def embed(
    experiment: Experiment,
    algorithm: str,
    view: str,
    selection: Selection | None,
    classes: list[int],
    progress: Progress,
) -> Embedding:
    dataset, split, pipeline = experiment.dataset, experiment.split, experiment.main
    # Test rows are never drawn, or k could be tuned on them. Features look better on the rows that they
    # were selected on, so training rows are drawn only where the validation rows are too few.
    held_out = len(split.validation) >= max(LEAST_HELD_OUT_ROWS, 2 * _NEIGHBOURS * dataset.n_classes)
    rows = split.validation if held_out else split.untested
    if classes:
        rows = rows[np.isin(dataset.y[rows], classes)]
    if len(rows) < _LEAST_ROWS:
        raise InputError(f"These classes have only {len(rows)} rows to draw. Choose more classes.")
    available, rows = len(rows), sample_of(dataset, rows, MOST_ROWS, pipeline.seed)
    title, X = _view(pipeline, view, selection, rows)
    if not X.shape[1]:
        return Embedding(title, rows[:0], np.empty((0, 2)), None, available, held_out)
    progress.update(0.1, f"{ALGORITHMS[algorithm]}: {title}")
    points = project(X, algorithm, pipeline.seed, progress.part(0.1, 1))
    groups = None if dataset.split_groups is None else dataset.split_groups[rows]
    apart = separation(points, dataset.target.legend(dataset.y[rows])[0], groups)
    return Embedding(title, rows, points, apart, available, held_out)


def _view(
    pipeline: FoldPipeline, view: str, selection: Selection | None, rows: np.ndarray
) -> tuple[str, np.ndarray]:
    if view == "all" or selection is None:
        if pipeline.stays_sparse(pipeline.candidates):
            return VIEWS["all"], principal_components(pipeline, _SPARSE_COMPONENTS)(rows)
        return VIEWS["all"], pipeline.inputs(rows)
    if not selection.k:
        return f"{VIEWS[view]}: no feature is kept", np.empty((len(rows), 0))
    if view == "pca":
        X = principal_components(pipeline, selection.k)(rows)
        return f"PCA, {counted(X.shape[1], 'component')}", X
    k, following = selection.k, selection.following
    shared = len(np.intersect1d(selection.features, selection.bottom))
    title, features = {
        "top": (f"Top {k}", selection.features),
        "next": (f"Rank{'s' * (len(following) > 1)} {spread([k + 1, k + len(following)])}", following),
        "last": (f"Last {k}" + f", {shared} of them in the top {k}" * bool(shared), selection.bottom),
    }[view]
    if not len(features):
        title = f"{VIEWS[view]}: no features are left for it"
    return title, pipeline.inputs(rows, features)


def project(X: np.ndarray, algorithm: str, seed: int, progress: Progress) -> np.ndarray:
    from sklearn.decomposition import PCA

    random = np.random.default_rng(seed)
    # Identical rows and single columns break neighbour graphs; a trace of noise changes no picture.
    X = np.pad(X, ((0, 0), (0, max(0, 2 - X.shape[1]))))
    X = X + 1e-4 * random.standard_normal(X.shape, dtype=np.float32)
    start = PCA(2, random_state=seed).fit_transform(X)
    if algorithm == "pca":
        return start
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return (_tsne if algorithm == "tsne" else _umap)(X, start / start[:, 0].std(), seed, progress)


def _tsne(X: np.ndarray, start: np.ndarray, seed: int, progress: Progress) -> np.ndarray:
    from openTSNE import TSNE

    tsne = TSNE(
        perplexity=min(30, (len(X) - 1) / 3),
        initialization=start.astype(np.float64) * 1e-4,
        # A PCA start has the large-scale layout already, so a milder, shorter start does.
        early_exaggeration=4,
        early_exaggeration_iter=100,
        n_iter=300,
        theta=0.8,
        neighbors="exact",
        negative_gradient_method="bh",
        callbacks=lambda *_: progress.check(),
        callbacks_every_iters=100,
        n_jobs=1,  # a second thread stalls whenever the browser takes its core
        random_state=seed,
    )
    return np.asarray(tsne.fit(X), dtype=np.float32)


def _umap(X: np.ndarray, start: np.ndarray, seed: int, progress: Progress) -> np.ndarray:
    progress.update(0, "Starting UMAP")
    from sklearn.metrics import pairwise_distances
    from umap import UMAP

    umap = UMAP(
        n_neighbors=min(15, len(X) - 1), metric="precomputed", init=start, random_state=seed, n_jobs=1
    )
    return umap.fit_transform(pairwise_distances(X))


def separation(points: np.ndarray, y: np.ndarray, groups: np.ndarray | None = None) -> float:
    """A point's own group has no vote: its rows lie together whatever the features know of the label."""
    y = np.unique(y, return_inverse=True)[1]
    if groups is None or not np.ptp(groups):
        groups = np.arange(len(y))
    distances = np.where(groups[:, None] == groups, np.inf, cdist(points, points))
    neighbours = np.argsort(distances, axis=1)[:, :_NEIGHBOURS]
    may_vote = groups[neighbours] != groups[:, None]
    voted = (np.eye(y.max() + 1)[y[neighbours]] * may_vote[..., None]).sum(axis=1).argmax(axis=1)
    return float(np.mean([np.mean(voted[y == label] == label) for label in np.unique(y)]))
