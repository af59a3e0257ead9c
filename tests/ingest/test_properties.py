"""Generated tables come back as they were written, and damaged files give nothing but clear errors."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fsdash.errors import InputError
from fsdash.ingest.load import load_dataset, read_source
from fsdash.ingest.options import LoadOptions
from fsdash.progress import Progress

# The letter in front keeps a word from being a number, a missing value or a name that suggests a role.
WORDS = st.text("abcéß ,;'\"|%-", max_size=6).map(lambda text: " ".join(f"q{text}z".split()))


@st.composite
def tables(draw):
    random = np.random.default_rng(draw(st.integers(0, 10**6)))
    rows, columns = draw(st.integers(40, 90)), {}
    for name in draw(st.lists(WORDS, min_size=2, max_size=7, unique=True)):
        kind = draw(st.sampled_from(["real", "whole", "category"]))
        if kind == "category":
            levels = draw(st.lists(WORDS, min_size=2, max_size=4, unique_by=str.casefold))
            values = pd.Series(random.choice(levels, rows))
        else:
            scale = 10.0 ** draw(st.integers(-3, 4))
            values = pd.Series(
                random.normal(size=rows) * scale if kind == "real" else random.integers(-9, 9, rows)
            )
        columns[name] = values.mask(random.random(rows) < draw(st.sampled_from([0, 0.1, 0.4])))
    frame = pd.DataFrame(columns)
    classes = draw(st.lists(WORDS, min_size=2, max_size=3, unique_by=str.casefold) | st.just(["0", "1"]))
    frame.insert(draw(st.integers(0, len(columns))), "class", random.permutation(np.resize(classes, rows)))
    return frame


def assert_comes_back(frame, write):
    with TemporaryDirectory() as folder:
        write(Path(folder) / "table.xlsx")
        data = load_dataset(Path(folder) / "table.xlsx")
    assert [data.class_names[code] for code in data.y] == frame["class"].tolist()
    assert data.feature_names == [name for name in frame if name != "class"]
    for name, values in zip(data.feature_names, data.X.T, strict=True):
        if frame[name].dtype.kind in "if":
            np.testing.assert_allclose(values, frame[name], rtol=1e-6)
        else:
            found = ["" if np.isnan(code) else data.categories[name][int(code)] for code in values]
            assert found == frame[name].fillna("").tolist()


@given(
    tables(),
    st.sampled_from([(",", "."), (";", ","), (";", "."), ("\t", "."), ("\t", ","), ("|", "."), (" ", ".")]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.sampled_from(["", "NA", "?"]),
    st.booleans(),
)
def test_text_round_trip(frame, marks, encoding, missing, index):
    how = {"sep": marks[0], "decimal": marks[1], "encoding": encoding, "na_rep": missing, "index": index}
    assert_comes_back(frame, lambda path: frame.to_csv(path, **how))


@given(tables(), st.sampled_from(["to_parquet", "to_feather", "to_excel"]))
def test_binary_round_trip(frame, writer):
    assert_comes_back(frame, getattr(frame, writer))


ROWS = [
    (f"p{i // 2}_{i}", i * 7 % 11 + 0.5, "uvw"[i % 3], f"2024-01-{i + 10}", "ab"[i % 2]) for i in range(12)
]
SEEDS = {
    "csv": "Title\n\nid,x,kind,date,class\n" + "".join(",".join(map(str, row)) + "\n" for row in ROWS),
    "spaces": "".join(f"{row[1]} {i % 4} {row[4]}\n" for i, row in enumerate(ROWS)),
    "turned": "gene;s1;s2;s3;s4;s5;s6\nclass;a;a;a;b;b;b\n"
    + "".join(f"g{i};1,5;2;3;{i};5;6\n" for i in range(6)),
    "arff": "@relation r\n@attribute x real\n@attribute 'k k' {u,v,w}\n@attribute class {a,b}\n@data\n"
    + "".join(f"{x},'{kind}',{label}\n{{0 {x},2 {label}}}\n" for _, x, kind, _, label in ROWS[:6]),
    "orange": "x\tkind\tclass\nc\td\td\n\t\tclass\n" + "".join(f"{r[1]}\t{r[2]}\t{r[4]}\n" for r in ROWS),
    "geo": '!Series_title\t"t"\n!Sample_characteristics_ch1' + '\t"s: a"\t"s: b"' * 3 + "\n"
    + "!series_matrix_table_begin\nID_REF\tA\tB\tC\tD\tE\tF\n"
    + "".join(f"g{i}\t1\t2\t3\t{i}\t5\t6\n" for i in range(4)) + "!series_matrix_table_end\n",
}  # fmt: skip
SCRAPS = [*"\n\r\t ,;|\"'{}#%:?\\\0é-.0", "\n\n", "1e999", "NA", "class", "id", "train", "@data\n", "9" * 30]


def damaged(text, random):
    for _ in range(random.integers(1, 6)):
        start = random.integers(len(text) + 1)
        end = start + random.choice([0, 0, 1, 1, 5, 40, 1000])
        text = text[:start] + SCRAPS[random.integers(len(SCRAPS))] * random.integers(3) + text[end:]
    return text


def read_or_refuse(path, options):
    try:
        reading = read_source(path, options, Progress())
    except InputError as error:
        # A cause means that some exception was merely wrapped, instead of being understood.
        assert error.__cause__ is None, path.read_bytes()
        return False
    json.dumps(reading.summary, allow_nan=False)
    assert (reading.dataset is None) != (reading.problem is None)
    return reading.dataset is not None


@pytest.mark.parametrize("kind", SEEDS)
def test_fuzzed_files(kind, random, save):
    assert read_or_refuse(save(SEEDS[kind]), LoadOptions())
    choices = [LoadOptions()] * 3 + [LoadOptions(transpose=True), LoadOptions(label="2", group="1", log=True)]
    outcomes = {read_or_refuse(save(damaged(SEEDS[kind], random)), choices[turn % 5]) for turn in range(150)}
    assert outcomes == {True, False}


@pytest.mark.parametrize("role", ["labels", "test"])
def test_fuzzed_second_files(role, random, save):
    path, seed = save(SEEDS["csv"]), SEEDS["csv"]
    options = (LoadOptions(**{role: save(damaged(seed, random), "second.csv")}) for _ in range(100))
    assert {read_or_refuse(path, each) for each in options} == {True, False}
