"""Every level surface in view: floor, tables, shelves and seats."""

from __future__ import annotations

from dataclasses import replace

import cv2
import numpy as np

from fixseg_ros.geometry.plane import SupportPlane
from fixseg_ros.geometry.surfaces.extent import complete_outline, outline_patch
from fixseg_ros.geometry.surfaces.gravity import LEVEL
from fixseg_ros.geometry.surfaces.grid import Grid
from fixseg_ros.geometry.surfaces.patch import Patch, find_patch
from fixseg_ros.geometry.surfaces.ransac import MIN_CELLS, SIGMAS, Fit, find_planes, refine

MAX_SURFACES = 12
BELOW_HORIZON = 0.04  # radians: a surface that is seen more nearly edge on cannot be measured
MAX_SLANT = 0.5  # how much a level cell's height may change, against a wall's at that range
LEVEL_SHARE = 0.25  # of a piece's cells: along its edges, none can be told to be level
SAME_HEIGHT = 3  # surfaces that are sought on one plane
MAX_REPEAT = 0.4  # of a surface's cells, that an earlier one may have
NARROWEST = 0.06  # metres: a rim or a ledge that is narrower holds nothing
FEWEST_CELLS = {'depth': 20, 'stereo': 60, 'motion': 150}  # matching makes up small surfaces
OWN_NORMAL = 400  # cells: a smaller surface does not fix its own tilt


def find_surfaces(
    grid: Grid, objects: np.ndarray, up: np.ndarray, fewest: int = MIN_CELLS
) -> list[SupportPlane]:
    """The surfaces of a metric grid, the largest first.

    Args:
        objects: (rows, columns) bool: cells that are no surface, whatever their shape.
        fewest: The level cells that a surface needs.
    """
    bare, surfaces = grid.only(~objects), list[SupportPlane]()
    level = _level_cells(bare, up)
    taken = np.zeros_like(level)
    for fit in find_planes(bare.only(level), up):
        rest = bare
        for _ in range(SAME_HEIGHT):
            patch = find_patch(rest, fit) if len(surfaces) < MAX_SURFACES else None
            if patch is None:
                break
            rest, patch = rest.only(~patch.shown), _trimmed(patch, level)
            cells = np.flatnonzero(patch.surface & level & ~taken)
            repeats = np.count_nonzero(patch.surface & taken)
            if len(cells) < fewest or repeats > MAX_REPEAT * np.count_nonzero(patch.surface):
                break
            taken |= patch.surface
            own = _refit(grid, np.flatnonzero(patch.surface), cells, fit, up)
            patch = replace(
                patch, above=patch.above | (objects & (grid.nearness > np.maximum(patch.level, 0)))
            )
            seen = outline_patch(bare, patch)
            if own is not None and len(seen.outline) > 2 and _width(seen) > NARROWEST:
                surfaces.append(complete_outline(grid, patch, seen, own))
            others = level & ~taken & (np.abs(grid.nearness - patch.level) < fit.tolerance)
            if np.count_nonzero(others) < MIN_CELLS:
                break
    return surfaces


def _level_cells(grid: Grid, up: np.ndarray) -> np.ndarray:
    """Where the height hardly changes from cell to cell."""
    descent = -cv2.transform(grid.rays, up[None].astype(np.float32))
    known = (grid.nearness > 0) & (descent > BELOW_HORIZON)
    heights = grid.nearness / np.maximum(descent, BELOW_HORIZON)  # 1 over the camera's, above each
    changes = []
    for values, valid in ((heights, known), (heights.T, known.T)):
        steps = np.zeros((*values.shape, 2), np.float32)
        steps[1:-1, :, 1] = both = valid[2:] & valid[:-2]
        steps[1:-1, :, 0] = both * (values[2:] - values[:-2]) / 2
        # Noise cancels across the steps. Along them, a wall's rise would cancel the drop behind it.
        total, count = cv2.split(cv2.blur(np.abs(cv2.blur(steps, (5, 1))), (1, 3)))
        changes.append(np.where(count > 0.05, total / (count + 1e-6), np.inf))
    return known & (
        np.hypot(changes[0], changes[1].T) * np.maximum(descent, BELOW_HORIZON)
        < MAX_SLANT * grid.pitch * heights
    )


def _trimmed(patch: Patch, level: np.ndarray) -> Patch:
    """Without the pieces that are not level, such as the strip of a wall behind a table."""
    count, pieces = cv2.connectedComponents(patch.shown.view(np.uint8), connectivity=4)
    areas, levels = (
        np.bincount(pieces[each], minlength=count) for each in (patch.shown, patch.shown & level)
    )
    kept = (levels > LEVEL_SHARE * areas)[np.asarray(pieces, int)]
    return replace(patch, surface=patch.surface & kept, shown=kept)


def _refit(
    grid: Grid, cells: np.ndarray, level: np.ndarray, fit: Fit, up: np.ndarray
) -> np.ndarray | None:
    """The coefficients of the plane through `cells`, or None if it slopes.

    A small one is made level, at the height of those that are surely `level`.
    """
    if len(cells) >= OWN_NORMAL:
        own = refine(fit.coefficients, grid.samples(cells), fit.tolerance / SIGMAS)
        return own.coefficients if own.normal @ up > LEVEL else None
    x, y, nearness, _ = grid.samples(level)
    return up * np.median(nearness / (up[0] * x + up[1] * y + up[2]))


def _width(plane: SupportPlane) -> float:
    return min(cv2.minAreaRect((plane.outline @ plane.axes[:2].T).astype(np.float32))[1])
