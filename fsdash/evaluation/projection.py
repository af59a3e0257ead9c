"""PCA fitted on a fold's training rows: the alternative to selecting."""

from collections.abc import Callable

import numpy as np

from fsdash.data.stratify import sample_rows
from fsdash.evaluation.pipeline import FoldPipeline

_MOST_ROWS = 20_000


def principal_components(fit: FoldPipeline, k: int) -> Callable[[np.ndarray], np.ndarray]:
    """A function from row numbers to their first k components (fewer if the data has no more)."""
    from sklearn.decomposition import PCA

    X = fit.inputs(sample_rows(fit.dataset.y, fit.fold.train, _MOST_ROWS, fit.seed))
    pca = PCA(max(1, min(k, len(X) - 1, X.shape[1])), copy=False, random_state=fit.seed % 2**32).fit(X)
    # One scale for all components keeps their proportions, at the size that standardised inputs have.
    scale = np.sqrt(pca.explained_variance_.mean())

    def project(rows: np.ndarray) -> np.ndarray:
        blocks = np.array_split(rows, 1 + len(rows) // _MOST_ROWS)
        return (np.vstack([pca.transform(fit.inputs(block)) for block in blocks]) / scale).astype(np.float32)

    return project
