"""Corners, and where they are in another image."""

from __future__ import annotations

import cv2
import numpy as np

CELL = 10  # px: each square of this side gives at most one corner
# In OpenCV's least eigenvalue: a corner of about one grey level, and one of about five. Between
# them, a corner counts if it stands out from the typical cell, which holds only noise.
FAINTEST, CLEAR = 4e-6, 6e-5
STANDING_OUT = 2.5
ROUND_TRIP = 0.6  # px by which a corner followed there and back may miss its start
_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 12, 0.02)


def find_corners(grey: np.ndarray, count: int) -> np.ndarray:
    """Up to `count` well-spread (n, 2) float32 corners (x, y), the strongest first."""
    strength = cv2.cornerMinEigenVal(grey, 3)
    strength[:3] = strength[-3:] = strength[:, :3] = strength[:, -3:] = 0
    rows, columns = grey.shape[0] // CELL, grey.shape[1] // CELL
    squares = strength[: rows * CELL, : columns * CELL].reshape(rows, CELL, columns, CELL)
    cells = squares.transpose(0, 2, 1, 3).reshape(rows * columns, CELL * CELL)
    best = cells.argmax(axis=1)
    peaks = cells[np.arange(len(cells)), best]
    chosen = np.argsort(-peaks, kind='stable')[:count]
    chosen = chosen[peaks[chosen] > np.clip(STANDING_OUT * np.median(peaks), FAINTEST, CLEAR)]
    x = chosen % columns * CELL + best[chosen] % CELL
    y = chosen // columns * CELL + best[chosen] // CELL
    return np.column_stack([x, y]).astype(np.float32)


def follow(
    corners: np.ndarray, here: np.ndarray, there: np.ndarray, levels: int, window: int
) -> tuple[np.ndarray, np.ndarray]:
    """The corners of grey image `here` that can be followed into `there` and back, and where to."""
    if not len(corners):
        return corners, corners
    size = (window, window)
    ahead, found, _ = cv2.calcOpticalFlowPyrLK(
        here, there, corners, corners.copy(), winSize=size, maxLevel=levels, criteria=_STOP
    )
    back, returned, _ = cv2.calcOpticalFlowPyrLK(
        there, here, ahead, ahead.copy(), winSize=size, maxLevel=levels, criteria=_STOP
    )
    good = np.logical_and(found, returned).ravel()
    good &= np.linalg.norm(back - corners, axis=1) < ROUND_TRIP
    return corners[good], ahead[good]


def match_exposure(image: np.ndarray, model: np.ndarray) -> np.ndarray:
    """Scale a uint8 image to the brightness of a roughly aligned one."""
    ours, theirs = (each[::8, ::8].astype(np.float32) + 1 for each in (image, model))
    return cv2.convertScaleAbs(image, alpha=float(np.median(theirs / ours)))


def transform(points: np.ndarray, homography: np.ndarray) -> np.ndarray:
    """Apply a 3x3 homography to (n, 2) points."""
    moved = points @ homography[:, :2].T + homography[:, 2]
    return moved[:, :2] / moved[:, 2:]
