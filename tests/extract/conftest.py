import numpy as np
import pytest

from fsdash.extract.extract import SETTINGS, extract
from fsdash.progress import Progress


@pytest.fixture
def run(tmp_path):
    """Extracts, and returns the summary with the saved arrays."""

    def run(kind, source, settings=None, progress=None, **options):
        out = tmp_path / "out" / "data.npz"
        result = extract(kind, source, out, settings or SETTINGS[kind](), progress or Progress(), **options)
        with np.load(out, allow_pickle=False) as data:
            return result, dict(data)

    run.out = tmp_path / "out" / "data.npz"
    return run


@pytest.fixture(scope="session")
def scene():
    """Frames of a textured patch that moves by `move` a frame, filmed by a camera that moves by `pan`."""
    cv2 = pytest.importorskip("cv2")

    def texture(side, seed):
        noise = cv2.GaussianBlur(np.random.default_rng(seed).random((side, side)), (0, 0), 1.5)
        return cv2.normalize(noise, None, 0, 255, cv2.NORM_MINMAX).astype(np.uint8)

    world, patch = texture(500, 0), texture(36, 1)

    def scene(move=None, pan=(0, 0), plain=False, frames=18):
        for time in range(frames):
            view = np.float32([[1, 0, -150 - pan[0] * time], [0, 1, -150 - pan[1] * time]])
            grey = np.full((112, 128), 128, np.uint8) if plain else cv2.warpAffine(world, view, (128, 112))
            if move is not None:
                layer = np.full(grey.shape, -1)
                layer[38:74, 46:82] = patch
                layer = np.roll(layer, np.multiply(move, time), axis=(1, 0))
                grey = np.where(layer < 0, grey, layer).astype(np.uint8)
            yield cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR)

    return scene
