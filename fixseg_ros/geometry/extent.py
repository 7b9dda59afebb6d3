"""How far a plane reaches: the cells that show it, and the convex outline around them."""

from __future__ import annotations

from dataclasses import dataclass, replace

import cv2
import numpy as np

from fixseg_ros.geometry.plane import SupportPlane
from fixseg_ros.geometry.ransac import MIN_CELLS, Fit, Grid

LOW = 0.02  # height over depth: what lies flat this near, such as a mat, shows the extent too
MAX_SLANT = 0.5  # the tangent of the angle between a cell's own surface and the plane
HORIZON = 3.0  # slacks: at less nearness, anything far away would fit the plane
MIN_PIECE = 6  # cells
MAX_PIECES = 8
MAX_GAP = 0.15  # the share of what a piece adds to the outline that may be seen to be no surface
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
    known = grid.nearness > 0
    level = (grid.rays.reshape(-1, 3) @ fit.coefficients).reshape(known.shape)
    residual = grid.nearness - level
    in_range = level > HORIZON * fit.slack
    band = fit.slack + LOW * fit.steepness
    # A lamp mirrored in the surface also seems to lie below it, but is matched with less trust.
    below = (grid.weight > SURE * grid.weight.max()) & (residual < -band)
    low = known & in_range & (np.abs(residual) < band)
    on = low & (np.abs(residual) < fit.slack)
    flat, window = _lies_flat(residual, known, fit, grid.pitch)
    joined = _join_pieces(low & flat, on, below)
    if joined is None:
        return None
    # No slope can be told within half a window of an edge, so grow back to it.
    surface = on & (cv2.dilate(joined.view(np.uint8), _SQUARE, iterations=window // 2 + 1) > 0)
    shown = surface | joined
    if grid.likeness is not None:
        shown = _add_unmeasured(shown, ~known & in_range & (grid.likeness > LIKE))
    column, row = _hull(shown).T
    # A corner on the foot of a wall stays there; along its ray, the plane lies behind the wall.
    nearness = np.maximum(level, grid.nearness)[row, column, None]
    outline = grid.rays[row, column].astype(np.float64) / nearness
    plane = _enclose(fit.coefficients, outline)
    if len(plane.outline) < 3:
        return None
    return Patch(fit, plane, surface, known & (residual > fit.slack + fit.tolerance / 2))


def complete_outline(grid: Grid, patch: Patch, coefficients: np.ndarray) -> SupportPlane:
    """Extend a patch beneath the things on it, move it to a refitted plane, and mark its crop."""
    corners = np.concatenate([patch.plane.outline, _hidden_feet(grid, patch)])
    plane = _enclose(coefficients, corners)
    return replace(plane, cropped=_cropped_sides(grid, plane.outline))


def _enclose(coefficients: np.ndarray, points: np.ndarray) -> SupportPlane:
    """The plane whose outline is the convex hull of (n, 3) points' feet."""
    plane = SupportPlane(coefficients.astype(np.float64), points)
    feet = points - plane.height(points)[:, None] * plane.normal
    level = (feet @ plane.axes[:2].T).astype(np.float32)
    return replace(plane, outline=feet[cv2.convexHull(level, returnPoints=False).ravel()])


def _lies_flat(
    residual: np.ndarray, known: np.ndarray, fit: Fit, pitch: float
) -> tuple[np.ndarray, int]:
    """Where the surface runs along the plane, unlike the strip in which a wall crosses it.

    Also the side, in cells, of the window that this was judged in.
    """
    slope = MAX_SLANT * fit.steepness * pitch  # nearness a cell
    # The noisier the plane, the wider such a strip, and the wider the window that shows its slope.
    size = 2 * int(np.clip(np.ceil(0.5 * fit.tolerance / slope), 1, 4)) + 1
    limit = fit.slack + LOW * fit.steepness + slope * size
    # Clipping keeps an object's depth edge from spoiling the table beside it.
    clipped = np.clip(residual, -limit, limit) * known
    share = cv2.blur(known.astype(np.float32), (size, size))
    smooth = cv2.blur(clipped, (size, size)) / np.maximum(share, 1e-3)
    across, down = (cv2.Sobel(smooth, -1, *order, scale=1 / 8) for order in ((1, 0), (0, 1)))
    return cv2.magnitude(across, down) < slope, size


def _join_pieces(core: np.ndarray, on: np.ndarray, below: np.ndarray) -> np.ndarray | None:
    """The piece with most cells on the plane, and those with no view below the plane on the way."""
    solid = cv2.morphologyEx(core.view(np.uint8), cv2.MORPH_CLOSE, _SQUARE) & ~below
    count, pieces = cv2.connectedComponents(solid, connectivity=4)
    pieces *= core
    areas = np.bincount(pieces[on], minlength=count + 1)[1:]
    order = np.argsort(-areas, kind='stable')[:MAX_PIECES]
    if areas[order[0]] < MIN_CELLS / 2:
        return None
    joined = pieces == order[0] + 1
    covered = _fill_hull(joined)
    for index in order[1:][areas[order[1:]] >= MIN_PIECE]:
        trial = joined | (pieces == index + 1)
        cover = _fill_hull(trial)
        added = cover & ~covered
        gap = np.count_nonzero(added & below)
        if gap <= MAX_GAP * min(np.count_nonzero(added), 2 * areas[index]):
            joined, covered = trial, cover
    return joined


def _add_unmeasured(surface: np.ndarray, alike: np.ndarray) -> np.ndarray:
    """On a surface too plain or too dark to measure, add what adjoins it and looks like it."""
    count, pieces = cv2.connectedComponents((surface | alike).view(np.uint8), connectivity=4)
    adjoins = np.zeros(count, bool)
    adjoins[pieces[surface]] = True
    grown = adjoins[pieces]
    return grown if surface.sum() < MIN_MEASURED * grown.sum() else surface


def _hidden_feet(grid: Grid, patch: Patch) -> np.ndarray:
    """The (n, 3) points, outside the outline, of things that stand partly within it."""
    nearness = grid.nearness * patch.above
    step = cv2.dilate(nearness, _SQUARE) - nearness
    solid = patch.above & (step < MAX_STEP * nearness + patch.fit.tolerance)
    count, things = cv2.connectedComponents(solid.view(np.uint8), connectivity=4)
    thing, near = things[solid], nearness[solid]
    points = grid.rays[solid] / near[:, None]
    reach = patch.plane.reach_of(points) * near
    blur = patch.fit.tolerance / near  # noise moves a foot by this share of its range
    held = np.bincount(thing, reach > INSIDE + blur, count)
    stands = held > np.maximum(MIN_HELD * np.bincount(thing, minlength=count), MIN_PIECE)
    hidden = stands[thing] & (reach < -blur) & (reach > -MAX_HIDDEN)
    return points[hidden]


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


def _fill_hull(mask: np.ndarray) -> np.ndarray:
    return cv2.fillConvexPoly(np.zeros(mask.shape, np.uint8), _hull(mask), (1,)).view(bool)
