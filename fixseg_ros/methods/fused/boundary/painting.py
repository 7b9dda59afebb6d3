"""A verdict on regions, as a map of pixels."""

from __future__ import annotations

import cv2
import numpy as np

from fixseg_ros.imaging.boundary_map import BoundaryMap
from fixseg_ros.imaging.superpixels import Superpixels
from fixseg_ros.methods.fused.boundary.cascade import RegionBoundaries


def fine_borders(parts: Superpixels, verdict: RegionBoundaries) -> tuple[np.ndarray, np.ndarray]:
    """For each pair of superpixels, the chances of a boundary, and that the first one owns it."""
    count = len(verdict.object)
    boundary, owner = np.zeros((2, count, count), np.float32)
    a, b = verdict.graph.pairs.T
    boundary[a, b] = boundary[b, a] = verdict.boundary
    owner[a, b], owner[b, a] = verdict.owner, 1 - verdict.owner
    first, second = verdict.groups[parts.pairs].T
    return boundary[first, second], owner[first, second]


def boundary_map(parts: Superpixels, verdict: RegionBoundaries) -> BoundaryMap:
    """Paint each border's probability along it, with the direction of its owner."""
    boundary, owner = fine_borders(parts, verdict)
    pair, x, y, axis = parts.crossings.T
    probability = np.zeros(parts.labels.shape, np.float32)
    np.maximum.at(probability, (y, x), boundary[pair])
    ours = (parts.labels[y, x] == parts.pairs[pair, 0]) == (owner[pair] > 0.5)
    steps = np.zeros((*probability.shape, 2), np.float32)
    steps[y, x, axis] = np.where(ours, -1, 1) * boundary[pair]
    inward = cv2.blur(steps, (7, 7)) * (probability > 0.5)[..., None]
    length = np.linalg.norm(inward, axis=2, keepdims=True)
    return BoundaryMap(probability, inward / np.maximum(length, 1e-9))
