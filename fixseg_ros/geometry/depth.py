"""Geometry from a depth image."""

from __future__ import annotations

from functools import partial

import cv2
import numpy as np

from fixseg_ros.geometry.camera import Camera
from fixseg_ros.geometry.disparity import dense_shift
from fixseg_ros.geometry.measurement import Geometry
from fixseg_ros.geometry.reflections import without_reflections
from fixseg_ros.geometry.surfaces.choice import find_support
from fixseg_ros.runtime.kernel import kernel

VIRTUAL_PARALLAX = 11.0  # pixel metres: 14 px at 0.8 m, like the first paper's flow
MIN_DEPTH = 0.01  # metres; no depth camera measures nearer
MAX_DEPTH = 1000.0  # some drivers write a huge number for unknown
EDGE_STEP = 0.1  # of the nearness: a step of this size within 3x3 pixels is surely a depth edge
EDGE_CONFIDENCE = 0.5


def measure_depth(
    depth: np.ndarray, camera: Camera, likeness: np.ndarray | None, metric: bool, roll: float = 0.0
) -> Geometry:
    """Invert depth, neither smoothed nor filled, and find the support plane in it.

    Confidence is 1, falling to EDGE_CONFIDENCE beside depth edges and holes, where pixels fly.

    Args:
        depth: (height, width) float32 metres. 0, negative values, NaN and inf are unknown.
        likeness: From 0 to 1, at any resolution: how much the view looks like the surface sample.
        metric: False if the camera is only nominal.
    """
    nearness = nearness_of(depth)
    confidence = _confidence(nearness)
    plane = find_support(nearness, confidence, camera, likeness, roll)
    if plane and (matt := without_reflections(nearness, camera, plane)) is not nearness:
        nearness, confidence = matt, _confidence(matt)
    shift = partial(dense_shift, nearness, VIRTUAL_PARALLAX, camera, plane)
    parallax = VIRTUAL_PARALLAX if cv2.countNonZero(nearness) else 0.0
    return Geometry('depth', camera, nearness, confidence, shift, parallax, plane, metric)


def nearness_of(depth: np.ndarray) -> np.ndarray:
    """The float32 inverse of depth, 0 where that is unknown."""
    return _invert(np.require(depth, np.float32, ('C', 'W')))


@kernel
def _invert(depth: np.ndarray) -> np.ndarray:
    nearness = np.empty(depth.shape, np.float32)
    for y in range(depth.shape[0]):
        for x in range(depth.shape[1]):
            known = (depth[y, x] >= np.float32(MIN_DEPTH)) & (depth[y, x] <= np.float32(MAX_DEPTH))
            nearness[y, x] = np.float32(1) / depth[y, x] if known else np.float32(0)
    return nearness


@kernel
def _confidence(nearness: np.ndarray) -> np.ndarray:
    """From the range of nearness in the 3x3 pixels around each."""
    confidence = np.empty(nearness.shape, np.float32)
    height, width = nearness.shape
    least, most = np.empty(width + 2, np.float32), np.empty(width + 2, np.float32)
    one, loss = np.float32(1), np.float32(1 - EDGE_CONFIDENCE)
    for y in range(height):
        above, row, below = nearness[max(y - 1, 0)], nearness[y], nearness[min(y + 1, height - 1)]
        for x in range(width):
            least[x + 1] = min(above[x], row[x], below[x])
            most[x + 1] = max(above[x], row[x], below[x])
        least[0], least[-1], most[0], most[-1] = least[1], least[-2], most[1], most[-2]
        for x in range(width):
            step = max(most[x], most[x + 1], most[x + 2])
            step -= min(least[x], least[x + 1], least[x + 2])
            edge = min(step / (np.float32(EDGE_STEP) * row[x]), one)
            confidence[y, x] = one - loss * edge * edge if row[x] > 0 else np.float32(0)
    return confidence
