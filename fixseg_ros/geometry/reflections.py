"""Depth that a glossy surface has mirrored."""

from __future__ import annotations

import cv2
import numpy as np

from fixseg_ros.geometry.camera import Camera
from fixseg_ros.geometry.plane import SupportPlane
from fixseg_ros.runtime.fast_arrays import subsample
from fixseg_ros.runtime.kernel import kernel

BELOW = 0.02  # metres under the plane, beyond a sensor's noise
AGREES = 0.03  # of the depth, between a mirrored point and what is seen there
MOSTLY = 0.5  # of a patch under the plane, which must be such points
GLANCE, FEWEST = 6, 6  # px between those that are tried first, and how many of those make a patch


def without_reflections(nearness: np.ndarray, camera: Camera, plane: SupportPlane) -> np.ndarray:
    """Put patches under the plane back on it, if they are mirror images of what stands there."""
    if np.count_nonzero(_reflections(nearness, camera, plane, GLANCE)) < FEWEST:
        return nearness
    on_plane = plane.nearness(camera.rays(nearness.shape))
    return np.where(_reflections(nearness, camera, plane, 1), on_plane, nearness)


def _reflections(
    nearness: np.ndarray, camera: Camera, plane: SupportPlane, step: int
) -> np.ndarray:
    """Whether every `step`th pixel is in such a patch."""
    rays, own = camera.rays(nearness.shape, step), subsample(step, nearness)
    under, points = _mirror(rays, own, plane.coefficients.astype(float), plane.distance)
    x, y = np.rint(camera.project(points)).clip(0, np.array(nearness.shape[::-1]) - 1).astype(int).T
    mirrored = np.abs(nearness[y, x] * points[:, 2] - 1) < AGREES
    count, patches = cv2.connectedComponents(under.view(np.uint8))
    members = patches[under]
    mostly = np.bincount(members, mirrored, count) > MOSTLY * np.bincount(members, None, count)
    return mostly[np.asarray(patches, np.intp)]


@kernel
def _mirror(
    rays: np.ndarray, nearness: np.ndarray, plane: np.ndarray, distance: float
) -> tuple[np.ndarray, np.ndarray]:
    """Whether each pixel is under the plane, and the (n, 3) mirror images of those that are."""
    under, points, count = np.zeros(nearness.shape, np.bool_), np.empty((nearness.size, 3)), 0
    for y in range(nearness.shape[0]):
        for x in range(nearness.shape[1]):
            own = nearness[y, x]
            on_plane = plane[0] * rays[y, x, 0] + plane[1] * rays[y, x, 1] + plane[2]
            if own > 0 and on_plane > own * (1 + BELOW / distance):
                lift = 2 * (1 - on_plane / own) * distance**2
                for axis in range(3):
                    points[count, axis] = rays[y, x, axis] / own + lift * plane[axis]
                points[count, 2] = max(points[count, 2], 1e-3)
                under[y, x], count = True, count + 1
    return under, points[:count]
