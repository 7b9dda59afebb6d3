"""The basins of the colour gradient: tiny regions whose borders lie exactly on colour edges."""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from fixseg_ros.kernel import kernel

CHROMA_WEIGHT = 2.0  # shading changes lightness, so a and b say more about objects


def watershed(lab: np.ndarray) -> tuple[np.ndarray, int]:
    """The (height, width) int32 basins of the colour gradient, and how many there are."""
    return _descend(_gradient(lab, _dimples(lab.shape[0], lab.shape[1])))


@lru_cache(maxsize=4)
def _dimples(height: int, width: int) -> np.ndarray:
    """A faint pattern with a pit every 7 px, which gives perfectly flat areas basins too."""
    y, x = np.ogrid[:height, :width]
    return (0.05 * ((x % 7 - 3) ** 2 + (y % 7 - 3) ** 2)).astype(np.float32)


@kernel
def _gradient(lab: np.ndarray, floor: np.ndarray) -> np.ndarray:
    """The squared colour gradient, inside a one-pixel wall that no path crosses."""
    height, width = floor.shape
    gradient = np.full((height + 2, width + 2), np.float32(1e30))
    chroma = np.float32(CHROMA_WEIGHT**2)
    for y in range(height):
        above, row, below = lab[max(y - 1, 0)], lab[y], lab[min(y + 1, height - 1)]
        for x in range(width):
            left, right = max(x - 1, 0), min(x + 1, width - 1)
            total = floor[y, x]
            for c in range(3):
                dx = np.float32(row[right, c]) - np.float32(row[left, c])
                dy = np.float32(below[x, c]) - np.float32(above[x, c])
                total += (dx * dx + dy * dy) * (chroma if c else np.float32(1))
            gradient[y + 1, x + 1] = total
    return gradient


@kernel
def _descend(walled: np.ndarray) -> tuple[np.ndarray, int]:
    """Label each pixel with the pit that steepest descent leads it to."""
    height, width = walled.shape[0] - 2, walled.shape[1] - 2
    downhill = np.empty(height * width, np.int32)
    for y in range(height):
        for x in range(width):
            lowest, step = walled[y + 1, x + 1], 0
            for dy in range(3):
                for dx in range(3):
                    value = walled[y + dy, x + dx]
                    step = (dy - 1) * width + dx - 1 if value < lowest else step
                    lowest = min(lowest, value)
            downhill[y * width + x] = y * width + x + step
    labels = np.empty(height * width, np.int32)
    count = 0
    for pixel in range(height * width):
        labels[pixel] = count
        count += downhill[pixel] == pixel
    for pixel in range(height * width):
        pit = downhill[downhill[pixel]]
        while downhill[pit] != pit:
            pit = downhill[pit]
        downhill[pixel] = pit
        labels[pixel] = labels[pit]
    return labels.reshape(height, width), count
