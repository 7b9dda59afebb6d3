"""The camera's motion between two views, from matched rays.

A point of nearness n on the ray x is seen from the other view along  H x + n t.  H is a rotation
when the focal length is right. It is left a little freedom, which absorbs a guessed focal length
and a rolling shutter. Only the direction of t can be known, so n includes the baseline's length.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from fixseg_ros.geometry.corners import transform
from fixseg_ros.kernel import kernel

FEWEST_MATCHES = 12
TOLERANCE = 0.25  # px: a match this far off its epipolar line counts half
DIRECTIONS = 48  # tried over the half sphere
REFINED = 4  # the best of them, each polished
# The spread of H's departures from a rotation, as shares of the rotation: the two that a wrong
# focal length causes, then the three of a rolling shutter.
SLACK = np.array([0.3, 0.3, 0.03, 0.03, 0.03])
NEIGHBOURS = 5
UNMODELLED = (
    0.012  # of the flow: what a turn may leave unexplained when the focal length is a guess
)
BEHIND_COST = 0.6  # for each match that a motion puts behind the camera, against 1 for a mismatch

_GENERATORS = np.zeros((8, 3, 3))
for _index, (_row, _column, _mirror) in enumerate(
    [(1, 2, -1), (0, 2, -1), (0, 1, -1), (1, 2, 1), (0, 2, 1), (0, 1, 1), (0, 0, 1), (1, 1, 1)]
):
    _GENERATORS[_index, _row, _column], _GENERATORS[_index, _column, _row] = 1, _mirror


@dataclass(frozen=True, eq=False)
class Egomotion:
    """A motion from the newest view to an earlier one.

    Attributes:
        turn: H, 3x3.
        heading: t, a unit vector.
        rays: (n, 3) the newest view's rays that agree with the motion.
        nearness: (n,) theirs.
        parallax: How far, in pixels, they stray from any pure turn, beyond doubt.
        pixels: The shift in pixels for a unit of nearness.
        plane: The nearness coefficients of the plane that holds most of them.
    """

    turn: np.ndarray
    heading: np.ndarray
    rays: np.ndarray
    nearness: np.ndarray
    parallax: float
    pixels: float
    plane: np.ndarray

    @property
    def relief(self) -> np.ndarray:
        """(n,) each ray's shift against the plane, in pixels. Positive is in front of it."""
        return self.pixels * (self.nearness - self.rays @ self.plane)


