import numpy as np
import pytest

from fsdash.evaluation.stability import stability_index


def test_stability_is_one_for_agreement_and_zero_for_chance():
    assert stability_index(np.tile(np.arange(100) < 10, (5, 1))) == 1
    assert stability_index(np.random.default_rng(0).random((30, 1000)) < 0.1) == pytest.approx(0, abs=0.02)
