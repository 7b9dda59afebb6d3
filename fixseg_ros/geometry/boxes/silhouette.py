"""A few hundred of each object's pixels, as rays."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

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
        rays: (n, 3) float32, each as long as one unit of depth.
        nearness: (n,), 0 where unknown.
        pitch: The angle between samples, in radians.
        camera_height: Above the plane, once it is taken `over` one.
    """

    mask: np.ndarray
    inset: np.ndarray
    rays: np.ndarray
    nearness: np.ndarray
    pitch: float
    camera_height: float = 0.0

    def over(self, plane: SupportPlane) -> Silhouette:
        """From the optical frame to a plane's level one: right, forward and up from its foot."""
        rays = self.rays @ plane.axes.T.astype(np.float32)
        return replace(self, rays=rays, camera_height=plane.distance)


def silhouettes(labels: np.ndarray, geometry: Geometry) -> Iterator[tuple[int, Silhouette]]:
    """Each id of at least MIN_PIXELS, with its silhouette in the optical frame."""
    rays = geometry.camera.rays(labels.shape)
    extents = _extents(labels, int(labels.max(initial=0)) + 1)
    for number in np.flatnonzero(extents[0] >= MIN_PIXELS).tolist():
        area, top, bottom, left, right = extents[:, number].tolist()
        window = np.s_[max(top - 2, 0) : bottom + 3, max(left - 2, 0) : right + 3]
        step = math.ceil(math.sqrt(area / SAMPLES))
        whole, around = (labels[window] == number).view(np.uint8), geometry.nearness[window]
        inset = cv2.distanceTransform(whole, cv2.DIST_L2, 3)[::step, ::step]
        mask = inset > 0
        if np.count_nonzero(mask) >= MIN_POINTS:
            own, nearness = (each[::step, ::step][mask] for each in (rays[window], around))
            yield number, Silhouette(mask, inset[mask], own, nearness, step / geometry.camera.fx)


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
