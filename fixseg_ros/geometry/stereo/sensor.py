"""Geometry from a rectified stereo pair."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np

from fixseg_ros.geometry.camera import Camera
from fixseg_ros.geometry.disparity import dense_shift
from fixseg_ros.geometry.measurement import Geometry
from fixseg_ros.geometry.plane import SupportPlane
from fixseg_ros.geometry.stereo.matching import match_pair
from fixseg_ros.geometry.surfaces.choice import find_support

USUAL_NEARNESS = 1.25  # given to the scene's median when the baseline is unknown
WIDEST_DISPARITY = 0.4  # of the width: a 12 cm baseline at 0.3 m, through a 53 degree lens
BORDER = 30  # pixels
NEAREST_DEPTH = 0.25  # metres


def measure_stereo(
    left: np.ndarray,
    right: np.ndarray,
    camera: Camera,
    likeness: np.ndarray | None,
    metric: bool,
    roll: float = 0.0,
) -> Geometry:
    """Match a rectified pair of (height, width, 3) uint8 BGR images, and find the support plane.

    Args:
        likeness: From 0 to 1, at any resolution: how much the view looks like the surface sample.
        metric: False if the camera is only nominal. The result is not metric without a baseline.
    """
    metric = metric and camera.baseline > 0
    widest = WIDEST_DISPARITY * left.shape[1]
    if metric:
        widest = min(camera.fx * camera.baseline / NEAREST_DEPTH, 1.5 * widest)
    disparity, confidence = match_pair(left, right, widest)
    measured = disparity[::4, ::4][disparity[::4, ::4] > 0]
    if not len(measured):
        return replace(Geometry.unknown(camera, left.shape), source='stereo', metric=metric)
    parallax = (
        camera.fx * camera.baseline if metric else float(np.median(measured)) / USUAL_NEARNESS
    )
    nearness = disparity / np.float32(parallax)
    # Smoothness carries a match across a plain table well enough for it to vote.
    plane = find_support(nearness, np.sqrt(confidence), camera, likeness, roll)
    if plane is not None:
        plane = _open_left(plane, camera, parallax)
    shift = partial(dense_shift, nearness, parallax, camera, plane)
    return Geometry('stereo', camera, nearness, confidence, shift, parallax, plane, metric)


def _open_left(plane: SupportPlane, camera: Camera, parallax: float) -> SupportPlane:
    """Where the right camera's view ends, well inside the left's, is no edge of the surface."""
    x, _, depth = plane.outline.T
    at_border = (camera.fx * x - parallax) / np.maximum(depth, 1e-6) + camera.cx < BORDER
    along = at_border & np.roll(at_border, -1)
    return replace(plane, cropped=along if plane.cropped is None else plane.cropped | along)
