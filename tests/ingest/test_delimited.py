import bz2
import csv
import gzip
import io
import lzma
import zipfile

import numpy as np
import pandas as pd
import pytest

from fsdash.errors import Cancelled, InputError
from fsdash.ingest.load import load_dataset, read_source
from fsdash.ingest.options import LoadOptions
from fsdash.ingest.readers import delimited
from fsdash.ingest.table.cells import number
from fsdash.progress import Progress


def text(frame, **how):
    return frame.to_csv(index=False, **how)


def thousands(frame, mark, decimal):
    income = [f"{value:,.2f}".translate(str.maketrans(",.", mark + decimal)) for value in frame["income"]]
    return frame.assign(income=income)


def zipped(content):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("data/table.csv", content)
        archive.writestr("__MACOSX/data/._table.csv", "x")
        archive.writestr("README.txt", "Prose. " * 2000)
    return buffer.getvalue()


def under_header(frame, line):
    return text(frame).replace("\n", f"\n{line}\n", 1)


WAYS = {
    "semicolons": lambda f: text(f, sep=";"),
    "tabs": lambda f: text(f, sep="\t"),
    "bars": lambda f: text(f, sep="|"),
    "spaces": lambda f: text(f, sep=" "),
    "aligned": lambda f: text(f, sep="~", quoting=csv.QUOTE_NONNUMERIC).replace("~", "    "),
    "padded": lambda f: text(f, sep="~", quoting=csv.QUOTE_NONNUMERIC).replace("~", ", "),
    "decimal commas": lambda f: text(f, sep=";", decimal=","),
    "decimal commas and tabs": lambda f: text(f, sep="\t", decimal=","),
    "quoted decimal commas": lambda f: text(f, decimal=","),
    "english thousands": lambda f: text(thousands(f, ",", ".")),
    "german thousands": lambda f: text(thousands(f, ".", ","), sep=";", decimal=","),
    "french thousands": lambda f: text(thousands(f, "\u202f", ","), sep=";", decimal=","),
    "swiss thousands": lambda f: text(thousands(f, "'", "."), sep=";"),
    "all quoted": lambda f: text(f, quoting=csv.QUOTE_ALL),
    "windows line ends": lambda f: text(f, lineterminator="\r\n"),
    "old mac line ends": lambda f: text(f, lineterminator="\r"),
    "blank line after each": lambda f: text(f).replace("\n", "\r\r\n"),
    "byte order mark": lambda f: text(f).encode("utf-8-sig"),
    "utf-16": lambda f: text(f, sep="\t").encode("utf-16"),
    "windows-1252": lambda f: text(f).encode("cp1252"),
    "gzip": lambda f: gzip.compress(text(f).encode()),
    "bzip2": lambda f: bz2.compress(text(f).encode()),
    "xz": lambda f: lzma.compress(text(f).encode()),
    "zip": lambda f: zipped(text(f)),
    "title": lambda f: "Survey of 2024\nExported on Monday, by hand\n\n" + text(f),
    "instrument's notes": lambda f: "Device,X200\nOperator,Ann\nRuns,60\n\n" + text(f),
    "padded title": lambda f: "Survey,,,,\n,,,,\n" + text(f),
    "comments": lambda f: "# one, two, three, four, five\n" * 300 + text(f),
    "comment inside": lambda f: under_header(f, "# checked"),
    "separator line": lambda f: "sep=;\n" + text(f, sep=";"),
    "units": lambda f: under_header(f, "years,EUR,mm,,"),
    "header twice": lambda f: text(f[:30]) + text(f[30:]),
    "final separators": lambda f: text(f).replace("\n", ",\n"),
    "final separators under the header": lambda f: text(f[:0]) + text(f, header=False).replace("\n", ",\n"),
    "total": lambda f: text(f) + "Total,1234.5,1.5,,60\n",
    "prose footer": lambda f: text(f) + "\nSource: the office, 2024\n(60 rows)\n",
    "empty rows at the end": lambda f: text(f) + ",,,,\n" * 500,
    "empty margins": lambda f: ",,,,,\n" + "".join(f",{line}\n" for line in text(f).splitlines()),
    "pandas index": lambda f: f.to_csv(),
    "short header": lambda f: f.to_csv(index_label=False, sep=" ", quoting=csv.QUOTE_NONNUMERIC),
}


