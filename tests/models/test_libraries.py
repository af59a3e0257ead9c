"""The stored arrays predict what the libraries' own objects do."""

import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter
from scipy.linalg import null_space
from scipy.special import softmax

from fsdash.data.training_rows import TrainingRows
from fsdash.models import trees
from fsdash.models.table import MODELS
from fsdash.network.settings import SMALL_NETWORK
from fsdash.progress import Progress
from fsdash.settings import Settings
from fsdash.targets.classes import Classes
from tests.generated import planted, planted_for


@pytest.mark.parametrize("present", [[0, 1, 2, 3], [1, 3]])
def test_trees_give_the_boosters_probabilities_and_none_to_an_absent_class(present):
    data = planted(300, 4, classes=len(present))
    rows = TrainingRows(data.X, np.array(present)[data.y], Classes("abcd"))
    stored = softmax(MODELS["trees"].fit(rows, Settings(), Progress()).outputs(data.X), axis=1)
    np.testing.assert_allclose(stored[:, present], trees._boosted(rows)[0].predict_proba(data.X), atol=1e-5)


def test_cox_coefficients_equal_lifelines():
    data = planted_for("survival", 600, 3, useful=2)
    y = data.y + np.outer(np.arange(600) * 1e-9, [1, 0])  # lifelines breaks ties in Efron's way
    fitted = MODELS["linear"].fit(TrainingRows(data.X, y, data.target), Settings(), Progress())
    table = pd.DataFrame(data.X).assign(time=y[:, 0], event=y[:, 1])
    np.testing.assert_allclose(
        fitted.arrays["weight_0"][0], CoxPHFitter().fit(table, "time", "event").params_, atol=0.02
    )


def test_on_a_wide_table_the_network_has_weights_only_where_the_rows_vary():
    random = np.random.default_rng(0)
    y, X = np.arange(120) % 2, random.standard_normal((120, 2_000), dtype=np.float32)
    X[:, :100] += y[:, None] - 0.5
    fitted = MODELS["network"].fit(TrainingRows(X[:60], y[:60], Classes("ab")), SMALL_NETWORK, Progress())
    assert fitted.has_shape(2_000, 2) and np.mean(fitted.outputs(X[60:]).argmax(axis=1) == y[60:]) > 0.9
    assert np.abs(fitted.arrays["weight_0"] @ null_space(X[:60])).max() < 1e-4
