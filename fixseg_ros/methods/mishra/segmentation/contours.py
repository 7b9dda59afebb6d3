"""Closed contours for a frame's fixations, at a bounded cost."""

from __future__ import annotations

from dataclasses import replace

import cv2
import numpy as np

from fixseg_ros.imaging.boundary_map import BoundaryMap
from fixseg_ros.imaging.segment import Segment
from fixseg_ros.methods.mishra.segmentation.colour_odds import colour_cells
from fixseg_ros.methods.mishra.segmentation.pixel_cut import cut_pixels
from fixseg_ros.methods.mishra.segmentation.polar import SLENDER_ETA, crossing_costs, polar_cut
from fixseg_ros.runtime.threads import parallel_map

MAX_CUTS = 40  # a frame, besides the caller's
REPEATS = 2  # contours along a fragment, after which its own fixation is passed over
NEAR = 3  # pixels from a contour to a fragment that it runs along
BATCH = 4  # cuts made side by side; fixed, so that the result does not depend on the threads
SLENDER = 10  # pixels: a fixation nearer than this to its fragment is on something slender


def close_contours(
    image: np.ndarray,
    boundary: BoundaryMap,
    fixations: np.ndarray,
    origins: np.ndarray,
    requested: np.ndarray,
) -> list[Segment]:
    """Segment at all the caller's fixations, then at the others in order while they add anything.

    Args:
        fixations: (n, 2) float (x, y).
        origins: (n, 2) int (x, y): the middle of the fragment that gave each fixation.
        requested: (m, 2) float (x, y): the caller's.
    """
    costs, colours = crossing_costs(boundary.probability), colour_cells(image)
    slender_costs = crossing_costs(boundary.probability, SLENDER_ETA)
    slender = np.linalg.norm(fixations - origins, axis=1) < SLENDER

    def close(point: np.ndarray, thin: bool = False) -> Segment:
        return cut_pixels(
            polar_cut(slender_costs if thin else costs, colours, point), image, colours
        )

    found: list[Segment] = []
    repeats = np.zeros(len(fixations), int)
    asked = [replace(segment, requested=True) for segment in parallel_map(close, requested)]
    while len(found) < MAX_CUTS and len(waiting := np.flatnonzero(repeats < REPEATS)):
        batch = waiting[np.argsort(repeats[waiting], kind='stable')[:BATCH]]
        repeats[batch] = REPEATS
        for segment in parallel_map(lambda index: close(fixations[index], slender[index]), batch):
            found.append(segment)
            repeats += _accounts_for(segment.full(costs.shape), fixations, origins)
    return asked + found


def _accounts_for(mask: np.ndarray, fixations: np.ndarray, origins: np.ndarray) -> np.ndarray:
    """Which fixations lie inside a mask whose contour runs along their fragment."""
    square = np.ones((2 * NEAR + 1, 2 * NEAR + 1), np.uint8)
    contour = cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_GRADIENT, square)
    x, y = np.rint(fixations).astype(int).T
    return mask[y, x] & (contour[origins[:, 1], origins[:, 0]] > 0)