@pytest.mark.parametrize("way", WAYS)
def test_ways_of_saving(way, plain, save, assert_reads_as):
    assert_reads_as(save(WAYS[way](plain)), plain)


def test_the_clean_file_holds_its_own_values(plain, save):
    data = load_dataset(save(plain))
    assert data.feature_names == ["âge", "income", "delta", "city"]
    np.testing.assert_allclose(data.X[:, :3], plain.iloc[:, :3], rtol=1e-6)
    assert [data.categories["city"][int(code)] for code in data.X[:, 3]] == plain["city"].tolist()
    assert [data.class_names[code] for code in data.y] == plain["class"].tolist()


@pytest.mark.parametrize("missing", ["", "NA", "n/a", "?", "NULL", "#DIV/0!", "-", ".", "None", "inf"])
def test_spellings_of_a_missing_value(missing, plain, save):
    data = load_dataset(
        save(plain.assign(delta=plain["delta"].astype(object).mask(plain.index % 3 == 1, missing)))
    )
    assert np.isnan(data.X).sum(axis=0).tolist() == [0, 0, 20, 0]


@pytest.mark.parametrize(
    ("cell", "decimal", "value"),
    [
        ("1,234", ".", 1234), ("1,234", ",", 1.234), ("1.234", ",", 1234), ("0.234", ",", 0.234),
        ("1,5", ".", 1.5), ("1.234,5", ".", 1234.5), ("1,23,456", ".", 123456), ("−1,5e2", ",", -150),
        ("$1,200.50", ".", 1200.5), ("(12.5)", ".", -12.5), ("12 %", ".", 12), ("1.5-", ".", -1.5),
        ("309_1", ".", None), ("1.2.3", ".", None), ("1,2,3", ",", None), ("18-", ".", None),
        ("12 34", ".", None), ("01.02.2024", ",", None), ("--1", ".", None), (",", ",", None),
    ],
)  # fmt: skip
def test_numbers(cell, decimal, value):
    assert np.isnan(number(cell, decimal)) if value is None else number(cell, decimal) == value


def test_a_number_that_reads_two_ways_is_reported_and_can_be_overruled(save):
    path = save("x;class\n" + "".join(f"{1 + i % 7},{100 + i};{'ab'[i % 2]}\n" for i in range(20)))
    data = load_dataset(path)
    assert data.X[0, 0] == pytest.approx(1.1)
    assert "two ways" in data.notes[0]
    assert load_dataset(path, decimal=".").X[0, 0] == 1100


def test_quoted_separators_beside_decimal_commas(random, save):
    frame = pd.DataFrame({"class": ["a;b", "c"] * 30, "genes": ["P1;P2", "P3;P4", "P5;P6"] * 20})
    data = load_dataset(save(text(frame.assign(x=random.normal(size=60)), sep=";", decimal=",")))
    assert (data.class_names, data.feature_names) == (["a;b", "c"], ["genes", "x"])


@pytest.mark.parametrize("label", [["a", "b"], [0, 1]])
@pytest.mark.parametrize("separator", [",", " ", "\t"])
def test_no_header_loses_no_row(label, separator, random, save):
    frame = pd.DataFrame(random.normal(size=(40, 4)).round(2)).assign(last=label * 20)
    data = load_dataset(save(text(frame, header=False, sep=separator)))
    assert (data.X.shape, data.label) == ((40, 4), "column 5")


@pytest.mark.parametrize(
    "names", [[0, 1, 2, 3, 4, 5], [400, 402, 404, 406, 408, "kind"], [7, 3, 9, 1, 8, "class"]]
)
def test_numbers_as_names(names, random, save):
    frame = pd.DataFrame(random.normal(size=(40, 5))).assign(last=[0, 1] * 20).set_axis(names, axis=1)
    data = load_dataset(save(frame))
    assert (data.n_rows, data.feature_names) == (40, list(map(str, names[:5])))


@pytest.mark.parametrize("header", [True, False])
def test_a_table_of_words_only(header, random, save):
    frame = pd.DataFrame(random.choice(list("xyz"), (60, 4)), columns=["cap", "stem", "gill", "edible"])
    assert load_dataset(save(text(frame, header=header))).X.shape == (60, 3)


