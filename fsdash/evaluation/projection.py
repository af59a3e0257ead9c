"""PCA fitted on a fold's training rows: the alternative to selecting."""

from functools import partial

import numpy as np

from fsdash.data.matrix import is_sparse
from fsdash.data.split import sample_of
from fsdash.evaluation.pipeline import FoldPipeline, Inputs

_MOST_ROWS = 20_000
_SPARE_AXES = 5


def principal_components(pipeline: FoldPipeline, k: int) -> Inputs:
    """A function from row numbers to their first k components (fewer if the data has no more)."""
    from sklearn.decomposition import PCA
    from sklearn.utils.extmath import randomized_svd

    if not k:
        return lambda rows: np.empty((len(rows), 0), dtype=np.float32)
    inputs, seed = pipeline.inputs_of(pipeline.candidates), pipeline.seed % 2**32
    X = inputs(sample_of(pipeline.dataset, pipeline.fold.train, _MOST_ROWS, pipeline.seed))
    if is_sparse(X):
        # Centring would fill the matrix. The leading uncentred axes hold the mean and the first components.
        axes = randomized_svd(X, min(k + _SPARE_AXES, *X.shape), n_iter=4, random_state=seed)[2].T.copy()
        X, inputs = X @ axes, partial(_along, axes, inputs)
    pca = PCA(max(1, min(k, len(X) - 1, X.shape[1])), copy=False, random_state=seed).fit(X)
    # One scale for all components keeps their proportions, at the size that standardised inputs have.
    scale = np.sqrt(pca.explained_variance_.mean())

    def project(rows: np.ndarray) -> np.ndarray:
        blocks = np.array_split(rows, 1 + len(rows) // _MOST_ROWS)
        return (np.vstack([pca.transform(inputs(block)) for block in blocks]) / scale).astype(np.float32)

    return project


def _along(axes: np.ndarray, inputs: Inputs, rows: np.ndarray) -> np.ndarray:
    return inputs(rows) @ axes
