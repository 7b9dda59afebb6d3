"""A few hundred of each object's pixels, as rays in the plane's level frame.

That frame is right, forward and up from the point beneath the camera.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from fixseg_ros.geometry.measurement import Geometry
from fixseg_ros.geometry.plane import SupportPlane
from fixseg_ros.runtime.kernel import kernel

MIN_PIXELS = 24
SAMPLES = 600  # about how many of an object's pixels are read
MIN_POINTS = 6


@dataclass(frozen=True, eq=False)
class Silhouette:
    """A regular sample of one object's pixels.

    Attributes:
        mask: (rows, columns) bool, which holds the n samples.
        inset: (n,) each one's distance from the object's outline, in pixels.
        rays: (n, 3) in the level frame, each as long as one unit of depth.
        nearness: (n,), 0 where unknown.
        pitch: The angle between samples, in radians.
        camera_height: Above the plane.
    """

    mask: np.ndarray
    inset: np.ndarray
    rays: np.ndarray
    nearness: np.ndarray
    pitch: float
    camera_height: float


def silhouettes(
    labels: np.ndarray, geometry: Geometry, plane: SupportPlane
) -> Iterator[tuple[int, Silhouette]]:
    """Each id of at least MIN_PIXELS, with its silhouette."""
    rays, axes = geometry.camera.rays(labels.shape), plane.axes
    extents = _extents(labels, int(labels.max(initial=0)) + 1)
    for number in np.flatnonzero(extents[0] >= MIN_PIXELS).tolist():
        area, top, bottom, left, right = extents[:, number].tolist()
        top, left = max(top - 2, 0), max(left - 2, 0)
        step = math.ceil(math.sqrt(area / SAMPLES))
        whole = labels[top : bottom + 3, left : right + 3] == number
        inset = cv2.distanceTransform(whole.view(np.uint8), cv2.DIST_L2, 3)[::step, ::step]
        mask = inset > 0
        level_rays, nearness = _sample(mask, top, left, step, rays, geometry.nearness, axes)
        if len(nearness) >= MIN_POINTS:
            pitch = step / geometry.camera.fx
            yield number, Silhouette(mask, inset[mask], level_rays, nearness, pitch, plane.distance)


@kernel
def _extents(labels: np.ndarray, count: int) -> np.ndarray:
    """The (5, count) area, top, bottom, left and right of each id, from every second pixel."""
    extents = np.zeros((5, count), np.int32)
    area, top, bottom, left, right = extents[0], extents[1], extents[2], extents[3], extents[4]
    for y in range(0, labels.shape[0], 2):
        for x in range(0, labels.shape[1], 2):
            number = labels[y, x]
            if number > 0:
                if area[number] == 0:
                    top[number], left[number] = y, x
                area[number] += 4
                bottom[number] = y
                left[number], right[number] = min(left[number], x), max(right[number], x)
    return extents


@kernel
def _sample(
    mask: np.ndarray,
    top: int,
    left: int,
    step: int,
    rays: np.ndarray,
    nearness: np.ndarray,
    axes: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The rays along `axes`, and the nearness, under a mask whose cells are `step` pixels apart."""
    turned, near, count = np.empty((mask.size, 3), np.float32), np.empty(mask.size, np.float32), 0
    for row in range(mask.shape[0]):
        for column in range(mask.shape[1]):
            if mask[row, column]:
                y, x = top + step * row, left + step * column
                a, b = rays[y, x, 0], rays[y, x, 1]
                for axis in range(3):
                    turned[count, axis] = axes[axis, 0] * a + axes[axis, 1] * b + axes[axis, 2]
                near[count] = nearness[y, x]
                count += 1
    return turned[:count], near[:count]
