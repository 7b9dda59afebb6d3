"""A frame's geometry, from whichever source it has."""

from __future__ import annotations

from dataclasses import replace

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
    ) -> Geometry:
        """Only one camera needs the `motion` since the last call. None starts a scene.

        `up` tells the support plane from a wall, if the camera is rolled.
        """
        roll = roll_of(up)
        likeness = None if sample is None else sample.model.likeness(view.image)
        if view.depth is not None:
            return measure_depth(view.depth, view.camera, likeness, view.calibrated, roll)
        if view.right is not None:
            return measure_stereo(
                view.image, view.right, view.camera, likeness, view.calibrated, roll
            )
        pose = view.pose if view.calibrated else None
        return self._motion_sensor.measure(view.image, motion, view.camera, likeness, pose, roll)


def carried_geometry(keyframe: Geometry, view: PreprocessedFrame, since: ImageMotion) -> Geometry:
    """A keyframe's geometry, with a later frame's nearness: enough to follow the camera by."""
    if not keyframe.ranged:
        return keyframe
    if view.depth is not None:
        return replace(keyframe, nearness=nearness_of(view.depth))
    size, flags = keyframe.nearness.shape[::-1], cv2.INTER_NEAREST
    moved = cv2.warpPerspective(keyframe.nearness, since.homography, size, flags=flags)
    return replace(keyframe, nearness=moved)
