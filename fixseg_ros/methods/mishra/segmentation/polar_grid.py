"""The polar grid around a fixation, and the ways between it and the image."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np

from fixseg_ros.imaging.maxflow import Graph

RING_STEP = 8  # smaller grids differ by this many rings, so that few are made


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

    rays: int
    radii: np.ndarray
    offsets: np.ndarray
    links: np.ndarray
    graph: Graph
    nearest: np.ndarray
    _smaller: dict[int, PolarGrid] = field(default_factory=dict)

    def within(self, radius: float) -> PolarGrid:
        """The inner rings, of which the last lies beyond this radius if any does."""
        step = RING_STEP * self.rays
        nodes = min(
            (int(np.searchsorted(self.radii, radius, 'right')) // step + 1) * step, len(self.radii)
        )
        if nodes not in self._smaller:
            links, kept = self.links[self.links.max(axis=1) < nodes], slice(nodes)
            graph = Graph.from_edges(nodes, links)
            self._smaller[nodes] = replace(
                self,
                radii=self.radii[kept],
                offsets=self.offsets[:, kept],
                links=links,
                graph=graph,
            )
        return self._smaller[nodes]

    def around(self, pole: tuple[int, int]) -> np.ndarray:
        """(height, width): the node that is nearest to each pixel of the image."""
        height, width = (side // 2 + 1 for side in self.nearest.shape)
        left, top = width - 1 - pole[0], height - 1 - pole[1]
        return self.nearest[top : top + height, left : left + width]


@lru_cache(maxsize=4)
def polar_grid(height: int, width: int, rays: int) -> PolarGrid:
    """Rings out past the image's diagonal, as far apart as the rays but at least a pixel.

    With square cells, a step along a ray costs what a step around a ring does at every scale.
    """
    step = 2 * np.pi / rays
    near = math.ceil(1 / step)
    far = math.log((math.hypot(height, width) + 1) / near, 1 + step)
    radii = np.concatenate([np.arange(1, near), near * (1 + step) ** np.arange(far + 1)])
    angles = step * np.arange(rays)
    offsets = np.rint([np.outer(radii, np.cos(angles)), np.outer(radii, np.sin(angles))])

    node = np.arange(len(radii) * rays, dtype=np.int32).reshape(-1, rays)
    pairs = [(node[:-1], node[1:]), (node, np.roll(node, -1, axis=1))]
    links = np.concatenate([np.stack(pair, axis=2).reshape(-1, 2) for pair in pairs])

    y, x = np.ogrid[1 - height : height, 1 - width : width]
    ring = np.searchsorted((radii[1:] + radii[:-1]) / 2, np.hypot(x, y))
    nearest = node[ring, np.rint(np.arctan2(y, x) / step).astype(int) % rays]
    return PolarGrid(
        rays,
        np.repeat(radii, rays),
        offsets.reshape(2, -1).astype(np.int32),
        links,
        Graph.from_edges(node.size, links),
        nearest,
    )
