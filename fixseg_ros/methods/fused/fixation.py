"""Fixations from border ownership, on a graph of regions."""

from __future__ import annotations

import numpy as np

from fixseg_ros.imaging.superpixels import Superpixels
from fixseg_ros.methods.fused.boundary.region_boundaries import RegionBoundaries, fine_borders

LEAST_OWNED = 6.0  # pixel sides of boundary that a region must own to earn a fixation


def owner_fixations(superpixels: Superpixels, boundaries: RegionBoundaries) -> np.ndarray:
    """An (n, 2) point (x, y) just inside the boundary of each region that owns one.

    As in the first paper, a fixation steps from a boundary fragment to its object side. It lands
    on the superpixel's centre there rather than 20 px on, which would step right over a pen.
    """
    boundary, owner = fine_borders(superpixels, boundaries)
    claims = (superpixels.lengths * boundary)[:, None] * np.column_stack([owner, 1 - owner])
    owned = np.bincount(superpixels.pairs.ravel(), claims.ravel(), superpixels.count)
    order = np.lexsort((-owned, boundaries.groups))
    leaders = order[np.unique(boundaries.groups[order], return_index=True)[1]]
    return superpixels.centres[leaders[np.bincount(boundaries.groups, owned) >= LEAST_OWNED]]
