"""From a disparity at half size to one at full size that is right to a fraction of a pixel."""

from __future__ import annotations

import cv2
import numpy as np

from fixseg_ros.runtime.kernel import kernel

MIN_DISPARITY = 0.25  # pixels; anything less is too far to place
MAX_BLEND = 0.5  # pixels: interpolation that changes a disparity by more has crossed an edge
MAX_SMOOTHING = 0.75  # pixels, likewise for a window's mean
SHADING = 31  # pixels: changes of brightness wider than this may differ between the cameras
WINDOW = 7  # pixels
STEPS = 2
DAMPING = 4.0  # squared grey levels a pixel: a fainter gradient takes less than half a step
TEXTURE = 0.3  # squared grey levels a pixel: a fainter gradient earns little confidence
MIN_CONFIDENCE = 0.1

_ZERO, _ONE = np.float32(0), np.float32(1)


def settle(left: np.ndarray, right: np.ndarray, half: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Lucas-Kanade steps along the rows, which undo SGBM's pull towards whole disparities.

    Args:
        left, right: (height, width) float32 grey images.
        half: float32 disparity of those images at half size, 0 where unknown.

    Returns:
        The (height, width) float32 disparity and its confidence, both 0 where unknown.
    """
    left, right = (cv2.GaussianBlur(grey, (3, 3), 0.8) for grey in (left, right))
    disparity, known = _double(half, cv2.resize(half, None, fx=2, fy=2), *left.shape)
    # Fresh images of this size cost more than the arithmetic, so the steps share these.
    slope, energy, share, warped, error, mean, product = np.empty((7, *left.shape), np.float32)

    def blur_product(one: np.ndarray, other: np.ndarray, side: int, out: np.ndarray) -> None:
        cv2.blur(np.multiply(one, other, out=product), (side, side), out)

    _slope(left, known, slope)
    blur_product(slope, slope, WINDOW, energy)
    cv2.blur(known, (WINDOW, WINDOW), share)
    for _ in range(STEPS):
        blur_product(disparity, known, WINDOW, mean)
        _smooth(disparity, mean, share)
        _warp(right, disparity, warped)
        np.subtract(warped, left, out=error)
        blur_product(error, known, SHADING, mean)
        error -= mean
        blur_product(error, slope, WINDOW, mean)
        _step(disparity, mean, energy)

    # Noise is independent between the cameras, so only real texture is shared.
    other, shared, total = error, mean, energy
    _slope(warped, known, other)
    blur_product(slope, other, 2 * WINDOW + 1, shared)
    cv2.magnitude(slope, other, other)
    blur_product(other, other, 2 * WINDOW + 1, total)
    _judge(disparity, known, shared, total)
    return disparity, known


@kernel
def _double(
    half: np.ndarray, blended: np.ndarray, height: int, width: int
) -> tuple[np.ndarray, np.ndarray]:
    """Take `blended` within surfaces, but not across depth edges or holes. Also 1 where known."""
    disparity, known = np.empty((height, width), np.float32), np.empty((height, width), np.float32)
    for y in range(height):
        for x in range(width):
            disparity[y, x] = 2 * half[y >> 1, x >> 1]
        for x in range(width):
            blocky, smooth = disparity[y, x], blended[y, x] + blended[y, x]
            within = (abs(smooth - blocky) < np.float32(MAX_BLEND)) & (blocky > 0)
            disparity[y, x], known[y, x] = smooth if within else blocky, blocky > 0
    return disparity, known


@kernel
def _slope(image: np.ndarray, known: np.ndarray, slope: np.ndarray) -> None:
    height, width = image.shape
    for y in range(height):
        slope[y, 0] = slope[y, -1] = 0
        for x in range(width - 2):
            slope[y, x + 1] = (image[y, x + 2] - image[y, x]) * np.float32(0.5) * known[y, x + 1]


@kernel
def _smooth(disparity: np.ndarray, total: np.ndarray, share: np.ndarray) -> None:
    for y in range(disparity.shape[0]):
        for x in range(disparity.shape[1]):
            own, mean = disparity[y, x], total[y, x] / max(share[y, x], np.float32(1e-3))
            disparity[y, x] = mean if abs(mean - own) < np.float32(MAX_SMOOTHING) else own


@kernel
def _warp(right: np.ndarray, disparity: np.ndarray, warped: np.ndarray) -> None:
    """The right image's value at each left pixel's match."""
    height, width = right.shape
    columns, parts = np.empty(width, np.uint32), np.empty(width, np.float32)
    for y in range(height):
        for x in range(width):
            place = min(max(np.float32(x) - disparity[y, x], _ZERO), np.float32(width - 1))
            column = min(np.int32(place), np.int32(width - 2))
            columns[x], parts[x] = column, place - np.float32(column)
        before, after = right[y], right[y, 1:]
        for x in range(width):
            warped[y, x] = before[columns[x]] + parts[x] * (after[columns[x]] - before[columns[x]])


@kernel
def _step(disparity: np.ndarray, pull: np.ndarray, energy: np.ndarray) -> None:
    for y in range(disparity.shape[0]):
        for x in range(disparity.shape[1]):
            step = pull[y, x] / (energy[y, x] + np.float32(DAMPING))
            disparity[y, x] += min(max(step, -_ONE), _ONE)


@kernel
def _judge(disparity: np.ndarray, known: np.ndarray, shared: np.ndarray, total: np.ndarray) -> None:
    """Turn `known` into the confidence, and clear the disparity where there is none."""
    for y in range(disparity.shape[0]):
        for x in range(disparity.shape[1]):
            placed = known[y, x] * np.float32(disparity[y, x] >= np.float32(MIN_DISPARITY))
            likeness = np.float32(2) * shared[y, x] / (total[y, x] + np.float32(TEXTURE))
            known[y, x] = placed * min(max(likeness, np.float32(MIN_CONFIDENCE)), _ONE)
            disparity[y, x] = placed * max(disparity[y, x], _ZERO)
