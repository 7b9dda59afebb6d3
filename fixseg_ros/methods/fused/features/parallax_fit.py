"""Whether one camera's parallax explains the picture."""

from __future__ import annotations

import cv2
import numpy as np

from fixseg_ros.geometry.measurement import Geometry

GROSS = 5.0  # the mismatch of a patch, in units of the noise, from which it has found no match
# The share of the view that may have none. Occlusion seldom gives a tenth. There is more when the
# corners have followed a gripper that moves with the camera, or the views are too far apart.
MOST_UNMATCHED = 0.12


def parallax_fits(geometry: Geometry, ignore: np.ndarray | None) -> bool:
    """False if much of what is not ignored matches the earlier view at no nearness."""
    if geometry.mismatch is None:
        return True
    unmatched = cv2.blur(geometry.mismatch[0], (5, 5)) > GROSS
    if ignore is not None:
        unmatched = unmatched[~ignore[::2, ::2]]
    return bool(np.count_nonzero(unmatched) <= MOST_UNMATCHED * unmatched.size)
