"""The camera's motion between two views, from matched rays.

A point of nearness n on the ray x is seen from the other view along  H x + n t.  H is a rotation
when the focal length is right. It is left a little freedom, which absorbs a guessed focal length
and a rolling shutter. Only the direction of t can be known, so n includes the baseline's length.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from fixseg_ros.geometry.motion.cheirality import translation_sign
from fixseg_ros.geometry.motion.rotation import GENERATORS, TOLERANCE
from fixseg_ros.geometry.motion.warps import apply, apply_step, solve
from fixseg_ros.runtime.fast_arrays import percentiles
from fixseg_ros.runtime.kernel import kernel

FEWEST_MATCHES = 12
DIRECTIONS = 32  # tried over the half sphere
TRIAL_MATCHES = 100  # at most this many judge each
REFINED = 4  # the best of them, each polished
# The spread of H's departures from a rotation, as shares of the rotation: the two that a wrong
# focal length causes, then the three of a rolling shutter.
SLACK = np.array([0.3, 0.3, 0.03, 0.03, 0.03])
# Given odometry: how firmly the turn is held to it, the slack that is left for a calibrated camera,
# and the cosine by which the pictures may correct the heading.
GIVEN_STIFFNESS, GIVEN_SLACK, GIVEN_HEADING = 2.0, 0.005, 0.9
BEHIND_COST = 0.6  # for each match that a motion puts behind the camera, against 1 for a mismatch


@dataclass(frozen=True, eq=False)
class Egomotion:
    """A motion from the newest view to an earlier one.

    Attributes:
        turn: H, 3x3.
        heading: t, a unit vector.
        agree: Whether each match agrees with the motion.
        noise: Their median distance from their epipolar lines, in pixels.
        rays: (n, 3) the newest view's rays of those that do.
        nearness: (n,) theirs.
        pixels: The shift in pixels for a unit of nearness.
        plane: The nearness coefficients of the plane that holds most of them.
        baseline: The metres that the camera moved; 0 if unknown.
    """

    turn: np.ndarray
    heading: np.ndarray
    agree: np.ndarray
    noise: float
    rays: np.ndarray
    nearness: np.ndarray
    pixels: float
    plane: np.ndarray
    baseline: float = 0.0

    @property
    def relief(self) -> np.ndarray:
        """(n,) each ray's shift against the plane, in pixels. Positive is in front of it."""
        return self.pixels * (self.nearness - self.rays @ self.plane)


