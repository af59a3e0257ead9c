import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from fsdash import activation_contribution
from fsdash.data.preparation import Preparation
from fsdash.errors import InputError
from fsdash.methods import contribution
from fsdash.methods.ranking import TrainingData
from fsdash.methods.settings import ContributionSettings
from fsdash.progress import Progress
from fsdash.targets.classes import Classes
from tests.generated import dataset

# Small whole numbers make ties, zero weights and dead units common.
NUMBERS = st.integers(-2, 2).map(float) | st.floats(-5, 5).map(lambda value: round(value, 3))


def from_the_equations(terms):
    """`terms` is a, rows x features x units."""
    total = np.abs(terms).mean(axis=0).sum(axis=0)
    return (np.maximum(terms, 0).mean(axis=0)[:, total > 0] / total[total > 0]).sum(axis=1)


@st.composite
def layers(draw):
    rows, inputs, units = (draw(st.integers(1, most)) for most in (12, 5, 4))
    return [
        draw(arrays(float, shape, elements=NUMBERS)) for shape in ((rows, inputs), (units, inputs), units)
    ]


@pytest.mark.parametrize("mode", ["shared", "full"])
@given(layers())
def test_matches_the_equations(mode, layer):
    X, weight, bias = layer
    terms = X[:, :, None] * weight.T + (bias / X.shape[1] if mode == "shared" else bias)
    assert activation_contribution(X, weight, bias, mode) == pytest.approx(
        from_the_equations(terms), abs=1e-9
    )


def test_blocks_and_tiles_join_up(monkeypatch):
    monkeypatch.setattr(contribution, "_BLOCK_CELLS", 4_000)
    random = np.random.default_rng(0)
    X, weight, bias = random.normal(size=(1100, 11)), random.normal(size=(7, 11)), random.normal(size=7)
    X = X.astype(np.float32)
    expected = from_the_equations(X[:, :, None] * weight.T + bias / 11)
    assert activation_contribution(X, weight, bias) == pytest.approx(expected, rel=1e-10)


def test_a_feature_of_several_inputs_is_one_term_with_one_share_of_the_bias():
    random = np.random.default_rng(0)
    raw = np.column_stack([random.normal(size=60), random.integers(0, 5, 60), random.normal(size=60)])
    raw[:4, 1] = np.nan
    raw[:20:2, 2] = np.nan  # in one class only, so that it gets an input of its own
    table = dataset(raw, np.arange(60) % 2, categories={"x1": list("abcde")})
    preparation = Preparation.fit(table, np.arange(60))
    X, source = preparation.transform(raw), preparation.source
    weight, bias = random.normal(size=(6, 8)), random.normal(size=6)
    data = TrainingData(
        X, table.y, Classes("ab"), source=source, categorical=table.categorical, baseline=[(weight, bias)]
    )
    terms = np.stack([X[:, source == i] @ weight[:, source == i].T for i in range(3)], axis=1) + bias / 3
    ranking = contribution.rank(data, ContributionSettings(), Progress())
    assert ranking.scores == pytest.approx(from_the_equations(terms))


@pytest.mark.parametrize(
    ("X", "weight", "mode", "message"),
    [
        (np.ones((4, 3)), np.ones((3, 2)), "shared", "hidden x inputs"),
        (np.ones((0, 3)), np.ones((2, 3)), "shared", "shapes"),
        (np.ones((4, 3)), np.ones((2, 3)), "half", "shared, full"),
        (np.full((4, 3), np.nan), np.ones((2, 3)), "full", "finite"),
        (np.ones((4, 3)), np.full((2, 3), np.inf), "full", "finite"),
    ],
)
def test_bad_input_is_explained(X, weight, mode, message):
    with pytest.raises(InputError, match=message):
        activation_contribution(X, weight, np.zeros(2), mode)
