"""What every sensor is reduced to."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fixseg_ros.geometry.camera import Camera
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
        shift: (height, width, 2) float32 (dx, dy) in pixels, from each pixel to the same point
            in the other view: the flow to an earlier frame, or a disparity. It has no holes.
        parallax: The shift in pixels for each unit of nearness; 0 when nothing was measured.
        plane: None if no support plane was found.
        metric: Whether lengths are metres.
    """

    source: str
    camera: Camera
    nearness: np.ndarray
    confidence: np.ndarray
    shift: np.ndarray
    parallax: float
    plane: SupportPlane | None
    metric: bool
