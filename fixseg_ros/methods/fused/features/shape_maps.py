"""The geometry as the boundary networks see it, at every second pixel.

Lengths are in pixels, as the length would look at that range, so that a toy on a desk and a
crate on a floor give the same numbers, with or without a calibration.
"""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from fixseg_ros.geometry.measurement import Geometry
from fixseg_ros.runtime.fast_arrays import percentiles, subsample
from fixseg_ros.runtime.kernel import kernel

LEAST_WEIGHT = 0.1  # of a pixel that has a nearness but no confidence in it
STEEPEST = 0.025  # the change of nearness over 4 px, as a share, beyond which it is a jump
SLOPE_WINDOW = 5
LEAST_NOISE = 3e-4  # as a share of the nearness


@dataclass(frozen=True, eq=False)
class ShapeMaps:
    """(rows, columns) float32 maps, which are 0 where nothing is known.

    Attributes:
        weight: From 0 to 1: how much to trust each pixel.
        rays: (rows, columns, 3).
        normal: (3, rows, columns) unit vectors that face the camera.
        slope: (2, rows, columns) the change of nearness for each column and each row.
        rise: Nearness less the support plane's.
        bump: `rise` less that of the surface around it, which a sensor sees slightly warped.
        noise: The spread of `rise` on the bare surface.
        pixels: The height, in pixels, of a unit of `rise`.
        footing: The share of the view that is measured to lie on the plane.
    """

    nearness: np.ndarray
    weight: np.ndarray
    rays: np.ndarray
    normal: np.ndarray
    slope: np.ndarray
    rise: np.ndarray
    bump: np.ndarray
    noise: float
    pixels: float = 0.0
    footing: float = 0.0

    def channels(self) -> np.ndarray:
        """What superpixels should respect besides colour, in units of lightness."""
        step = self.rise * np.float32(min(1.5 / self.noise, 1.5 * self.pixels))
        return _channels(step, self.weight, self.normal)


def shape_maps_of(geometry: Geometry) -> ShapeMaps:
    """Derive normals, and heights above the support plane."""
    nearness, focal = subsample(2, geometry.nearness), geometry.camera.fx
    known = (nearness > 0).astype(np.float32)
    weight = (LEAST_WEIGHT + (1 - LEAST_WEIGHT) * subsample(2, geometry.confidence)) * known
    rays = geometry.camera.rays(geometry.nearness.shape, 2)
    some = nearness[::8, ::8][known[::8, ::8] > 0]
    usual = percentiles(some, 50)[0] if len(some) else 1.0
    sums = _differences(nearness)
    for plane in sums:
        cv2.blur(plane, (SLOPE_WINDOW, SLOPE_WINDOW), plane)
    normal, slope = _normals(nearness, sums, rays, np.float32(focal / 2))
    if geometry.plane is None:
        nothing = np.zeros_like(nearness)
        return ShapeMaps(nearness, weight, rays, normal, slope, nothing, nothing, usual / 200)
    rise = (nearness - cv2.transform(rays, geometry.plane.coefficients[None])) * known
    few, trust = subsample(4, rise), subsample(4, weight)
    noise = _noise(few, trust, usual)
    flat = trust / (1 + np.square(np.square(few / np.float32(3 * noise))))
    warp = cv2.blur(flat * few, (7, 7)) / (cv2.blur(flat, (7, 7)) + 0.02)
    bump = (rise - cv2.resize(warp, rise.shape[::-1])) * known
    pixels, footing = focal * geometry.plane.distance, float(flat.mean())
    return ShapeMaps(nearness, weight, rays, normal, slope, rise, bump, noise, pixels, footing)


def _noise(rise: np.ndarray, weight: np.ndarray, usual: float) -> float:
    """The spread of the peak at zero, found by narrowing a window onto it."""
    spread, squares = 0.01 * usual, rise * rise
    for _ in range(4):
        # Far tails are cut off, since their tiny products are slow.
        near = weight * np.exp(np.maximum(squares / np.float32(-9 * spread**2), -30))
        spread = float(np.sqrt((near * squares).sum() / (near.sum() + 1e-6)))
        spread = max(spread, LEAST_NOISE * usual)
    return spread


@kernel
def _differences(nearness: np.ndarray) -> np.ndarray:
    """Central differences along x and y, and a flag for each that crosses no jump or hole."""
    rows, columns = nearness.shape
    result = np.zeros((4, rows, columns), np.float32)
    for axis in range(2):
        for y in range(1, rows - 1):
            befores, afters = nearness[y - axis, axis:], nearness[y + axis, 2 - axis :]
            steps, flags = result[axis, y, 1:], result[2 + axis, y, 1:]
            for x in range(columns - 2):
                before, after = befores[x], afters[x]
                flag = np.float32(abs(after - before) < np.float32(STEEPEST / 2) * (before + after))
                steps[x], flags[x] = flag * (after - before) * np.float32(0.5), flag
    return result


@kernel
def _normals(
    nearness: np.ndarray, sums: np.ndarray, rays: np.ndarray, focal: np.float32
) -> tuple[np.ndarray, np.ndarray]:
    """Nearness is linear in the ray on a plane, and its coefficients point along the normal."""
    rows, columns = nearness.shape
    normal, slope = np.empty((3, rows, columns), np.float32), sums[:2]
    for y in range(rows):
        near, ray, third = nearness[y], rays[y].ravel(), normal[2, y]
        for axis in range(2):
            steps, flags = slope[axis, y], sums[2 + axis, y]
            for x in range(columns):
                steps[x] *= np.float32(near[x] > 0) / (flags[x] + np.float32(1e-3))
        across, down, first, second = slope[0, y], slope[1, y], normal[0, y], normal[1, y]
        for x in range(columns):
            third[x] = near[x] - focal * (across[x] * ray[3 * x] + down[x] * ray[3 * x + 1])
        for x in range(columns):
            a, b, c = focal * across[x], focal * down[x], third[x]
            scale = np.float32(-1) / np.sqrt(a * a + b * b + c * c + np.float32(1e-20))
            first[x], second[x], third[x] = a * scale, b * scale, c * scale
    return normal, slope


@kernel
def _channels(step: np.ndarray, weight: np.ndarray, normal: np.ndarray) -> np.ndarray:
    channels = np.empty((*step.shape, 5), np.float32)
    for y in range(step.shape[0]):
        for x in range(step.shape[1]):
            channels[y, x, 0], channels[y, x, 1] = step[y, x], np.float32(10) * weight[y, x]
            for c in range(3):
                channels[y, x, 2 + c] = np.float32(22) * weight[y, x] * normal[c, y, x]
    return channels
