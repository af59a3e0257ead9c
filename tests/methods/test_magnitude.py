from itertools import pairwise, product

import numpy as np
import pytest

from fsdash.methods import magnitude
from fsdash.progress import Progress
from fsdash.settings import Settings


@pytest.mark.parametrize("hidden", [(4,), (4, 3), (2, 4, 3)])
def test_shares_add_up_over_every_path(hidden, training, planted):
    random, sizes = np.random.default_rng(0), [5, *hidden, 3]
    layers = [(random.normal(size=(units, inputs)), np.zeros(units)) for inputs, units in pairwise(sizes)]
    expected = np.zeros((5, 3))
    for path in product(*map(range, sizes)):
        steps = zip(layers, pairwise(path), strict=True)
        expected[path[0], path[-1]] += np.prod(
            [abs(w[j, i]) / np.abs(w[j]).sum() for (w, _), (i, j) in steps]
        )
    ranking = magnitude.rank(training(*planted(30, 5, [0], 3), baseline=layers), Settings(), Progress())
    assert ranking.by_class == pytest.approx(expected)
    assert ranking.scores == pytest.approx(expected.mean(axis=1))


def test_the_by_class_view_has_a_row_for_every_column(ranked, planted):
    X, y = planted()
    X[:, 0] = 1
    by_class = ranked("magnitude", X, y).by_class
    assert by_class.shape == (10, 2)
    assert not by_class[0].any()
    assert by_class.sum(axis=0) == pytest.approx(1)
