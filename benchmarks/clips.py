"""Speed, memory and accuracy of extraction from clips: `python -m benchmarks.clips [FOLDER]`.

Reads FSDASH_DATA/media. FOLDER, if given, keeps weizmann.npz.
"""

import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np
from scipy.io import loadmat
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.measuring import cpu_seconds, public_file, row, table
from fsdash.extract.extract import extract
from fsdash.extract.settings import ClipSettings
from fsdash.progress import Progress

Row = tuple[str, str, str, float]  # what, measured, baseline, ratio
PLAYBACK = 25
# VmHWM starts afresh in a new program, unlike getrusage's peak, which is inherited.
PEAK_MEMORY = """
import re, sys
from pathlib import Path
from fsdash.extract.extract import extract
from fsdash.extract.settings import ClipSettings
from fsdash.progress import Progress
extract("clips", Path(sys.argv[1]), Path(sys.argv[1] + ".npz"), ClipSettings(), Progress())
print(re.search(r"VmHWM:\\s*(\\d+)", Path("/proc/self/status").read_text())[1])
"""


def write_clip(path: Path, frames: Iterable[np.ndarray], size: tuple[int, int]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"FFV1"), PLAYBACK, size)
    for frame in frames:
        writer.write(frame)
    writer.release()


def kth_rows(media: Path, scratch: Path) -> list[Row]:
    clip = media / "person15_handwaving.avi"
    capture, frames = cv2.VideoCapture(str(clip)), []
    while (frame := capture.read()[1]) is not None:
        frames.append(frame)
    (scratch / "kth").mkdir()
    (scratch / "kth" / clip.name).write_bytes(clip.read_bytes())
    (taken,) = cpu_seconds(
        lambda: extract("clips", scratch / "kth", scratch / "kth.npz", ClipSettings(), Progress())
    )
    rate = len(frames) / taken
    peaks = []
    for length in (100, 1000):
        folder = scratch / f"frames{length}"
        write_clip(folder / "clip.avi", (frames * 2)[:length], frames[0].shape[1::-1])
        peaks.append(int(subprocess.check_output([sys.executable, "-c", PEAK_MEMORY, folder])) / 1024)
    short, long = peaks
    return [
        ("KTH clip, frames a CPU second", f"{rate:.0f}", f"{PLAYBACK} (playback)", rate / PLAYBACK),
        ("Peak memory at 1,000 frames, MB", f"{long:.0f}", f"{short:.0f} (100 frames)", long / short),
    ]


def weizmann_rows(media: Path, scratch: Path, out: Path) -> list[Row]:
    masks = loadmat(media / "weizmann_masks.mat", simplify_cells=True)["original_masks"]
    for name, mask in masks.items():
        action = name.split("_")[1]
        # wave1 and wave2 are two actions; run1 and run2 are two takes of one.
        action = action if action.startswith("wave") else action.rstrip("12")
        frames = (cv2.cvtColor(grey * 255, cv2.COLOR_GRAY2BGR) for grey in np.moveaxis(mask, 2, 0))
        write_clip(scratch / "weizmann" / action / f"{name}.avi", frames, mask.shape[1::-1])
    extract("clips", scratch / "weizmann", out, ClipSettings(), Progress())
    with np.load(out) as data:
        X, clips, people = data["X"], data["clips"], data["groups"]
        y = np.unique(data["y"], return_inverse=True)[1]
    network = make_pipeline(
        StandardScaler(), MLPClassifier((256,), early_stopping=True, n_iter_no_change=2, random_state=0)
    )
    guesses = cross_val_predict(network, X, y, groups=people, cv=GroupKFold(3))
    right = sum(np.bincount(guesses[clips == clip]).argmax() == y[clips == clip][0] for clip in set(clips))
    by_row, by_clip, chance = (guesses == y).mean(), right / len(masks), np.bincount(y).max() / len(y)
    commonest = np.bincount(y[np.unique(clips, return_index=True)[1]]).max() / len(masks)
    return [
        (
            "Weizmann accuracy by row, unseen people",
            f"{by_row:.1%}",
            f"{chance:.1%} (largest class)",
            by_row / chance,
        ),
        (
            "Weizmann accuracy by clip, unseen people",
            f"{by_clip:.1%}",
            f"{commonest:.1%} (largest class)",
            by_clip / commonest,
        ),
    ]


def main() -> None:
    media = public_file("media")
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        kept = Path(sys.argv[1]) if len(sys.argv) > 1 else scratch
        rows = kth_rows(media, scratch) + weizmann_rows(media, scratch, kept / "weizmann.npz")
    table("Measure", "fsdash", "Baseline", "Ratio")
    for cells in rows:
        row(*cells)


if __name__ == "__main__":
    main()
