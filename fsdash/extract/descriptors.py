"""The 426 values of a trajectory: its shape, and HOG, HOF, MBHx and MBHy over 2 x 2 x 3 cells."""

import cv2
import numpy as np

LENGTH = 15  # frames
TIME_CELLS = 3
PATCH = 32  # pixels
CELL = PATCH // 2
DIRECTIONS = 8
MIN_FLOW = 0.4  # pixels a frame; slower pixels fall in HOF's ninth bin
EPSILON = 0.05  # added to every bin, so that an empty patch is flat instead of amplified noise

# Where each histogram lies among the bins of one cell.
HOG, HOF, MBH_X, MBH_Y = HISTOGRAMS = slice(0, 8), slice(8, 17), slice(17, 25), slice(25, 33)
BINS = MBH_Y.stop


def patch_histograms(grey: np.ndarray, flow: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Points x 4 cells x BINS for one frame, each histogram RootSIFT-normalised over its patch."""
    sums = cv2.boxFilter(_votes(grey, flow), -1, (CELL, CELL), anchor=(0, 0), normalize=False)
    height, width = grey.shape
    left, top = np.clip(np.rint(points).astype(int) - CELL, 0, (width - PATCH, height - PATCH)).T
    cells = sums[top[:, None] + [0, CELL, 0, CELL], left[:, None] + [0, 0, CELL, CELL]]
    cells = np.maximum(cells, 0) + EPSILON
    for bins in HISTOGRAMS:
        cells[..., bins] /= cells[..., bins].sum(axis=(1, 2), keepdims=True)
    return np.sqrt(cells)


def describe(steps: np.ndarray, histograms: np.ndarray) -> np.ndarray:
    """One row a track, from its steps and its histograms summed within each time cell."""
    shape = steps / np.linalg.norm(steps, axis=2).sum(axis=1)[:, None, None]
    means = histograms / (LENGTH // TIME_CELLS)
    blocks = [shape, *(means[..., bins] for bins in HISTOGRAMS)]
    return np.hstack([block.reshape(len(steps), -1) for block in blocks])


def _votes(grey: np.ndarray, flow: np.ndarray) -> np.ndarray:
    """Height x width x BINS: each pixel's magnitude, shared between its two nearest directions."""
    votes = np.zeros(grey.size * BINS, np.float32)
    pixels = np.arange(0, len(votes), BINS)
    across, down = cv2.split(flow)
    fields = _gradient(grey), (across, down), _gradient(across), _gradient(down)
    for bins, (x, y) in zip(HISTOGRAMS, fields, strict=True):
        magnitude, angle = (values.ravel() for values in cv2.cartToPolar(x, y))
        if bins is HOF:
            still = magnitude <= MIN_FLOW
            votes[bins.start + DIRECTIONS :: BINS] = still
            magnitude[still] = 0
        position = angle * (DIRECTIONS / (2 * np.pi))
        lower = np.floor(position)
        upper_share = magnitude * (position - lower)
        direction, first = lower.astype(np.int32), pixels + bins.start
        # The mask wraps the last direction round to the first, and is much faster than a remainder.
        votes[first + (direction & (DIRECTIONS - 1))] = magnitude - upper_share
        votes[first + ((direction + 1) & (DIRECTIONS - 1))] = upper_share
    return votes.reshape(*grey.shape, BINS)


def _gradient(image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return cv2.Sobel(image, cv2.CV_32F, 1, 0, ksize=1), cv2.Sobel(image, cv2.CV_32F, 0, 1, ksize=1)
