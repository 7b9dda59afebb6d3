"""The boundary map on a graph of regions, and the same on superpixels and on pixels."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from fixseg_ros.imaging.boundary_map import BoundaryMap
from fixseg_ros.imaging.superpixels import Superpixels
from fixseg_ros.methods.fused.features.graph import RegionGraph


@dataclass(frozen=True, eq=False)
class RegionBoundaries:
    """The boundary map, on the regions of the last level.

    Attributes:
        labels: The superpixel at every second pixel.
        groups: Each superpixel's region.
        object: (n,) each region's chance of being part of an object.
        boundary: (m,) each border's chance of being an object's boundary.
        owner: (m,) the chance that the border's first region owns it.
    """

    graph: RegionGraph
    labels: np.ndarray
    groups: np.ndarray
    object: np.ndarray
    boundary: np.ndarray
    owner: np.ndarray

    @property
    def bridge(self) -> np.ndarray:
        """(m,) whether a border only links two regions that something between them keeps apart."""
        return self.graph.even[:, -1] > 0


def fine_borders(
    superpixels: Superpixels, boundaries: RegionBoundaries
) -> tuple[np.ndarray, np.ndarray]:
    """For each pair of superpixels, the chances of a boundary, and that the first one owns it."""
    count = len(boundaries.object)
    boundary, owner = np.zeros((2, count, count), np.float32)
    a, b = boundaries.graph.pairs.T
    boundary[a, b] = boundary[b, a] = boundaries.boundary
    owner[a, b], owner[b, a] = boundaries.owner, 1 - boundaries.owner
    first, second = boundaries.groups[superpixels.pairs].T
    return boundary[first, second], owner[first, second]


def boundary_map(superpixels: Superpixels, boundaries: RegionBoundaries) -> BoundaryMap:
    """Paint each border's probability along it, with the direction of its owner."""
    boundary, owner = fine_borders(superpixels, boundaries)
    pair, x, y, axis = superpixels.crossings.T
    probability = np.zeros(superpixels.labels.shape, np.float32)
    np.maximum.at(probability, (y, x), boundary[pair])
    ours = (superpixels.labels[y, x] == superpixels.pairs[pair, 0]) == (owner[pair] > 0.5)
    steps = np.zeros((*probability.shape, 2), np.float32)
    steps[y, x, axis] = np.where(ours, -1, 1) * boundary[pair]
    sure = probability[y, x] > 0.5
    inward, ownership = cv2.blur(steps, (7, 7))[y[sure], x[sure]], np.zeros_like(steps)
    length = np.linalg.norm(inward, axis=1, keepdims=True)
    ownership[y[sure], x[sure]] = inward / np.maximum(length, 1e-9)
    return BoundaryMap(probability, ownership)
