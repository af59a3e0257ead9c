"""The features that set some rows apart from the others in a picture."""

import numpy as np
from scipy.stats import rankdata

from fsdash.data.chunks import spans
from fsdash.data.dataset import Dataset
from fsdash.data.matrix import cells


def setting_apart(
    dataset: Dataset, rows: np.ndarray, marked: np.ndarray, features: np.ndarray, most: int = 8
) -> list[tuple[int, str, float]]:
    """Feature, how the `marked` rows (a flag each) differ in it, and its AUC for telling them from the rest."""
    X = dataset.X[rows]
    aucs = np.concatenate(
        [_aucs(cells(X, columns=features[span]), marked) for span in spans(len(features), len(rows))]
    )
    words = np.where(aucs >= 0.5, "higher", "lower").astype(object)
    for place in np.flatnonzero(dataset.categorical[features]):
        levels = dataset.categories[dataset.feature_names[features[place]]]
        has_level = X[:, [features[place]]] == np.arange(len(levels))
        each = _aucs(has_level.astype(float), marked)
        aucs[place], words[place] = each.max(), f"more often {levels[each.argmax()]}"
    aucs = np.maximum(aucs, 1 - aucs)
    return [(int(features[i]), words[i], float(aucs[i])) for i in np.argsort(-aucs, kind="stable")[:most]]


def _aucs(X: np.ndarray, marked: np.ndarray) -> np.ndarray:
    """A missing value ties with every other, so a mostly empty column cannot lead."""
    known = ~np.isnan(X)
    centred = (rankdata(np.where(known, X, np.inf), axis=0) - (known.sum(axis=0) + 1) / 2) * known
    return 0.5 + centred[marked].sum(axis=0) / (marked.sum() * (~marked).sum())
