"""The basins of the colour gradient: tiny regions whose borders lie exactly on colour edges."""

from __future__ import annotations

from functools import lru_cache

import cv2
import numpy as np

from fixseg_ros.runtime.kernel import kernel

CHROMA_WEIGHT = 2.0  # shading changes lightness, so a and b say more about objects


def watershed(lab: np.ndarray) -> tuple[np.ndarray, int]:
    """The (height, width) int32 basins of the colour gradient, and how many there are."""
    height, width = lab.shape[:2]
    gradient = _dimples(height, width).copy()
    planes = cv2.split(cv2.copyMakeBorder(lab, 1, 1, 1, 1, cv2.BORDER_REPLICATE))
    for plane, weight in zip(planes, (1.0, CHROMA_WEIGHT, CHROMA_WEIGHT), strict=True):
        _add_gradient(gradient, plane, np.float32(weight**2))
    basins, count = _drain(_downhill(gradient.view(np.int32)))
    return basins.reshape(height, width), count


@lru_cache(maxsize=4)
def _dimples(height: int, width: int) -> np.ndarray:
    """A faint pattern with a pit every 7 px, which gives perfectly flat areas basins too.

    Around it is a one-pixel wall that no path crosses.
    """
    y, x = np.ogrid[:height, :width]
    pattern = 0.05 * ((x % 7 - 3) ** 2 + (y % 7 - 3) ** 2)
    return np.pad(pattern, 1, constant_values=1e30).astype(np.float32)


@kernel
def _add_gradient(total: np.ndarray, plane: np.ndarray, weight: np.float32) -> None:
    for y in range(1, len(plane) - 1):
        above, below, left, right = plane[y - 1, 1:], plane[y + 1, 1:], plane[y], plane[y, 2:]
        row = total[y, 1:]
        for x in range(len(right)):
            dx = np.float32(right[x]) - np.float32(left[x])
            dy = np.float32(below[x]) - np.float32(above[x])
            row[x] += weight * (dx * dx + dy * dy)


@kernel
def _downhill(walled: np.ndarray) -> np.ndarray:
    """For each pixel, the flat index of the lowest among itself and its eight neighbours.

    Positive floats sort like their bits. With the last four given over to the way there, the
    choice is a plain minimum, which vectorises.
    """
    height, width = walled.shape[0] - 2, walled.shape[1] - 2
    downhill = np.empty((height, width), np.uint32)
    for y in range(height):
        for x in range(width):
            best = np.int32(walled[y + 1, x + 1] & ~15)
            own = best
            for dy in range(3):
                for dx in range(3):
                    best = min(best, np.int32(walled[y + dy, x + dx] & ~15 | dy << 2 | dx))
            step = np.int32((best >> 2 & 3) * width + (best & 3) - width - 1)
            downhill[y, x] = y * width + x + (step if best < own else np.int32(0))
    return downhill.ravel()


@kernel
def _drain(downhill: np.ndarray) -> tuple[np.ndarray, int]:
    """Number the pits, and label each pixel with the one that its path ends in."""
    labels, count = np.empty(len(downhill), np.int32), 0
    for pixel in range(len(downhill)):
        labels[pixel] = count
        count += downhill[pixel] == pixel
        downhill[pixel] = downhill[downhill[downhill[pixel]]]  # shortcuts spare the loop below
    for pixel in range(len(downhill)):
        pit = downhill[downhill[downhill[pixel]]]
        while downhill[pit] != pit:
            pit = downhill[pit]
        labels[pixel] = labels[pit]
    return labels, count
