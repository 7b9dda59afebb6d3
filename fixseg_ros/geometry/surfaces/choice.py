"""Choose, among a scene's planes, the one that things stand on."""

from __future__ import annotations

import math

import numpy as np

from fixseg_ros.geometry.camera import Camera
from fixseg_ros.geometry.plane import SupportPlane
from fixseg_ros.geometry.surfaces.extent import INSIDE, complete_outline, outline_patch
from fixseg_ros.geometry.surfaces.grid import Grid, sample_grid
from fixseg_ros.geometry.surfaces.patch import Patch, find_patch
from fixseg_ros.geometry.surfaces.ransac import SIGMAS, find_planes, refine
from fixseg_ros.runtime.kernel import kernel

# How a support faces an upright camera, in degrees: 0 for a level view, 90 for straight down.
PITCHES = (-35, -10, 65, 88, 120)
PITCH_ODDS = (0, 1, 1, 0.2, 0)
ROLLS = (20, 40, 60)
ROLL_ODDS = (1, 0.3, 0)
OBLIQUE = 0.25  # the sine of the angle from straight down, within which a camera has no roll
TALL = 0.25  # of the range: what is higher counts less, such as a table seen against the floor
BARE = 0.004  # of the view: the load granted to a bare plane, since flat things show no height
MAX_REPEAT = 0.4  # of a plane's cells
BASE_LIKENESS = 0.15  # granted to any plane, since light changes a surface's look


def find_support(
    nearness: np.ndarray,
    confidence: np.ndarray,
    camera: Camera,
    likeness: np.ndarray | None,
    roll: float = 0.0,
) -> SupportPlane | None:
    """Find the surface that things stand on, and its extent.

    Args:
        nearness: (height, width) inverse depth at any scale, 0 where unknown.
        confidence: (height, width), from 0 to 1.
        likeness: From 0 to 1, at any resolution: how much the view looks like the surface sample.
        roll: The camera's, from `roll_of`.

    Returns:
        None if too little is known, or no plane faces upward.
    """
    grid = sample_grid(nearness, confidence, camera, likeness)
    best, best_score = None, 0.0
    taken = np.zeros(grid.nearness.shape, np.float32)
    for fit in find_planes(grid):
        facing = upright_odds(fit.coefficients, roll)
        patch = find_patch(grid, fit) if facing else None
        # A plane that mostly repeats a larger one is that surface again, fitted to its bend.
        if patch is None or _mean(taken, patch.surface) > MAX_REPEAT:
            continue
        taken[patch.surface] = 1
        prior = facing * _prior_score(grid, patch)
        if _score(grid, prior, int(np.count_nonzero(patch.above))) <= best_score:
            continue  # it could not win even if it bore all that is above it
        seen = outline_patch(grid, patch)
        score = _score(grid, prior, _load(grid, patch, seen)) if len(seen.outline) > 2 else 0.0
        if score > best_score:
            best, best_score = (patch, seen), score
    if best is None:
        return None
    patch, seen = best
    samples = grid.samples(np.flatnonzero(patch.surface))
    fit = refine(patch.fit.coefficients, samples, patch.fit.tolerance / SIGMAS)
    return complete_outline(grid, patch, seen, fit.coefficients)


def roll_of(up: np.ndarray | None) -> float:
    """The radians by which up is turned from the picture's top; 0 if that is usual or unknown."""
    if up is None or math.hypot(up[0], up[1]) < OBLIQUE:
        return 0.0
    roll = math.atan2(up[0], -up[1])
    return roll if abs(roll) > math.radians(ROLLS[0]) else 0.0


def upright_odds(coefficients: np.ndarray, roll: float = 0.0) -> float:
    """From 0 to 1: how well the plane's normal would do as up, for a camera with this roll."""
    x, y, z = coefficients.tolist()
    x, y = x * math.cos(roll) + y * math.sin(roll), y * math.cos(roll) - x * math.sin(roll)
    pitch = math.degrees(math.atan2(z, y))
    roll = math.degrees(math.atan2(abs(x), math.hypot(y, z)))
    return float(np.interp(pitch, PITCHES, PITCH_ODDS) * np.interp(roll, ROLLS, ROLL_ODDS))


def _prior_score(grid: Grid, patch: Patch) -> float:
    """Grows with a patch's size, its nearness and its likeness to the sample."""
    area = np.count_nonzero(patch.surface) / patch.surface.size
    prior = math.sqrt(area) * _mean(grid.nearness, patch.surface)
    if grid.likeness is not None:
        prior *= (_mean(grid.likeness, patch.surface) + BASE_LIKENESS) ** 2
    return prior


def _score(grid: Grid, prior: float, load: float) -> float:
    return prior * math.sqrt(load / grid.nearness.size + BARE)


def _load(grid: Grid, patch: Patch, seen: SupportPlane) -> float:
    """How many cells stand low over a patch, and within its outline by more than their noise."""
    points = grid.points(patch.above)
    return _count_load(points, seen.height(points), seen.reach_of(points), patch.fit.tolerance)


@kernel
def _count_load(
    points: np.ndarray, height: np.ndarray, reach: np.ndarray, tolerance: float
) -> float:
    load = 0.0
    for i in range(len(points)):
        depth = points[i, 2]
        if reach[i] / depth > INSIDE + tolerance * depth:
            load += math.exp(-((height[i] / depth / TALL) ** 4))
    return load


@kernel
def _mean(image: np.ndarray, mask: np.ndarray) -> float:
    total, count = np.float32(0), np.float32(0)
    for y in range(mask.shape[0]):
        for x in range(mask.shape[1]):
            total += image[y, x] * np.float32(mask[y, x])
            count += np.float32(mask[y, x])
    return float(total / count)
