"""The closed contour around a fixation: a minimum cut in polar space (Mishra and Aloimonos, VI).

Seen from the fixation, every closed contour around it spans 360°, so a small one is no cheaper
than a large one. The pole is held inside and all that lies beyond the image outside.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from fixseg_ros.kernel import kernel
from fixseg_ros.segmentation.colour_odds import colour_odds
from fixseg_ros.segmentation.maxflow import Graph, min_cut

ANGLES = 180
ETA = 5.0
NO_EDGE = 5.0
BORDER = 1.0
COLOUR_WEIGHT = 0.02
THICK = 3


@dataclass(frozen=True, eq=False)
class PolarGrid:
    """Nodes on rings around a pole, numbered ring by ring.

    Attributes:
        radii: (rings,) in pixels.
        offsets: (nodes, 2) float32 (dx, dy) from the pole.
        links: (edges, 2) node numbers: neighbours along each ray, then around each ring.
    """

    radii: np.ndarray
    offsets: np.ndarray
    links: np.ndarray
    graph: Graph


@lru_cache(maxsize=4)
def polar_grid(reach: int) -> PolarGrid:
    """Rings out to `reach` pixels: one pixel apart, or as far apart as the rays if that is more."""
    step = 2 * np.pi / ANGLES
    near = math.ceil(1 / step)
    far = near * (1 + step) ** np.arange(math.log(reach / near, 1 + step) + 1)
    radii = np.concatenate([np.arange(1, near), far])
    angles = step * np.arange(ANGLES)
    offsets = radii[:, None, None] * np.stack([np.cos(angles), np.sin(angles)], axis=1)
    node = np.arange(len(radii) * ANGLES, dtype=np.int32).reshape(-1, ANGLES)
    pairs = [(node[:-1], node[1:]), (node, np.roll(node, -1, axis=1))]
    links = np.concatenate([np.stack(pair, axis=2).reshape(-1, 2) for pair in pairs])
    graph = Graph.from_edges(node.size, links)
    return PolarGrid(radii, offsets.reshape(-1, 2).astype(np.float32), links, graph)


def crossing_costs(probability: np.ndarray) -> np.ndarray:
    """What a contour pays to pass each pixel of P_B: exp(-η P_B) on an edge, and k elsewhere."""
    return np.where(probability > 0, np.exp(-ETA * probability), NO_EDGE).astype(np.float32)


def polar_cut(costs: np.ndarray, colours: np.ndarray, fixation: np.ndarray) -> np.ndarray:
    height, width = costs.shape
    grid = polar_grid(math.ceil(math.hypot(height, width)) + 1)
    pole = np.rint(fixation).astype(int).clip(0, (width - 1, height - 1))
    x, y = np.rint(grid.offsets.T).astype(np.int32) + pole[:, None].astype(np.int32)
    beyond = (x < 0) | (x >= width) | (y < 0) | (y >= height)
    x, y = np.ascontiguousarray(x), np.ascontiguousarray(y)
    capacity = _link_costs(
        cv2.erode(costs, np.ones((THICK, THICK))), x, y, beyond, grid.links, BORDER
    )
    source, sink = np.zeros(len(x)), np.where(beyond, np.inf, 0)
    source[:ANGLES] = np.where(beyond[:ANGLES], 0, np.inf)
    inside = min_cut(grid.graph, source, sink, capacity).inside
    if COLOUR_WEIGHT:
        seen = colours[y[~beyond], x[~beyond]]
        odds = np.zeros(len(x))
        odds[~beyond] = (
            COLOUR_WEIGHT * colour_odds(seen[inside[~beyond]], seen[~inside[~beyond]])[seen]
        )
        inside = min_cut(grid.graph, source + odds.clip(0), sink + (-odds).clip(0), capacity).inside
    return _to_image(
        inside.reshape(-1, ANGLES), beyond.reshape(-1, ANGLES), grid, pole, costs.shape
    )


@lru_cache(maxsize=2)
def _node_map(height: int, width: int) -> np.ndarray:
    grid = polar_grid(math.ceil(math.hypot(height, width)) + 1)
    y, x = np.ogrid[1 - height : height, 1 - width : width]
    ring = np.searchsorted((grid.radii[1:] + grid.radii[:-1]) / 2, np.hypot(x, y))
    return (
        ring * ANGLES + np.rint(np.arctan2(y, x) * ANGLES / (2 * np.pi)).astype(int) % ANGLES
    ).astype(np.int32)


def _to_image(inside, beyond, grid, pole, shape):
    height, width = shape
    last = np.maximum((~beyond).sum(axis=0) - 1, 0)
    inside = np.where(beyond, inside[last, np.arange(ANGLES)], inside)
    x, y = width - 1 - pole[0], height - 1 - pole[1]
    return inside.ravel().take(_node_map(height, width)[y : y + height, x : x + width])


@kernel
def _link_costs(
    costs: np.ndarray,
    x: np.ndarray,
    y: np.ndarray,
    beyond: np.ndarray,
    links: np.ndarray,
    border: float,
) -> np.ndarray:
    """A link costs as little as the cheapest pixel along it, so that no edge is stepped over."""
    capacity = np.full(len(links), border)
    for link in range(len(links)):
        a, b = links[link, 0], links[link, 1]
        if beyond[a] or beyond[b]:
            continue
        dx, dy = x[b] - x[a], y[b] - y[a]
        steps = max(abs(dx), abs(dy), 1)
        least = costs[y[a], x[a]]
        for step in range(1, steps + 1):
            part = step / steps
            least = min(least, costs[int(y[a] + part * dy + 0.5), int(x[a] + part * dx + 0.5)])
        capacity[link] = least
    return capacity
