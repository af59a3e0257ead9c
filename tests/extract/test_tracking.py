"""Generated motion, whose right answer is known."""

from collections import Counter

import numpy as np
import pytest

pytest.importorskip("cv2")

from fsdash.extract.descriptors import HOF, HOG, MBH_X, MBH_Y, patch_histograms
from fsdash.extract.settings import ClipSettings
from fsdash.extract.tracking import is_informative, trajectories
from fsdash.ingest.trajectory_columns import BLOCKS, COLUMNS


def track(frames, **settings):
    found = list(trajectories(frames, ClipSettings(**settings)))
    return np.vstack([np.zeros((0, 426)), *(part.rows for part in found)])


def heading(rows):
    return np.median(rows[:, :30].reshape(-1, 15, 2).sum(axis=1), axis=0)


def strongest_flow_bin(rows):
    return rows[:, 126:234].reshape(-1, 9)[:, :8].mean(axis=0).argmax()


@pytest.mark.parametrize("plain", [False, True])
@pytest.mark.parametrize(("move", "flow_bin"), [((2, 0), 0), ((0, 2), 2), ((-2, 0), 4), ((2, -2), 7)])
def test_a_moving_patch_gives_its_direction_and_flow_bin(scene, move, flow_bin, plain):
    rows = track(scene(move, plain=plain))
    assert len(rows) > 50
    assert heading(rows) == pytest.approx(move / np.linalg.norm(move), abs=0.05)
    assert strongest_flow_bin(rows) == flow_bin
    assert np.linalg.norm(rows[:, :30].reshape(-1, 15, 2), axis=2).sum(axis=1) == pytest.approx(1, abs=1e-5)


def test_paths_lie_on_the_patch_and_cover_its_distance(scene):
    first = next(trajectories(scene((2, 0), plain=True), ClipSettings()))
    assert first.number == 15
    assert np.median(first.paths[:, -1] - first.paths[:, 0], axis=0) == pytest.approx((30, 0), abs=0.5)
    assert first.paths[:, 0].mean(axis=0) == pytest.approx((64, 56), abs=3)


@pytest.mark.parametrize("pan", [(2, 0), (1.3, -0.7), (-4, 1)])
def test_a_pure_pan_gives_almost_no_tracks(scene, pan):
    uncancelled = len(track(scene(pan=pan), cancel_camera=False))
    assert uncancelled > 200
    assert len(track(scene(pan=pan))) <= uncancelled / 100


def test_a_followed_subject_moves_against_the_background(scene):
    rows = track(scene((0, 0), pan=(2, 0)))
    assert len(rows) > 50
    assert heading(rows) == pytest.approx((1, 0), abs=0.05)
    assert strongest_flow_bin(rows) == 0


def test_column_names_say_which_block_cell_and_bin_they_hold(scene):
    assert Counter(BLOCKS) == {"trajectory": 30, "HOG": 96, "HOF": 108, "MBHx": 96, "MBHy": 96}
    frames = list(scene((2, 0), plain=True, frames=6))
    found = next(trajectories(frames + frames[-1:] * 10, ClipSettings(scales=1)))
    # The patch ends at x = 82, so here it fills only the left cells. It stops after the first time cell.
    at_right_edge = np.linalg.norm(found.paths[:, 0] - (82, 56), axis=1).argmin()
    value = dict(zip(COLUMNS, found.rows[at_right_edge], strict=True))
    assert (value["trajectory_t05_dx"], value["trajectory_t06_dx"]) == pytest.approx((0.2, 0), abs=0.03)
    assert value["HOF_t1_x1_y2_right"] > 1.3 * value["HOF_t1_x2_y1_right"]
    assert value["HOF_t2_x1_y2_right"] < 0.05 < value["HOF_t2_x1_y2_still"]


def test_a_still_scene_gives_no_tracks(scene):
    assert len(track(scene((0, 0)))) == 0


def test_fewer_scales_and_wider_spacing_give_fewer_tracks(scene):
    counts = [len(track(scene((2, 0)), **change)) for change in ({}, {"scales": 1}, {"spacing": 10})]
    assert counts[0] > counts[1] > 0
    assert counts[0] > 2 * counts[2] > 0


@pytest.mark.parametrize(
    ("across", "kept"),
    [
        ([2] * 15, True),
        ([0.5] * 15, False),
        ([1.5, -1.5] * 7 + [0], False),
        ([0] * 7 + [30] + [0] * 7, False),
        ([15] * 15, False),
    ],
    ids=["steady", "drifting", "jittering", "jumping", "too far"],
)
def test_static_and_erratic_tracks_are_removed(across, kept):
    steps = np.column_stack([across, np.zeros(15)])[None]
    paths = np.concatenate([np.zeros((1, 1, 2)), steps.cumsum(axis=1)], axis=1)
    assert is_informative(paths, steps).tolist() == [kept]


def test_each_histogram_sees_its_own_field():
    y, x = np.mgrid[:64, :64].astype(np.float32)
    flow = np.dstack([-x / 10, y / 10])
    cells = patch_histograms((y * 3).astype(np.uint8), flow, np.array([[32.0, 32.0]]))[0]
    assert [cells[:, bins].sum(axis=0).argmax() for bins in (HOG, HOF, MBH_X, MBH_Y)] == [2, 3, 4, 2]
    assert [(cells[:, bins] ** 2).sum() for bins in (HOG, HOF, MBH_X, MBH_Y)] == pytest.approx([1] * 4)


def test_cells_run_down_then_across_and_slow_pixels_have_their_own_bin():
    flow = np.zeros((64, 64, 2), np.float32)
    flow[:32, 32:] = 3 * np.cos(np.pi / 8), 3 * np.sin(np.pi / 8)
    cells = patch_histograms(np.zeros((64, 64), np.uint8), flow, np.array([[32.0, 32.0]]))[0][:, HOF]
    assert (cells.argmax(axis=1) == 8).tolist() == [True, True, False, True]
    assert cells[2, 0] == pytest.approx(cells[2, 1], rel=0.01)
