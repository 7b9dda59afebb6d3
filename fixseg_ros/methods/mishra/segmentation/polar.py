"""The closed contour around a fixation: a minimum cut in polar space (Mishra and Aloimonos, VI).

Seen from the fixation, every closed contour around it spans 360°, so a small one is no cheaper
than a large one. The pole is held inside, and all that lies beyond the image outside.
"""

from __future__ import annotations

from dataclasses import replace

import cv2
import numpy as np

from fixseg_ros.imaging.maxflow import min_cut
from fixseg_ros.imaging.segment import Segment
from fixseg_ros.methods.mishra.segmentation.colour_odds import colour_odds
from fixseg_ros.methods.mishra.segmentation.polar_grid import PolarGrid, polar_grid
from fixseg_ros.runtime.kernel import kernel

# Tuned on rendered scenes. The authors' η = 20 and k = 50 suit edges with fewer gaps than ours.
ETA = 2.0  # η: how much cheaper a likely boundary is than any other edge
SLENDER_ETA = 10.0  # a pen's outline is long in polar space: at ETA, a cut across it is cheaper
NO_EDGE = 2.0  # k: the cost of a link with no edge on it
BORDER = 1.0  # the image's border is an edge of probability 0, so that cropped objects close
RAYS = (90, 180)  # in the first pass, and in the second. The authors use 360
MARGIN = 5  # pixels. A pole nearer to the border has rings so short that they are the cheapest cut
COLOUR_WEIGHT = 0.1  # of a node's log odds, against the links
COLOUR_REACH = 1.5  # the second pass looks this many times as far as the first contour goes


def crossing_costs(probability: np.ndarray, eta: float = ETA) -> np.ndarray:
    """What a contour pays to pass each pixel of P_B: exp(-η P_B) on an edge, and k elsewhere.

    Each edge spreads to its neighbours, which closes the one-pixel gaps at junctions and leaves
    no way to slip between diagonal pixels.
    """
    costs = np.where(probability > 0, np.exp(-eta * probability), NO_EDGE).astype(np.float32)
    return cv2.erode(costs, np.ones((3, 3), np.uint8))


def polar_cut(costs: np.ndarray, colours: np.ndarray, fixation: np.ndarray) -> Segment:
    """Cut once along the edges alone, then again with the colours inside and outside that cut.

    Args:
        costs: (height, width) from `crossing_costs`.
        colours: (height, width) from `colour_cells`.
        fixation: (x, y) in the image.

    Returns:
        A connected region that holds the fixation, once that is moved `MARGIN` from the border.
    """
    height, width = costs.shape
    column, row = np.clip(fixation, MARGIN, (width - 1 - MARGIN, height - 1 - MARGIN))
    pole = (int(column), int(row))
    coarse, fine = (polar_grid(height, width, rays) for rays in RAYS)
    x, y, seen = _places(coarse, pole, costs.shape)
    rough = _cut(coarse, costs, x, y, seen, np.where(seen, 0, -np.inf))

    reach = COLOUR_REACH * coarse.radii[rough].max()
    grid = fine.within(reach)
    x, y, seen = _places(grid, pole, costs.shape)
    near = seen & (grid.radii <= reach)
    cells, inside = colours[y[near], x[near]], rough[coarse.around(pole)[y[near], x[near]]]
    odds = np.full(len(seen), -np.inf)
    odds[near] = COLOUR_WEIGHT * colour_odds(cells[inside], cells[~inside])[cells]
    inside = _cut(grid, costs, x, y, seen, odds)

    # Pixels at the image's border may be nearest to a node beyond it: continue each ray outwards.
    rings = seen.reshape(-1, grid.rays)
    last = (rings.sum(axis=0) - 1) * grid.rays + np.arange(grid.rays)
    inside = np.append(np.where(rings, inside.reshape(rings.shape), inside[last]), False)
    span = int(reach) + 1
    left, top = (max(each - span, 0) for each in pole)
    nodes = grid.around(pole)[top : pole[1] + span + 1, left : pole[0] + span + 1]
    mask, start = inside.take(nodes, mode='clip').view(np.uint8), (pole[0] - left, pole[1] - top)
    mask[start[::-1]] = 1
    cv2.floodFill(mask, np.zeros(np.add(mask.shape, 2), np.uint8), start, (2,))
    piece = Segment.from_mask(mask == 2, fixation)
    return replace(piece, corner=(left + piece.corner[0], top + piece.corner[1]))


def _places(
    grid: PolarGrid, pole: tuple[int, int], shape: tuple[int, ...]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each node's x and y, and whether it is in the image."""
    x, y = grid.offsets[0] + np.int32(pole[0]), grid.offsets[1] + np.int32(pole[1])
    return x, y, (x >= 0) & (x < shape[1]) & (y >= 0) & (y < shape[0])


def _cut(
    grid: PolarGrid,
    costs: np.ndarray,
    x: np.ndarray,
    y: np.ndarray,
    seen: np.ndarray,
    odds: np.ndarray,
) -> np.ndarray:
    """Which nodes are inside, given the log `odds` of each. The first ring is."""
    source, sink = np.maximum(odds, 0), np.maximum(-odds, 0)
    source[: grid.rays], sink[: grid.rays] = np.inf, 0
    return min_cut(grid.graph, source, sink, _link_costs(costs, x, y, seen, grid.links)).inside


@kernel
def _link_costs(
    costs: np.ndarray, x: np.ndarray, y: np.ndarray, seen: np.ndarray, links: np.ndarray
) -> np.ndarray:
    """A link costs as little as the cheapest pixel along it, so that no edge is stepped over."""
    capacity = np.full(len(links), BORDER)
    for link in range(len(links)):
        a, b = links[link, 0], links[link, 1]
        if not (seen[a] and seen[b]):
            continue
        dx, dy = x[b] - x[a], y[b] - y[a]
        steps = max(abs(dx), abs(dy), 1)
        least = costs[y[a], x[a]]
        for step in range(1, steps + 1):
            part = step / steps
            least = min(least, costs[int(y[a] + part * dy + 0.5), int(x[a] + part * dx + 0.5)])
        capacity[link] = least
    return capacity
