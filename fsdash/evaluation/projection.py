"""PCA fitted on a fold's training rows: the alternative to selecting."""

import numpy as np

from fsdash.data.split import sample_of
from fsdash.evaluation.pipeline import FoldPipeline, Inputs

_MOST_ROWS = 20_000


def principal_components(pipeline: FoldPipeline, k: int) -> Inputs:
    """A function from row numbers to their first k components (fewer if the data has no more)."""
    from sklearn.decomposition import PCA

    if not k:
        return lambda rows: np.empty((len(rows), 0), dtype=np.float32)
    X = pipeline.inputs(sample_of(pipeline.dataset, pipeline.fold.train, _MOST_ROWS, pipeline.seed))
    pca = PCA(max(1, min(k, len(X) - 1, X.shape[1])), copy=False, random_state=pipeline.seed % 2**32).fit(X)
    # One scale for all components keeps their proportions, at the size that standardised inputs have.
    scale = np.sqrt(pca.explained_variance_.mean())

    def project(rows: np.ndarray) -> np.ndarray:
        blocks = np.array_split(rows, 1 + len(rows) // _MOST_ROWS)
        return (np.vstack([pca.transform(pipeline.inputs(block)) for block in blocks]) / scale).astype(
            np.float32
        )

    return project
