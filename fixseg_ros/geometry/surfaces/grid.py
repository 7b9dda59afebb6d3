"""A measurement thinned to the few thousand cells in which planes are sought."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import cv2
import numpy as np

from fixseg_ros.geometry.camera import Camera
from fixseg_ros.runtime.kernel import kernel

CELLS = 8500  # one every 6 pixels at 640x480
MIN_TRUST = 0.3  # of the image's best confidence
LAG = 2  # cells: nearer ones share a matching window, and so their errors
MIN_NOISE = 0.0015  # of the median nearness: rounding to millimetres can hide all noise
MAD_TO_SIGMA = 1.4826


@dataclass(frozen=True, eq=False)
class Grid:
    """Every few pixels of a measurement.

    Attributes:
        rays: (rows, columns, 3) float32, read-only.
        nearness: (rows, columns) float32, 0 where it is unknown or not trusted.
        weight: (rows, columns) float32 confidence, 0 likewise.
        likeness: (rows, columns) float32, or None without a surface sample.
        pitch: The angle between cells, in radians.
    """

    rays: np.ndarray
    nearness: np.ndarray
    weight: np.ndarray
    likeness: np.ndarray | None
    pitch: float

    def only(self, mask: np.ndarray) -> Grid:
        """With the cells outside a bool mask unknown."""
        return replace(self, nearness=self.nearness * mask, weight=self.weight * mask)

    def points(self, mask: np.ndarray) -> np.ndarray:
        """The (n, 3) float32 points of a bool mask's cells, which must be known."""
        return _points(self.rays, self.nearness, mask)

    def samples(self, cells: np.ndarray) -> np.ndarray:
        """The (4, n) float32 rows X/Z, Y/Z, nearness and weight, of cells given by flat index."""
        x, y, _ = self.rays.reshape(-1, 3).take(cells, axis=0).T
        return np.array([x, y, self.nearness.take(cells), self.weight.take(cells)])

    @cached_property
    def noise(self) -> float:
        """The standard deviation of the nearness, from second differences, which planes lack."""
        bends = _bends(self.nearness)
        noise = MAD_TO_SIGMA * _quantile(bends, 0.5) / math.sqrt(6)
        return max(noise, MIN_NOISE * _quantile(self.nearness[self.nearness > 0], 0.5))


def sample_grid(
    nearness: np.ndarray, confidence: np.ndarray, camera: Camera, likeness: np.ndarray | None
) -> Grid:
    """Thin (height, width) images to about CELLS cells."""
    near, weight = (
        at_cells(image).astype(np.float32, order='C') for image in (nearness, confidence)
    )
    known = np.isfinite(near) & (near > 0) & (weight > 0)
    known &= weight >= MIN_TRUST * _quantile(weight[known], 0.9)
    near[~known] = weight[~known] = 0
    if likeness is not None:
        likeness = cv2.resize(likeness, near.shape[::-1])
    pitch = _step(nearness.shape) / camera.fx
    return Grid(_rays(camera, nearness.shape), near, weight, likeness, pitch)


def at_cells(image: np.ndarray) -> np.ndarray:
    """A view of an image's pixels that are the grid's cells."""
    step = _step(image.shape)
    return image[step // 2 :: step, step // 2 :: step]


def _step(shape: tuple[int, ...]) -> int:
    return max(1, round(math.sqrt(shape[0] * shape[1] / CELLS)))


@lru_cache(maxsize=8)
def _rays(camera: Camera, shape: tuple[int, ...]) -> np.ndarray:
    rays = at_cells(camera.rays(shape)).copy()
    rays.flags.writeable = False
    return rays


def _quantile(values: np.ndarray, share: float) -> float:
    """The value that this share of (n,) values lie under, or 0 if there are none."""
    rank = int(share * len(values))
    return float(np.partition(values, rank)[rank]) if len(values) else 0.0


@kernel
def _bends(nearness: np.ndarray) -> np.ndarray:
    """The size of every second difference between known cells, down and across."""
    rows, columns = nearness.shape
    bends, count = np.empty(2 * nearness.size, np.float32), 0
    for down, across in ((LAG, 0), (0, LAG)):
        for y in range(down, rows - down):
            for x in range(across, columns - across):
                before, after = nearness[y - down, x - across], nearness[y + down, x + across]
                if min(before, nearness[y, x], after) > 0:
                    bends[count] = abs(before + after - 2 * nearness[y, x])
                    count += 1
    return bends[:count]


@kernel
def _points(rays: np.ndarray, nearness: np.ndarray, mask: np.ndarray) -> np.ndarray:
    points, count = np.empty((mask.size, 3), np.float32), 0
    for y in range(mask.shape[0]):
        for x in range(mask.shape[1]):
            if mask[y, x]:
                for axis in range(3):
                    points[count, axis] = rays[y, x, axis] / nearness[y, x]
                count += 1
    return points[:count]
