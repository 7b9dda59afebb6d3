"""Dense optical flow."""

from __future__ import annotations

import cv2
import numpy as np

# Changes to OpenCV's medium preset. On rendered scenes, more smoothing by the variational step
# removes most of the false jumps on plain and streaked surfaces. A coarser search pays for part.
PATCH_STRIDE = 4
DESCENT_STEPS = 12
REFINEMENT_STEPS = 16
SMOOTHNESS = 30.0


def dense_flow(newer_grey: np.ndarray, older_grey: np.ndarray) -> np.ndarray:
    """Find where each pixel of the newer frame was in the older one, by dense inverse search.

    Args:
        newer_grey, older_grey: (height, width) uint8.

    Returns:
        (height, width, 2) float32 (dx, dy) in pixels.
    """
    search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    search.setPatchStride(PATCH_STRIDE)
    search.setGradientDescentIterations(DESCENT_STEPS)
    search.setVariationalRefinementIterations(REFINEMENT_STEPS)
    search.setVariationalRefinementAlpha(SMOOTHNESS)
    newer, older = np.ascontiguousarray(newer_grey), np.ascontiguousarray(older_grey)
    return search.calc(newer, older, None)  # type: ignore[call-overload]
