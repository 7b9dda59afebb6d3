"""Geometry from a depth image."""

from __future__ import annotations

from functools import partial

import cv2
import numpy as np

from fixseg_ros.geometry.camera import Camera
from fixseg_ros.geometry.disparity import dense_shift
from fixseg_ros.geometry.measurement import Geometry
from fixseg_ros.geometry.support import find_support

VIRTUAL_PARALLAX = 11.0  # pixel metres: 14 px at 0.8 m, like the first paper's flow
MIN_DEPTH = 0.01  # metres; no depth camera measures nearer
MAX_DEPTH = 1000.0  # some drivers write a huge number for unknown
EDGE_STEP = 0.1  # of the nearness: a step of this size within 3x3 pixels is surely a depth edge
EDGE_CONFIDENCE = 0.5


def measure_depth(
    depth: np.ndarray, camera: Camera, likeness: np.ndarray | None, metric: bool
) -> Geometry:
    """Invert depth, neither smoothed nor filled, and find the support plane in it.

    Confidence is 1, falling to EDGE_CONFIDENCE beside depth edges and holes, where pixels fly.

    Args:
        depth: (height, width) float32 metres. 0, negative values, NaN and inf are unknown.
        likeness: From 0 to 1, at any resolution: how much the view looks like the surface sample.
        metric: False if the camera is only nominal.
    """
    nearness = np.zeros(depth.shape, np.float32)
    np.divide(1, depth, out=nearness, where=(depth >= MIN_DEPTH) & (depth <= MAX_DEPTH))
    step = cv2.morphologyEx(nearness, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    edge = np.minimum(step / (EDGE_STEP * nearness + np.float32(1e-12)), 1)
    confidence = (1 - (1 - EDGE_CONFIDENCE) * edge * edge) * (nearness > 0)
    plane = find_support(nearness, confidence, camera, likeness)
    shift = partial(dense_shift, nearness, VIRTUAL_PARALLAX, camera, plane)
    parallax = VIRTUAL_PARALLAX if nearness.any() else 0.0
    return Geometry('depth', camera, nearness, confidence, shift, parallax, plane, metric)
