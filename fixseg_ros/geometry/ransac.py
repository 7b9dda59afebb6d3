"""The large planes of a scene, by RANSAC on a coarse grid of nearness.

A plane's nearness is linear in the ray, and a triangulating sensor's noise is about the same at
every nearness. So one tolerance serves the whole image, and a fit is a linear least squares.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import cv2
import numpy as np

from fixseg_ros.geometry.camera import Camera
from fixseg_ros.models.products import times

CELLS = 8500  # one every 6 pixels at 640x480
MIN_TRUST = 0.3  # of the image's best confidence
MIN_CELLS = 40  # the smallest plane: half a percent of the view
MAX_PLANES = 8
HYPOTHESES = 256
SPAN = 12  # cells between the points of a hypothesis: near ones tend to share a surface
VOTERS = 1200
REFINEMENTS = 4
SIGMAS = 2.5  # the tolerance, in standard deviations
MIN_NOISE = 0.0015  # of the median nearness: rounding to millimetres can hide all noise
MAX_WARP = 2.5  # how much more than the local noise a sensor may bend a whole plane
BEND = 0.012  # height over depth: what depth cameras add to a table towards the corners
MAD_TO_SIGMA = 1.4826


@dataclass(frozen=True, eq=False)
class Grid:
    """Every few pixels of a measurement.

    Attributes:
        rays: (rows, columns, 3) float32.
        nearness: (rows, columns) float32, 0 where it is unknown or not trusted.
        weight: (rows, columns) float32 confidence, 0 likewise.
        likeness: (rows, columns) float32, or None without a surface sample.
        pitch: The angle between cells, in radians.
    """

    rays: np.ndarray
    nearness: np.ndarray
    weight: np.ndarray
    likeness: np.ndarray | None
    pitch: float


@dataclass(frozen=True, eq=False)
class Fit:
    """A plane's (3,) float32 coefficients, and how far in nearness its points stray from it."""

    coefficients: np.ndarray
    tolerance: float

    @property
    def steepness(self) -> float:
        """The nearness by which a point exceeds the plane's, for a height equal to its depth."""
        return math.hypot(*self.coefficients.tolist())

    @property
    def slack(self) -> float:
        """The tolerance, and the bend that a sensor may give the plane's far reaches."""
        return self.tolerance + BEND * self.steepness


