"""Dense nearness from two views of a moving camera, by plane and parallax."""

from __future__ import annotations

from functools import partial

import cv2
import numpy as np

from fixseg_ros.geometry.camera import Camera
from fixseg_ros.geometry.measurement import Geometry
from fixseg_ros.geometry.motion.egomotion import Egomotion
from fixseg_ros.geometry.motion.sweep import sweep
from fixseg_ros.geometry.surfaces.choice import find_support
from fixseg_ros.runtime.fast_arrays import percentiles
from fixseg_ros.runtime.kernel import kernel

USUAL_NEARNESS = 1.25  # 1/m: without poses there is no scale, so the scene is put 80 cm away
# The depth of field, as the range of nearness over its median. Turning and sliding look alike,
# so the measured one can be far off, and is held within what real scenes have.
DEPTH_OF_FIELD = (0.2, 1.8)
WIDEST_SWEEP = 36.0  # px
FINEST = 0.4  # px between levels; a parabola finds the rest
MOST_LEVELS = 24
MARGIN = 1.5  # px swept beyond the corners
TALL = 0.25  # of the nearness: how far a plain object, with no corners, may stand out
GRID = 8  # the motion is computed at every so many swept pixels, and interpolated


def measure_parallax(
    newest: np.ndarray,
    earlier: np.ndarray,
    motion: Egomotion,
    camera: Camera,
    likeness: np.ndarray | None,
    roll: float,
) -> Geometry:
    """Sweep around the dominant plane, between two softened BGR images."""
    height, width = newest.shape[:2]
    base, pixels = motion.plane, motion.pixels
    metric = motion.baseline > 0
    offset, scale = (0.0, 1 / motion.baseline) if metric else _normalisation(motion.nearness)
    typical = percentiles(motion.nearness, 50)[0] + offset
    levels, spacing, usual = _levels(motion.relief, TALL * typical * pixels)
    spacing /= pixels
    start, end = (
        _positions(motion, base + np.array([0, 0, spacing * level]), camera, (height, width))
        for level in (-usual, levels - 1 - usual)
    )
    stride = (end - start) / (levels - 1)
    swept = sweep(newest, earlier, start, stride, levels, usual)

    rays = camera.rays((height, width), 2)
    lowest = scale * (cv2.transform(rays, base[None]) + (offset - usual * spacing))
    nearness = _double(np.maximum(lowest + scale * spacing * swept.level, 0.02), height, width)
    confidence = _double(swept.confidence(), height, width)
    plane = find_support(nearness, confidence, camera, likeness, roll)

    flat = np.full_like(lowest, usual)
    if plane is not None:
        flat = (cv2.transform(rays, plane.coefficients[None]) - lowest) / (scale * spacing)
    mismatch = np.array([swept.best, swept.cost_at(flat), swept.chance]) / np.float32(swept.noise)
    shift = partial(_shift, start, stride, swept.level, height, width)
    return Geometry(
        'motion', camera, nearness, confidence, shift, pixels / scale, plane, metric, mismatch
    )


def _levels(parallax: np.ndarray, tall: float) -> tuple[int, float, int]:
    """How many levels span the corners and a tall object, the pixels between, and the plane's."""
    low, high = percentiles(parallax, 2, 99.5)
    margin = 0.2 * (high - low) + MARGIN
    high = min(max(high + 1.5 * margin, tall, MARGIN), 0.7 * WIDEST_SWEEP)
    low = max(min(low, 0) - margin, high - WIDEST_SWEEP)
    levels = min(round((high - low) / FINEST) + 1, MOST_LEVELS)
    spacing = (high - low) / (levels - 1)
    return levels, spacing, max(round(-low / spacing), 2)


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


def _normalisation(nearness: np.ndarray) -> tuple[float, float]:
    """The offset and then the scale that make the corners' nearness that of a usual scene."""
    low, middle, high = percentiles(nearness, 3, 50, 97)
    span = max(high - low, 1e-5)
    plausible = np.clip(middle, span / DEPTH_OF_FIELD[1], span / DEPTH_OF_FIELD[0])
    plausible = max(plausible, 1.1 * (middle - low))
    return float(plausible - middle), float(USUAL_NEARNESS / plausible)


def _shift(
    start: np.ndarray, stride: np.ndarray, level: np.ndarray, height: int, width: int
) -> np.ndarray:
    y, x = np.ogrid[:height:2, :width:2]
    moves = (start[..., k] + stride[..., k] * level - own for k, own in enumerate((x, y)))
    return np.dstack([_double(move.astype(np.float32), height, width) for move in moves])


@kernel
def _double(half: np.ndarray, height: int, width: int) -> np.ndarray:
    """Interpolate a map of every second pixel to all of them. OpenCV's would shift it."""
    (rows, columns), whole = half.shape, np.empty((height, width), np.float32)
    line = np.empty(columns + 1, np.float32)
    for y in range(height):
        above, below, row = half[y // 2], half[min((y + 1) // 2, rows - 1)], whole[y]
        for x in range(columns):
            line[x] = (above[x] + below[x]) * np.float32(0.5)
        line[columns] = line[columns - 1]
        for x in range(width // 2):
            row[2 * x], row[2 * x + 1] = line[x], (line[x] + line[x + 1]) * np.float32(0.5)
        row[width - 1] = line[columns - 1]
    return whole
