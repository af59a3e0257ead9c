import subprocess
import sys
import zipfile

import numpy as np
import pytest

from fsdash.errors import InputError, StorageError
from fsdash.extract import previews, source
from fsdash.extract.extract import extract
from fsdash.extract.labels import label_items
from fsdash.extract.settings import ClipSettings, ImageSettings
from fsdash.extract.source import open_source
from fsdash.progress import Progress

PNG = frozenset({".png"})


def zipped(path, members, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def test_a_members_path_never_reaches_the_disk(tmp_path):
    outside = tmp_path / "outside.png"
    names = ["../up.png", str(outside), "a\\b.PNG", "__MACOSX/a/b.png", "a/._b.png", "notes.txt"]
    with open_source(zipped(tmp_path / "a.zip", dict.fromkeys(names, b"content")), PNG) as files:
        assert files.names == [str(outside), "a/b.PNG"]
        for name in files.names:
            with files.file(name) as path:
                assert path.read_bytes() == b"content"
            assert not path.parent.exists()
    assert not outside.exists()


@pytest.mark.parametrize(("limit", "value"), [("MAX_ZIP_ENTRIES", 1), ("MAX_ZIP_BYTES", 1999)])
def test_a_zip_over_a_limit_is_refused(tmp_path, monkeypatch, limit, value):
    monkeypatch.setattr(source, limit, value)
    path = zipped(tmp_path / "a.zip", {"a.png": bytes(1000), "b.png": bytes(1000)}, zipfile.ZIP_DEFLATED)
    with pytest.raises(InputError, match="Unpack it"), open_source(path, PNG):
        pass


@pytest.mark.parametrize(
    ("content", "compression", "reason"),
    [
        (bytes(200), zipfile.ZIP_DEFLATED, "unpacks to more"),
        (b"fine", zipfile.ZIP_BZIP2, "not Deflate"),
        (b"spoil me", zipfile.ZIP_STORED, "damaged"),
    ],
    ids=["large", "bzip2", "damaged"],
)
def test_a_bad_member_gives_its_reason(tmp_path, monkeypatch, content, compression, reason):
    monkeypatch.setattr(source, "MAX_MEMBER_BYTES", 100)
    path = zipped(tmp_path / "a.zip", {"a.png": content}, compression)
    path.write_bytes(path.read_bytes().replace(b"spoil me", b"spoiled!"))
    with open_source(path, PNG) as files, pytest.raises(InputError, match=reason), files.file("a.png"):
        pass


def test_accented_names_are_the_same_from_a_mac_and_in_a_zip_without_the_utf8_flag(tmp_path):
    composed, decomposed = "caf\u00e9.png", "cafe\u0301.png"
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / decomposed).write_bytes(b"content")
    sources = [tmp_path / "in"]
    for stored in (decomposed.encode(), composed.encode("cp437")):
        path = zipped(tmp_path / f"{len(sources)}.zip", {"x" * len(stored): b"content"})
        path.write_bytes(path.read_bytes().replace(b"x" * len(stored), stored))
        sources.append(path)
    for path in sources:
        with open_source(path, PNG) as files, files.file(composed) as file:
            assert (files.names, file.read_bytes()) == ([composed], b"content")
    (tmp_path / "labels.csv").write_text(f"file,label\n{decomposed},a\nb.png,b\n", "utf-8")
    assert label_items([composed, "b.png"], tmp_path / "labels.csv", "in", False).classes[composed] == "a"


def test_linked_folders_are_read_once(tmp_path):
    for folder in ("in/cat", "elsewhere"):
        (tmp_path / folder).mkdir(parents=True)
        (tmp_path / folder / "1.png").touch()
    (tmp_path / "in" / "dog").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "in" / "cat" / "loop").symlink_to(tmp_path / "in")
    with open_source(tmp_path / "in", PNG) as files:
        assert files.names == ["cat/1.png", "dog/1.png"]


@pytest.mark.parametrize(
    ("given", "out", "error", "message"),
    [
        ("absent", "a.npz", InputError, "no folder or zip"),
        ("in/a.avi", "a.npz", InputError, "neither a folder nor"),
        ("empty", "a.npz", InputError, "holds no clips"),
        ("in", "a.csv", InputError, r"ends in \.npz"),
        ("in", "in/a.avi/a.npz", StorageError, "cannot be written"),
    ],
)
def test_bad_paths_are_explained(tmp_path, given, out, error, message):
    pytest.importorskip("cv2")
    for folder in ("in", "empty"):
        (tmp_path / folder).mkdir()
    (tmp_path / "in" / "a.avi").touch()
    with pytest.raises(error, match=message):
        extract("clips", tmp_path / given, tmp_path / out, ClipSettings(), Progress())


@pytest.mark.parametrize(("kind", "module"), [("clips", "cv2"), ("images", "transformers")])
def test_a_missing_extra_names_the_install_command(run, tmp_path, monkeypatch, kind, module):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(InputError, match=rf'pip install "\.\[{kind}\]"'):
        run(kind, tmp_path)


def test_settings_must_suit_the_kind(run, tmp_path):
    with pytest.raises(InputError, match="ClipSettings"):
        run("clips", tmp_path, ImageSettings())


def test_the_entry_points_import_nothing_heavy():
    code = "import sys, fsdash.extract.extract, fsdash.extract.previews; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"torch", "cv2", "transformers"} & set(loaded)


@pytest.mark.parametrize("name", ["plain.npz", "table.csv", "absent.npz"])
def test_files_without_media_have_no_previews(tmp_path, name):
    np.savez(tmp_path / "plain.npz", X=np.zeros((2, 2)))
    (tmp_path / "table.csv").write_text("a,b\n")
    path = tmp_path / name
    assert previews.thumbnail(path, "a") is None
    assert previews.tracks_picture(path, "a") is None
    assert previews.previewed_clips(path) == []
    assert previews.skipped_items(path) == {}
