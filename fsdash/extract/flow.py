"""A frame at several scales, and the dense optical flow at each."""

import cv2
import numpy as np

from fsdash.extract.descriptors import PATCH


def scale_sizes(height: int, width: int) -> list[tuple[int, int]]:
    """Width and height at each scale that still holds a patch, largest first."""
    sizes = [(round(width / 2 ** (step / 2)), round(height / 2 ** (step / 2))) for step in range(8)]
    return [size for size in sizes if min(size) >= PATCH]


def pyramid(grey: np.ndarray) -> list[np.ndarray]:
    return [cv2.resize(grey, size, interpolation=cv2.INTER_AREA) for size in scale_sizes(*grey.shape)]


def flow_pyramid(before: list[np.ndarray], after: list[np.ndarray]) -> list[np.ndarray]:
    """Median-filtered Farneback flow at each scale. Each starts from the coarser one's answer."""
    flows = []
    flow: np.ndarray = np.zeros((*before[-1].shape, 2), np.float32)
    for first, second in zip(before[::-1], after[::-1], strict=True):
        guess = cv2.resize(flow, first.shape[::-1]) * (len(first) / len(flow))
        flow = cv2.calcOpticalFlowFarneback(
            first,
            second,
            guess,
            pyr_scale=0.5,
            levels=0,
            winsize=10,
            iterations=2,
            poly_n=7,
            poly_sigma=1.5,
            flags=cv2.OPTFLOW_USE_INITIAL_FLOW | cv2.OPTFLOW_FARNEBACK_GAUSSIAN,
        )
        flow = cv2.medianBlur(flow, 5)
        flows.append(flow)
    return flows[::-1]
