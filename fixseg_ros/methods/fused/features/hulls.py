"""A region's shape, from descriptions that can be pooled: its moments and its convex hull."""

from __future__ import annotations

import numpy as np

from fixseg_ros.runtime.kernel import kernel

DIRECTIONS = 32  # a hull is held as how far it reaches in each
_TURN = 2 * np.pi / DIRECTIONS
COS, SIN = (f(_TURN * np.arange(DIRECTIONS)).astype(np.float32) for f in (np.cos, np.sin))


def shape_of(area: np.ndarray, moments: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The spread along and across each region's long axis, and how fully it fills its ellipse."""
    x, y, xx, xy, yy = moments.T
    across_x, across_y, skew = xx - x * x + 0.1, yy - y * y + 0.1, xy - x * y
    middle, gap = (across_x + across_y) / 2, np.sqrt(((across_x - across_y) / 2) ** 2 + skew**2)
    long, short = np.sqrt(np.maximum(middle + gap, 0.1)), np.sqrt(np.maximum(middle - gap, 0.1))
    return long, short, area / (4 * np.pi * long * short)


def hull_area(hull: np.ndarray) -> np.ndarray:
    """The area of each of (n, DIRECTIONS) hulls."""
    return _hull_area(np.ascontiguousarray(hull, np.float32))


@kernel
def _hull_area(hull: np.ndarray) -> np.ndarray:
    """Half the sum of each side's length times its distance from the origin."""
    areas = np.empty(len(hull), np.float32)
    for row in range(len(hull)):
        squares, products = np.float64(hull[row, -1]) ** 2, np.float64(hull[row, -1]) * hull[row, 0]
        for k in range(DIRECTIONS - 1):
            squares += np.float64(hull[row, k]) * hull[row, k]
            products += np.float64(hull[row, k]) * hull[row, k + 1]
        areas[row] = max((products - np.cos(_TURN) * squares) / np.sin(_TURN), 1.0)
    return areas


@kernel
def joint_hulls(members: np.ndarray, hull: np.ndarray) -> np.ndarray:
    """The hull around each of (h, n) bool sets of regions."""
    hulls = np.full((len(members), DIRECTIONS), np.float32(-1e9))
    for row in range(len(members)):
        for region in range(len(hull)):
            if members[row, region]:
                for k in range(DIRECTIONS):
                    hulls[row, k] = max(hulls[row, k], hull[region, k])
    return hulls


@kernel
def measure_shapes(runs: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The `area`, `moments` and `hull` of a `RegionGraph`, from `Superpixels.runs`."""
    height, width = runs[-1, 1] + 1, runs[-1, 3]
    sums, hull = np.zeros((count, 6)), np.full((count, DIRECTIONS), np.float32(-1e9))
    for run in range(len(runs)):
        here, size = runs[run, 0], runs[run, 3] - runs[run, 2]
        x, y = runs[run, 2] + (size - 1 - width) / 2, runs[run, 1] - height / 2
        for k, value in enumerate((1.0, x, y, x * x + (size * size - 1) / 12, x * y, y * y)):
            sums[here, k] += size * value
        across, down, half = np.float32(x), np.float32(y), np.float32(size / 2)
        for k in range(DIRECTIONS):
            reach = across * COS[k] + down * SIN[k] + half * abs(COS[k])
            reach += np.float32(0.5) * abs(SIN[k])
            hull[here, k] = reach if reach > hull[here, k] else hull[here, k]
    area, moments = np.empty(count, np.float32), np.empty((count, 5), np.float32)
    for here in range(count):
        area[here] = sums[here, 0]
        for k in range(5):
            moments[here, k] = sums[here, k + 1] / sums[here, 0]
    return area, moments, hull
