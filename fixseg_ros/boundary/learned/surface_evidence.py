"""How each superpixel stands to the bare surface, given everyone's chance of being it."""

from __future__ import annotations

import cv2
import numpy as np

from fixseg_ros.boundary.learned.graph import RegionGraph
from fixseg_ros.boundary.learned.region_evidence import NEARNESS, WEIGHT, soft, table_means
from fixseg_ros.boundary.surface import BLACK, SurfaceModel, histogram

CELL = 8  # px
NEIGHBOURHOODS = (21, 7)  # cells across: where to look for the surface's local colour
STRAY = 0.15  # of the largest stretch of surface: a smaller one does not extend it


def surface_evidence(
    labels: np.ndarray, bins: np.ndarray, lab: np.ndarray, centres: np.ndarray, chance: np.ndarray
) -> np.ndarray:
    """How each superpixel differs from the surface, overall and nearby, and where it lies on it.

    Args:
        labels, bins: At every second pixel.
        lab: (n, 3) the superpixels' colours.
        centres: (n, 2) their (x, y) in the image.
        chance: (n,) each one's chance of being bare surface.
    """
    some, weights = bins[::2, ::2], chance[labels[::2, ::2]]
    model = SurfaceModel.from_bins(some, weights)
    share = (histogram(some, weights) + 0.1) / (histogram(some) + 0.2)
    overall = table_means(labels, len(lab), bins, np.column_stack([model.lit, model.shaded, share]))
    cells = labels[:: CELL // 2, :: CELL // 2]
    x, y = np.minimum(centres / CELL + 0.5, np.array(cells.shape[::-1]) - 1).astype(int).T
    columns = overall, *_contrast(cells, lab, chance, (y, x)), _placement(chance[cells])[y, x]
    return np.hstack(columns).astype(np.float32)


def height_over_surface(graph: RegionGraph, chance: np.ndarray) -> np.ndarray:
    """Heights above a plane fitted to the surface itself, in case the geometry chose another."""
    weight, focal = graph.regions[:, WEIGHT], graph.scene[0]
    nearness = graph.regions[:, NEARNESS] / (weight + 1e-6)
    rays = np.column_stack([graph.moments[:, :2] / focal, np.ones(len(weight))])
    votes = pull = chance * weight * weight * graph.area
    for _ in range(4):
        plane = np.linalg.solve(rays.T * pull @ rays + 1e-3 * np.eye(3), rays.T * pull @ nearness)
        rise = (nearness - rays @ plane) * (weight > 0)
        pull = votes / (1 + np.square(rise / (pull @ np.abs(rise) / (pull.sum() + 1e-9) + 1e-6)))
    height = soft(rise * focal / 4 / max(np.linalg.norm(plane), 0.05))
    return np.column_stack([height, weight * height]).astype(np.float32)


def _contrast(
    cells: np.ndarray, lab: np.ndarray, chance: np.ndarray, at: tuple[np.ndarray, np.ndarray]
) -> list[np.ndarray]:
    """In each neighbourhood: the change of light and of hue from the surface, and its share."""
    light = lab[:, :1] + np.float32(2 * BLACK)
    tint = np.hstack([np.log(light), lab[:, 1:] / light, np.ones_like(light)])
    weighted = (tint * chance[:, None])[cells]
    around = weighted.mean(axis=(0, 1))
    around /= around[3] + 1e-6
    columns = []
    for side in NEIGHBOURHOODS:
        nearby = cv2.blur(cv2.blur(weighted, (side, side)), (side, side))[at]
        around = (nearby + 0.02 * around) / (nearby[:, 3:] + 0.02)
        light, a, b, _ = (tint - around).T
        hue = np.log(np.hypot(a, b) + 0.004)
        columns.append(np.column_stack([np.arcsinh(8 * light), hue, nearby[:, 3]]))
    return columns


def _placement(chance: np.ndarray) -> np.ndarray:
    """For each cell: how far within the surface's hull it is, and on which sides surface lies.

    An object has surface below and beside it in the picture. The floor beyond a table has not.
    """
    likely = (cv2.blur(chance, (3, 3)) > 0.4).view(np.uint8)
    count, pieces, stats, _ = cv2.connectedComponentsWithStats(likely, connectivity=4)
    if count == 1:
        return np.zeros((*chance.shape, 5), np.float32)
    areas = stats[:, cv2.CC_STAT_AREA] * (np.arange(count) > 0)
    surface = (areas >= STRAY * areas.max())[pieces].view(np.uint8)
    hull = cv2.fillConvexPoly(
        np.zeros_like(surface), cv2.convexHull(cv2.findNonZero(surface)), (1,)
    )
    within, beyond = (cv2.distanceTransform(each, cv2.DIST_L2, 3) for each in (hull, 1 - hull))
    above, left = (np.maximum.accumulate(surface, axis) for axis in (0, 1))
    below, right = (np.flip(np.maximum.accumulate(np.flip(surface), axis)) for axis in (0, 1))
    depth = np.tanh((np.minimum(within, 99) - beyond) / 6)
    return np.dstack([depth, hull, above, below, left + right]).astype(np.float32)
