from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import config_context
from sklearn.datasets import load_diabetes
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from fsdash import FeatureSelector
from fsdash.data import stratify
from fsdash.errors import InputError
from fsdash.methods.table import METHODS
from tests.generated import planted_for


@pytest.fixture
def planted():
    X, y = np.random.default_rng(0).normal(size=(150, 12)), np.arange(150) % 3
    X[:, 3] += 4 * (y == 1)
    X[:, 8] += 4 * (y == 2)
    return X, np.array(["ant", "bee", "cat"])[y]


@parametrize_with_checks([FeatureSelector(k=2)])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("method", METHODS)
def test_every_method_orders_every_column(method, planted):
    X, y = planted
    X[:, 0] = 1
    selector = FeatureSelector(method, k=2).fit(X, y)
    assert sorted(selector.order_) == list(range(12))
    assert (np.diff(selector.scores_[selector.order_]) <= 0).all()
    assert np.array_equal(selector.transform(X), X[:, np.sort(selector.order_[:2])])
    assert method == "random" or set(selector.order_[:2]) == {3, 8}


def test_a_grid_search_tunes_k(planted):
    pipeline = make_pipeline(FeatureSelector(), LogisticRegression())
    search = GridSearchCV(pipeline, {"featureselector__k": [1, 2]}, cv=2).fit(*planted)
    assert search.best_params_ == {"featureselector__k": 2}


def test_a_frame_keeps_its_names_categories_and_gaps(planted):
    X, y = planted
    frame = pd.DataFrame(
        {
            "id": [f"row {row}" for row in range(150)],
            "size": pd.array(np.where(np.arange(150) % 10, X[:, 3], np.nan), dtype="Float64"),
            "noise": X[:, 0],
            "colour": pd.Categorical(np.where(y == "cat", "red", np.where(X[:, 1] > 0, "blue", "green"))),
            "flag": X[:, 2] > 0,
            "when": pd.Timestamp("2020-01-01") + pd.to_timedelta(X[:, 4], unit="D"),
            "empty": None,
        }
    )
    frame.loc[:4, ["colour", "when"]] = None
    selector = FeatureSelector(k=2).fit(frame, y)
    assert list(selector.get_feature_names_out()) == ["size", "colour"]
    assert selector.transform(frame).shape == (150, 2)
    kept = selector.set_output(transform="pandas").transform(frame)
    pd.testing.assert_frame_equal(kept, frame[["size", "colour"]])


def test_sparse_counts_rank_as_dense_ones_do(planted):
    X, y = planted
    counts = sparse.csr_array(np.maximum(X, 0).round())
    selector = FeatureSelector(k=2).fit(counts, y)
    assert np.array_equal(selector.order_, FeatureSelector().fit(counts.toarray(), y).order_)
    assert sparse.issparse(selector.transform(counts))


def test_auto_finds_the_planted_number_despite_a_lone_row(planted):
    X, y = planted
    y[0] = "dog"
    assert list(FeatureSelector(k="auto").fit(X, y).get_support(indices=True)) == [3, 8]


def test_auto_takes_a_genetic_subset_as_it_is(planted):
    selector = FeatureSelector("genetic", k="auto", settings={"budget": 5}).fit(*planted)
    assert selector.k_ == selector.ranking_.subset_size <= 5


def test_auto_keeps_everything_when_no_row_can_be_spared(planted):
    with pytest.warns(UserWarning, match="every feature is kept"):
        assert FeatureSelector("anova", k="auto").fit(planted[0][:6], planted[1][:6]).k_ == 12


def test_groups_reach_the_inner_splits_through_a_pipeline(planted, monkeypatch):
    seen, assign = [], stratify._assign_groups

    def spy(y, unit, *rest):
        seen.append(set(np.bincount(unit)))
        return assign(y, unit, *rest)

    monkeypatch.setattr(stratify, "_assign_groups", spy)
    with config_context(enable_metadata_routing=True):
        selector = FeatureSelector("anova", k="auto").set_fit_request(groups=True)
        pipeline, groups = make_pipeline(selector, LogisticRegression()), np.arange(150) // 5
        scores = cross_val_score(pipeline, *planted, cv=GroupKFold(2), params={"groups": groups})
    assert scores.min() > 0.85
    assert seen
    assert all(sizes == {5} for sizes in seen)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"k": 0}, "whole number"),
        ({"k": 0.5}, "whole number"),
        ({"method": "lasso"}, "no method"),
        ({"method": "forest", "settings": {"depth": 3}}, "trees"),
    ],
)
def test_bad_options_are_explained(options, message, planted):
    with pytest.raises(InputError, match=message):
        FeatureSelector(**options).fit(*planted)


def test_many_whole_numbers_are_a_number():
    X, y = load_diabetes(return_X_y=True, as_frame=True)
    selector = FeatureSelector(k=2).fit(X, y)
    assert (selector.target_, list(selector.get_feature_names_out())) == ("number", ["bmi", "s5"])
    assert FeatureSelector("anova", target="classes").fit(X, y).target_ == "classes"


def test_survival_takes_a_record_array():
    data = planted_for("survival", 300, 10, useful=2)
    y = np.rec.fromarrays([data.y[:, 1] == 1, data.y[:, 0]], names="dead,days")
    assert list(FeatureSelector(k="auto").fit(data.X, y).get_support(indices=True)) == [8, 9]
    with pytest.raises(InputError, match="record array"):
        FeatureSelector(target="survival").fit(data.X, data.y[:, 0])


@pytest.mark.parametrize(
    "spoil",
    [
        lambda column: [Decimal(f"{value:.4f}") for value in column],
        lambda column: ["n.d.", "failed", *map(str, column[2:])],
        lambda column: 1e9 + column,
        lambda column: np.append(1e300, column[1:]),
    ],
    ids=["decimals", "stray words", "a large offset", "a huge value"],
)
def test_awkward_numbers_are_read_as_numbers(spoil, planted):
    X, y = planted
    frame = pd.DataFrame(X)
    frame[3] = spoil(X[:, 3])
    assert set(FeatureSelector("anova").fit(frame, y).order_[:2]) == {3, 8}
