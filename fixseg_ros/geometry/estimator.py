"""A frame's geometry, from whichever source it has."""

from __future__ import annotations

from fixseg_ros.geometry.depth import measure_depth
from fixseg_ros.geometry.measurement import Geometry
from fixseg_ros.geometry.motion.image_motion import ImageMotion
from fixseg_ros.geometry.motion.sensor import MotionSensor
from fixseg_ros.geometry.stereo.sensor import measure_stereo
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
    ) -> Geometry:
        """Only one camera needs the `motion` since the last call. None starts a scene."""
        likeness = None if sample is None else sample.model.likeness(view.image)
        if view.depth is not None:
            return measure_depth(view.depth, view.camera, likeness, view.calibrated)
        if view.right is not None:
            return measure_stereo(view.image, view.right, view.camera, likeness, view.calibrated)
        pose = view.pose if view.calibrated else None
        return self._motion_sensor.measure(view.image, motion, view.camera, likeness, pose)
