"""A cell's value reaches the data set as the file has it."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from fsdash.ingest.table.cells import as_numbers


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        ([Decimal("1.10"), Decimal("2E+3"), None], [1.1, 2000, np.nan]),
        ([1.5, "see note", "2.25", pd.NA], [1.5, np.nan, 2.25, np.nan]),
        (["1,5", "2,25", "n/a"], [1.5, 2.25, np.nan]),
        ([0.1, 0.2, 0.3, *["failed"] * 7], [0.1, 0.2, 0.3, *[np.nan] * 7]),
        (pd.array([1, None], dtype="Int64"), [1, np.nan]),
        (["red", "blue", "7"], None),
        (["1", "2", "3+"] * 5, None),
        (pd.Categorical([1, 2]), None),
        ([None, None], None),
    ],
)
def test_a_column_in_memory_is_read_as_a_file_would_be(cells, numbers):
    np.testing.assert_equal(as_numbers(pd.Series(cells)), numbers and np.array(numbers))
