"""Estimates how the camera moved between two grey frames, and undoes it."""

import cv2
import numpy as np

MIN_INLIERS = 25
STRIPS, MIN_STRIPS = 8, 5
# A looser fit finds a compromise between the background and a slow subject.
FIT_PIXELS = 0.25
BACKGROUND_PIXELS = 1
STILL_PIXELS = 0.1


def camera_motion(before: np.ndarray, after: np.ndarray) -> np.ndarray | None:
    """The homography from `before` to `after`; None if the camera is still or no background shows."""
    height, width = before.shape
    # Widely spaced corners vote by area, so a richly textured subject cannot outvote the background.
    corners = cv2.goodFeaturesToTrack(before, 1000, 0.001, max(3.0, np.sqrt(height * width) / 24))
    if corners is None or len(corners) < MIN_INLIERS:
        return None
    moved, found, _ = cv2.calcOpticalFlowPyrLK(before, after, corners, corners.copy(), winSize=(15, 15))
    matched = found.ravel() == 1
    start, end = corners.reshape(-1, 2)[matched], moved.reshape(-1, 2)[matched]
    if len(start) < MIN_INLIERS:
        return None
    homography, _ = cv2.findHomography(start, end, cv2.USAC_DEFAULT, FIT_PIXELS)
    if homography is None:
        return None
    background = start[np.linalg.norm(project(start, homography) - end, axis=1) < BACKGROUND_PIXELS]
    # Before a plain backdrop every corner is on the subject. Only a background spans the frame's width.
    strips = np.unique((background[:, 0] * STRIPS / width).astype(int))
    if len(background) < MIN_INLIERS or len(strips) < MIN_STRIPS:
        return None
    if np.abs(project(background, homography) - background).max() < STILL_PIXELS:
        return None
    return homography


def project(points: np.ndarray, homography: np.ndarray) -> np.ndarray:
    return cv2.perspectiveTransform(points[None], homography)[0]


def steadied(before: np.ndarray, after: np.ndarray, homography: np.ndarray) -> np.ndarray:
    """`after` as the camera of `before` would have seen it. What left the view is taken from `before`."""
    return cv2.warpPerspective(
        after,
        homography,
        before.shape[::-1],
        dst=before.copy(),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_TRANSPARENT,
    )
