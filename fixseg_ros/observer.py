"""From frames to observations: the camera's step, the geometry and the surface."""

from __future__ import annotations

from concurrent.futures import Future

import numpy as np

from fixseg_ros.boundary.picture import Picture
from fixseg_ros.boundary.surface import SurfaceModel, infer_surface
from fixseg_ros.errors import InputError
from fixseg_ros.frame import Frame, check_colour
from fixseg_ros.geometry.depth import measure_depth
from fixseg_ros.geometry.measurement import Geometry
from fixseg_ros.geometry.motion import MotionSensor
from fixseg_ros.geometry.step import Odometer, Step
from fixseg_ros.geometry.stereo import measure_stereo
from fixseg_ros.methods.method import Observation
from fixseg_ros.scaling import WORKING_PIXELS, to_working
from fixseg_ros.second_core import beside


class Observer:
    """All that is the same for every method.

    Args:
        consecutive: Measure motion against the previous frame, not one chosen by parallax.
    """

    def __init__(self, consecutive: bool = False) -> None:
        self._odometer = Odometer()
        self._motion = MotionSensor(consecutive)
        self._sample: tuple[np.ndarray, SurfaceModel] | None = None
        self._last: tuple[float, tuple[object, ...]] | None = None

    def set_surface(self, image: np.ndarray | None) -> None:
        """Take a BGR sample of the bare surface, or None to work it out from each frame."""
        if image is None:
            self._sample = None
            return
        check_colour('the surface sample', image)
        every = max(round((image.shape[0] * image.shape[1] / WORKING_PIXELS) ** 0.5), 1)
        pixels = image[::every, ::every].copy()
        self._sample = pixels, SurfaceModel.from_sample(pixels)

    def forget(self) -> None:
        """Take the next frame as the first of a new scene."""
        self._last = None

    def observe(self, frame: Frame) -> Observation:
        """Bring a frame to the working size, and measure it."""
        view = to_working(frame)
        image, fixations = view.image, np.asarray(view.fixations)
        stream = (frame.source, frame.image.shape)
        continues = (
            self._last is not None and frame.stamp >= self._last[0] and stream == self._last[1]
        )
        step = beside(self._odometer.advance, image, continues)
        picture = beside(Picture.of, image)
        try:
            geometry = self._measure(view, frame.camera is not None, step)
        except InputError:
            if step.result() is None:  # the next frame must start the scene that this one could not
                self.forget()
            raise
        self._last = frame.stamp, stream
        surface = infer_surface(image, geometry) if self._sample is None else self._sample[0]
        sampled = self._sample is not None
        return Observation(image, geometry, surface, sampled, fixations, step.result(), picture)

    def _measure(self, view: Frame, calibrated: bool, step: Future[Step | None]) -> Geometry:
        image, camera = view.image, view.camera
        assert camera is not None
        likeness = None if self._sample is None else self._sample[1].likeness(image)
        if view.depth is not None:
            return measure_depth(view.depth, camera, likeness, calibrated)
        if view.right is not None:
            metric = calibrated and camera.baseline > 0
            return measure_stereo(image, view.right, camera, likeness, metric)
        return self._motion.measure(image, step.result(), camera, likeness)
