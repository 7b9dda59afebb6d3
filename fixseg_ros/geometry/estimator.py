"""A frame's geometry, from whichever source it has."""

from __future__ import annotations

import cv2
import numpy as np

from fixseg_ros.geometry.depth import measure_depth, nearness_of
from fixseg_ros.geometry.measurement import Geometry
from fixseg_ros.geometry.motion.image_motion import ImageMotion
from fixseg_ros.geometry.motion.sensor import MotionSensor
from fixseg_ros.geometry.stereo.sensor import measure_stereo
from fixseg_ros.geometry.surfaces.choice import roll_of
from fixseg_ros.imaging.surface_model import SurfaceSample
from fixseg_ros.imaging.working_image import PreprocessedFrame

PLAIN_FLOOR = 0.75  # of its normal, along the picture's up: a wall at a slant seldom has more


class GeometryEstimator:
    """Holds the earlier frames that one moving camera needs.

    Args:
        consecutive: Measure motion against the previous frame, not one chosen by parallax.
    """

    def __init__(self, consecutive: bool = False) -> None:
        self._motion_sensor = MotionSensor(consecutive)

    def estimate(
        self,
        view: PreprocessedFrame,
        sample: SurfaceSample | None,
        motion: ImageMotion | None = None,
        up: np.ndarray | None = None,
        doubted: bool = False,
    ) -> Geometry:
        """Only one camera needs the `motion` since the last call. None starts a scene.

        `up` tells the support plane from a wall, if the camera is rolled. If it is `doubted`, it
        gives way to a plain floor for an upright camera: with a wrong up a wall would be the
        support, and the things found on that would then seem to bear it out.
        """
        roll = roll_of(up)
        likeness = None if sample is None else sample.model.likeness(view.image)
        if view.source != 'motion':
            if doubted and roll:
                upright = _measure_ranges(view, likeness, 0.0)
                if upright.plane and -upright.plane.normal[1] > PLAIN_FLOOR:
                    return upright
            return _measure_ranges(view, likeness, roll)
        pose = view.pose if view.calibrated else None
        return self._motion_sensor.measure(view.image, motion, view.camera, likeness, pose, roll)


def _measure_ranges(view: PreprocessedFrame, likeness: np.ndarray | None, roll: float) -> Geometry:
    if view.depth is not None:
        return measure_depth(view.depth, view.camera, likeness, view.calibrated, roll)
    assert view.right is not None
    return measure_stereo(view.image, view.right, view.camera, likeness, view.calibrated, roll)


def ranges_of(
    view: PreprocessedFrame, keyframe: Geometry | None, since: ImageMotion | None
) -> np.ndarray | None:
    """A frame's nearness in 1/m, if it can be had without matching: enough to follow it by."""
    if view.depth is not None and view.calibrated:
        return nearness_of(view.depth)
    if since is None or keyframe is None or not keyframe.ranged:
        return None
    size, flags = keyframe.nearness.shape[::-1], cv2.INTER_NEAREST
    return cv2.warpPerspective(keyframe.nearness, since.homography, size, flags=flags)
