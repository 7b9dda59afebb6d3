"""Keep the robot's own pixels out of the masks."""

from __future__ import annotations

from dataclasses import replace

import cv2
import numpy as np

from fixseg_ros.imaging.segment import Segment

MOSTLY = 0.3  # the share of a mask that is ignored, from which the rest may be only a rim
RIM = 9  # px across: what an inexact ignore mask leaves of a gripper
FEWEST_PIXELS = 150


def outside(segment: Segment, ignore: np.ndarray) -> Segment | None:
    """The part of a segment that a bool image does not ignore, if that is still an object."""
    rest = segment.mask & ~ignore[segment.window]
    if np.count_nonzero(rest) < (1 - MOSTLY) * segment.area:
        opened = cv2.morphologyEx(
            rest.view(np.uint8), cv2.MORPH_OPEN, np.ones((RIM, RIM)), borderValue=(0,)
        )
        if np.count_nonzero(rest := opened.view(bool)) < FEWEST_PIXELS:
            return None
    part = Segment.from_mask(rest, segment.fixation)
    x, y = np.add(segment.corner, part.corner).tolist()
    return replace(segment, mask=part.mask, corner=(x, y))
