"""Whether a surface looks like the caller's sample of one."""

from __future__ import annotations

import cv2
import numpy as np

from fixseg_ros.geometry.measurement import Geometry
from fixseg_ros.geometry.plane import SupportPlane
from fixseg_ros.imaging.segment import Segment
from fixseg_ros.runtime.fast_arrays import subsample

CELL = 4  # px: a likeness has one value for so many
ON_SURFACE = 0.015  # of the range
SURFACE_ALIKE = 0.4  # a surface's mean likeness to the sample
AROUND_ALIKE = 0.25  # ... and that of an object's surroundings, which a wall may share

_AROUND = np.ones((7, 7), np.uint8)


def surface_is_sampled(
    plane: SupportPlane, geometry: Geometry, labels: np.ndarray, likeness: np.ndarray
) -> bool:
    """Whether the bare part of a surface looks like the sample."""
    nearness, rays = subsample(CELL, geometry.nearness), geometry.camera.rays(labels.shape, CELL)
    level = plane.nearness(rays)
    on = (np.abs(nearness - level) < ON_SURFACE * level) & (plane.reach(rays) > 0)
    on &= subsample(CELL, labels) == 0
    return bool(on.any() and cv2.resize(likeness, on.shape[::-1])[on].mean() > SURFACE_ALIKE)


def surroundings_are_sampled(segment: Segment, labels: np.ndarray, likeness: np.ndarray) -> bool:
    """Without surfaces: whether much of what is around an object looks like the sample."""
    near = cv2.dilate(subsample(CELL, segment.full(labels.shape)).view(np.uint8), _AROUND) > 0
    near &= subsample(CELL, labels) == 0
    return not near.any() or cv2.resize(likeness, near.shape[::-1])[near].mean() > AROUND_ALIKE
