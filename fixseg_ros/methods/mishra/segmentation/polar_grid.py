"""The polar grid around a fixation, and the ways between it and the image."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from fixseg_ros.imaging.maxflow import Graph

ANGLES = 180  # half as many as the authors use, which quarters the nodes


@dataclass(frozen=True, eq=False)
class PolarGrid:
    """Nodes on rings around a pole, numbered ring by ring. It fits any pole in one size of image.

    Attributes:
        radii: (nodes,) in pixels.
        offsets: (2, nodes) int32 dx and dy from the pole.
        links: (edges, 2) int32 node numbers: neighbours along each ray, then around each ring.
        nearest: (2 * height - 1, 2 * width - 1) the node nearest to each pixel, for a pole in
            the middle.
    """

    radii: np.ndarray
    offsets: np.ndarray
    links: np.ndarray
    graph: Graph
    nearest: np.ndarray

    def to_image(self, values: np.ndarray, pole: tuple[int, int]) -> np.ndarray:
        """Give each pixel the value of its nearest node, from (nodes,) values."""
        height, width = (side // 2 + 1 for side in self.nearest.shape)
        left, top = width - 1 - pole[0], height - 1 - pole[1]
        return values.take(self.nearest[top : top + height, left : left + width])


@lru_cache(maxsize=2)
def polar_grid(height: int, width: int) -> PolarGrid:
    """Rings out past the image's diagonal, as far apart as the rays but at least a pixel.

    With square cells, a step along a ray costs what a step around a ring does at every scale.
    """
    step = 2 * np.pi / ANGLES
    near = math.ceil(1 / step)
    far = math.log((math.hypot(height, width) + 1) / near, 1 + step)
    radii = np.concatenate([np.arange(1, near), near * (1 + step) ** np.arange(far + 1)])
    angles = step * np.arange(ANGLES)
    offsets = np.rint([np.outer(radii, np.cos(angles)), np.outer(radii, np.sin(angles))])

    node = np.arange(len(radii) * ANGLES, dtype=np.int32).reshape(-1, ANGLES)
    pairs = [(node[:-1], node[1:]), (node, np.roll(node, -1, axis=1))]
    links = np.concatenate([np.stack(pair, axis=2).reshape(-1, 2) for pair in pairs])

    y, x = np.ogrid[1 - height : height, 1 - width : width]
    ring = np.searchsorted((radii[1:] + radii[:-1]) / 2, np.hypot(x, y))
    nearest = node[ring, np.rint(np.arctan2(y, x) / step).astype(int) % ANGLES]
    return PolarGrid(
        np.repeat(radii, ANGLES),
        offsets.reshape(2, -1).astype(np.int32),
        links,
        Graph.from_edges(node.size, links),
        nearest,
    )
