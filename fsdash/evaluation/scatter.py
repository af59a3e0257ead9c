"""Held-out rows in the plane that best separates their labels, at each measured k."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.linalg import orthogonal_procrustes

from fsdash.data.dataset import Dataset
from fsdash.data.split import sample_of
from fsdash.evaluation.folds import Experiment
from fsdash.evaluation.pipeline import FoldPipeline
from fsdash.evaluation.sweep import measured_ks
from fsdash.progress import Progress
from fsdash.selection.curve import are_ks
from fsdash.validation import are_indices, are_numbers

_ENOUGH_ROWS, _MOST_ROWS, _MOST_TRAINING_ROWS = 300, 600, 3_000
_LARGEST_K, _MOST_INPUTS = 800, 1_500


@dataclass(frozen=True, eq=False)
class Scatter:
    ks: list[int]
    rows: np.ndarray
    points: np.ndarray  # ks x rows x 2; the second coordinate is 0 where one direction is all there is

    def fits(self, dataset: Dataset) -> bool:
        whole = self.rows.dtype.kind == "i" and are_indices(self.rows, dataset.n_rows)
        return (
            whole and are_ks(self.ks, dataset) and are_numbers(self.points, len(self.ks), len(self.rows), 2)
        )


def scatter(experiment: Experiment, progress: Progress) -> Scatter:
    """Each fold ranks and projects without the rows that it draws, so noise does not draw apart."""
    dataset, measured = experiment.dataset, measured_ks(experiment.main)
    ks = [k for k in measured if k <= _LARGEST_K] or measured[:1]
    folds, untested = experiment.split.folds_holding(_ENOUGH_ROWS), experiment.split.untested
    colours = np.zeros(dataset.n_rows, dtype=int)
    colours[untested] = np.unique(dataset.target.legend(dataset.y[untested])[0], return_inverse=True)[1]
    work = partial(_project_fold, ks, colours, _MOST_ROWS // len(folds))
    parts = experiment.all([(fold, work) for fold in folds], progress, "Placing held-out rows")
    # Every picture is turned to put the colours where the last one has them.
    anchors = parts[0][1][-1][1]
    points = [
        [each @ orthogonal_procrustes(centres, anchors)[0] for each, centres in frames] for _, frames in parts
    ]
    return Scatter(ks, np.concatenate([rows for rows, _ in parts]), np.hstack(points).astype(np.float32))


def _project_fold(
    ks: list[int], colours: np.ndarray, most: int, pipeline: FoldPipeline, progress: Progress
) -> tuple[np.ndarray, list[tuple[np.ndarray, np.ndarray]]]:
    """The drawn rows; and at each k their points and the colours' centres, by shrunken discriminant analysis."""
    dataset, fold, evidence = pipeline.dataset, pipeline.fold, pipeline.evidence(progress)
    train = sample_of(dataset, fold.train, _MOST_TRAINING_ROWS, pipeline.seed)
    rows = sample_of(dataset, fold.eval_rows, most, pipeline.seed)
    features = evidence.cut(ks[-1]).features[:_LARGEST_K]
    X, shown = (pipeline.inputs(each, features)[:, :_MOST_INPUTS].astype(float) for each in (train, rows))
    X, shown = X - X.mean(axis=0), shown - X.mean(axis=0)
    members = np.eye(colours.max() + 1)[colours[train]]
    means = members.T @ X / np.maximum(members.sum(axis=0), 1)[:, None]
    within = X - members @ means
    covariance = within.T @ within / len(X)
    ends = np.cumsum(np.bincount(pipeline.preparation.source, minlength=dataset.n_features)[features])
    frames = []
    for k in ks:
        progress.check()
        width = min(ends[min(evidence.cut(k).k, len(ends)) - 1], X.shape[1])
        ridge = (0.05 + 3 * width / len(X)) * np.eye(width)
        weights = np.linalg.solve(covariance[:width, :width] + ridge, means[:, :width].T)
        strengths, directions = np.linalg.eigh(means[:, :width] @ weights)
        real = np.flatnonzero(strengths > 1e-6 * strengths.max())[::-1][:2]
        plane = np.pad(weights @ directions[:, real] / np.sqrt(strengths[real]), ((0, 0), (0, 2 - len(real))))
        frames.append((shown[:, :width] @ plane, means[:, :width] @ plane))
    return rows, frames
