"""Choose, among a scene's planes, the one that things stand on."""

from __future__ import annotations

import math

import cv2
import numpy as np

from fixseg_ros.geometry.camera import Camera
from fixseg_ros.geometry.extent import INSIDE, Patch, complete_outline, find_patch
from fixseg_ros.geometry.grid import Grid, sample_grid
from fixseg_ros.geometry.plane import SupportPlane
from fixseg_ros.geometry.ransac import SIGMAS, find_planes, refine
from fixseg_ros.kernel import kernel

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
    taken = np.zeros(grid.nearness.shape, np.uint8)
    for fit in find_planes(grid):
        facing = _facing(fit.coefficients)
        patch = find_patch(grid, fit) if facing else None
        # A plane that mostly repeats a larger one is that surface again, fitted to its bend.
        if patch is None or _mean(taken, patch.surface) > MAX_REPEAT:
            continue
        taken |= patch.surface
        if (merit := facing * _merit(grid, patch)) > best_merit:
            best, best_merit = patch, merit
    if best is None:
        return None
    samples = grid.samples(np.flatnonzero(best.surface))
    fit = refine(best.fit.coefficients, samples, best.fit.tolerance / SIGMAS)
    return complete_outline(grid, best, fit.coefficients)


def _facing(coefficients: np.ndarray) -> float:
    """From 0 to 1: how well the plane's normal would do as up."""
    x, y, z = coefficients.tolist()
    pitch = math.degrees(math.atan2(z, y))
    roll = math.degrees(math.atan2(abs(x), math.hypot(y, z)))
    return float(np.interp(pitch, PITCHES, PITCH_ODDS) * np.interp(roll, ROLLS, ROLL_ODDS))


def _merit(grid: Grid, patch: Patch) -> float:
    """Grows with a patch's size, its load, its nearness and its likeness to the sample."""
    plane, points = patch.plane, grid.points(patch.above)
    load = _load(
        points[:, 2].copy(), plane.height(points), plane.reach_of(points), patch.fit.tolerance
    )
    area, cells = np.count_nonzero(patch.surface), patch.surface.size
    merit = math.sqrt(area / cells * (load / cells + BARE)) * _mean(grid.nearness, patch.surface)
    if grid.likeness is not None:
        merit *= (_mean(grid.likeness, patch.surface) + UNLIKE) ** 2
    return merit


@kernel
def _load(depth: np.ndarray, height: np.ndarray, reach: np.ndarray, tolerance: float) -> float:
    """How many points stand low over a plane, and within its outline by more than their noise."""
    load = 0.0
    for i in range(len(depth)):
        if reach[i] / depth[i] > INSIDE + tolerance * depth[i]:
            load += math.exp(-((height[i] / depth[i] / TALL) ** 4))
    return load


def _mean(image: np.ndarray, mask: np.ndarray) -> float:
    return float(cv2.mean(image, mask.view(np.uint8))[0])