def find_egomotion(
    newest: np.ndarray, earlier: np.ndarray, turning: np.ndarray, focal: float
) -> Egomotion | None:
    """Fit a motion to (n, 2) matched rays, given their `fit_rotation`. None if too few agree."""
    stiffness = _stiffness(newest, earlier, focal, 1e-3, SLACK)
    start, tolerance = _nearest_rotation(turning), TOLERANCE / focal
    matches = np.hstack([newest, earlier])
    some = np.ascontiguousarray(matches[:: 1 + len(matches) // (TRIAL_MATCHES + 1)])
    coarse = [_fit(some, start, heading, stiffness, 2 * tolerance, 4) for heading in _HEADINGS]
    fits = [
        _fit(matches, turn, heading, stiffness, tolerance, 7)
        for _, turn, heading, _, _ in _distinct(coarse)
    ]
    motion = _agreed(newest, focal, *min(fits, key=lambda fit: fit[0])[1:])
    if motion is None:
        return None
    turned = focal * float(np.hypot(*motion.turn[:2, 2] / motion.turn[2, 2]))
    sign = translation_sign(motion.rays, motion.nearness, motion.plane, motion.pixels, turned)
    return replace(
        motion,
        heading=sign * motion.heading,
        nearness=sign * motion.nearness,
        plane=sign * motion.plane,
    )


def refine_egomotion(
    newest: np.ndarray, earlier: np.ndarray, step: np.ndarray, focal: float
) -> Egomotion | None:
    """Polish odometry's 4x4 step from the newest view to the earlier. None if the rays deny it."""
    baseline = float(np.linalg.norm(step[:3, 3]))
    turn, heading = step[:3, :3].copy(), step[:3, 3] / baseline
    stiffness = _stiffness(newest, earlier, focal, GIVEN_STIFFNESS, np.full(5, GIVEN_SLACK))
    fit = _fit(np.hstack([newest, earlier]), turn, heading, stiffness, TOLERANCE / focal, 5)
    motion = _agreed(newest, focal, *fit[1:])
    if motion is None or motion.heading @ heading < GIVEN_HEADING:
        return None
    return replace(motion, baseline=baseline)


def _stiffness(
    newest: np.ndarray, earlier: np.ndarray, focal: float, turning: float, slack: np.ndarray
) -> np.ndarray:
    angle = float(np.median(np.hypot(*(earlier - newest).T))) + 1 / focal
    return np.concatenate([np.full(3, turning), (TOLERANCE / focal / (slack * angle)) ** 2])


def _agreed(
    newest: np.ndarray,
    focal: float,
    turn: np.ndarray,
    heading: np.ndarray,
    miss: np.ndarray,
    nearness: np.ndarray,
) -> Egomotion | None:
    """A fit with the matches that agree with it, if enough do."""
    agree = np.abs(miss) < 3 * TOLERANCE / focal
    if agree.sum() < max(FEWEST_MATCHES, len(newest) / 3):
        return None
    rays = np.column_stack([newest, np.ones(len(newest))])[agree]
    pixels = focal * float(np.hypot(*(heading[:2] - rays[:, :2] * heading[2]).T).mean())
    plane = _dominant_plane(rays, nearness[agree], TOLERANCE / pixels)
    noise = focal * percentiles(np.abs(miss[agree]), 50)[0]
    return Egomotion(turn, heading, agree, noise, rays, nearness[agree], pixels, plane)


def _dominant_plane(rays: np.ndarray, nearness: np.ndarray, tolerance: float) -> np.ndarray:
    triples = np.random.default_rng(0).integers(len(rays), size=(60, 3))
    planes = np.linalg.solve(rays[triples] + 1e-6 * np.eye(3), nearness[triples, None])[..., 0]
    support = 1 / (1 + ((planes @ rays.T - nearness) / tolerance) ** 2)
    weights = support[support.sum(axis=1).argmax()]
    return np.linalg.lstsq(rays * weights[:, None], nearness * weights, rcond=None)[0]


def _half_sphere(count: int) -> np.ndarray:
    index = np.arange(count)
    z, around = (index + 0.5) / count, index * np.pi * (3 - 5**0.5)
    radius = np.sqrt(1 - z * z)
    return np.column_stack([radius * np.cos(around), radius * np.sin(around), z])


_HEADINGS = _half_sphere(DIRECTIONS)


def _distinct(fits: list[tuple]) -> list[tuple]:
    """The cheapest fits whose headings differ."""
    kept: list[tuple] = []
    for fit in sorted(fits, key=lambda fit: fit[0]):
        if len(kept) < REFINED and all(abs(fit[2] @ other[2]) < 0.97 for other in kept):
            kept.append(fit)
    return kept


def _nearest_rotation(matrix: np.ndarray) -> np.ndarray:
    left, _, right = np.linalg.svd(matrix)
    return left @ right


@kernel
def _fit(
    matches: np.ndarray,
    turn: np.ndarray,
    heading: np.ndarray,
    stiffness: np.ndarray,
    tolerance: float,
    rounds: int,
) -> tuple[float, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Gauss-Newton on the distances to the epipolar lines, with Cauchy weights.

    Returns the cost, H, t, and each match's distance from its line and its nearness.
    """
    count, heading = len(matches), heading.copy()
    miss, nearness = np.zeros(count), np.zeros(count)
    # Each match's 11 derivatives and its miss, weighted. The sums then run along whole rows.
    rows, system = np.empty((12, count)), np.empty((11, 12))
    for step in range(rounds + 1):
        scale = tolerance * max(1.0, 16 / 3**step)
        for i in range(count):
            x, y, w = apply(turn, matches[i, 0], matches[i, 1])
            ax, ay = (
                heading[0] - matches[i, 2] * heading[2],
                heading[1] - matches[i, 3] * heading[2],
            )
            length = np.sqrt(ax * ax + ay * ay) + 1e-9
            ax, ay, dx, dy = ax / length, ay / length, matches[i, 2] - x, matches[i, 3] - y
            miss[i], reach = dy * ax - dx * ay, (dx * ax + dy * ay) / max(length, 0.03)
            nearness[i], weight = reach * w, 1 / np.sqrt(1 + (miss[i] / scale) ** 2)
            a, b, c = -ay * weight, ax * weight, (ay * x - ax * y) * weight  # the epipolar line
            # That line against each of GENERATORS times (x, y, 1), and against the heading.
            rows[0, i], rows[1, i], rows[2, i] = b - c * y, a - c * x, a * y - b * x
            rows[3, i], rows[4, i], rows[5, i] = b + c * y, a + c * x, a * y + b * x
            rows[6, i], rows[7, i], rows[11, i] = a * x, b * y, weight * miss[i]
            rows[8, i], rows[9, i], rows[10, i] = a * reach, b * reach, c * reach
        if step == rounds:
            break
        for j in range(11):
            for k in range(j, 12):
                total = 0.0
                for i in range(count):
                    total += rows[j, i] * rows[k, i]
                system[j, k] = total
                if k < 11:
                    system[k, j] = total
        # The heading stays put in the first round, while the turn catches up with it.
        damping = 1e-3 * (system[8, 8] + system[9, 9] + system[10, 10]) + 1e-12 if step else 1e6
        for j in range(11):
            system[j, j] += stiffness[j] if j < 8 else damping
        for j, departure in enumerate(_departures(turn)):
            system[3 + j, 11] -= stiffness[3 + j] * departure
        solve(system)
        turn = apply_step(turn, GENERATORS, system)
        for j in range(3):
            heading[j] += system[8 + j, 11]
        heading /= np.sqrt(heading[0] ** 2 + heading[1] ** 2 + heading[2] ** 2)
    cost = ahead = behind = 0.0
    for i in range(count):
        misfit = miss[i] ** 2 / (miss[i] ** 2 + tolerance**2)
        cost += misfit
        ahead += (1 - misfit) * (nearness[i] > tolerance)
        behind += (1 - misfit) * (nearness[i] < -tolerance)
    for j, departure in enumerate(_departures(turn)):
        cost += stiffness[3 + j] * (departure / tolerance) ** 2
    return cost + BEHIND_COST * min(ahead, behind), turn, heading, miss, nearness


@kernel
def _departures(turn: np.ndarray) -> tuple[float, float, float, float, float]:
    """How far a matrix is from a rotation, along each of the last five generators."""
    square = np.zeros((3, 3))
    for a in range(3):
        for b in range(3):
            for c in range(3):
                square[a, b] += turn[a, c] * turn[b, c] / 2
    depth = square[2, 2]
    return square[1, 2], square[0, 2], square[0, 1], square[0, 0] - depth, square[1, 1] - depth
