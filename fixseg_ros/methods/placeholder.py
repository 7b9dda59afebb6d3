"""A method that finds the warm-up's block without looking, and so has nothing to compile."""

from __future__ import annotations

import numpy as np

from fixseg_ros.imaging.boundary_map import BoundaryMap
from fixseg_ros.imaging.segment import Segment
from fixseg_ros.imaging.working_image import WORKING_PIXELS
from fixseg_ros.methods.method import Findings, Observation
from fixseg_ros.runtime.stopwatch import Stopwatch
from fixseg_ros.runtime.warm_up import BLOCK
from fixseg_ros.tracking.tracker import Persistence


class Placeholder:
    """With it, one process compiles the rest of the chain while another compiles a real method."""

    needs_consecutive_frames = may_carry = False
    fewest_pixels = WORKING_PIXELS
    persistence = Persistence()

    def describe(self, image: np.ndarray) -> None:
        """Nothing."""

    def find(self, observation: Observation, features: None, clock: Stopwatch) -> Findings:
        """The block."""
        blank = np.zeros(observation.image.shape[:2], np.float32)
        mask, boundary = blank > 0, BoundaryMap(blank, np.dstack([blank, blank]))
        mask[BLOCK] = True
        return Findings(
            (Segment.from_mask(mask, (0, 0)),), tuple, observation.fixations, lambda: boundary
        )
