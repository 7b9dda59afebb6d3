"""What every method takes and gives."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from fixseg_ros.geometry.measurement import Geometry
from fixseg_ros.geometry.motion.image_motion import ImageMotion
from fixseg_ros.imaging.boundary_map import BoundaryMap
from fixseg_ros.imaging.segment import Segment
from fixseg_ros.imaging.surface_model import SurfaceSample
from fixseg_ros.methods.fused.features.image import ImageFeatures
from fixseg_ros.runtime.stopwatch import Stopwatch
from fixseg_ros.runtime.threads import Task


@dataclass(frozen=True, eq=False)
class Observation:
    """One frame at the working size, which has about as many pixels as 640x480.

    Attributes:
        image: (height, width, 3) uint8 BGR.
        sample: The caller's sample of the bare surface, if there is one.
        fixations: (n, 2) float (x, y) at which the caller wants an object.
        step: The motion since the method's last observation. None if that one has no bearing.
        head_start: The `picture`, if work on it has begun.
    """

    image: np.ndarray
    geometry: Geometry
    sample: SurfaceSample | None
    fixations: np.ndarray
    step: ImageMotion | None = None
    head_start: Task[ImageFeatures] | None = None

    @property
    def picture(self) -> ImageFeatures:
        """What the image alone says."""
        return ImageFeatures.of(self.image) if self.head_start is None else self.head_start.result()


@dataclass(frozen=True, eq=False)
class Findings:
    """What a method saw in one observation.

    Attributes:
        selected: The objects. Where masks overlap, the earlier one has the pixel. A segment at
            a caller's fixation is here whatever its goodness, and is marked `requested`.
        rejected: Makes the other segments, or the best of them.
        fixations: (n, 2) float (x, y): all that were used.
        boundary: Makes the boundary map. Both are called only when someone wants to look.
    """

    selected: tuple[Segment, ...]
    rejected: Callable[[], tuple[Segment, ...]]
    fixations: np.ndarray
    boundary: Callable[[], BoundaryMap]


class Method(Protocol):
    """Boundary map, fixation, segmentation and selection, on one observation."""

    def __call__(self, seen: Observation, clock: Stopwatch) -> Findings:
        """Find the objects, and end each of those four stages with a lap of `clock`."""