def sample_grid(
    nearness: np.ndarray, confidence: np.ndarray, camera: Camera, likeness: np.ndarray | None
) -> Grid:
    """Thin (height, width) images to about CELLS cells."""
    step = max(1, round(math.sqrt(nearness.size / CELLS)))
    cells = np.s_[step // 2 :: step, step // 2 :: step]
    near, weight = nearness[cells], confidence[cells]
    known = np.isfinite(near) & (near > 0) & (weight > 0)
    if known.any():
        known &= weight >= MIN_TRUST * np.percentile(weight[known], 90)
    return Grid(
        np.ascontiguousarray(camera.rays(nearness.shape)[cells]),
        np.where(known, near, 0).astype(np.float32),
        np.where(known, weight, 0).astype(np.float32),
        None if likeness is None else cv2.resize(likeness, near.shape[::-1]),
        step / camera.fx,
    )


def measure_noise(nearness: np.ndarray) -> float:
    """The standard deviation of a grid's nearness, from second differences, which planes lack."""
    lag = 2  # nearer cells share a matching window, and so their errors
    bends = []
    for image in (nearness, nearness.T):
        before, middle, after = image[: -2 * lag], image[lag:-lag], image[2 * lag :]
        bends.append((before + after - 2 * middle)[(before > 0) & (middle > 0) & (after > 0)])
    bend = np.abs(np.concatenate(bends))
    noise = MAD_TO_SIGMA * float(np.median(bend)) / math.sqrt(6) if len(bend) else 0.0
    return max(noise, MIN_NOISE * float(np.median(nearness[nearness > 0])))


def find_planes(grid: Grid) -> list[Fit]:
    """Up to MAX_PLANES planes, the largest first. The same grid gives the same planes."""
    known = np.flatnonzero(grid.nearness)
    if len(known) < MIN_CELLS:
        return []
    random = np.random.default_rng(0)
    noise = measure_noise(grid.nearness)
    chosen = random.permutation(known)[: 3 * VOTERS]
    rays, nearness = grid.rays.reshape(-1, 3)[chosen], grid.nearness.ravel()[chosen]
    weight = grid.weight.ravel()[chosen]
    hypotheses = _hypotheses(grid, known, random)
    tolerances = SIGMAS * noise + BEND / 4 * np.linalg.norm(hypotheses, axis=1, keepdims=True)
    misses = (times(hypotheses, rays[:VOTERS].T) - nearness[:VOTERS]) / tolerances
    votes = np.maximum(1 - misses * misses, 0)

    fits: list[Fit] = []
    free = np.ones(len(chosen), bool)
    fewest = MIN_CELLS * len(chosen) / len(known)
    while len(fits) < MAX_PLANES and len(hypotheses) and free.sum() >= fewest:
        best = np.argmax(times(votes, (weight * free)[:VOTERS, None]))
        fit = refine(hypotheses[best], rays[free], nearness[free], weight[free], noise)
        claimed = free & (np.abs(rays @ fit.coefficients - nearness) < fit.slack)
        if claimed.sum() < fewest:
            break
        fits.append(fit)
        free &= ~claimed
    return fits


def refine(
    coefficients: np.ndarray,
    rays: np.ndarray,
    nearness: np.ndarray,
    weight: np.ndarray,
    noise: float,
) -> Fit:
    """Refit a plane to the (n,) points near it, with Tukey's weights and their own spread."""
    sigma = noise
    for _ in range(REFINEMENTS):
        residual = nearness - rays @ coefficients
        miss = np.abs(residual)
        near = miss[miss < 1.5 * SIGMAS * sigma]
        if len(near) < 3:
            break
        spread = MAD_TO_SIGMA * float(np.partition(near, len(near) // 2)[len(near) // 2])
        sigma = min(max(spread, noise), MAX_WARP * noise)
        pull = weight * np.maximum(1 - (miss / (1.5 * SIGMAS * sigma)) ** 2, 0) ** 2
        pulled = rays.T * pull
        # The ridge leaves the plane as it is along any direction that the points do not span.
        step = np.linalg.solve(pulled @ rays + 1e-3 * np.eye(3), pulled @ residual)
        coefficients = (coefficients + step).astype(np.float32)
    return Fit(coefficients, SIGMAS * sigma)


def _hypotheses(grid: Grid, known: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """(n, 3) float32 planes, each through three known cells that lie near each other."""
    rows, columns = grid.nearness.shape
    row, column = np.divmod(random.choice(known, (8 * HYPOTHESES, 1)), columns)
    offsets = random.integers(-SPAN, SPAN + 1, (2, len(row), 3))
    offsets[..., 0] = 0
    row, column = (
        np.clip(row + offsets[0], 0, rows - 1),
        np.clip(column + offsets[1], 0, columns - 1),
    )
    down, across = row[:, 1:] - row[:, :1], column[:, 1:] - column[:, :1]
    area = np.abs(down[:, 0] * across[:, 1] - down[:, 1] * across[:, 0]) / 2
    usable = np.flatnonzero((area >= SPAN) & (grid.nearness[row, column] > 0).all(axis=1))
    cells = row[usable[:HYPOTHESES]], column[usable[:HYPOTHESES]]
    rays = grid.rays[cells].astype(np.float64)
    sound = np.abs(np.linalg.det(rays)) > 1e-12
    planes = np.linalg.solve(rays[sound], grid.nearness[cells][sound, :, None])
    return planes[..., 0].astype(np.float32)
