"""How unlike two neighbouring superpixels are, in colour and in their local planes.

The paper names these cues, but not their form or weights. Here they enter a logistic regression.
"""

from __future__ import annotations

import numpy as np
from scipy.special import expit

from fixseg_ros.imaging.boundary_map import BoundaryMap
from fixseg_ros.methods.kootstra.boundary.patches import Patches

BORDER_TERMS = (
    'constant',
    'lightness',
    'chroma',
    'both have planes',
    'angle',
    'either in front',
    'both in front',
    'both behind',
    'either behind',
    'height',
)

# Differences enter as log(1 + difference / unit). Each unit is about the noise of its quantity.
LIGHTNESS_UNIT, CHROMA_UNIT = 8.0, 4.0  # on OpenCV's uint8 Lab scale
GAP_UNIT, HEIGHT_UNIT = 0.002, 0.004  # shares of the range: 2 mm and 4 mm at one metre


def border_terms(patches: Patches) -> np.ndarray:
    """The (m, len(BORDER_TERMS)) evidence on each pair of neighbouring superpixels.

    The distances from each centroid to the opposite plane keep their signs, so that the fit can
    tell the convex edge of one box from the concave crease between two.
    """
    pairs = patches.superpixels.pairs
    lightness, a, b = (patches.colour[pairs[:, 0]] - patches.colour[pairs[:, 1]]).T
    both, angle, gaps = patches.planes.between(pairs)
    least, most = np.sort(gaps, axis=1).T
    signed = np.column_stack([most, least, -most, -least])
    height = np.log1p(np.maximum(patches.planes.height, 0) / HEIGHT_UNIT)
    return np.column_stack(
        [
            np.ones(len(pairs)),
            np.log1p(abs(lightness) / LIGHTNESS_UNIT),
            np.log1p(np.hypot(a, b) / CHROMA_UNIT),
            both,
            angle,
            np.log1p(np.maximum(signed, 0) / GAP_UNIT),
            both * abs(height[pairs[:, 0]] - height[pairs[:, 1]]),
        ]
    )


def border_probability(patches: Patches, weights: np.ndarray) -> np.ndarray:
    """The (m,) chance that each border is an object's boundary, given a weight for each term."""
    return expit(border_terms(patches) @ weights)


def border_map(patches: Patches, probability: np.ndarray) -> BoundaryMap:
    """Paint each border with its probability.

    The method has no use for ownership. To draw, a border goes to the superpixel that is higher
    above the dominant plane, and to neither if they are level.
    """
    partition = patches.superpixels
    pair, x, y, axis = partition.crossings.T
    height = patches.planes.height
    rise = height[partition.labels[y + axis, x + 1 - axis]] - height[partition.labels[y, x]]
    painted = np.zeros(partition.labels.shape, np.float32)
    np.maximum.at(painted, (y, x), probability[pair].astype(np.float32))
    ownership = np.zeros((*painted.shape, 2), np.float32)
    ownership[y, x, axis] = np.sign(rise) * (abs(rise) > HEIGHT_UNIT)
    ownership /= np.maximum(np.linalg.norm(ownership, axis=2, keepdims=True), 1)
    return BoundaryMap(painted, ownership)
