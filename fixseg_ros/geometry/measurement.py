"""What every sensor is reduced to."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fixseg_ros.geometry.camera import Camera
from fixseg_ros.geometry.odometry.correspondences import Correspondences
from fixseg_ros.geometry.plane import SupportPlane


@dataclass(frozen=True, eq=False)
class Geometry:
    """The shape of the scene, in the pixels of the working image.

    Attributes:
        source: 'motion', 'depth' or 'stereo'.
        camera: The working image's camera; a nominal one if the frame had none.
        nearness: (height, width) float32 inverse depth, 0 where unknown. It is in 1/m when
            `metric`. Otherwise its scale is a guess that puts the surface at a usual distance.
        confidence: (height, width) float32, from 0 (unknown) to 1.
        find_shift: Makes `shift`, which only some methods read.
        parallax: The shift in pixels for each unit of nearness; 0 when nothing was measured.
        plane: None if no support plane was found.
        metric: Whether lengths are metres.
        mismatch: For motion: (3, rows, columns) float32 at every second pixel. How badly the
            pixel matches the earlier view, in units of the noise: at its own nearness, if it
            lay on the plane, and at a nearness picked by chance.
        baseline: For motion with poses: the corners in this view and the earlier one, and the
            poses' step between those.
    """

    source: str
    camera: Camera
    nearness: np.ndarray
    confidence: np.ndarray
    find_shift: Callable[[], np.ndarray]
    parallax: float
    plane: SupportPlane | None
    metric: bool
    mismatch: np.ndarray | None = None
    baseline: tuple[Correspondences, np.ndarray] | None = None

    @property
    def ranged(self) -> bool:
        """Whether a sensor measured metres in this very frame."""
        return self.metric and self.source != 'motion'

    @cached_property
    def shift(self) -> np.ndarray:
        """(height, width, 2) float32 (dx, dy) in pixels, with no holes.

        It leads from each pixel to the same point in the other view: the flow to an earlier
        frame, or a disparity.
        """
        return self.find_shift()

    @classmethod
    def unknown(cls, camera: Camera, shape: tuple[int, ...]) -> Geometry:
        """What a single camera knows before it has moved: nothing."""
        nothing = np.zeros(shape[:2], np.float32)
        return cls(
            'motion', camera, nothing, nothing, lambda: np.dstack([nothing] * 2), 0.0, None, False
        )
