"""From sets of superpixels to clean masks."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from fixseg_ros.imaging.segment import Segment
from fixseg_ros.imaging.superpixels import Superpixels
from fixseg_ros.methods.fused.selection.goodness import Candidate
from fixseg_ros.runtime.fast_arrays import relabel

SMOOTHING = 1.2  # px: it calms borders that follow only noise, and spares a line 3 px wide
SPECK = 0.02  # of a mask: a smaller detached piece is dropped
MARGIN = 4


def to_masks(
    candidates: Sequence[Candidate], superpixels: Superpixels, fixations: np.ndarray
) -> tuple[Segment, ...]:
    """The pixels of each candidate, given the (n, 2) fixations that they grew from."""
    return tuple(_to_mask(each, superpixels, fixations[each.origin]) for each in candidates)


def _to_mask(candidate: Candidate, superpixels: Superpixels, fixation: np.ndarray) -> Segment:
    chosen = candidate.members
    left, top = np.maximum(superpixels.bounds[chosen, :2].min(axis=0) - MARGIN, 0).tolist()
    right, bottom = (superpixels.bounds[chosen, 2:].max(axis=0) + MARGIN).tolist()
    rough = relabel(superpixels.labels[top:bottom, left:right].copy(), chosen * np.uint8(255))
    mask = (cv2.GaussianBlur(rough, (7, 7), SMOOTHING) > 127).view(np.uint8)
    if not mask.any():
        mask = rough
    local = Segment.from_mask(without_specks(mask) > 0, fixation)
    corner = (local.corner[0] + left, local.corner[1] + top)
    return Segment(local.mask, corner, local.fixation, candidate.goodness, candidate.requested)


def without_specks(mask: np.ndarray) -> np.ndarray:
    """A uint8 mask less its small detached pieces."""
    count, pieces = cv2.connectedComponents(mask)
    if count <= 2:
        return mask
    areas = np.bincount(pieces.ravel()) * (np.arange(count) > 0)
    return relabel(pieces, (areas >= SPECK * areas.max()).view(np.uint8))
