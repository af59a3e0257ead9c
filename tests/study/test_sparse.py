"""A sparse matrix with more columns than may be made dense, through each step."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from fsdash import Study
from fsdash.data.dataset import Dataset
from fsdash.data.preparation import Preparation, PreparationSettings
from fsdash.data.screen import SHORTLIST, strongest_columns
from fsdash.data.split import SplitSettings, make_split
from fsdash.evaluation.comparison import tested as outcome_of
from fsdash.evaluation.decoys import rank_with_decoys
from fsdash.evaluation.pipeline import FitConfig, FoldPipeline
from fsdash.evaluation.predictor import train_predictor
from fsdash.evaluation.projection import principal_components
from fsdash.models.table import MODELS
from fsdash.progress import Progress
from fsdash.study import plans
from fsdash.targets.table import TARGETS

ROWS, COLUMNS, USEFUL, COPY = 1_500, 1_400, [7, 500, 1_200, 1_399], 20


def counts(kind="classes", signal=True):
    random = np.random.default_rng(0)
    X = (random.random((ROWS, COLUMNS)) < 0.01) * random.geometric(0.6, (ROWS, COLUMNS))
    X[:, USEFUL] = random.random((ROWS, len(USEFUL))) < 0.35
    X[:, COPY] = X[:, USEFUL[0]] * (random.random(ROWS) < 0.9)
    cause = signal * X[:, USEFUL] @ [1, -1, 1, -1] + random.normal(0, 0.3, ROWS)
    times = np.column_stack([random.exponential(np.exp(-2 * cause)), random.random(ROWS) < 0.8])
    y = {"classes": cause > 0, "number": cause, "survival": times}[kind]
    names = [f"word {column}" for column in range(COLUMNS)]
    return Dataset(sparse.csr_array(X), y, names, ["no", "yes"] * (kind == "classes"), kind=kind)


def pipeline_of(dataset, **config):
    return FoldPipeline(dataset, make_split(dataset, SplitSettings(), 0).main, FitConfig(**config))


def test_a_whole_study_finds_the_useful_columns_and_compares_them_with_all(tmp_path):
    study = Study.create(counts(), tmp_path / "study").configure(method="contribution")
    study.load()
    for task in plans.for_results(study):
        task.run(study, Progress())
    comparison = study.compare()
    assert set(study.evidence.order[:5]) >= set(USEFUL) and len(study.evidence.order) == COLUMNS
    assert comparison.arms["all"].ks == [COLUMNS] and comparison.signal
    assert comparison.title("baseline") == "Baseline network, 1,000 screened features"
    assert "1,000 columns of this sparse matrix" in study.rank().note
    assert len(study.configure(embedding="pca").embed("all").points) > 0


def test_the_panel_names_a_substitute(tmp_path):
    study = Study.create(counts(), tmp_path / "study").configure(method="rfe", model="linear", k=4)
    study.load()
    study.run(plans.steps.PANEL)
    members = {member.feature: member for member in study.result(plans.steps.PANEL).members}
    assert set(members) == set(USEFUL)
    ((substitute, strength),) = members[USEFUL[0]].substitutes
    assert substitute == COPY and strength == pytest.approx(0.92, abs=0.03)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("kind", TARGETS)
def test_each_model_learns_from_sparse_inputs_and_predicts_alike_from_dense_ones(model, kind):
    pipeline = pipeline_of(dataset := counts(kind), method="anova", model=model)
    rows, selection = pipeline.fold.eval_rows, pipeline.evidence(Progress()).cut(SHORTLIST + 50)
    outputs = outcome_of(pipeline, pipeline.inputs_of(selection.features), Progress()).outputs
    assert dataset.scorer(rows).beats_chance(outputs, 3)
    predictor = train_predictor(pipeline, selection, None, Progress())
    np.testing.assert_allclose(predictor.outputs(dataset.cells(rows, predictor.features)), outputs, atol=2e-3)


def test_the_network_on_all_columns_is_about_as_good_as_a_tuned_linear_model():
    random = np.random.default_rng(0)
    y, X = random.integers(2, size=3_000), sparse.random_array((3_000, 6_000), density=0.1, rng=random).ceil()
    marks = random.random((3_000, 20)) < np.where(y[:, None] == np.arange(20) % 2, 0.35, 0.1)
    dataset = Dataset(sparse.hstack([X, marks]), y, list(map(str, range(6_020))), ["no", "yes"])
    pipeline = pipeline_of(dataset)
    inputs, rows = pipeline.inputs_of(pipeline.candidates), pipeline.fold.eval_rows
    linear = (
        LogisticRegression(C=1e-4).fit(inputs(pipeline.fold.train), pipeline.y).score(inputs(rows), y[rows])
    )
    right = outcome_of(pipeline, inputs, Progress()).outputs.argmax(axis=1) == y[rows]
    assert linear > 0.75 and right.mean() > linear - 0.04


def test_test_rows_change_neither_the_screen_nor_the_ranking():
    pipeline = pipeline_of(dataset := counts(), method="anova")
    X, y, test = dataset.cells(), dataset.y.copy(), pipeline.fold.eval_rows
    X[test], y[test] = 1000 * X[test, ::-1], 1 - y[test]
    other = FoldPipeline(replace(dataset, X=sparse.csr_array(X), y=y), pipeline.fold, pipeline.config)
    np.testing.assert_array_equal(other.ranking(Progress()).scores, pipeline.ranking(Progress()).scores)


@pytest.mark.parametrize("signal", [True, False])
def test_decoys_pass_the_same_screen(signal):
    decoys = rank_with_decoys(pipeline_of(counts(signal=signal), method="anova"), Progress())
    assert decoys.by_chance(4) == 0 if signal else decoys.by_chance(20) > 10


def test_a_random_order_is_not_screened():
    pipeline = pipeline_of(counts(), method="random")
    assert not np.isin(pipeline.order(Progress())[:50], pipeline.shortlist).all()


def test_one_class_with_many_markers_leaves_room_for_anothers():
    y = np.arange(300) % 3
    X = np.column_stack([*[y == 0] * 10, (y == 1) & (np.arange(300) < 200)]).astype(np.float32)
    residuals = np.eye(3)[y] - 1 / 3
    assert 10 in strongest_columns([sparse.csr_array(X)], residuals)[:3]


@pytest.mark.parametrize("imputation", ["mean", "lowest"])
def test_plain_scaling_equals_the_dense_tables(imputation):
    X = counts().cells()[:, :30].astype(float)
    X[:, 0], X[:, 1], X[::7, 2] = 5.1, 1000 + X[:, USEFUL[0]], np.nan
    dense = replace(counts(), X=X, feature_names=list(map(str, range(30))))
    thin, rows = replace(dense, X=sparse.csr_array(X)), np.arange(1_000)
    settings = PreparationSettings("plain", imputation)
    preparation = Preparation.fit(thin, rows, settings)
    prepared = preparation.transform(thin.X, rows)
    np.testing.assert_allclose(prepared, Preparation.fit(dense, rows, settings).transform(X, rows), atol=1e-2)
    uncentred = preparation.sparse_inputs(thin.X, rows).toarray()
    np.testing.assert_allclose(uncentred + preparation.at_zero, prepared, atol=1e-4)


def test_principal_components_equal_those_of_the_dense_inputs():
    random = np.random.default_rng(0)
    X, topic = counts().cells(), random.integers(3, size=ROWS)
    X[:, :300] += (np.arange(300) % 3 == topic[:, None]) & (random.random((ROWS, 300)) < 0.2)
    pipeline = pipeline_of(replace(counts(), X=sparse.csr_array(X)))
    rows = pipeline.fold.train
    exact = np.linalg.svd((dense := pipeline.inputs(rows)) - dense.mean(axis=0), full_matrices=False)[0][
        :, :2
    ]
    found = np.linalg.qr(principal_components(pipeline, 2)(rows))[0]
    assert np.linalg.svd(exact.T @ found)[1].min() > 0.99
