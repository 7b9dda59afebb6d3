"""How far a plane reaches: the cells that show it, and the convex outline around them."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from fixseg_ros.geometry.grid import Grid
from fixseg_ros.geometry.pieces import MIN_PIECE, join_pieces
from fixseg_ros.geometry.plane import SupportPlane
from fixseg_ros.geometry.ransac import Fit
from fixseg_ros.kernel import kernel

LOW = 0.02  # height over depth: what lies flat this near, such as a mat, shows the extent too
MAX_SLANT = 0.5  # the tangent of the angle between a cell's own surface and the plane
HORIZON = 3.0  # slacks: at less nearness, anything far away would fit the plane
SURE = 0.6  # of the best confidence
LIKE = 0.6  # the likeness at which an unmeasured cell counts as surface
MIN_MEASURED = 0.6  # the share of a surface's look-alike cells that a working sensor measures
MAX_STEP = 0.04  # of the nearness: a larger step between cells parts two things
INSIDE = 0.02  # of the range: how far within the outline a foot must be, which a wall's is not
MIN_HELD = 0.15  # the share of a thing that must stand inside for the rest to extend the outline
MAX_HIDDEN = 0.25  # of the range: the most that things extend it
DEAD_BAND = 0.13  # of the image: the widest margin that a sensor leaves unmeasured
BORDER = 3.0  # cells
CORNER = 0.15  # of the image: a sensor also fades towards the corners

_SQUARE = np.ones((3, 3), np.uint8)


@dataclass(frozen=True, eq=False)
class Patch:
    """One stretch of a plane, with (rows, columns) bool masks of the cells on and above it."""

    fit: Fit
    plane: SupportPlane
    surface: np.ndarray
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
    shown = surface | joined
    if grid.likeness is not None:
        unmeasured = (grid.nearness == 0) & (level > HORIZON * fit.slack)
        shown = _add_unmeasured(shown, unmeasured & (grid.likeness > LIKE))
    column, row = _hull(shown).T
    # A corner on the foot of a wall stays there; along its ray, the plane lies behind the wall.
    nearness = np.maximum(level, grid.nearness)[row, column, None]
    outline = grid.rays[row, column].astype(np.float64) / nearness
    plane = _enclose(fit.coefficients, outline)
    if len(plane.outline) < 3:
        return None
    return Patch(fit, plane, surface, above)


def complete_outline(grid: Grid, patch: Patch, coefficients: np.ndarray) -> SupportPlane:
    """Extend a patch beneath the things on it, move it to a refitted plane, and mark its crop."""
    corners = np.concatenate([patch.plane.outline, _hidden_feet(grid, patch)])
    plane = _enclose(coefficients, corners)
    return replace(plane, cropped=_cropped_sides(grid, plane.outline))


def _enclose(coefficients: np.ndarray, points: np.ndarray) -> SupportPlane:
    """The plane whose outline is the convex hull of (n, 3) points' feet."""
    plane = SupportPlane(coefficients.astype(np.float64), points)
    axes = plane.axes
    level = points @ axes[:2].T
    corners = level[cv2.convexHull(level.astype(np.float32), returnPoints=False).ravel()]
    return SupportPlane(plane.coefficients, corners @ axes[:2] - plane.distance * axes[2])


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
        a, b, c = (
            mean[y - 1 if y > 0 else 1 % rows],
            mean[y],
            mean[y + 1 if y + 1 < rows else y - 1],
        )
        for x in range(columns):
            across = a[x + 2] - a[x] + 2 * (b[x + 2] - b[x]) + c[x + 2] - c[x]
            down = c[x] - a[x] + 2 * (c[x + 1] - a[x + 1]) + c[x + 2] - a[x + 2]
            gentle[y, x] = across * across + down * down < (8 * slope) ** 2
    return gentle


def _add_unmeasured(surface: np.ndarray, alike: np.ndarray) -> np.ndarray:
    """On a surface too plain or too dark to measure, add what adjoins it and looks like it."""
    measured = np.count_nonzero(surface)
    if measured >= MIN_MEASURED * (measured + np.count_nonzero(alike)):
        return surface
    count, pieces = cv2.connectedComponents((surface | alike).view(np.uint8), connectivity=4)
    adjoins = np.zeros(count, bool)
    adjoins[pieces[surface]] = True
    grown = adjoins.take(pieces)
    return grown if measured < MIN_MEASURED * np.count_nonzero(grown) else surface


def _hidden_feet(grid: Grid, patch: Patch) -> np.ndarray:
    """The (n, 3) points, outside the outline, of things that stand partly within it."""
    nearness = grid.nearness * patch.above
    step = cv2.dilate(nearness, _SQUARE) - nearness
    solid = patch.above & (step < MAX_STEP * nearness + patch.fit.tolerance)
    count, things = cv2.connectedComponents(solid.view(np.uint8), connectivity=4)
    thing, near = things[solid], nearness[solid]
    points = grid.points(solid)
    reach = patch.plane.reach_of(points) * near
    blur = patch.fit.tolerance / near  # noise moves a foot by this share of its range
    held = np.bincount(thing, reach > INSIDE + blur, count)
    stands = held > np.maximum(MIN_HELD * np.bincount(thing, minlength=count), MIN_PIECE)
    hidden = stands[thing] & (reach < -blur) & (reach > -MAX_HIDDEN)
    return points.compress(hidden, axis=0)


def _cropped_sides(grid: Grid, outline: np.ndarray) -> np.ndarray:
    """Which sides lie along, or beyond, one border of what the sensor sees."""
    known = grid.nearness > 0
    x, y = (outline[:, :2] / np.maximum(outline[:, 2:], 1e-6)).T
    across, down = grid.rays[..., 0], grid.rays[..., 1]
    # Turn each border in turn to the left; `rays` grows inwards from it.
    borders = (
        (known, across, x),
        (known[:, ::-1], -across[:, ::-1], -x),
        (known.T, down.T, y),
        (known.T[:, ::-1], -down.T[:, ::-1], -y),
    )
    along, near = [], []
    for measured, rays, corners in borders:
        margins = measured.argmax(axis=1)[measured.any(axis=1)]
        width = measured.shape[1]
        margins = margins[margins <= DEAD_BAND * width]
        margin = int(np.sort(margins)[len(margins) // 2]) if len(margins) else 0
        # A lens bends the border, so take its innermost ray.
        inset = corners - rays[:, margin].max()
        inset = np.maximum(inset, np.roll(inset, -1))
        along.append(inset < BORDER * grid.pitch)
        near.append(inset < CORNER * width * grid.pitch)
    return np.any(along, axis=0) | ((near[0] | near[1]) & (near[2] | near[3]))


def _hull(mask: np.ndarray) -> np.ndarray:
    """The (n, 2) corners (column, row) of a bool mask's convex hull."""
    contours, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return cv2.convexHull(np.concatenate(contours)).reshape(-1, 2)
