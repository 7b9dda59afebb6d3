"""A fixation on the object's side of each boundary fragment (Mishra and Aloimonos, V)."""

from __future__ import annotations

import cv2
import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components

from fixseg_ros.imaging.boundary_map import BoundaryMap
from fixseg_ros.methods.mishra.boundary.cues import MIN_PROBABILITY

DISTANCE = 20  # pixels from a fragment to its fixation
MIN_LENGTH = 8  # pixels; a shorter fragment is a speck
MAX_TURN = np.radians(30)  # between neighbours' ownership: more than one step of orientation
MIN_WIDTH = 4  # pixels; a boundary nearer than this to a fragment is the same one


def find_fragments(boundary: BoundaryMap) -> np.ndarray:
    """Break the boundary pixels I_B at their ends, junctions and corners.

    Lines that meet differ in direction, so one test finds both junctions and corners.

    Returns:
        (n, 2) int (x, y): each fragment's pixel nearest to its centroid, longest and surest first.
    """
    y, x = np.nonzero(boundary.probability > MIN_PROBABILITY)
    if not len(x):
        return np.empty((0, 2), np.intp)
    inward = boundary.ownership[y, x]
    number = np.full(np.add(boundary.probability.shape, 2), -1)
    number[y + 1, x + 1] = np.arange(len(x))
    later = np.stack([number[y + dy, x + dx] for dy, dx in ((1, 2), (2, 0), (2, 1), (2, 2))])
    joined = (later >= 0) & ((inward[later] * inward).sum(axis=2) > np.cos(MAX_TURN))
    links = (np.nonzero(joined)[1], later[joined])
    graph = coo_matrix((np.ones(len(links[0])), links), shape=(len(x), len(x)))
    fragment = connected_components(graph, directed=False)[1]

    lengths = np.bincount(fragment)
    off_centre = np.hypot(*(v - (np.bincount(fragment, v) / lengths)[fragment] for v in (x, y)))
    middle = np.lexsort((off_centre, fragment))[np.cumsum(lengths) - lengths]
    evidence = np.bincount(fragment, boundary.probability[y, x] - MIN_PROBABILITY)
    order = np.argsort(-evidence, kind='stable')
    order = order[lengths[order] >= MIN_LENGTH]
    return np.stack([x, y], axis=1)[middle[order]]


def fixate(middles: np.ndarray, boundary: BoundaryMap) -> np.ndarray:
    """Step 20 px from each fragment's middle to the side that owns it; (n, 2) float (x, y).

    On anything narrower than 40 px, such as a pen, stop halfway to the boundary that faces back.
    """
    height, width = boundary.probability.shape
    inward = boundary.ownership[middles[:, 1], middles[:, 0]]
    steps = np.arange(MIN_WIDTH, 2 * DISTANCE + 1)
    x, y = np.rint(middles[:, None] + steps[:, None] * inward[:, None]).astype(int).T
    beyond = (x < 0) | (x >= width) | (y < 0) | (y >= height)
    # Summing over 2x2 thickens the lines, so that a walk cannot slip between diagonal neighbours.
    thick = cv2.boxFilter(boundary.ownership, -1, (2, 2), normalize=False)
    facing = (thick[y.clip(0, height - 1), x.clip(0, width - 1)] * inward).sum(axis=2) < -0.1
    room = np.where(beyond | facing, steps[:, None], 2 * DISTANCE).min(axis=0)
    return np.clip(middles + inward * room[:, None] / 2, 0, (width - 1, height - 1))
