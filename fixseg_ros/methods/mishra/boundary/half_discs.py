"""The oriented disc filters that compare an edge's two sides (Mishra and Aloimonos, figure 3)."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from fixseg_ros.runtime.kernel import kernel

ORIENTATIONS = 8
RADIUS = 0.015  # of the image diagonal
GAP = 0.2  # of the radius: the width of the middle zone, which belongs to neither half

_TANGENTS = np.arange(ORIENTATIONS) * np.pi / ORIENTATIONS
_NORMALS = np.stack([np.sin(_TANGENTS), -np.cos(_TANGENTS)], axis=1).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Edges:
    """Edge pixels, at which the discs are placed.

    Attributes:
        shape: The image's (height, width).
        pixels: (n, 2) int (x, y).
        orientation: (n,) int from 0 to 7: the tangent's angle θ from x towards y, in units of π/8.
    """

    shape: tuple[int, int]
    pixels: np.ndarray
    orientation: np.ndarray

    @property
    def normals(self) -> np.ndarray:
        """(n, 2) unit vectors at θ - π/2, the paper's u⊥. They point into the positive half."""
        return _NORMALS[self.orientation]

    def paint(self, values: np.ndarray) -> np.ndarray:
        """An image with one of the (n, ...) values at each edge pixel, and zero elsewhere."""
        image = np.zeros(self.shape + values.shape[1:], values.dtype)
        image[self.pixels[:, 1], self.pixels[:, 0]] = values
        return image


def disc_size(shape: tuple[int, int]) -> tuple[float, float]:
    """The paper's radius and gap in pixels, for an image of this shape."""
    radius = RADIUS * math.hypot(*shape)
    return radius, GAP * radius


def place_discs(
    image: np.ndarray, edges: Edges, radius: float, gap: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Lay out a (height, width, channels) image so that a kernel can walk the discs unchecked.

    Returns:
        pixels: (m, channels): the image with its border repeated, row after row.
        centres: (n,) each edge's index in `pixels`.
        offsets: (8, k) steps from a centre to its positive half; negate them for the other.
        counts: (8,) how many of each orientation's offsets are in use.
    """
    reach = math.ceil(radius)
    padded = np.pad(image, ((reach, reach), (reach, reach), (0, 0)), mode='edge')
    stride = padded.shape[1]
    y, x = np.mgrid[-reach : reach + 1, -reach : reach + 1].reshape(2, -1)
    half = (_NORMALS @ np.stack([x, y]) > gap / 2) & (x * x + y * y <= radius * radius)
    offsets = (y * stride + x)[np.argsort(~half, axis=1, kind='stable')]
    centres = (edges.pixels[:, 1] + reach) * stride + edges.pixels[:, 0] + reach
    return padded.reshape(-1, image.shape[2]), centres, offsets, half.sum(axis=1)


def half_disc_means(image: np.ndarray, edges: Edges, radius: float, gap: float) -> np.ndarray:
    """Average a (height, width, channels) image on both sides of each edge.

    Returns:
        (n, 2, channels) float32: the positive half, then the negative.
    """
    discs = place_discs(np.ascontiguousarray(image, np.float32), edges, radius, gap)
    return _means(*discs, edges.orientation)


@kernel
def _means(
    pixels: np.ndarray,
    centres: np.ndarray,
    offsets: np.ndarray,
    counts: np.ndarray,
    orientation: np.ndarray,
) -> np.ndarray:
    means = np.empty((len(centres), 2, pixels.shape[1]), np.float32)
    for edge in range(len(centres)):
        centre, turn = centres[edge], orientation[edge]
        for channel in range(pixels.shape[1]):
            positive, negative = 0.0, 0.0
            for k in range(counts[turn]):
                positive += pixels[np.uintp(centre + offsets[turn, k]), channel]
                negative += pixels[np.uintp(centre - offsets[turn, k]), channel]
            means[edge, 0, channel] = positive / counts[turn]
            means[edge, 1, channel] = negative / counts[turn]
    return means