def find_egomotion(newest: np.ndarray, earlier: np.ndarray, focal: float) -> Egomotion | None:
    """Fit a motion to (n, 2) matched rays. None if too few agree on one."""
    if len(newest) < FEWEST_MATCHES:
        return None
    turning, stray = _turn_only(newest, earlier, focal)
    angle = float(np.median(np.linalg.norm(earlier - newest, axis=1))) + 1 / focal
    stiffness = np.concatenate([np.full(3, 1e-3), (TOLERANCE / focal / (SLACK * angle)) ** 2])
    start = _nearest_rotation(turning)
    tolerance = TOLERANCE / focal
    few = slice(None, None, 1 + len(newest) // 120)
    some, others = np.ascontiguousarray(newest[few]), np.ascontiguousarray(earlier[few])
    coarse = [
        _fit(some, others, start, heading, stiffness, 2 * tolerance, 4, _GENERATORS)
        for heading in _half_sphere(DIRECTIONS)
    ]
    fits = [
        _fit(newest, earlier, turn, heading, stiffness, tolerance, 8, _GENERATORS)
        for _, turn, heading, _, _ in _distinct(coarse)
    ]
    _, turn, heading, miss, nearness = min(fits, key=lambda fit: fit[0])
    agree = np.abs(miss) < 3 * tolerance
    if agree.sum() < max(FEWEST_MATCHES, len(newest) / 3):
        return None
    rays = np.column_stack([newest, np.ones(len(newest))])[agree]
    sign = _sense(rays, nearness[agree], angle)
    parallax = _coherent(newest[agree], stray[agree]) - UNMODELLED * angle * focal
    heading, nearness = sign * heading, sign * nearness[agree]
    pixels = focal * float(np.linalg.norm(heading[:2] - rays[:, :2] * heading[2], axis=1).mean())
    plane = _dominant_plane(rays, nearness, TOLERANCE / pixels)
    return Egomotion(turn, heading, rays, nearness, float(parallax), pixels, plane)


def _coherent(rays: np.ndarray, stray: np.ndarray) -> float:
    """The largest (n, 2) stray that neighbouring corners share, less what noise would give."""
    neighbours = KDTree(rays).query(rays, NEIGHBOURS)[1]
    shared = np.median(stray[neighbours], axis=1)
    noise = np.median(np.linalg.norm(stray - shared, axis=1))
    return float(np.sort(np.linalg.norm(shared, axis=1))[-NEIGHBOURS] - 2 * noise)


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


def _turn_only(
    newest: np.ndarray, earlier: np.ndarray, focal: float
) -> tuple[np.ndarray, np.ndarray]:
    """The best rotation at any focal length, and each match's (n, 2) stray from it in pixels."""
    turn = np.eye(3)
    weights = np.ones(len(newest))
    for _ in range(6):
        moved = transform(newest, turn)
        flows = np.column_stack([moved, np.ones(len(moved))]) @ _GENERATORS[:5].transpose(0, 2, 1)
        basis = (flows[..., :2] - flows[..., 2:] * moved) * weights[:, None]
        rows = basis.reshape(5, -1)
        wanted = ((earlier - moved) * weights[:, None]).ravel()
        change = np.linalg.solve(rows @ rows.T + 1e-6 * np.eye(5), rows @ wanted)
        turn = (np.eye(3) + np.tensordot(change, _GENERATORS[:5], 1)) @ turn
        stray = focal * (earlier - transform(newest, turn))
        size = np.hypot(*stray.T)
        weights = 1 / np.sqrt(1 + (size / (size.mean() / 2 + TOLERANCE)) ** 2)
    return turn, stray


def _sense(rays: np.ndarray, nearness: np.ndarray, angle: float) -> float:
    """+1, or -1 if the heading points backwards.

    Nearness is positive, but a guessed focal length offsets it by up to the turn. The view's
    bottom is also nearer than its top, which no offset changes.
    """
    low, middle, high = np.percentile(nearness, [5, 50, 95])
    slope = np.linalg.lstsq(rays, np.clip(nearness, low, high), rcond=None)[0][1]
    downwards = slope * rays[:, 1].std() / (high - low + 1e-9)  # 0.3 for a bare tilted plane
    in_front = middle / (abs(middle) + angle / 2)
    return 1.0 if in_front + 5 * downwards >= 0 else -1.0


@kernel
def _fit(
    newest: np.ndarray,
    earlier: np.ndarray,
    turn: np.ndarray,
    heading: np.ndarray,
    stiffness: np.ndarray,
    tolerance: float,
    rounds: int,
    generators: np.ndarray,
) -> tuple[float, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Gauss-Newton on the distances to the epipolar lines, with Cauchy weights.

    Returns the cost, H, t, and each match's distance from its line and its nearness.
    """
    count = len(newest)
    turn, heading = turn.copy(), heading.copy()
    miss, nearness, row = np.zeros(count), np.zeros(count), np.empty(11)
    for step in range(rounds + 1):
        scale = tolerance * max(1.0, 16 / 3**step)
        system = np.zeros((11, 12))
        for i in range(count):
            w = turn[2, 0] * newest[i, 0] + turn[2, 1] * newest[i, 1] + turn[2, 2]
            x = (turn[0, 0] * newest[i, 0] + turn[0, 1] * newest[i, 1] + turn[0, 2]) / w
            y = (turn[1, 0] * newest[i, 0] + turn[1, 1] * newest[i, 1] + turn[1, 2]) / w
            ax, ay = (
                heading[0] - earlier[i, 0] * heading[2],
                heading[1] - earlier[i, 1] * heading[2],
            )
            length = np.sqrt(ax * ax + ay * ay) + 1e-9
            ax, ay = ax / length, ay / length
            dx, dy = earlier[i, 0] - x, earlier[i, 1] - y
            miss[i] = dy * ax - dx * ay
            reach = (dx * ax + dy * ay) / max(length, 0.03)
            nearness[i] = reach * w
            line = (-ay, ax, ay * x - ax * y)
            for k in range(8):
                row[k] = 0.0
                for j in range(3):
                    g = generators[k, j]
                    row[k] += line[j] * (g[0] * x + g[1] * y + g[2])
            for j in range(3):
                row[8 + j] = line[j] * reach
            weight = 1 / (1 + (miss[i] / scale) ** 2)
            for j in range(11):
                for k in range(11):
                    system[j, k] += weight * row[j] * row[k]
                system[j, 11] += weight * row[j] * miss[i]
        if step == rounds:
            break
        # The heading stays put in the first round, while the turn catches up with it.
        damping = 1e-3 * (system[8, 8] + system[9, 9] + system[10, 10]) + 1e-12 if step else 1e6
        for j in range(11):
            system[j, j] += stiffness[j] if j < 8 else damping
        for j, departure in enumerate(_departures(turn)):
            system[3 + j, 11] -= stiffness[3 + j] * departure
        _solve(system)
        before = turn.copy()
        for k in range(8):
            for a in range(3):
                for b in range(3):
                    for c in range(3):
                        turn[a, c] += system[k, 11] * generators[k, a, b] * before[b, c]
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


@kernel
def _solve(system: np.ndarray) -> None:
    """Reduce a positive definite system [A | b] in place, leaving the solution in its last column.

    numba's own solver goes through LAPACK, whose call costs more than the whole fit.
    """
    for pivot in range(len(system)):
        for column in range(len(system), pivot - 1, -1):
            system[pivot, column] /= system[pivot, pivot]
        for other in range(len(system)):
            if other != pivot:
                for column in range(len(system), pivot - 1, -1):
                    system[other, column] -= system[other, pivot] * system[pivot, column]
