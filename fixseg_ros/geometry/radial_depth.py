"""Depth that is measured along each ray, as some simulators and time-of-flight cameras give it.

Taken for depth along the optical axis, it bends every plane into a bowl.
"""

from __future__ import annotations

import math
from dataclasses import replace

import cv2
import numpy as np

from fixseg_ros.geometry.camera import Camera
from fixseg_ros.geometry.depth import nearness_of
from fixseg_ros.geometry.surfaces.grid import Grid, sample_grid
from fixseg_ros.geometry.surfaces.ransac import find_planes

PLANES = 3  # the largest of a view
FEW = 0.05  # of the cells: added to both shares, so that a view with no plane says nothing
# The logarithm of how many times flatter a view is as radial depth. In 141 real views of true
# depth it was at most -0.2, and for 97% of the same views made radial it was over 0.18.
RADIAL, SETTLED = 0.18, 1.5
MOST_FRAMES = 30
STEP = 8  # px between the rays whose lengths are interpolated


class RadialDepth:
    """Judges a camera by its first frames."""

    def __init__(self) -> None:
        self._camera: Camera | None = None
        self._evidence, self._frames = 0.0, 0

    def detect(self, depth: np.ndarray, camera: Camera) -> bool:
        """Whether this camera's float32 depth is along its rays."""
        if camera != self._camera:
            self._camera, self._evidence, self._frames = camera, 0.0, 0
        if abs(self._evidence) < SETTLED and self._frames < MOST_FRAMES:
            nearness = nearness_of(depth)
            grid = sample_grid(nearness, np.sign(nearness), camera, None)
            radial = replace(grid, nearness=grid.nearness * np.linalg.norm(grid.rays, axis=2))
            flat, flatter = (_flat_share(each, grid.noise) + FEW for each in (grid, radial))
            self._evidence += math.log(flatter / flat)
            self._frames += bool(grid.nearness.any())
        return self._evidence > RADIAL


def along_axis(depth: np.ndarray, camera: Camera) -> np.ndarray:
    """Radial depth as depth along the optical axis."""
    lengths = np.linalg.norm(camera.rays(tuple(side + STEP for side in depth.shape), STEP), axis=2)
    flags, scale = cv2.INTER_LINEAR, np.eye(2, 3) * STEP
    return depth / cv2.warpAffine(
        lengths, scale, depth.shape[::-1], None, flags, cv2.BORDER_REPLICATE
    )


def _flat_share(grid: Grid, noise: float) -> float:
    known = grid.nearness > 0
    rays, nearness = grid.rays[known], grid.nearness[known]
    misses = [np.abs(rays @ fit.coefficients - nearness) for fit in find_planes(grid)[:PLANES]]
    return float(np.mean(np.min(misses, axis=0) < 2 * noise)) if misses else 0.0
