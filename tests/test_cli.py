import json
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from fsdash import Study
from fsdash.cli import main
from tests.generated import planted


@pytest.fixture
def table(tmp_path):
    data = planted(columns=6, useful=1)
    frame = pd.DataFrame(data.X, columns=[*"abcde", "\x1b[2Jlast"]).assign(flat=1, outcome=data.y)
    frame.to_csv(tmp_path / "table.csv", index=False)
    return str(tmp_path / "table.csv")


def as_json(capsys, *words):
    assert main([*words, "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_inspect(table, capsys):
    seen = as_json(capsys, "inspect", table, "--drop", "a")
    assert (seen["rows"], seen["features"], seen["label"], seen["group"]) == (1200, 5, "outcome", None)
    assert seen["classes"] == {"0": 600, "1": 600}
    assert set(seen["excluded"]) == {"a", "flat"}
    assert (seen["target"], seen["event"], seen["groups"]) == ("classes", None, None)


def test_inspect_names_the_other_kinds_of_label(capsys):
    seen = as_json(capsys, "inspect", "sample:survival")
    assert (seen["target"], seen["label"], seen["event"], seen["classes"]) == (
        "survival",
        "months",
        "event",
        {},
    )
    assert main(["inspect", "sample:diabetes"]) == 0
    assert "Label: progression (a number from 25 to 346)" in capsys.readouterr().out


def test_run_finds_the_last_column_and_leaves_no_study_behind(table, capsys, home):
    result = as_json(capsys, "run", table)
    assert (result["method"], result["k"], result["selected"]) == ("pruning", 1, ["\x1b[2Jlast"])
    assert list(result["test"]) == ["all", "selected", "pca", "random", "bottom"]
    assert result["test"]["selected"]["accuracy"] > 0.7 > result["test"]["bottom"]["accuracy"]
    assert not home.exists()


def test_text_output_states_the_finding_and_sends_no_terminal_commands(table, capsys):
    assert main(["run", table, "--method", "anova", "--k", "2"]) == 0
    out = capsys.readouterr().out
    assert out.startswith("The top 2 of 6 features reach")
    assert "\x1b" not in out


def test_out_never_overwrites_other_files(table, capsys):
    assert main(["run", table, "--out", str(Path(table).parent)]) == 2
    assert "not empty" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("a,b,label\n" + "".join(f"{i % 7},{i % 5},x\n" for i in range(30)), "one class"),
        ("a,b,label\n" + "".join(f"{i % 7},{i % 5},{'x' if i else 'rare'}\n" for i in range(30)), "rare"),
        ("a,b,label\n" + "".join(f"1,1,{'xy'[i % 2]}\n" for i in range(30)), "usable"),
    ],
    ids=["empty", "one class", "tiny class", "no column"],
)
def test_bad_input_exits_2_with_its_cause(tmp_path, capsys, content, cause):
    (tmp_path / "bad.csv").write_text(content)
    assert main(["run", str(tmp_path / "bad.csv"), "--label", "label", "--json"]) == 2
    captured = capsys.readouterr()
    assert captured.out == ""
    assert re.search(cause, captured.err.splitlines()[-1])


@pytest.mark.parametrize(
    "words",
    [
        ["run", "missing.csv"],
        ["inspect", "sample:missing"],
        ["run", "sample:digits", "--device", "abacus"],
        ["run", "sample:digits", "--seed", "-1"],
        ["run", "sample:digits", "--settings", "missing.json"],
        ["serve", "missing.csv"],
        ["serve", "--port", "70000"],
        ["extract", "clips", "missing", "--out", "x.npz"],
    ],
    ids=" ".join,
)
def test_bad_arguments_exit_2(words, capsys):
    assert main(words) == 2
    assert capsys.readouterr().err.splitlines()[-1].startswith("fsdash: ")


def test_help_and_the_server_import_nothing_heavy():
    script = """
import sys, fsdash.cli
fsdash.cli.command_parser("--help").format_help()
assert not {"numpy", "pandas", "scipy", "sklearn", "streamlit", "torch"} & set(sys.modules)
import app
assert not {"torch", "umap"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True, cwd=Path(__file__).parents[1])


def test_the_readmes_python_example_runs():
    example = re.search(
        r"```python\n(.*?)```", (Path(__file__).parents[1] / "README.md").read_text("utf-8"), re.S
    )
    names = {}
    exec(example[1], names)
    assert len(names["study"].select()) == 20


def test_har_reaches_92_per_cent_with_a_visible_knee(public_data):
    study = Study.create(public_data / "benchmarks" / "har.npz").configure(method="contribution")
    assert study.compare().arms["all"].measures["accuracy"][0] >= 0.92
    scores = study.rank().scores[study.evidence.order]
    assert scores[:20].mean() > 5 * scores[len(scores) // 4]
