"""From sets of superpixels to clean masks."""

from __future__ import annotations

import cv2
import numpy as np

from fixseg_ros.boundary.superpixels import Superpixels
from fixseg_ros.segmentation.segment import Segment

SMOOTHING = 1.2  # px: it calms borders that follow only noise, and spares a line 3 px wide
CRUMB = 0.02  # of a mask: a smaller detached piece is dropped
MARGIN = 4


def outline(
    parts: Superpixels,
    bounds: np.ndarray,
    chosen: np.ndarray,
    fixation: np.ndarray,
    goodness: float,
) -> Segment:
    """The mask of the (count,) `chosen` superpixels, given `Superpixels.bounds`."""
    left, top = np.maximum(bounds[chosen, :2].min(axis=0) - MARGIN, 0).tolist()
    right, bottom = (bounds[chosen, 2:].max(axis=0) + MARGIN).tolist()
    rough = (chosen * np.uint8(255)).take(parts.labels[top:bottom, left:right])
    mask = (cv2.GaussianBlur(rough, (7, 7), SMOOTHING) > 127).view(np.uint8)
    if not mask.any():
        mask = rough
    _, pieces, stats, _ = cv2.connectedComponentsWithStats(mask)
    areas = stats[1:, cv2.CC_STAT_AREA]
    kept = np.concatenate([[False], areas >= CRUMB * areas.max()])
    local = Segment.from_mask(kept.take(pieces), fixation)
    corner = (local.corner[0] + left, local.corner[1] + top)
    return Segment(local.mask, corner, local.fixation, goodness)
