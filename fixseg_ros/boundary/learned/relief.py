"""The geometry as the boundary networks see it, at every second pixel.

Lengths are in pixels, as the length would look at that range, so that a toy on a desk and a
crate on a floor give the same numbers, with or without a calibration.
"""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from fixseg_ros.geometry.measurement import Geometry
from fixseg_ros.kernel import kernel

LEAST_WEIGHT = 0.1  # of a pixel that has a nearness but no confidence in it
STEEPEST = 0.025  # the change of nearness over 4 px, as a share, beyond which it is a jump
SLOPE_WINDOW = 5
LEAST_NOISE = 3e-4  # as a share of the nearness


@dataclass(frozen=True, eq=False)
class Relief:
    """(rows, columns, ...) float32 maps, which are 0 where nothing is known.

    Attributes:
        weight: From 0 to 1: how much to trust each pixel.
        normal: Unit vectors that face the camera.
        slope: The change of nearness for each column and each row.
        rise: Nearness less the support plane's.
        bump: `rise` less that of the surface around it, which a sensor sees slightly warped.
        noise: The spread of `rise` on the bare surface.
        pixels: The height, in pixels, of a unit of `rise`.
    """

    nearness: np.ndarray
    weight: np.ndarray
    rays: np.ndarray
    normal: np.ndarray
    slope: np.ndarray
    rise: np.ndarray
    bump: np.ndarray
    noise: float
    pixels: float

    def channels(self) -> np.ndarray:
        """What superpixels should respect besides colour, in units of lightness."""
        step = self.rise * np.float32(min(1.5 / self.noise, 1.5 * self.pixels))
        slant = (22 * self.weight * axis for axis in cv2.split(self.normal))
        return cv2.merge([step, *slant, 10 * self.weight])


def measure_relief(geometry: Geometry) -> Relief:
    """Derive normals, and heights above the support plane."""
    nearness = np.ascontiguousarray(geometry.nearness[::2, ::2])
    known = nearness > 0
    weight = (LEAST_WEIGHT + (1 - LEAST_WEIGHT) * geometry.confidence[::2, ::2]) * known
    rays = np.ascontiguousarray(geometry.camera.rays(geometry.nearness.shape)[::2, ::2])
    usual = float(np.median(nearness[::4, ::4][known[::4, ::4]])) if known[::4, ::4].any() else 1.0
    focal = geometry.camera.fx
    sums = cv2.blur(_differences(nearness), (SLOPE_WINDOW, SLOPE_WINDOW))
    normal, slope = _normals(nearness, sums, rays, focal / 2)
    if geometry.plane is None:
        nothing = np.zeros_like(nearness)
        return Relief(nearness, weight, rays, normal, slope, nothing, nothing, usual / 200, 0.0)
    rise = (nearness - geometry.plane.nearness(rays)) * known
    noise = _noise(rise[::3, ::3], weight[::3, ::3], usual)
    flat = (weight / (1 + np.square(np.square(rise / (3 * noise)))))[::4, ::4]
    warp = cv2.blur(flat * rise[::4, ::4], (7, 7)) / (cv2.blur(flat, (7, 7)) + 0.02)
    bump = (rise - cv2.resize(warp, rise.shape[::-1])) * known
    pixels = focal * geometry.plane.distance
    return Relief(nearness, weight, rays, normal, slope, rise, bump, noise, pixels)


def _noise(rise: np.ndarray, weight: np.ndarray, usual: float) -> float:
    """The spread of the peak at zero, found by narrowing a window onto it."""
    spread = 0.01 * usual
    for _ in range(4):
        near = weight * np.exp(-np.square(rise / (3 * spread)))
        spread = float(np.sqrt((near * rise * rise).sum() / (near.sum() + 1e-6)))
        spread = max(spread, LEAST_NOISE * usual)
    return spread


@kernel
def _differences(nearness: np.ndarray) -> np.ndarray:
    """Central differences along x and y, and a flag for each that crosses no jump or hole."""
    rows, columns = nearness.shape
    result = np.zeros((rows, columns, 4), np.float32)
    for y in range(1, rows - 1):
        for x in range(1, columns - 1):
            for axis in range(2):
                before, after = nearness[y - axis, x - 1 + axis], nearness[y + axis, x + 1 - axis]
                if abs(after - before) < STEEPEST * min(before, after):
                    result[y, x, axis], result[y, x, 2 + axis] = (after - before) / 2, 1
    return result


@kernel
def _normals(
    nearness: np.ndarray, sums: np.ndarray, rays: np.ndarray, focal: float
) -> tuple[np.ndarray, np.ndarray]:
    """Nearness is linear in the ray on a plane, and its coefficients point along the normal."""
    rows, columns = nearness.shape
    normal, slope = (
        np.zeros((rows, columns, 3), np.float32),
        np.zeros((rows, columns, 2), np.float32),
    )
    for y in range(rows):
        for x in range(columns):
            if nearness[y, x] > 0:
                slope[y, x, 0] = sums[y, x, 0] / (sums[y, x, 2] + np.float32(1e-3))
                slope[y, x, 1] = sums[y, x, 1] / (sums[y, x, 3] + np.float32(1e-3))
                a, b = focal * slope[y, x, 0], focal * slope[y, x, 1]
                c = nearness[y, x] - a * rays[y, x, 0] - b * rays[y, x, 1]
                scale = -1 / np.sqrt(a * a + b * b + c * c)
                normal[y, x, 0], normal[y, x, 1], normal[y, x, 2] = a * scale, b * scale, c * scale
    return normal, slope
