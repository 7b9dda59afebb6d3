"""The large planes of a scene, by RANSAC on a coarse grid of nearness.

A plane's nearness is linear in the ray, and a triangulating sensor's noise is about the same at
every nearness. So one tolerance serves the whole image, and a fit is a linear least squares.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from fixseg_ros.geometry.surfaces.grid import MAD_TO_SIGMA, Grid
from fixseg_ros.runtime.kernel import kernel

MIN_CELLS = 40  # the smallest plane: half a percent of the view
MAX_PLANES = 8
HYPOTHESES = 256
SPAN = 12  # cells between the points of a hypothesis: near ones tend to share a surface
VOTERS = 1200
REFINEMENTS = 4
SIGMAS = 2.5  # the tolerance, in standard deviations
CUTOFF = 1.5 * SIGMAS  # the miss at which a point no longer pulls on a fit
MAX_WARP = 2.5  # how much more than the local noise a sensor may bend a whole plane
BEND = 0.012  # height over depth: what depth cameras add to a table towards the corners
RIDGE = 1e-3  # leaves a plane as it is along any direction that the points do not span
BINS = 256  # of the histogram that gives the median miss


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
    def normal(self) -> np.ndarray:
        """The unit vector that points to the camera's side."""
        return self.coefficients / -self.steepness

    @property
    def slack(self) -> float:
        """The tolerance, and the bend that a sensor may give the plane's far reaches."""
        return self.tolerance + BEND * self.steepness


def find_planes(grid: Grid, up: np.ndarray | None = None) -> list[Fit]:
    """Up to MAX_PLANES planes, the largest first. The same grid gives the same planes.

    Given `up`, only level ones are tried, and the grid must hold only cells below the horizon.
    """
    known = np.flatnonzero(grid.nearness > 0)
    if len(known) < MIN_CELLS:
        return []
    random = np.random.default_rng(0)
    noise = grid.noise
    free = grid.samples(random.permutation(known)[: 3 * VOTERS])
    seeds = known[random.integers(len(known), size=8 * HYPOTHESES)]
    if up is None:
        offsets = random.integers(-SPAN, SPAN + 1, (2, len(seeds), 3))
        hypotheses = _hypotheses(grid.rays, grid.nearness, seeds, offsets)
    else:
        x, y, nearness, _ = grid.samples(seeds[:HYPOTHESES])
        hypotheses = np.outer(nearness / (up[0] * x + up[1] * y + up[2]), up).astype(np.float32)

    fits: list[Fit] = []
    voters = min(VOTERS, free.shape[1])
    fewest = MIN_CELLS * free.shape[1] / len(known)
    while len(fits) < MAX_PLANES and len(hypotheses) and free.shape[1] >= fewest:
        fit = refine(hypotheses[_most_supported(hypotheses, free, voters, noise)], free, noise)
        rest, voters = _unclaimed(fit.coefficients, fit.slack, free, voters)
        if free.shape[1] - rest.shape[1] < fewest:
            break
        fits.append(fit)
        free = rest
    return fits


def refine(coefficients: np.ndarray, samples: np.ndarray, noise: float) -> Fit:
    """Refit a plane to the `Grid.samples` near it, with Tukey's weights and their own spread."""
    coefficients, sigma = _refine(coefficients, samples, noise)
    return Fit(coefficients, SIGMAS * sigma)


@kernel
def _hypotheses(
    rays: np.ndarray, nearness: np.ndarray, seeds: np.ndarray, offsets: np.ndarray
) -> np.ndarray:
    """(n, 3) float32 planes, each through a seed cell and two known cells at its offsets."""
    rows, columns = nearness.shape
    planes, count = np.empty((HYPOTHESES, 3), np.float32), 0
    corners, values = np.empty((3, 3)), np.empty(3)
    for i in range(len(seeds)):
        y0, x0 = divmod(seeds[i], columns)
        y1 = min(max(y0 + offsets[0, i, 1], 0), rows - 1)
        y2 = min(max(y0 + offsets[0, i, 2], 0), rows - 1)
        x1 = min(max(x0 + offsets[1, i, 1], 0), columns - 1)
        x2 = min(max(x0 + offsets[1, i, 2], 0), columns - 1)
        area = abs((y1 - y0) * (x2 - x0) - (y2 - y0) * (x1 - x0)) / 2
        if area < SPAN or nearness[y1, x1] == 0 or nearness[y2, x2] == 0:
            continue
        for corner, (y, x) in enumerate(((y0, x0), (y1, x1), (y2, x2))):
            values[corner] = nearness[y, x]
            for axis in range(3):
                corners[corner, axis] = rays[y, x, axis]
        a, b, c = _solve(corners, values)
        if math.isfinite(a + b + c):
            planes[count, 0], planes[count, 1], planes[count, 2] = a, b, c
            count += 1
            if count == HYPOTHESES:
                break
    return planes[:count]


