"""What every method takes and gives."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol, TypeVar

import numpy as np

from fixseg_ros.geometry.measurement import Geometry
from fixseg_ros.geometry.motion.image_motion import ImageMotion
from fixseg_ros.imaging.boundary_map import BoundaryMap
from fixseg_ros.imaging.segment import Segment
from fixseg_ros.imaging.surface_model import SurfaceSample
from fixseg_ros.runtime.stopwatch import Stopwatch
from fixseg_ros.tracking.tracker import Persistence

Features = TypeVar('Features')


@dataclass(frozen=True, eq=False)
class Observation:
    """One keyframe at the working size, which has at most about as many pixels as 640x480.

    Attributes:
        image: (height, width, 3) uint8 BGR.
        sample: The caller's sample of the bare surface, if there is one.
        fixations: (n, 2) float (x, y) at which the caller wants an object.
        motion: Since the method's last observation. None if that one has no bearing.
        ignore: (height, width) bool: the robot's own body, if the caller has marked it.
    """

    image: np.ndarray
    geometry: Geometry
    sample: SurfaceSample | None
    fixations: np.ndarray
    motion: ImageMotion | None = None
    ignore: np.ndarray | None = None


@dataclass(frozen=True, eq=False)
class Findings:
    """What a method saw in one observation.

    Attributes:
        selected: The objects. Where masks overlap, the earlier one has the pixel. A segment at
            a caller's fixation is here whatever its goodness, and is marked `requested`.
        rejected: Makes the other segments, or the best of them.
        fixations: (n, 2) float (x, y): all that were used.
        boundary: Makes the boundary map. Both are called only when someone wants to look.
        sample_fits: False if the surface sample was set aside, as being mostly objects.
        familiar: False if the weights were adapted, but not to such a view.
    """

    selected: tuple[Segment, ...]
    rejected: Callable[[], tuple[Segment, ...]]
    fixations: np.ndarray
    boundary: Callable[[], BoundaryMap]
    sample_fits: bool = True
    familiar: bool = True


class Method(Protocol[Features]):
    """Boundary map, fixation, segmentation and selection, and what they need around them.

    Attributes:
        needs_consecutive_frames: Whether one camera's geometry must be the optical flow to the
            previous frame. Otherwise its reference frame is chosen by parallax.
        may_carry: Whether a frame may keep the last keyframe's masks.
        fewest_pixels: A smaller image is enlarged to this many.
        persistence: When a segment has lasted long enough to be reported.
    """

    needs_consecutive_frames: bool
    may_carry: bool
    fewest_pixels: int
    persistence: Persistence

    def describe(self, image: np.ndarray) -> Features:
        """The work that needs only the image. It runs on another thread, so it keeps no state."""

    def find(self, observation: Observation, features: Features, clock: Stopwatch) -> Findings:
        """Find the objects, and end each of the four stages with a lap of `clock`."""
