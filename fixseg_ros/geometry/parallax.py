"""Dense nearness from two views of a moving camera, by plane and parallax."""

from __future__ import annotations

from functools import partial

import cv2
import numpy as np

from fixseg_ros.geometry.camera import Camera
from fixseg_ros.geometry.egomotion import Egomotion
from fixseg_ros.geometry.measurement import Geometry
from fixseg_ros.geometry.support import find_support
from fixseg_ros.geometry.sweep import LEVELS, sweep

USUAL_NEARNESS = 1.25  # 1/m: one camera has no scale, so the scene is put 80 cm away
# The depth of field, as the range of nearness over its median. Turning and sliding look alike,
# so the measured one can be far off, and is held within what real scenes have.
DEPTH_OF_FIELD = (0.2, 1.8)
WIDEST_SWEEP = 36.0  # px
MARGIN = 1.5  # px swept beyond the corners
TALL = 0.25  # of the nearness: how far a plain object, with no corners, may stand out
GRID = 8  # the motion is computed at every so many swept pixels, and interpolated


def measure_parallax(
    newest: np.ndarray,
    earlier: np.ndarray,
    motion: Egomotion,
    camera: Camera,
    likeness: np.ndarray | None,
) -> Geometry:
    """Sweep around the dominant plane, between two softened BGR images."""
    height, width = newest.shape[:2]
    base, pixels = motion.plane, motion.pixels
    offset, scale = _gauge(motion.nearness)
    spacing, usual = _levels(motion.relief, TALL * USUAL_NEARNESS / scale * pixels)
    spacing /= pixels
    start, end = (
        _positions(motion, base + np.array([0, 0, spacing * level]), camera, (height, width))
        for level in (-usual, LEVELS - 1 - usual)
    )
    stride = (end - start) / (LEVELS - 1)
    swept = sweep(newest, earlier, start, stride, usual)

    rays = camera.rays((height, width))[::2, ::2]
    lowest = scale * (rays @ base.astype(np.float32) + offset - usual * spacing)
    half = np.maximum(lowest + scale * spacing * swept.level, 0.02)
    nearness, confidence = _double(half, width, height), _double(swept.confidence(), width, height)
    shift = partial(_shift, start, stride, swept.level, width, height)
    plane = find_support(nearness, confidence, camera, likeness)

    flat = np.full_like(half, usual)
    if plane is not None:
        flat = (plane.nearness(rays) - lowest) / (scale * spacing)
    mismatch = cv2.merge([swept.best, swept.cost_at(flat), swept.chance]) / np.float32(swept.noise)
    return Geometry(
        'motion',
        camera,
        nearness,
        confidence,
        shift,
        pixels / scale,
        plane,
        False,
        mismatch,
    )


def _levels(parallax: np.ndarray, tall: float) -> tuple[float, int]:
    """The pixels between levels, and the plane's level, to span the corners and a tall object."""
    low, high = np.percentile(parallax, [2, 99.5])
    margin = 0.2 * (high - low) + MARGIN
    high = min(max(high + 1.5 * margin, tall, MARGIN), 0.7 * WIDEST_SWEEP)
    low = max(min(low, 0) - margin, high - WIDEST_SWEEP)
    spacing = (high - low) / (LEVELS - 1)
    return float(spacing), max(round(-low / spacing), 2)


def _positions(
    motion: Egomotion, plane: np.ndarray, camera: Camera, shape: tuple[int, int]
) -> np.ndarray:
    """Where every second pixel lies in the earlier view, if it is on this plane."""
    rows, columns = (shape[0] + 1) // 2, (shape[1] + 1) // 2
    nodes = (np.mgrid[: rows // GRID + 3, : columns // GRID + 3][::-1] - 0.5) * 2 * GRID - 1
    rays = camera.unproject(nodes.reshape(2, -1).T)
    homography = motion.turn + np.outer(motion.heading, plane)
    points = rays @ homography[:, :2].T + homography[:, 2]
    points[:, 2] = np.maximum(points[:, 2], 0.1)
    coarse = camera.project(points).reshape(*nodes.shape[1:], 2).astype(np.float32)
    fine = cv2.resize(coarse, None, fx=GRID, fy=GRID)
    return np.ascontiguousarray(fine[GRID : GRID + rows, GRID : GRID + columns])


def _gauge(nearness: np.ndarray) -> tuple[float, float]:
    """The offset and then the scale that make the corners' nearness that of a usual scene."""
    low, middle, high = np.percentile(nearness, [3, 50, 97])
    span = max(high - low, 1e-5)
    plausible = np.clip(middle, span / DEPTH_OF_FIELD[1], span / DEPTH_OF_FIELD[0])
    plausible = max(plausible, 1.1 * (middle - low))
    return float(plausible - middle), float(USUAL_NEARNESS / plausible)


def _shift(
    start: np.ndarray, stride: np.ndarray, level: np.ndarray, width: int, height: int
) -> np.ndarray:
    moved = start + stride * cv2.merge([level, level])
    moved[..., 0] -= np.arange(0, width, 2, dtype=np.float32)
    moved[..., 1] -= np.arange(0, height, 2, dtype=np.float32)[:, None]
    return _double(moved, width, height)


def _double(half: np.ndarray, width: int, height: int) -> np.ndarray:
    """Interpolate a map of every second pixel to all of them."""
    halve = np.array([[0.5, 0, 0], [0, 0.5, 0]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(half, halve, (width, height), None, flags, cv2.BORDER_REPLICATE)
