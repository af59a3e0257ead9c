"""Features that explain a model's errors: faint ones beside a strong one, or curved ones that a screen lost."""

import numpy as np
from scipy.special import chdtri

from fsdash.data.chunks import spans
from fsdash.progress import Progress

_BY_CHANCE = 0.01  # over all features and terms
_PARTNERS = 3
_MOST = 8
_CACHED_CELLS = 1 << 16


def leftovers(
    X: np.ndarray, errors: np.ndarray, kept: list[int], groups: np.ndarray | None, progress: Progress
) -> list[int]:
    """The columns, beyond those `kept`, that the errors (rows x outputs) clearly follow. Best first."""
    found: list[int] = []
    # The test needs uncorrelated outputs, and the errors of classes add up to nothing.
    axes, sizes, _ = np.linalg.svd(errors, full_matrices=False)
    errors = axes[:, sizes >= 0.05 * sizes[0]] * len(X) ** 0.5
    partners = X[:, kept[:_PARTNERS]]
    least = chdtri(errors.shape[1], _BY_CHANCE / X.shape[1] / (2 + partners.shape[1]))
    while len(found) < _MOST:
        # What the chosen columns' own terms explain is removed, so that their copies earn nothing.
        terms = np.hstack([np.ones((len(X), 1)), *_terms(X[:, kept + found], partners)])
        rest = (errors - terms @ np.linalg.lstsq(terms, errors, rcond=1e-5)[0]).astype(np.float32)
        statistics = np.zeros(X.shape[1])
        for span in spans(X.shape[1], len(X), _CACHED_CELLS):
            progress.check()
            statistics[span] = np.max(
                [_statistic(term, rest, groups) for term in _terms(X[:, span], partners)], axis=0
            )
        statistics[kept + found] = 0
        if statistics.max() < least:
            break
        found.append(int(statistics.argmax()))
    return found


def _terms(X: np.ndarray, partners: np.ndarray) -> list[np.ndarray]:
    """Each column, its size, and its product with each partner."""
    return [
        term - term.mean(axis=0) for term in (X, np.abs(X), *(X * partner[:, None] for partner in partners.T))
    ]


def _statistic(terms: np.ndarray, errors: np.ndarray, groups: np.ndarray | None) -> np.ndarray:
    """About chi-squared by chance. Rows of one group are counted as if they were copies."""
    copies = 1.0
    if groups is not None:
        sizes = np.unique(groups, return_counts=True)[1]
        copies = np.square(sizes).sum() / sizes.sum()
    squares = np.square(terms)
    variances = np.maximum(squares.T @ np.square(errors), np.outer(squares.sum(axis=0), errors.var(axis=0)))
    return (np.square(terms.T @ errors) / (variances + 1e-6)).sum(axis=1) / copies
