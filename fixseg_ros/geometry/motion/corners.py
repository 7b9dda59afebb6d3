"""Corners, and where they are in another image."""

from __future__ import annotations

import cv2
import numpy as np

from fixseg_ros.runtime.fast_arrays import percentiles
from fixseg_ros.runtime.kernel import kernel

CELL = 10  # px: each square of this side gives at most one corner
# In OpenCV's least eigenvalue: a corner of about one grey level, and one of about five. Between
# them, a corner counts if it stands out from the typical cell, which holds only noise.
FAINTEST, CLEAR = 4e-6, 6e-5
STANDING_OUT = 2.5
EVENNESS = 0.7
WINDOW = (16, 13)  # px. OpenCV is quickest at widths that are multiples of 8
UNEXPLAINED = 0.3  # the share of its contrast by which a corner may differ from its match
PATCH = 11  # px across
_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 12, 0.02)


def find_corners(grey: np.ndarray, count: int) -> np.ndarray:
    """Up to `count` well-spread (n, 2) float32 corners (x, y), the most prominent first."""
    strength = cv2.cornerMinEigenVal(grey, 3)
    strength[:3] = strength[-3:] = strength[:, :3] = strength[:, -3:] = 0
    rows, columns = grey.shape[0] // CELL, grey.shape[1] // CELL
    squares = strength[: rows * CELL, : columns * CELL].reshape(rows, CELL, columns, CELL)
    cells = squares.transpose(0, 2, 1, 3).reshape(rows * columns, CELL * CELL)
    best = cells.argmax(axis=1)
    peaks = cells[np.arange(len(cells)), best]
    # Against its neighbours' strength, so that one busy part of the view does not take them all.
    rivals = cv2.blur(peaks.reshape(rows, columns), (5, 5)).ravel() + CLEAR
    chosen = np.argsort(-peaks / rivals**EVENNESS, kind='stable')
    least = np.clip(STANDING_OUT * percentiles(peaks, 50)[0], FAINTEST, CLEAR)
    chosen = chosen[peaks[chosen] > least][:count]
    x = chosen % columns * CELL + best[chosen] % CELL
    y = chosen // columns * CELL + best[chosen] // CELL
    return np.column_stack([x, y]).astype(np.float32)


def follow(
    corners: np.ndarray, here: np.ndarray, there: np.ndarray, levels: int
) -> tuple[np.ndarray, np.ndarray]:
    """The corners of grey image `here` that can be followed into `there`, and where to."""
    if not len(corners):
        return corners, corners
    ahead, found, _ = cv2.calcOpticalFlowPyrLK(
        here, there, corners, corners.copy(), winSize=WINDOW, maxLevel=levels, criteria=_STOP
    )
    corners, ahead = corners[found.ravel() > 0], ahead[found.ravel() > 0]
    misfit, contrast = mismatch(here, corners, there, ahead)
    usual = percentiles(misfit, 30)[0] if len(misfit) else 0.0
    good = misfit < np.minimum(UNEXPLAINED * contrast + 2 * usual, contrast)
    return corners[good], ahead[good]


def mismatch(
    here: np.ndarray, corners: np.ndarray, there: np.ndarray, places: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The variance of the difference between patches of two grey images, and of the first alone."""
    ours, theirs = (
        _patches(grey, np.ascontiguousarray(points, np.float32))
        for grey, points in ((here, corners), (there, places))
    )
    theirs -= ours
    misfit, contrast = (np.einsum('ij,ij->i', each, each) / PATCH**2 for each in (theirs, ours))
    return misfit, contrast


@kernel
def _patches(grey: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The interpolated pixels around each point, less their mean, as one row."""
    (height, width), patches = grey.shape, np.empty((len(points), PATCH * PATCH), np.float32)
    block = np.empty((PATCH + 1, PATCH + 1), np.float32)
    for i in range(len(points)):
        left, top, total = np.floor(points[i, 0]), np.floor(points[i, 1]), np.float32(0)
        across, down = points[i, 0] - left, points[i, 1] - top
        for y in range(PATCH + 1):
            row = min(max(int(top) + y - PATCH // 2, 0), height - 1)
            for x in range(PATCH + 1):
                block[y, x] = grey[row, min(max(int(left) + x - PATCH // 2, 0), width - 1)]
        for y in range(PATCH):
            for x in range(PATCH):
                upper = block[y, x] + across * (block[y, x + 1] - block[y, x])
                lower = block[y + 1, x] + across * (block[y + 1, x + 1] - block[y + 1, x])
                patches[i, y * PATCH + x] = upper + down * (lower - upper)
                total += patches[i, y * PATCH + x]
        for k in range(PATCH * PATCH):
            patches[i, k] -= total / np.float32(PATCH * PATCH)
    return patches


def match_exposure(image: np.ndarray, model: np.ndarray) -> np.ndarray:
    """Scale a uint8 image to the brightness of a roughly aligned one."""
    step = max(round((image.size / 1500) ** 0.5), 1)
    ours, theirs = (each[::step, ::step].astype(np.float32) + 1 for each in (image, model))
    return cv2.convertScaleAbs(image, alpha=percentiles(theirs / ours, 50)[0])


def colour_change(before: np.ndarray, now: np.ndarray) -> np.ndarray:
    """How much each pixel of two aligned BGR images differs in any channel, exposure aside."""
    blue, green, red = cv2.split(cv2.absdiff(match_exposure(before, now), now))
    return np.maximum(np.maximum(blue, green), red)


def transform(points: np.ndarray, homography: np.ndarray) -> np.ndarray:
    """Apply a 3x3 homography to (n, 2) points."""
    moved = points @ homography[:, :2].T + homography[:, 2]
    return moved[:, :2] / moved[:, 2:]
