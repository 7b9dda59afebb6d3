"""Choose, among a scene's planes, the one that things stand on."""

from __future__ import annotations

import math

import numpy as np

from fixseg_ros.geometry.camera import Camera
from fixseg_ros.geometry.extent import INSIDE, Patch, complete_outline, find_patch
from fixseg_ros.geometry.plane import SupportPlane
from fixseg_ros.geometry.ransac import SIGMAS, Grid, find_planes, refine, sample_grid

# How a support faces an upright camera, in degrees: 0 for a level view, 90 for straight down.
PITCHES = (-35, -10, 65, 88, 120)
PITCH_ODDS = (0, 1, 1, 0.2, 0)
ROLLS = (20, 40, 60)
ROLL_ODDS = (1, 0.3, 0)
TALL = 0.25  # of the range: what is higher counts less, such as a table seen against the floor
BARE = 0.004  # of the view: the load granted to a bare plane, since flat things show no height
MAX_REPEAT = 0.4  # of a plane's cells
UNLIKE = 0.15  # the likeness granted to any plane, since light changes a surface's look


def find_support(
    nearness: np.ndarray, confidence: np.ndarray, camera: Camera, likeness: np.ndarray | None
) -> SupportPlane | None:
    """Find the surface that things stand on, and its extent.

    Args:
        nearness: (height, width) inverse depth at any scale, 0 where unknown.
        confidence: (height, width), from 0 to 1.
        likeness: From 0 to 1, at any resolution: how much the view looks like the surface sample.

    Returns:
        None if too little is known, or no plane faces upward.
    """
    grid = sample_grid(nearness, confidence, camera, likeness)
    best, best_merit = None, 0.0
    taken = np.zeros(grid.nearness.shape, bool)
    for fit in find_planes(grid):
        facing = _facing(fit.coefficients)
        patch = find_patch(grid, fit) if facing else None
        # A plane that mostly repeats a larger one is that surface again, fitted to its bend.
        if patch is None or taken[patch.surface].mean() > MAX_REPEAT:
            continue
        taken |= patch.surface
        if (merit := facing * _merit(grid, patch)) > best_merit:
            best, best_merit = patch, merit
    if best is None:
        return None
    cells = best.surface
    points = grid.rays[cells], grid.nearness[cells], grid.weight[cells]
    fit = refine(best.fit.coefficients, *points, best.fit.tolerance / SIGMAS)
    return complete_outline(grid, best, fit.coefficients)


def _facing(coefficients: np.ndarray) -> float:
    """From 0 to 1: how well the plane's normal would do as up."""
    x, y, z = coefficients.tolist()
    pitch = math.degrees(math.atan2(z, y))
    roll = math.degrees(math.atan2(abs(x), math.hypot(y, z)))
    return float(np.interp(pitch, PITCHES, PITCH_ODDS) * np.interp(roll, ROLLS, ROLL_ODDS))


def _merit(grid: Grid, patch: Patch) -> float:
    """Grows with a patch's size, its load, its nearness and its likeness to the sample."""
    near = grid.nearness[patch.above]
    points = grid.rays[patch.above] / near[:, None]
    inside = patch.plane.reach_of(points) * near > INSIDE + patch.fit.tolerance / near
    height = patch.plane.height(points[inside]) * near[inside]
    load = float(np.exp(-((height / TALL) ** 4)).sum()) / grid.nearness.size
    area = float(patch.surface.mean())
    merit = math.sqrt(area * (load + BARE)) * float(grid.nearness[patch.surface].mean())
    if grid.likeness is not None:
        merit *= (float(grid.likeness[patch.surface].mean()) + UNLIKE) ** 2
    return merit