@kernel
def _most_supported(hypotheses: np.ndarray, samples: np.ndarray, voters: int, noise: float) -> int:
    """The hypothesis that the first `voters` samples lie nearest to."""
    x, y, nearness, weight = samples[0], samples[1], samples[2], samples[3]
    best, most = 0, np.float32(0)
    for index in range(len(hypotheses)):
        a, b, c = hypotheses[index, 0], hypotheses[index, 1], hypotheses[index, 2]
        strictness = np.float32(1 / (SIGMAS * noise + BEND / 4 * math.sqrt(a * a + b * b + c * c)))
        votes = np.float32(0)
        for i in range(voters):
            miss = (a * x[i] + b * y[i] + c - nearness[i]) * strictness
            votes += weight[i] * max(np.float32(1) - miss * miss, np.float32(0))
        if votes > most:
            best, most = index, votes
    return best


@kernel
def _unclaimed(
    plane: np.ndarray, slack: float, samples: np.ndarray, voters: int
) -> tuple[np.ndarray, int]:
    """The samples that are not on a plane, and how many of them were among the first `voters`."""
    residuals = _residuals(plane, samples)
    kept, count, voting = np.empty(len(residuals), np.int64), 0, 0
    for i in range(len(residuals)):
        free = abs(residuals[i]) >= slack
        kept[count] = i
        count += free
        voting += free and i < voters
    rest = np.empty((len(samples), count), np.float32)
    for row in range(len(samples)):
        for i in range(count):
            rest[row, i] = samples[row, kept[i]]
    return rest, voting


@kernel
def _refine(start: np.ndarray, samples: np.ndarray, noise: float) -> tuple[np.ndarray, float]:
    plane, sigma = start.copy(), noise
    for _ in range(REFINEMENTS):
        residuals = _residuals(plane, samples)
        count, median = _median_miss(residuals, CUTOFF * sigma)
        if count < 3:
            break
        sigma = min(max(MAD_TO_SIGMA * median, noise), MAX_WARP * noise)
        step = _tukey_step(samples, residuals, CUTOFF * sigma)
        for axis in range(3):
            plane[axis] += step[axis]
    return plane, sigma


@kernel
def _residuals(plane: np.ndarray, samples: np.ndarray) -> np.ndarray:
    a, b, c = plane[0], plane[1], plane[2]
    residuals = np.empty(samples.shape[1], np.float32)
    for i in range(len(residuals)):
        residuals[i] = samples[2, i] - (a * samples[0, i] + b * samples[1, i] + c)
    return residuals


@kernel
def _median_miss(residuals: np.ndarray, cutoff: float) -> tuple[int, float]:
    """How many residuals are smaller than `cutoff`, and the median size of those."""
    counts, width = np.zeros(BINS + 1, np.int64), cutoff / BINS
    for i in range(len(residuals)):
        size = abs(residuals[i]) / width
        counts[int(size) if size < BINS else BINS] += 1
    count, passed, middle = len(residuals) - counts[BINS], counts[0], 0
    while 2 * passed < count:
        middle += 1
        passed += counts[middle]
    return count, (middle + 0.5) * width


@kernel
def _tukey_step(
    samples: np.ndarray, residuals: np.ndarray, cutoff: float
) -> tuple[float, float, float]:
    """The change of coefficients that weighted least squares asks for."""
    xx = xy = yy = x1 = y1 = total = xr = yr = r1 = 0.0
    for i in range(len(residuals)):
        x, y, residual = samples[0, i], samples[1, i], residuals[i]
        miss = residual / cutoff
        fit = max(1 - miss * miss, 0.0)
        pull = samples[3, i] * fit * fit
        xx, xy, yy = xx + pull * x * x, xy + pull * x * y, yy + pull * y * y
        x1, y1, total = x1 + pull * x, y1 + pull * y, total + pull
        xr, yr, r1 = xr + pull * x * residual, yr + pull * y * residual, r1 + pull * residual
    moments = np.array(((xx + RIDGE, xy, x1), (xy, yy + RIDGE, y1), (x1, y1, total + RIDGE)))
    return _solve(moments, np.array((xr, yr, r1)))


@kernel
def _solve(matrix: np.ndarray, values: np.ndarray) -> tuple[float, float, float]:
    """Three linear equations, by Cramer's rule. The answer is not finite if they are singular."""
    determinant = a = b = c = 0.0
    for row in range(3):
        p, q = matrix[(row + 1) % 3], matrix[(row + 2) % 3]
        u, v, w = p[1] * q[2] - p[2] * q[1], p[2] * q[0] - p[0] * q[2], p[0] * q[1] - p[1] * q[0]
        determinant += matrix[row, 0] * u
        a, b, c = a + values[row] * u, b + values[row] * v, c + values[row] * w
    return a / determinant, b / determinant, c / determinant
