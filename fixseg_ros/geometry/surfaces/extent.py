"""How far a plane reaches: the convex outline around the cells that show it."""

from __future__ import annotations

from dataclasses import replace

import cv2
import numpy as np

from fixseg_ros.geometry.plane import SupportPlane
from fixseg_ros.geometry.surfaces.grid import Grid
from fixseg_ros.geometry.surfaces.patch import HORIZON, Patch
from fixseg_ros.geometry.surfaces.pieces import MIN_PIECE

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


def outline_patch(grid: Grid, patch: Patch) -> SupportPlane:
    """The patch's plane, with the outline of what is seen of it. That may have under 3 corners."""
    shown = patch.shown
    if grid.likeness is not None:
        unmeasured = (grid.nearness == 0) & (patch.level > HORIZON * patch.fit.slack)
        shown = _add_unmeasured(shown, unmeasured & (grid.likeness > LIKE))
    column, row = _hull(shown).T
    # A corner on the foot of a wall stays there; along its ray, the plane lies behind the wall.
    nearness = np.maximum(patch.level, grid.nearness)[row, column, None]
    return enclose(patch.fit.coefficients, grid.rays[row, column].astype(np.float64) / nearness)


def complete_outline(
    grid: Grid, patch: Patch, seen: SupportPlane, coefficients: np.ndarray
) -> SupportPlane:
    """Extend an outline beneath the things on it, move it to a refitted plane, mark its crop."""
    corners = np.concatenate([seen.outline, _hidden_feet(grid, patch, seen)])
    plane = enclose(coefficients, corners)
    return replace(plane, cropped=_cropped_sides(grid, plane.outline))


def enclose(coefficients: np.ndarray, points: np.ndarray) -> SupportPlane:
    """The plane whose outline is the convex hull of (n, 3) points' feet."""
    plane = SupportPlane(coefficients.astype(np.float64), points)
    axes = plane.axes
    level = points @ axes[:2].T
    corners = level[cv2.convexHull(level.astype(np.float32), returnPoints=False).ravel()]
    return SupportPlane(plane.coefficients, corners @ axes[:2] - plane.distance * axes[2])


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


def _hidden_feet(grid: Grid, patch: Patch, seen: SupportPlane) -> np.ndarray:
    """The (n, 3) points, outside the outline, of things that stand partly within it."""
    nearness = grid.nearness * patch.above
    step = cv2.dilate(nearness, _SQUARE) - nearness
    solid = patch.above & (step < MAX_STEP * nearness + patch.fit.tolerance)
    count, things = cv2.connectedComponents(solid.view(np.uint8), connectivity=4)
    thing, near = things[solid], nearness[solid]
    points = grid.points(solid)
    reach = seen.reach_of(points) * near
    blur = patch.fit.tolerance / near  # noise moves a foot by this share of its range
    held = np.bincount(thing, reach > INSIDE + blur, count)
    stands = held > np.maximum(MIN_HELD * np.bincount(thing, minlength=count), MIN_PIECE)
    hidden = stands[thing] & (reach < -blur) & (reach > -MAX_HIDDEN)
    return points.compress(hidden, axis=0)


def _cropped_sides(grid: Grid, outline: np.ndarray) -> np.ndarray:
    """Which sides lie along, or beyond, one border of what the sensor sees."""
    known = grid.nearness > 0
    across, down = grid.rays[..., 0], grid.rays[..., 1]
    left, right = _margin(known), _margin(known[:, ::-1])
    top, bottom = _margin(known.T), _margin(known[::-1].T)
    x, y = (outline[:, :2] / np.maximum(outline[:, 2:], 1e-6)).T
    # A lens bends a border, so take its innermost ray.
    insets = np.array(
        [
            x - across[:, left].max(),
            across[:, -1 - right].min() - x,
            y - down[top].max(),
            down[-1 - bottom].min() - y,
        ]
    )
    insets = np.maximum(insets, np.roll(insets, -1, axis=1)) / grid.pitch
    rows, columns = known.shape
    near_corner = (insets[:2].min(axis=0) < CORNER * columns) & (
        insets[2:].min(axis=0) < CORNER * rows
    )
    return (insets.min(axis=0) < BORDER) | near_corner


def _margin(known: np.ndarray) -> int:
    """The median number of unknown cells that start a row, among rows with a dead band at most."""
    band = known[:, : int(DEAD_BAND * known.shape[1]) + 1]
    margins = np.sort(band.argmax(axis=1)[band.any(axis=1)])
    return int(margins[len(margins) // 2]) if len(margins) else 0


def _hull(mask: np.ndarray) -> np.ndarray:
    """The (n, 2) corners (column, row) of a bool mask's convex hull."""
    contours, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return cv2.convexHull(np.concatenate(contours)).reshape(-1, 2)
