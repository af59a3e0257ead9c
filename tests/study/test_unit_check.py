import numpy as np
import pytest

from fsdash.study.unit_check import is_in_other_units

STRATA = np.arange(300) % 2
COLUMNS = {
    "positive": lambda random, strata: random.normal(100, 10, len(strata)) + 15 * strata,
    "centred": lambda random, strata: random.normal(size=len(strata)) + 2 * strata - 1,
    "skewed": lambda random, strata: np.exp(random.normal(size=len(strata)) + strata),
    "counts": lambda random, strata: random.poisson(2 + strata).astype(float),
}


def alarms(column, rows, change):
    random = np.random.default_rng(0)
    draws = [(COLUMNS[column](random, np.ones(rows)), COLUMNS[column](random, STRATA)) for _ in range(40)]
    return sum(is_in_other_units(change(new), known, STRATA) for new, known in draws)


@pytest.mark.parametrize("column", COLUMNS)
@pytest.mark.parametrize("rows", [1, 4, 200])
def test_rows_of_one_class_in_the_same_units_pass(column, rows):
    assert alarms(column, rows, lambda new: new) <= (rows == 1)


@pytest.mark.parametrize("column", COLUMNS)
@pytest.mark.parametrize(("rows", "factor"), [(4, 1e-3), (4, 1e3), (40, 0.01), (40, 100)])
def test_a_smaller_or_larger_unit_is_noticed(column, rows, factor):
    assert alarms(column, rows, lambda new: factor * new) >= 36


def test_one_row_in_fahrenheit_is_noticed():
    assert is_in_other_units(np.array([98.6]), np.random.default_rng(0).normal(37, 0.5, 300), STRATA)
