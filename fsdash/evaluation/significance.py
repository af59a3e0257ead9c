"""Which of the first features add more than chance would, judged on the training rows.

A validation part is too small to see a weak effect that the many training rows show plainly.
"""

from dataclasses import replace

import numpy as np
from scipy.special import chdtri

from fsdash.data.split import sample_of
from fsdash.evaluation.pipeline import FoldPipeline
from fsdash.progress import Progress
from fsdash.selection.curve import Curve

_MOST_FEATURES, _MOST_ROWS = 50, 50_000
_BY_CHANCE = 0.1  # that any of all the columns passes though it is noise
_LEAST_GAIN = 0.02  # of what the features before it explain


def with_significance(curve: Curve, pipeline: FoldPipeline, progress: Progress) -> Curve:
    return curve if pipeline.config.blocks else replace(curve, significant=significant_ks(pipeline, progress))


def significant_ks(pipeline: FoldPipeline, progress: Progress) -> list[int]:
    """Each k whose last feature adds to a linear fit on those before it, with Bonferroni's correction."""
    dataset, order = pipeline.dataset, pipeline.order(progress.quiet())[:_MOST_FEATURES]
    rows = sample_of(dataset, pipeline.fold.train, _MOST_ROWS, pipeline.seed)
    preparation, left = (
        pipeline.preparation.only(order),
        dataset.target.residuals(dataset.y[rows]).astype(float),
    )
    X, total = preparation.transform(dataset.X, rows), np.square(left).sum()
    labels = len(dataset.scorer(rows, 0).independent_labels())
    outputs = max(1, int(left.any(axis=0).sum()) - 1)  # the last class follows from the others
    basis, ks = np.full((len(rows), 1), len(rows) ** -0.5), []
    for k, feature in enumerate(order, 1):
        own = X[:, preparation.source == feature]
        directions, lengths, _ = np.linalg.svd(own - basis @ (basis.T @ own), full_matrices=False)
        new, before = directions[:, lengths > 1e-4 * len(rows) ** 0.5], np.square(left).sum()
        basis, left = np.hstack([basis, new]), left - new @ (new.T @ left)
        gain = before - np.square(left).sum()
        statistic = (labels - basis.shape[1]) * outputs * gain / max(before - gain, 1e-9 * total, 1e-300)
        needed = chdtri(new.shape[1] * outputs, _BY_CHANCE / len(pipeline.candidates))
        if statistic > needed and gain > _LEAST_GAIN * (total - before):
            ks.append(k)
    return ks
