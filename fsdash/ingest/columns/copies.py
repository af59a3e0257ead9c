"""Rows that were pasted twice or oversampled. Tested on its own copy, a model looks better than it is."""

import numpy as np
import pandas as pd

from fsdash.ingest.options import SMALLEST_CLASS

COPIES = "set of identical rows"  # stands where a group column's name would
_LEAST_SHARE = 0.05  # fewer copies than this hardly move a score
_SAMPLED_COLUMNS = 32
_MOST_CHANCE_PAIRS = 0.01


def copied_rows(X: np.ndarray, y: np.ndarray) -> np.ndarray | None:
    """For each row the first that is identical to it, where many are and chance cannot explain that."""
    some = pd.DataFrame(X[:, :: max(1, X.shape[1] // _SAMPLED_COLUMNS)])
    if pd.util.hash_pandas_object(some, index=False).duplicated().mean() < _LEAST_SHARE:
        return None
    whole = pd.util.hash_pandas_object(pd.DataFrame(X, copy=False), index=False)
    _, first, copy_of, sizes = np.unique(whole, return_index=True, return_inverse=True, return_counts=True)
    # A few yes-or-no columns repeat by themselves, and so does the empty row of sparse counts.
    alike = np.prod([_chance_of_a_match(cells) for _, cells in some.iloc[first].items()])
    natural = alike * len(X) ** 2 / 2 > _MOST_CHANCE_PAIRS or sizes.max() > max(10, _LEAST_SHARE * len(X))
    too_few = np.bincount(y[first], minlength=y.max() + 1).min() < SMALLEST_CLASS
    return None if natural or too_few or len(first) > (1 - _LEAST_SHARE) * len(X) else first[copy_of]


def _chance_of_a_match(cells: pd.Series) -> float:
    counts = cells.value_counts(dropna=False)
    return float((counts * (counts - 1)).sum() / max(1, len(cells) * (len(cells) - 1)))
