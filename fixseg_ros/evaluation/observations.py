"""What a method would be given, without running one."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import numpy as np

from fixseg_ros.frame import Frame
from fixseg_ros.geometry.estimator import GeometryEstimator
from fixseg_ros.geometry.motion.image_motion import ImageMotionEstimator
from fixseg_ros.imaging.surface_model import SurfaceSample
from fixseg_ros.methods.method import Observation


def observe(frames: Iterable[Frame], surface: np.ndarray | None = None) -> Iterator[Observation]:
    """Each frame of a run as a keyframe, given a BGR sample of the bare surface."""
    sample = None if surface is None else SurfaceSample.of(surface)
    motion_estimator, geometry_estimator = ImageMotionEstimator(), GeometryEstimator()
    for view in map(Frame.preprocessed, frames):
        motion = motion_estimator.estimate(view)
        geometry = geometry_estimator.estimate(view, sample, motion)
        yield Observation(view.image, geometry, sample, view.fixations, motion, view.ignore)
