"""The cells that show one stretch of a plane."""

from __future__ import annotations

import math
from dataclasses import dataclass

import cv2
import numpy as np

from fixseg_ros.geometry.surfaces.grid import Grid
from fixseg_ros.geometry.surfaces.pieces import join_pieces
from fixseg_ros.geometry.surfaces.ransac import Fit
from fixseg_ros.runtime.kernel import kernel

LOW = 0.02  # height over depth: what lies flat this near, such as a mat, shows the extent too
MAX_SLANT = 0.5  # the tangent of the angle between a cell's own surface and the plane
HORIZON = 3.0  # slacks: at less nearness, anything far away would fit the plane
SURE = 0.6  # of the best confidence

_SQUARE = np.ones((3, 3), np.uint8)


@dataclass(frozen=True, eq=False)
class Patch:
    """One stretch of a plane, as (rows, columns) images.

    Attributes:
        level: The plane's own nearness.
        surface: Whether a cell is on the stretch.
        shown: Whether it is on it, or lies flat just over it.
        above: Whether it is above the plane, here or elsewhere.
    """

    fit: Fit
    level: np.ndarray
    surface: np.ndarray
    shown: np.ndarray
    above: np.ndarray


def find_patch(grid: Grid, fit: Fit) -> Patch | None:
    """The plane's largest piece, with the pieces that only objects or holes part from it."""
    band = fit.slack + LOW * fit.steepness
    level = cv2.transform(grid.rays, fit.coefficients[None])
    # A lamp mirrored in the surface also seems to lie below it, but is matched with less trust.
    sure = SURE * float(grid.weight.max())
    low, on, above, below = _sort_cells(
        grid.nearness, grid.weight, level, fit.tolerance, fit.slack, band, sure
    )
    flat, window = _lies_flat(grid, level, fit, band)
    joined = join_pieces(low & flat, on, below)
    if joined is None:
        return None
    # No slope can be told within half a window of an edge, so grow back to it.
    surface = on & (cv2.dilate(joined.view(np.uint8), _SQUARE, iterations=window // 2 + 1) > 0)
    return Patch(fit, level, surface, surface | joined, above)


@kernel
def _sort_cells(
    nearness: np.ndarray,
    weight: np.ndarray,
    level: np.ndarray,
    tolerance: float,
    slack: float,
    band: float,
    sure: float,
) -> np.ndarray:
    """Four bool masks: within `band` of the plane's `level`, on it, above it, and surely below."""
    rows, columns = nearness.shape
    masks = np.empty((4, rows, columns), np.bool_)
    low, on, above, below = masks[0], masks[1], masks[2], masks[3]
    for y in range(rows):
        for x in range(columns):
            known, residual = nearness[y, x] > 0, nearness[y, x] - level[y, x]
            in_range = known & (level[y, x] > HORIZON * slack)
            low[y, x] = in_range & (abs(residual) < band)
            on[y, x] = in_range & (abs(residual) < slack)
            above[y, x] = known & (residual > slack + tolerance / 2)
            below[y, x] = (weight[y, x] > sure) & (residual < -band)
    return masks


def _lies_flat(grid: Grid, level: np.ndarray, fit: Fit, band: float) -> tuple[np.ndarray, int]:
    """Where the surface runs along the plane, unlike the strip in which a wall crosses it.

    Also the side, in cells, of the window that this was judged in.
    """
    slope = MAX_SLANT * fit.steepness * grid.pitch  # nearness a cell
    # The noisier the plane, the wider such a strip, and the wider the window that shows its slope.
    size = 2 * min(max(math.ceil(0.5 * fit.tolerance / slope), 1), 4) + 1
    # Clipping keeps an object's depth edge from spoiling the table beside it.
    clipped = _clipped_residuals(grid.nearness, level, band + slope * size)
    return _is_gentle(cv2.blur(clipped, (size, size)), slope), size


@kernel
def _clipped_residuals(nearness: np.ndarray, level: np.ndarray, limit: float) -> np.ndarray:
    """(rows, columns, 2): each known cell's residual, held within `limit`, and 1. Others are 0."""
    rows, columns = nearness.shape
    clipped = np.empty((rows, columns, 2), np.float32)
    for y in range(rows):
        for x in range(columns):
            known = nearness[y, x] > 0
            clipped[y, x, 0] = known * min(max(nearness[y, x] - level[y, x], -limit), limit)
            clipped[y, x, 1] = known
    return clipped


@kernel
def _is_gentle(blurred: np.ndarray, slope: float) -> np.ndarray:
    """Where the mean of blurred `_clipped_residuals` has a Sobel gradient of less than `slope`."""
    rows, columns = blurred.shape[:2]
    mean = np.empty((rows, columns + 2), np.float32)  # with a mirrored column at each side
    for y in range(rows):
        for x in range(columns):
            mean[y, x + 1] = blurred[y, x, 0] / max(blurred[y, x, 1], np.float32(1e-3))
        mean[y, 0], mean[y, -1] = mean[y, 2], mean[y, -3]
    gentle = np.empty((rows, columns), np.bool_)
    for y in range(rows):
        up, low = y - 1 if y > 0 else 1 % rows, y + 1 if y + 1 < rows else y - 1
        a, b, c = mean[up], mean[y], mean[low]
        for x in range(columns):
            across = a[x + 2] - a[x] + 2 * (b[x + 2] - b[x]) + c[x + 2] - c[x]
            down = c[x] - a[x] + 2 * (c[x + 1] - a[x + 1]) + c[x + 2] - a[x + 2]
            gentle[y, x] = across * across + down * down < (8 * slope) ** 2
    return gentle
