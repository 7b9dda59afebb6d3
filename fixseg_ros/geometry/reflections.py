"""Depth that a glossy surface has mirrored."""

from __future__ import annotations

import cv2
import numpy as np

from fixseg_ros.geometry.camera import Camera
from fixseg_ros.geometry.plane import SupportPlane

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
    rays, own = camera.rays(nearness.shape, step), nearness[::step, ::step]
    under = (own > 0) & (plane.nearness(rays) > own * (1 + BELOW / plane.distance))
    points = rays[under] / own[under][:, None]
    points -= 2 * plane.height(points)[:, None] * plane.normal.astype(np.float32)
    points[:, 2] = np.maximum(points[:, 2], 1e-3)
    x, y = np.rint(camera.project(points)).clip(0, np.array(nearness.shape[::-1]) - 1).astype(int).T
    mirrored = np.abs(nearness[y, x] * points[:, 2] - 1) < AGREES
    count, patches = cv2.connectedComponents(under.view(np.uint8))
    members = patches[under]
    return (np.bincount(members, mirrored, count) > MOSTLY * np.bincount(members, None, count))[
        patches
    ]
