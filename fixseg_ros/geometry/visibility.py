"""What a frame shows at places where something is thought to be."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from fixseg_ros.geometry.camera import Camera
from fixseg_ros.geometry.measurement import Geometry

NEAREST = 0.05  # metres in front of the camera
SPREAD = 4  # px around a point's pixel, since neither poses nor depth edges are exact
MARGIN, MARGIN_SHARE = 0.012, 0.012  # metres, and of the square of the range: a sensor's noise
LEAST_CONFIDENCE = 0.3

_AROUND = SPREAD * (np.indices((3, 3)).reshape(2, -1).T - 1)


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
        x, y = (pixels := np.rint(pixels).astype(int)).T
        depth = points[:, 2]
        margin = MARGIN + MARGIN_SHARE * depth**2
        told = in_view & geometry.metric & (geometry.confidence[y, x] > LEAST_CONFIDENCE)
        around = (pixels[:, None] + _AROUND).clip(0, np.array(geometry.nearness.shape[::-1]) - 1)
        nearest = geometry.nearness[around[..., 1], around[..., 0]].max(axis=1)
        empty = told & (nearest * (depth + margin) < 1)
        return cls(pixels, in_view, empty, told & (geometry.nearness[y, x] * (depth - margin) > 1))


def project(points: np.ndarray, geometry: Geometry) -> tuple[np.ndarray, np.ndarray]:
    """The (n, 2) pixels of (n, 3) points, clipped to the image, and whether each is in view."""
    # Beyond the image's corners, a lens model may fold back into it.
    ahead = (
        np.hypot(*points[:, :2].T)
        < _widest(geometry.camera, geometry.nearness.shape) * points[:, 2]
    )
    ahead &= points[:, 2] > NEAREST
    pixels = geometry.camera.project(np.where(ahead[:, None], points, (0.0, 0.0, 1.0)))
    inside = pixels.clip(0, np.array(geometry.nearness.shape[::-1]) - 1)
    return inside, ahead & (inside == pixels).all(axis=1)


@lru_cache(maxsize=8)
def _widest(camera: Camera, shape: tuple[int, ...]) -> float:
    return float(np.hypot(*camera.rays(shape, 4).T[:2]).max())
