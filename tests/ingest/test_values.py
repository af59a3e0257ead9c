"""A cell's value reaches the data set as the file has it."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fsdash.errors import InputError
from fsdash.ingest.load import load_dataset
from fsdash.ingest.new_rows import read_new_rows
from fsdash.ingest.options import LoadOptions
from fsdash.ingest.readers import delimited
from fsdash.ingest.readers.formats import read_table
from fsdash.ingest.table.cells import as_numbers, spell
from fsdash.ingest.table.missing_codes import read_values_like
from fsdash.ingest.table.precision import narrowed, widened
from fsdash.progress import Progress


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


def with_column(random, values, name="m"):
    rows = len(values)
    others = {"a": random.normal(size=rows).round(3), "b": random.normal(size=rows).round(3)}
    return pd.DataFrame(others | {name: values, "label": np.resize(["p", "q"], rows)})


def column(data, name="m"):
    return widened(data.X[:, data.feature_names.index(name)])


@given(st.lists(st.floats(allow_infinity=False) | st.decimals(-9999, 9999, places=3).map(float), min_size=1))
def test_narrowing_loses_no_digit(values):
    np.testing.assert_array_equal(widened(narrowed(np.array(values))), values)


@pytest.mark.parametrize(
    ("make", "kind"),
    [
        (lambda values: values.round(6), np.float32),
        (lambda values: [float(f"{value:.6g}") for value in np.exp(3 * values)], np.float32),
        (lambda values: values, np.float64),
        (lambda values: (1e9 + values).round(3), np.float64),
        (lambda values: (2**24 + 1 + (9 * values).round()).astype(int), np.float64),
    ],
)
@pytest.mark.parametrize("way", ["csv", "parquet", "npz"])
def test_every_digit_is_kept_in_the_smallest_type(random, tmp_path, make, kind, way):
    frame, path = with_column(random, make(random.normal(size=60))), tmp_path / f"table.{way}"
    if way == "npz":
        np.savez(path, X=frame[["a", "b", "m"]].to_numpy(), y=frame["label"].to_numpy(str))
    else:
        getattr(frame, f"to_{way}")(path, index=False)
    data = load_dataset(path, roles={"3": "number"})
    assert data.X.dtype == kind
    np.testing.assert_array_equal(widened(data.X), frame[["a", "b", "m"]])


def test_a_long_value_in_a_late_chunk_leaves_the_earlier_digits(random, save, monkeypatch):
    monkeypatch.setattr(delimited, "CELLS_A_CHUNK", 1)
    frame = with_column(random, [*random.normal(size=599).round(2), 0.123456789012])
    np.testing.assert_array_equal(load_dataset(save(frame)).X, frame[["a", "b", "m"]])


def test_a_long_id_does_not_double_the_matrix(random, save):
    data = load_dataset(save(with_column(random, 10**12 + random.permutation(60), "id")))
    assert (data.feature_names, data.X.dtype) == (["a", "b"], np.float32)


def test_huge_values_stay_and_are_named(random, save):
    frame = with_column(random, 10 ** random.uniform(5, 60, 60))
    data = load_dataset(save(frame))
    np.testing.assert_array_equal(column(data), frame["m"])
    assert any("kept as they are, in 'm'" in note for note in data.notes)


@pytest.mark.parametrize(
    ("real", "codes"),
    [
        (lambda random: random.integers(20, 90, 200), [999999999] * 5 + [-7] * 5),
        (lambda random: random.normal(size=200).round(2), [-999] * 6),
        (lambda random: random.normal(size=200).round(2), [999999]),
        (lambda random: random.integers(1, 6, 200), [97, 98, 99, 99, -9, -9, -9]),
        (lambda random: random.random(200).round(3), [-1] * 4),
        (lambda random: random.normal(15, 4, 200).round(1), [999.9] * 150),
        (lambda random: random.integers(0, 2, 200), [7777, 9999, 9999]),
    ],
)
def test_codes_for_a_missing_value(random, save, real, codes):
    values = real(random).astype(float)
    values[: len(codes)] = codes
    data = load_dataset(save(with_column(random, values)))
    np.testing.assert_array_equal(column(data), [*[np.nan] * len(codes), *values[len(codes) :]])
    assert data.missing_codes == {"m": sorted(set(codes))}
    assert all(f"{spell(code)} (" in data.notes[0] for code in codes)
    kept = load_dataset(save(with_column(random, values)), roles={"m": "number"})
    np.testing.assert_array_equal(column(kept), values)


@pytest.mark.parametrize(
    "values",
    [
        [*range(20, 81), 99, 99, 99],  # ages
        [-1, 0, 1] * 20,
        [-1, 0.5, 1] * 20,
        [-2, -1, 0, 1, 2, 3, 5, 8] * 8,  # months in arrears
        [-9, -8, -6, -5, -4, 0, 1, 2, 3, 4, 6, 8] * 5,  # a signed scale with a gap
        [9.99, 19.99, 49.99, 99.99, 199.99, 999.99] * 10,
        [9, 19, 29, 49, 199, 999] * 10,
        [0, 99] * 30,
        [0, 1, 2, 9] * 15,
        [*range(0, 41000, 800), *[99999] * 5],  # a cap
        np.log2(np.resize([0, 0, 1, 2, 3, 5, 9, 30], 64) + 0.5),
        [*np.linspace(0.5, 1.5, 59), -7],
        [*np.linspace(0, 1, 57), 12345, 12345, 12345],
    ],
)
def test_real_values_are_not_taken_for_codes(random, values):
    data = load_dataset(with_column(random, random.permutation(values)), roles={"m": "feature"})
    assert not np.isnan(data.X).any()


def test_counts_that_end_at_99_by_chance_are_not_codes(random):
    counts = random.poisson(1, (40, 2000))
    counts[3] = random.integers(60, 140, 2000)
    frame = pd.DataFrame(counts).add_prefix("gene").assign(label=["p", "q"] * 20)
    assert not np.isnan(load_dataset(frame).X).any()


def test_one_high_count_among_many_is_not_a_code(random):
    counts = random.poisson(1, (40, 2000))
    counts[3, :40], counts[3, 0] = np.linspace(300, 1000, 40), 666
    frame = pd.DataFrame(counts).add_prefix("gene").assign(label=["p", "q"] * 20)
    assert not np.isnan(load_dataset(frame).X).any()


def test_a_numeric_label_may_have_codes_and_a_class_may_be_called_99(random):
    frame = with_column(random, random.normal(size=60))
    amounts = np.append(random.normal(size=56).round(2), [-999] * 4)
    assert load_dataset(frame.assign(label=amounts), target="number").n_rows == 56
    assert load_dataset(frame.assign(label=[1, 2, 99] * 20)).class_names == ["1", "2", "99"]


def test_a_test_file_has_the_training_rows_codes_and_decides_none(random, save):
    train, test = (with_column(random, random.normal(size=rows).round(2)) for rows in (60, 10))
    train.loc[:3, "m"] = test.loc[0, "m"] = test.loc[1, "a"] = -999
    test.loc[2:6, "b"] = 7777
    data = load_dataset(save(train), test=save(test, "test.csv"))
    assert np.isnan(data.X[60:]).sum(axis=0).tolist() == [1, 0, 1]
    assert data.missing_codes == {"m": [-999]}
    table = read_table(save(test[:2], "new.csv"), LoadOptions(), Progress())
    read_values_like(table, data)
    np.testing.assert_array_equal(table.numbers[:, :3], data.X[60:62])


def test_second_files_keep_large_offsets_and_lose_codes(random, save):
    frame = with_column(random, (1e9 + random.normal(size=70)).round(3))
    frame.loc[::6, "a"] = -999
    second = save(frame[60:], "second.csv")
    data = load_dataset(save(frame[:60]), test=second)
    wanted = frame[["a", "b", "m"]].replace(-999, np.nan)
    np.testing.assert_array_equal(data.X, wanted)
    new = read_new_rows(second, LoadOptions(), data, data.feature_names, Progress())
    np.testing.assert_array_equal(new.X, wanted[60:])


def test_a_column_that_is_mostly_error_text_is_numeric(random, save):
    numbers = random.normal(size=15).round(3)
    frame = with_column(random, [*numbers, *["division by zero"] * 45])
    data = load_dataset(save(frame.assign(grade=random.choice(["low", "high", "1.5"], 60))))
    np.testing.assert_array_equal(column(data), [*numbers, *[np.nan] * 45])
    assert list(data.categories) == ["grade"]


@pytest.mark.parametrize(
    ("cells", "is_category"),
    [
        (["1,2", "2,3", "3", "1"], True),
        (["1,2,4", "2", "1,3", "4"], True),
        (["1,5", "2", "2,5", "5"], False),
        (["72,4", "80", "66,1", "59,8"], False),
        (["1,2", "3,3", "2,1", "3"], False),
    ],
)
def test_ticked_options_are_not_decimals(random, save, cells, is_category):
    data = load_dataset(save(with_column(random, random.permutation(cells * 15))))
    assert set(data.categories.get("m", [])) == set(cells * is_category)


def test_an_accent_after_the_first_megabytes_is_read_and_the_guess_is_stated(save):
    text = "a,remark,label\n" + f"1.5,{'x' * 50_000},Miller\n" * 30 + "2.5,,Müller\n3.5,,Möller\n" * 5
    for encoding in ("utf-8", "cp1252"):
        path = save(text, encoding=encoding)
        data = load_dataset(path)
        assert data.class_names == ["Miller", "Möller", "Müller"]
        assert any("'Müller'" in note and "encoding option" in note for note in data.notes) == (
            encoding != "utf-8"
        )
        assert read_table(path, LoadOptions(), Progress()).encoding == encoding
    with pytest.raises(InputError, match=r"not utf-8 text.*0xfc.*encoding option"):
        load_dataset(path, encoding="utf-8")


@pytest.mark.parametrize(
    ("centre", "spread", "code", "cells"),
    [(0, 100, -999, 9), (80, 20, -999.25, 9), (3e4, 8e3, -9, 9), (900, 200, -999, 1)],
)
def test_a_negative_code_is_found_in_a_widely_spread_column(centre, spread, code, cells, random):
    values = random.normal(centre, spread, 200).round(1)
    values[:cells] = code
    data = load_dataset(pd.DataFrame({"m": values, "label": ["a", "b"] * 100}))
    assert np.flatnonzero(np.isnan(data.X)).tolist() == list(range(cells))


def test_prices_and_whole_numbers_with_a_large_offset_are_kept(random):
    frame = pd.DataFrame(
        {"fee": random.choice([4.99, 9.99, 19.99, 99.99], 90), "people": random.normal(5e6, 1e5, 90).round()}
    )
    data = load_dataset(frame.assign(label=["a", "b"] * 45))
    np.testing.assert_allclose(data.X, frame, rtol=1e-7)


def test_error_texts_that_differ_in_their_details_leave_a_column_numeric(random):
    cells = [f"no coordinate for atom {row % 9}" if row % 3 else random.normal() for row in range(90)]
    data = load_dataset(pd.DataFrame({"m": cells, "label": ["a", "b"] * 45}))
    assert (data.categories, np.isnan(data.X).sum()) == ({}, 60)
