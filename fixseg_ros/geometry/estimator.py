"""From frames to observations: the camera's step, and then the geometry."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fixseg_ros.frame import Frame, check_colour
from fixseg_ros.geometry.depth import measure_depth
from fixseg_ros.geometry.measurement import Geometry
from fixseg_ros.geometry.motion.image_motion import ImageMotion, ImageMotionEstimator
from fixseg_ros.geometry.motion.sensor import MotionSensor
from fixseg_ros.geometry.stereo.sensor import measure_stereo
from fixseg_ros.imaging.surface_model import SurfaceModel, SurfaceSample
from fixseg_ros.imaging.working_image import WORKING_PIXELS, to_working
from fixseg_ros.methods.fused.features.image import ImageFeatures
from fixseg_ros.methods.method import Observation
from fixseg_ros.runtime.heap import keep_freed_memory
from fixseg_ros.runtime.threads import Task, background


@dataclass(frozen=True, eq=False)
class Glimpse:
    """A frame at the working size, before its geometry is measured.

    Attributes:
        calibrated: Whether the view's camera is the caller's.
        step: The motion since the last frame. None if this one starts a scene.
        since: The same since the last frame that was observed.
        picture: If work on it has begun.
    """

    view: Frame
    calibrated: bool
    step: ImageMotion | None
    since: ImageMotion | None
    picture: Task[ImageFeatures] | None


class Observer:
    """All that is the same for every method.

    Args:
        consecutive: Measure motion against the previous frame, not one chosen by parallax.
    """

    def __init__(self, consecutive: bool = False) -> None:
        keep_freed_memory()
        self._odometer = ImageMotionEstimator()
        self._motion = MotionSensor(consecutive)
        self._sample: SurfaceSample | None = None
        self._last: tuple[float, tuple[object, ...]] | None = None
        self._unobserved: Glimpse | None = None

    def set_surface(self, image: np.ndarray | None) -> None:
        """Take a BGR sample of the bare surface, or None to work it out from each frame."""
        if image is None:
            self._sample = None
            return
        check_colour('the surface sample', image)
        every = max(round((image.shape[0] * image.shape[1] / WORKING_PIXELS) ** 0.5), 1)
        pixels = image[::every, ::every].copy()
        self._sample = SurfaceSample(pixels, SurfaceModel.from_sample(pixels))

    def forget(self) -> None:
        """Take the next frame as the first of a new scene."""
        self._last = None

    def glimpse(self, frame: Frame, head_start: bool = False) -> Glimpse:
        """Follow the view to a new frame. With `head_start`, the other core reads its picture."""
        view, stream = to_working(frame), (frame.source, frame.image.shape)
        picture = background(ImageFeatures.of, view.image) if head_start else None
        last, self._last = self._last, (frame.stamp, stream)
        continues = last is not None and frame.stamp >= last[0] and stream == last[1]
        since = step = self._odometer.advance(view.image, continues, frame.source == 'motion')
        if step is not None and self._unobserved is not None:
            since = self._unobserved.since and self._unobserved.since.then(step)
        self._unobserved = Glimpse(view, frame.camera is not None, step, since, picture)
        return self._unobserved

    def observe(self, glimpse: Glimpse, head_start: bool = False) -> Observation:
        """Measure the newest glimpse, for a method."""
        view, picture = glimpse.view, glimpse.picture
        picture = picture or (background(ImageFeatures.of, view.image) if head_start else None)
        geometry, fixations = self.measure(glimpse), np.asarray(view.fixations)
        self._unobserved = None
        return Observation(view.image, geometry, self._sample, fixations, glimpse.since, picture)

    def measure(self, glimpse: Glimpse) -> Geometry:
        """The geometry alone. For motion, only `observe` may ask, since it moves the buffer on."""
        view, camera = glimpse.view, glimpse.view.camera
        assert camera is not None
        likeness = None if self._sample is None else self._sample.model.likeness(view.image)
        if view.depth is not None:
            return measure_depth(view.depth, camera, likeness, glimpse.calibrated)
        if view.right is not None:
            metric = glimpse.calibrated and camera.baseline > 0
            return measure_stereo(view.image, view.right, camera, likeness, metric)
        return self._motion.measure(view.image, glimpse.since, camera, likeness)
