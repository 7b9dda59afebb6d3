"""What a frame shows at places where something is thought to be."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from fixseg_ros.geometry.camera import Camera
from fixseg_ros.geometry.measurement import Geometry
from fixseg_ros.runtime.kernel import kernel

NEAREST = 0.05  # metres in front of the camera
SPREAD = 4  # px around a point's pixel, since neither poses nor depth edges are exact
MARGIN, MARGIN_SHARE = 0.012, 0.012  # metres, and of the square of the range: a sensor's noise
LEAST_CONFIDENCE = 0.3


@dataclass(frozen=True, eq=False)
class Visibility:
    """(n,) arrays for n points.

    Attributes:
        pixels: (n, 2) int (x, y); clipped to the image.
        empty: Whether the camera sees through the point, to something behind it.
        hidden: Whether it sees something in front of it.
    """

    pixels: np.ndarray
    in_view: np.ndarray
    empty: np.ndarray
    hidden: np.ndarray

    @classmethod
    def of(cls, points: np.ndarray, geometry: Geometry) -> Visibility:
        """For (n, 3) points in the optical frame. Without metres, none is empty or hidden."""
        pixels, in_view = project(points, geometry)
        pixels, (empty, hidden) = np.rint(pixels).astype(int), np.zeros((2, len(points)), bool)
        depths, told = points[:, 2].astype(float), in_view & geometry.metric
        _compare(pixels, depths, told, geometry.nearness, geometry.confidence, empty, hidden)
        return cls(pixels, in_view, empty, hidden)


def project(points: np.ndarray, geometry: Geometry) -> tuple[np.ndarray, np.ndarray]:
    """The (n, 2) pixels of (n, 3) points, clipped to the image, and whether each is in view."""
    camera, shape, points = geometry.camera, geometry.nearness.shape, points.astype(float, 'C')
    in_view = _keep_ahead(points, _widest(camera, shape))
    pixels = np.ascontiguousarray(camera.project(points))
    _clip(pixels, in_view, *shape)
    return pixels, in_view


@kernel
def _keep_ahead(points: np.ndarray, widest: float) -> np.ndarray:
    """Whether each is ahead. Others are put on the axis, since a lens model may fold them back."""
    ahead = np.empty(len(points), np.bool_)
    for i in range(len(points)):
        x, y, z = points[i, 0], points[i, 1], points[i, 2]
        ahead[i] = z > NEAREST and math.hypot(x, y) < widest * z
        if not ahead[i]:
            points[i, 0], points[i, 1], points[i, 2] = 0.0, 0.0, 1.0
    return ahead


@kernel
def _clip(pixels: np.ndarray, in_view: np.ndarray, height: int, width: int) -> None:
    for i in range(len(pixels)):
        for axis, last in enumerate((width - 1, height - 1)):
            if not 0 <= pixels[i, axis] <= last:
                pixels[i, axis], in_view[i] = last if pixels[i, axis] > last else 0, False


@kernel
def _compare(
    pixels: np.ndarray,
    depths: np.ndarray,
    told: np.ndarray,
    nearness: np.ndarray,
    confidence: np.ndarray,
    empty: np.ndarray,
    hidden: np.ndarray,
) -> None:
    height, width = nearness.shape
    for i in range(len(pixels)):
        x, y = pixels[i, 0], pixels[i, 1]
        if told[i] and confidence[y, x] > LEAST_CONFIDENCE:
            margin, nearest = MARGIN + MARGIN_SHARE * depths[i] ** 2, nearness[y, x]
            for row in (max(y - SPREAD, 0), y, min(y + SPREAD, height - 1)):
                for column in (max(x - SPREAD, 0), x, min(x + SPREAD, width - 1)):
                    nearest = max(nearest, nearness[row, column])
            empty[i] = nearest * (depths[i] + margin) < 1
            hidden[i] = nearness[y, x] * (depths[i] - margin) > 1


@lru_cache(maxsize=8)
def _widest(camera: Camera, shape: tuple[int, ...]) -> float:
    return float(np.hypot(*camera.rays(shape, 4).T[:2]).max())
