import io
import shutil
import threading
import tracemalloc

import numpy as np
import pytest
from PIL import Image

from fsdash.errors import Cancelled, InputError
from fsdash.extract.previews import previewed_clips, skipped_items, thumbnail, tracks_picture
from fsdash.extract.settings import ClipSettings
from fsdash.ingest.load import load_dataset
from fsdash.progress import Progress

cv2 = pytest.importorskip("cv2")


def write(path, frames):
    frames = list(frames)
    path.parent.mkdir(parents=True, exist_ok=True)
    codec = cv2.VideoWriter.fourcc(*{".avi": "FFV1", ".mkv": "FFV1", ".mp4": "mp4v"}[path.suffix])
    writer = cv2.VideoWriter(str(path), codec, 25, frames[0].shape[1::-1])
    for frame in frames:
        writer.write(frame)
    writer.release()


@pytest.fixture(scope="module")
def folder(tmp_path_factory, scene):
    folder = tmp_path_factory.mktemp("clips")
    for person, ending in (("ann", "avi"), ("bob", "mp4"), ("cyd", "mkv")):
        for action, move in (("left", (-2, 0)), ("right", (2, 0))):
            write(folder / action / f"{person}_{action}.{ending}", scene(move))
    return folder


def test_clips_become_a_data_set_that_keeps_clip_and_subject(run, folder):
    result, data = run("clips", folder, ClipSettings(tracks_per_clip=20))
    assert (result.rows, result.features, result.skipped) == (120, 426, {})
    assert result.classes == {"left": 3, "right": 3}
    assert data["X"].dtype == np.float32
    assert len(set(data["ids"])) == 120
    assert data["clips"][20] == "left/bob_left.mp4"
    assert data["groups"][::20].tolist() == ["ann", "bob", "cyd"] * 2
    assert np.mean((data["X"][:, :30:2].sum(axis=1) > 0) == (data["y"] == "right")) > 0.95
    dataset = load_dataset(run.out)
    assert (dataset.n_rows, dataset.n_features, dataset.class_names) == (120, 426, ["left", "right"])
    assert set(dataset.groups) == {"ann", "bob", "cyd"}


def test_the_picture_shows_tracks_where_the_motion_was(run, scene, tmp_path):
    write(tmp_path / "in" / "é #1 %d.mkv", scene((2, 0), plain=True))
    _, data = run("clips", tmp_path / "in")
    (clip,) = previewed_clips(run.out)
    picture = Image.open(io.BytesIO(tracks_picture(run.out, clip)))
    assert (picture.format, picture.size) == ("PNG", (640, 560))
    red, green, _ = np.moveaxis(np.asarray(picture, int), 2, 0)
    assert np.argwhere(red > green + 100).mean(axis=0) / 5 == pytest.approx((56, 94), abs=4)
    assert np.argwhere(green > red + 60).mean(axis=0)[1] / 5 < 88
    assert Image.open(io.BytesIO(thumbnail(run.out, data["ids"][3]))).size == (128, 112)
    assert tracks_picture(run.out, "another.avi") is None


def test_unusable_clips_are_listed_and_the_rest_kept(run, scene, tmp_path, monkeypatch):
    source = tmp_path / "in"
    write(source / "good.avi", scene((2, 0)))
    write(source / "short.avi", scene((2, 0), frames=15))
    write(source / "still.avi", scene())
    write(source / "tiny.avi", (frame[:20, :20] for frame in scene((2, 0))))
    (source / "empty.mp4").touch()
    (source / "text.avi").write_text("not a video")
    (source / "playlist.avi").write_text("ffconcat version 1.0\nfile good.avi\n")
    monkeypatch.chdir(source)
    result, data = run("clips", source)
    assert set(data["clips"]) == {"good.avi"}
    causes = {"empty.mp4": "damaged", "playlist.avi": "damaged", "short.avi": "15 readable frames"}
    causes |= {"still.avi": "nothing in it moves", "text.avi": "damaged", "tiny.avi": "32 pixels"}
    assert list(result.skipped) == list(causes)
    assert all(cause in result.skipped[name] for name, cause in causes.items())
    assert skipped_items(run.out) == result.skipped


def test_the_cap_samples_the_whole_clip_by_its_seed(run, scene, tmp_path):
    write(tmp_path / "in" / "a.avi", [*scene((2, 0), frames=16), *scene((-2, 0), frames=32)])
    everything = run("clips", tmp_path / "in", ClipSettings(tracks_per_clip=10_000))[1]["X"]
    first, again, other = (
        run("clips", tmp_path / "in", ClipSettings(tracks_per_clip=60, seed=seed))[1]["X"]
        for seed in (0, 0, 1)
    )
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)
    places = [np.flatnonzero((everything == row).all(axis=1))[0] for row in first]
    assert places == sorted(set(places))
    assert np.mean(places) / len(everything) == pytest.approx(0.5, abs=0.12)


def test_large_frames_are_shrunk(run, scene, tmp_path):
    write(tmp_path / "in" / "a.avi", (cv2.resize(frame, None, fx=3, fy=3) for frame in scene((2, 0))))
    run("clips", tmp_path / "in", ClipSettings(longest_side=128))
    assert Image.open(io.BytesIO(thumbnail(run.out, "a.avi"))).size == (128, 112)


def test_memory_does_not_grow_with_length(run, scene, tmp_path):
    peaks = []
    for frames in (18, 40, 200):  # the first run pays for imports
        write(tmp_path / str(frames) / "a.avi", scene((2, 0), frames=frames))
        tracemalloc.start()
        run("clips", tmp_path / str(frames), ClipSettings(tracks_per_clip=50))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.15 * peaks[1]


def test_a_zip_gives_the_same_rows_as_its_folder(run, folder, tmp_path):
    archive = tmp_path / shutil.make_archive(str(tmp_path / "clips"), "zip", folder)
    assert np.array_equal(run("clips", archive)[1]["X"], run("clips", folder)[1]["X"])


def test_stop_ends_the_threads_and_keeps_the_earlier_file(run, folder):
    run.out.parent.mkdir()
    run.out.write_bytes(b"earlier")
    seen, threads = [], threading.active_count()
    with pytest.raises(Cancelled):
        run("clips", folder, progress=Progress(lambda done, *_: seen.append(done), lambda: any(seen)))
    assert seen[-1] < 0.99
    assert threading.active_count() == threads
    assert [path.read_bytes() for path in run.out.parent.iterdir()] == [b"earlier"]


def test_no_usable_clip_is_an_error_with_a_reason(run, tmp_path):
    (tmp_path / "a.avi").touch()
    with pytest.raises(InputError, match=r"a\.avi: it is damaged"):
        run("clips", tmp_path)
    assert not run.out.exists()


def test_the_kth_clip_has_its_tracks_around_the_arms(run, public_data, tmp_path):
    capture = cv2.VideoCapture(str(public_data / "media" / "person15_handwaving.avi"))
    write(tmp_path / "in" / "wave.avi", (capture.read()[1] for _ in range(60)))
    result, data = run("clips", tmp_path / "in")
    assert result.rows == 300
    assert np.mean(data["media_tracks"][:, -1, 1] < 85) > 0.95