def test_a_header_in_a_comment_as_numpy_writes_it(random, tmp_path):
    rows = np.c_[random.normal(size=(30, 2)), np.arange(30) % 2]
    np.savetxt(tmp_path / "t.txt", rows, header="a b class")
    data = load_dataset(tmp_path / "t.txt")
    assert (data.n_rows, data.feature_names, data.class_names) == (30, ["a", "b"], ["0", "1"])


def test_the_header_and_the_encoding_can_be_named(plain, save):
    path = save(
        "a,b,c,d,e\n" + text(plain.drop(columns="city").set_axis([*"бвг", "class"], axis=1)), "t", "cp1251"
    )
    assert load_dataset(path, header=2, encoding="cp1251").feature_names == list("бвг")


def test_what_appears_only_in_a_late_chunk(random, save, monkeypatch):
    monkeypatch.setattr(delimited, "CELLS_A_CHUNK", 1)
    frame = pd.DataFrame(random.normal(size=(900, 2)).round(5), columns=["a", "b"]).astype(object)
    frame["late"] = [None] * 600 + ["é", "ü", "x"] * 100
    frame.loc[700, "b"] = "oops"
    data = load_dataset(save(frame.assign(label=["p", "q"] * 450)))
    assert data.categories == {"late": ["x", "é", "ü"]}
    assert np.isnan(data.X).sum(axis=0).tolist() == [0, 1, 600]
    assert "'oops' in row 701" in data.notes[0]


@pytest.mark.parametrize("row", [5, 249, 250, 251, 400])
def test_a_row_with_a_cell_too_many_is_named(row, random, save, monkeypatch):
    monkeypatch.setattr(delimited, "CELLS_A_CHUNK", 1)
    lines = [f"{a:.2f},{b:.2f},{'pq'[i % 2]}" for i, (a, b) in enumerate(random.normal(size=(600, 2)))]
    lines[row] = "1,234.5,0.5,p"
    with pytest.raises(InputError, match=f"Line {row + 2} has 4 cells"):
        load_dataset(save("a,b,class\n" + "\n".join(lines)))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("\n \n", "empty"),
        ("a,b,class\n", "no rows"),
        ('a,b,class\n1,2,x\n3,"4,y\n5,6,x\n', "quotation mark"),
        (
            "a,b,c,class\n" + "1,2,u,x\n" * 9 + '1,2,"u,x\n1,2,u,x\n1,2,u",x\n' + "1,2,u,x\n" * 9,
            "quotation mark",
        ),
        (b"\x80\x04\x95 pickled", "pickle"),
        (bytes(range(256)) * 20, "neither text"),
        ("<!DOCTYPE html>\n<html>", "web page"),
        (gzip.compress(b"a,b\n1,2\n" * 99)[:-20], "cut short"),
    ],
)
def test_no_table(content, cause, save, read):
    with pytest.raises(InputError, match=cause):
        read(save(content))


def test_a_missing_file(read):
    with pytest.raises(InputError, match="no file or folder"):
        read("nowhere.csv")


def test_a_long_load_reports_progress_and_can_be_stopped(plain, save, monkeypatch):
    monkeypatch.setattr(delimited, "CELLS_A_CHUNK", 1)
    path, seen = save(pd.concat([plain] * 500)), []
    read_source(path, LoadOptions(), Progress(lambda fraction, *_: seen.append(fraction)))
    assert seen == sorted(seen)
    assert len({fraction for fraction in seen if 0 < fraction < 0.85}) > 1
    with pytest.raises(Cancelled):
        read_source(path, LoadOptions(), Progress(stopped=lambda: True))


def test_a_missing_value_between_spaces_shifts_nothing(plain, save, assert_reads_as):
    frame = plain[["class", "âge", "income", "delta"]].copy()
    frame.loc[[3, 50], "income"] = np.nan
    assert_reads_as(save(text(frame, sep=" ")), frame)
    with pytest.raises(InputError, match="Row 4 of the data has too few cells"):
        load_dataset(save(frame.to_string(index=False, na_rep="")))
