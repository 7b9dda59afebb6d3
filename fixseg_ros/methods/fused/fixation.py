"""Fixations from border ownership, on a graph of regions."""

from __future__ import annotations

import numpy as np

from fixseg_ros.imaging.superpixels import Superpixels
from fixseg_ros.methods.fused.boundary.cascade import RegionBoundaries
from fixseg_ros.methods.fused.boundary.painting import fine_borders

LEAST_OWNED = 6.0  # pixel sides of boundary that a region must own to earn a fixation


def owner_fixations(parts: Superpixels, verdict: RegionBoundaries) -> np.ndarray:
    """An (n, 2) point (x, y) just inside the boundary of each region that owns one.

    As in the first paper, a fixation steps from a boundary fragment to its object side. It lands
    on the superpixel's centre there rather than 20 px on, which would step right over a pen.
    """
    boundary, owner = fine_borders(parts, verdict)
    claims = (parts.lengths * boundary)[:, None] * np.column_stack([owner, 1 - owner])
    owned = np.bincount(parts.pairs.ravel(), claims.ravel(), parts.count)
    order = np.lexsort((-owned, verdict.groups))
    leaders = order[np.unique(verdict.groups[order], return_index=True)[1]]
    return parts.centres[leaders[np.bincount(verdict.groups, owned) >= LEAST_OWNED]]
