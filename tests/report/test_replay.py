import json
import runpy
import shlex
import shutil

import pytest

from fsdash.cli import main
from fsdash.report import bundle, replay
from fsdash.study.archive import import_study
from fsdash.study.study import Study
from tests.report import awkward


@pytest.fixture
def chosen(study):
    """Its selection, k included, hangs on the seed and on settings that no flag carries."""
    return study.variant(seed=5, k=None, pinned=[awkward.CODE], banned=[awkward.TAG])


def save(exports, folder):
    for export in exports:
        (folder / export.name).write_bytes(export.content())


def script_selection(folder, capsys):
    runpy.run_path(str(folder / "replay.py"), run_name="__main__")
    return capsys.readouterr().out.splitlines()


def test_script_and_command_give_the_same_selection(chosen, tmp_path, monkeypatch, capsys):
    save(bundle.replay_files(chosen), tmp_path)
    monkeypatch.chdir(tmp_path)
    assert script_selection(tmp_path, capsys) == chosen.select()
    program, *words, _ = shlex.split((tmp_path / "replay.sh").read_text().splitlines()[-1])
    assert (program, main([*words, "--json"])) == ("fsdash", 0)
    assert json.loads(capsys.readouterr().out)["selected"] == chosen.select()


def test_an_imported_study_repeats_from_its_study_file(study, out, tmp_path, monkeypatch, capsys):
    imported = import_study(out / replay.STUDY_FILE, tmp_path / "imported")
    save([*bundle.replay_files(imported), bundle.study_file(imported)], tmp_path)
    monkeypatch.chdir(tmp_path)
    assert script_selection(tmp_path, capsys) == study.select()


def test_flags_alone_serve_where_they_can(tmp_path):
    study = Study.create("sample:planted", tmp_path / "study", label="class").configure(k=5, seed=2)
    study.load()
    assert replay.command(study) == "fsdash run sample:planted --label class --method pruning --k 5 --seed 2"
    assert replay.command(study.configure(baseline={"layers": 2})).endswith("--settings settings.json")


def test_an_upload_is_named_without_its_place_on_the_server(study, home):
    home.mkdir()
    upload = shutil.copy(study.source.path, home / "mine.csv")
    uploaded = Study.create(upload, **awkward.OPTIONS)
    uploaded.load()
    texts = b"".join(export.content() for export in bundle.replay_files(uploaded)).decode()
    assert "./mine.csv" in texts and str(home) not in texts
