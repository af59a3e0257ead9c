"""A closer look at kept features, on training rows. Quick enough to compute while a page draws."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from fsdash.data.dataset import Dataset
from fsdash.data.preparation import Preparation
from fsdash.data.stratify import sample_rows

_MOST_CELLS = 8_000_000
_MOST_REDUNDANT = 5


@dataclass(frozen=True, eq=False)
class FeatureProfile:
    values: np.ndarray  # as in the data set, without missing values
    y: np.ndarray
    redundant: list[tuple[int, float]]  # feature and correlation, closest first


def feature_profile(
    dataset: Dataset, train: np.ndarray, feature: int, banned: tuple[int, ...] = ()
) -> FeatureProfile:
    rows = sample_rows(dataset.strata, train, int(np.clip(_MOST_CELLS // dataset.n_features, 100, 3_000)), 0)
    preparation = Preparation.fit(dataset, rows)
    X = preparation.transform(dataset.X, rows)
    X /= np.maximum(np.sqrt(np.einsum("ij,ij->j", X, X)), 1e-12)
    redundant: dict[int, float] = {}
    if (own := preparation.source == feature).any():
        correlations = X[:, own].T @ X
        closest = correlations[np.abs(correlations).argmax(axis=0), np.arange(X.shape[1])]
        for column in np.argsort(-np.abs(closest)):
            if not own[column] and preparation.source[column] not in banned:
                redundant.setdefault(int(preparation.source[column]), float(closest[column]))
            if len(redundant) == _MOST_REDUNDANT:
                break
    values = np.asarray(dataset.X[rows, feature])
    known = ~np.isnan(values)
    return FeatureProfile(values[known], dataset.y[rows][known], list(redundant.items()))


def block_shares(dataset: Dataset, kept: np.ndarray) -> dict[str, tuple[int, int]]:
    """Block -> how many of its features are kept, and how many it has. Most kept first."""
    blocks = dataset.blocks or []
    sizes, counts = Counter(blocks), Counter(blocks[feature] for feature in kept if blocks)
    return {block: (counts[block], sizes[block]) for block in sorted(sizes, key=lambda block: -counts[block])}


def pixel_map(dataset: Dataset, kept: np.ndarray) -> np.ndarray | None:
    """An image of each kept pixel's place in the order, from 1; NaN elsewhere."""
    if dataset.image_shape is None:
        return None
    image = np.full(dataset.image_shape, np.nan)
    image.flat[kept if dataset.pixels is None else dataset.pixels[kept]] = np.arange(1, len(kept) + 1)
    return image
