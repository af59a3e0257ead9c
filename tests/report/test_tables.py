import csv
import io

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest

from fsdash.data.dataset import Dataset
from fsdash.errors import InputError
from fsdash.ingest.load import load_dataset
from fsdash.progress import Progress
from fsdash.report import bundle, spreadsheets
from fsdash.report.matrices import reduced_shape, reduced_table
from fsdash.study.study import Study
from tests.report import awkward


def test_the_reduced_matrix_is_the_source_cut_down(study, out):
    source, reduced = awkward.table(), pd.read_parquet(out / "reduced.parquet")
    assert list(reduced) == ["id", *study.select(), awkward.LABEL, awkward.GROUP, "part"]
    assert reduced.shape == reduced_shape(study)
    shared = list(reduced)[:-1]
    pd.testing.assert_frame_equal(reduced[shared], source[shared], check_dtype=False)
    assert set(reduced["part"]) == {"cross-validation"}


def test_parts_are_those_of_the_split(study):
    held_out = study.variant(split={"scheme": "holdout", "train_rows": 40})
    part, split = np.array(reduced_table(held_out)["part"]), held_out.split
    for name in ("train", "validation", "test"):
        assert np.flatnonzero(part == name).tolist() == sorted(getattr(split, name))
    assert "unused" in part


def test_logged_counts_come_back_and_no_name_is_used_twice(tmp_path):
    counts = np.random.default_rng(0).integers(-50, 90_000, size=(60, 3)) * (np.arange(60) > 0)[:, None]
    names = ["id", "part", "label"]
    logs = np.sign(counts) * np.log1p(np.abs(counts))
    dataset = Dataset(logs, np.arange(60) % 2, names, ["a", "b"], logged=names)
    table = reduced_table(Study.create(dataset, tmp_path / "study").configure(**awkward.QUICK, k=3))
    assert len(set(table.column_names)) == 6
    assert np.array_equal(table.select(names).to_pandas(), counts)


@pytest.mark.parametrize("log", [False, True])
@pytest.mark.parametrize("digits", [6, 17])
def test_exported_values_are_the_files_digit_for_digit(tmp_path, log, digits):
    random = np.random.default_rng(0)
    skewed = np.exp(random.normal(2, 3, size=(60, 2)))
    source = pd.DataFrame(skewed, columns=["a", "b"]).map(lambda value: float(f"{value:.{digits}g}"))
    source["counts"], source["label"] = skewed[:, 0].astype(int) % 5000, ["p", "q"] * 30
    source.to_csv(tmp_path / "source.csv", index=False)
    dataset = load_dataset(tmp_path / "source.csv", log=log)
    assert dataset.X.itemsize == (4 if digits == 6 else 8)
    assert ("a" in dataset.logged) == log and "counts" not in dataset.unlogged_names
    table = reduced_table(Study.create(dataset, tmp_path / "study").configure(**awkward.QUICK, k=3))
    spreadsheets.write_csv(table, file := io.BytesIO())
    for exported in (table.to_pandas(), pd.read_csv(io.BytesIO(file.getvalue()))):
        pd.testing.assert_frame_equal(exported[list(source)], source, check_dtype=False, check_exact=True)


def test_a_time_and_its_event_are_both_exported(tmp_path):
    random = np.random.default_rng(0)
    source = pd.DataFrame(random.random((60, 3)).round(3), columns=["a", "b", "time"]).assign(
        event=[0, 1] * 30
    )
    study = Study.create(load_dataset(source), tmp_path / "study").configure(**awkward.QUICK, k=2)
    reduced = reduced_table(study).to_pandas()
    assert reduced.shape == reduced_shape(study)
    pd.testing.assert_frame_equal(reduced[list(source)], source, check_dtype=False, check_exact=True)


def test_the_ranking_lists_every_feature(study, out):
    ranking = pd.read_parquet(out / "ranking.parquet")
    assert sorted(ranking["Feature"]) == sorted(study.dataset.feature_names)
    assert ranking["Feature"][ranking["Kept"]].tolist() == study.select()
    assert ranking.iloc[-1][["Feature", "Left out"]].tolist() == ["snow", "banned"]


def test_csv_holds_no_formula_and_keeps_negative_numbers(out):
    for name in ("ranking", "reduced"):
        with (out / f"{name}.csv").open(newline="") as file:
            cells = {cell for row in csv.reader(file) for cell in row}
        assert {"'=cmd()", "'@site", awkward.TAG, awkward.CODE} <= cells
        assert all(float(cell) <= 0 for cell in cells if cell.startswith(("=", "+", "-", "@")))
    reduced, source = pd.read_csv(out / "reduced.csv"), awkward.table()
    assert np.array_equal(reduced["'=cmd()"], source["=cmd()"], equal_nan=True)
    assert set(reduced["'@site"].dropna()) == {"-1", "'=HYPERLINK(1)", "north"}


@pytest.mark.parametrize(
    ("text", "guarded"),
    [("-", 0), ("+1", 0), ("-1.5e-3", 0), ("a=b", 0), ("-1+2", 1), (" =1", 1), ("\tx", 1), ("-1\n=2", 1)],
)
def test_which_text_is_guarded_in_csv(text, guarded):
    spreadsheets.write_csv(pa.table({"a": [text]}), file := io.BytesIO())
    assert list(csv.reader(io.StringIO(file.getvalue().decode())))[1] == ["'" * guarded + text]


def test_excel_holds_text_as_text_and_numbers_as_typed(out):
    sheet = openpyxl.load_workbook(out / "reduced.xlsx").active
    assert {cell.data_type for row in sheet.iter_rows() for cell in row} == {"s", "n"}
    assert not any(cell.hyperlink for row in sheet.iter_rows() for cell in row)
    header, *rows = sheet.values
    source = awkward.table()[list(header[:-1])]
    assert [row[:-1] for row in rows] == [
        tuple(row) for row in source.astype(object).where(source.notna(), None).values
    ]


@pytest.mark.parametrize(
    ("rows", "columns", "limit"), [(1_048_576, 1, "1,048,575 rows"), (1, 16_385, "16,384 columns")]
)
def test_excel_refuses_what_a_sheet_cannot_hold(rows, columns, limit):
    table = pa.table({str(place): np.zeros(rows) for place in range(columns)})
    with pytest.raises(InputError, match=f"at most {limit}.*Use CSV or Parquet"):
        spreadsheets.write_excel(table, io.BytesIO())


def test_out_skips_only_the_file_that_is_too_large_and_clears_old_ones(study, tmp_path, monkeypatch):
    monkeypatch.setattr(spreadsheets, "EXCEL_ROWS", 50)
    monkeypatch.setattr(bundle, "exhibits", lambda _: [])
    monkeypatch.setattr(bundle, "report_file", lambda _: bundle.Export("report.html", lambda _: None))
    (tmp_path / "figures").mkdir()
    for name in ("reduced.xlsx", "figures/figure-old.png", "figures/mine.png"):
        (tmp_path / name).write_text("earlier")
    note, *others = bundle.write_exports(study, tmp_path, Progress())
    assert all("held-out.xlsx" in each for each in others)
    assert note.startswith("Skipped reduced.xlsx. An Excel sheet holds at most 49 rows")
    written = {path.name for path in tmp_path.rglob("*.*")}
    assert {"reduced.csv", "ranking.xlsx", "mine.png"} <= written
    assert not {"reduced.xlsx", "figure-old.png"} & written
