import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lifelines import CoxPHFitter, KaplanMeierFitter
from lifelines.utils import concordance_index

from fsdash.errors import InputError
from fsdash.targets.survival import Survival, kaplan_meier


def cohort(rows, seed, decimals=8):
    random = np.random.default_rng(seed)
    risk = random.normal(size=rows)
    time, end = random.exponential(np.exp(-risk)), random.exponential(2, rows)
    return np.column_stack([np.minimum(time, end).round(decimals), time <= end]), risk


def scorer(y, resamples=200):
    return Survival().scorer(y, None, np.arange(len(y)), resamples)


@given(st.sampled_from([12, 300]), st.integers(0, 99), st.sampled_from([0, 1, 8]), st.sampled_from([0, 8]))
def test_concordance_equals_lifelines_with_ties_of_either_kind(rows, seed, time_decimals, risk_decimals):
    y, risk = cohort(rows, seed, time_decimals)
    risk = risk.round(risk_decimals)
    expected = concordance_index(y[:, 0], -risk, y[:, 1])
    assert scorer(y, 0).score("concordance", risk[:, None])[0] == pytest.approx(expected)


def test_kaplan_meier_equals_lifelines():
    y, _ = cohort(200, 0, 1)
    times, shares = kaplan_meier(y)
    np.testing.assert_allclose(shares, KaplanMeierFitter().fit(*y.T).predict(times), atol=1e-9)


def test_the_loss_is_least_at_coxs_estimate_and_predicts_its_survival():
    y, x = cohort(300, 0)
    cox = CoxPHFitter().fit(pd.DataFrame({"x": x, "time": y[:, 0], "event": y[:, 1]}), "time", "event")
    target, slope = Survival(), cox.params_["x"]
    losses = [target.losses(y, (slope + step) * x[:, None]).sum() for step in (-0.01, 0, 0.01)]
    assert np.argmin(losses) == 1
    outputs, at = slope * x[:, None], float(np.sort(y[:, 0])[100])
    predicted = list(target.predictions(outputs, target.reference(y, outputs), at).values())[1]
    np.testing.assert_allclose(
        predicted, cox.predict_survival_function(pd.DataFrame({"x": x}), [at]).iloc[0], atol=1e-4
    )


def test_intervals_cover_at_their_stated_rate():
    y, risk = cohort(40_000, 999)
    truth, covered = scorer(y, 0).score("concordance", risk[:, None])[0], 0
    for seed in range(200):
        y, risk = cohort(100, seed)
        _, low, high = (each := scorer(y)).interval("concordance", each.score("concordance", risk[:, None]))
        covered += low < truth < high
    assert 182 <= covered <= 198


@pytest.mark.parametrize(
    ("time", "event", "message"), [(-1, 1, "negative"), (1, 0, "no events"), (1, 2, "yes or no")]
)
def test_impossible_labels_are_explained(time, event, message):
    with pytest.raises(InputError, match=message):
        Survival().checked(np.column_stack([time * np.arange(1, 9), np.full(8, event)]), "days")
