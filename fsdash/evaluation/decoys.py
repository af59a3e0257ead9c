"""Ranks a fold's features beside decoys: the same columns, with their rows shuffled together."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from fsdash.data.dataset import Dataset
from fsdash.data.matrix import stored_a_row
from fsdash.data.split import NO_ROWS, Fold, sample_of
from fsdash.evaluation.pipeline import FitConfig, FoldPipeline
from fsdash.parallel.tasks import run_tasks
from fsdash.progress import Progress
from fsdash.selection.decoys import SHUFFLES, Decoys

_MOST_CELLS, _LEAST_ROWS = 1 << 24, 1_000


def rank_with_decoys(pipeline: FoldPipeline, progress: Progress) -> Decoys:
    dataset, features = pipeline.dataset, pipeline.candidates
    most = max(_LEAST_ROWS, _MOST_CELLS * dataset.n_features // (stored_a_row(dataset.X) * len(features)))
    rows = sample_of(dataset, pipeline.fold.train, most, pipeline.seed)
    config = replace(pipeline.config, seed=pipeline.seed, pinned=(), banned=(), blocks=None)
    ahead = np.zeros(len(features))
    tasks = run_tasks(
        _decoys_ahead,
        (dataset, rows, features, config),
        range(SHUFFLES),
        progress,
        in_turn=pipeline.device != "cpu",
    )
    for done, (_, counts) in enumerate(tasks, 1):
        ahead += counts
        progress.update(done / SHUFFLES, f"Ranking beside decoys, {done} of {SHUFFLES}")
    return Decoys(ahead / SHUFFLES)


def _decoys_ahead(
    shared: tuple[Dataset, np.ndarray, np.ndarray, FitConfig], shuffle: int, progress: Progress
) -> np.ndarray:
    dataset, rows, features, config = shared
    groups = None if dataset.split_groups is None else dataset.split_groups[rows]
    X, names = dataset.X[rows][:, features], [dataset.feature_names[feature] for feature in features] * 2
    # Decoys come first, so that they win any tie.
    sides = [X[shuffled_rows(len(rows), groups, [config.seed, shuffle])], X]
    doubled = Dataset(
        sparse.hstack(sides, format="csr") if dataset.is_sparse else np.hstack(sides),
        dataset.y[rows],
        [str(column) for column in range(len(names))],
        dataset.class_names,
        categories={
            str(i): dataset.categories[name] for i, name in enumerate(names) if name in dataset.categories
        },
        logged=[str(i) for i in np.flatnonzero(np.isin(names, dataset.logged))],
        groups=groups,
        kind=dataset.kind,
    )
    fold = Fold(f"decoys {shuffle}", np.arange(len(rows)), NO_ROWS)
    is_decoy = FoldPipeline(doubled, fold, config).ranking(progress).order < len(features)
    return np.cumsum(is_decoy)[~is_decoy]


def shuffled_rows(count: int, groups: np.ndarray | None, seed: list[int]) -> np.ndarray:
    """Each group takes another's rows, so that decoys are as alike within a group as real columns are."""
    random = np.random.default_rng(seed)
    order = random.permutation(count)
    if groups is None:
        return order
    order = order[np.argsort(groups[order], kind="stable")]
    members, taken = (
        np.split(order, np.flatnonzero(np.diff(groups[order])) + 1),
        np.empty(count, dtype=np.int64),
    )
    for own, other in zip(members, random.permutation(len(members)), strict=True):
        taken[own] = np.resize(members[other], len(own))
    return taken
