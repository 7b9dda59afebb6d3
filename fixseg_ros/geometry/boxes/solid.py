"""An object's points in one view, and the upright box around them."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fixseg_ros.geometry.boxes.box import MIN_SIDE, UprightBox
from fixseg_ros.geometry.boxes.quantiles import span
from fixseg_ros.runtime.kernel import kernel

ANGLES = 45  # tried in a quarter turn
ANGLE_STEP = math.pi / 2 / ANGLES
SIDE_WEIGHT = 4.0  # the weight of the points' distance from the sides, against the footprint's size
OUTLIERS = 0.01  # the share of points that may lie beyond each side
OVERREACH = 1.2  # noises by which the outermost points lie beyond a side
MIN_UNSEEN = 0.07  # of a side
# A thing is taken for round by how little its turn matters, as the worst cost over the best, and by
# how nearly it is as deep as it is wide. Each goes from not at all to fully between these.
INDIFFERENT, AS_DEEP = (1.2, 1.35), (0.55, 0.7)
RESOLVED = (6.0, 11.0)  # ... and by its width in noises, since noise rounds a small thing's corners


@dataclass(frozen=True, eq=False)
class Solid:
    """Points in the local frame, which has z up.

    Attributes:
        seen: (n, 3) float32.
        hidden: (m, 3) float32: its far side, as inferred.
        spacing: Points lie this far apart, so the outermost fall a little short of each side.
        noise: (3,) the spread of the points, which is along the camera's ray.
        heights: Of its lowest and its highest point.
        costs: (ANGLES,) how badly a rectangle at each turn fits the points that are seen.
        bottom: The height of what it rests on; its own lowest if that is nothing.
    """

    seen: np.ndarray
    hidden: np.ndarray
    spacing: float
    noise: np.ndarray
    heights: tuple[float, float]
    costs: np.ndarray
    bottom: float

    @classmethod
    def of(cls, seen: np.ndarray, hidden: np.ndarray, spacing: float, noise: np.ndarray) -> Solid:
        """One that rests on nothing."""
        heights = _extent(seen, (0.0, 0.0, 1.0), noise)
        costs = _angle_costs(seen[:: 1 + len(seen) // 200, :2].copy())
        return cls(seen, hidden, spacing, noise, heights, costs, heights[0])

    @property
    def measured(self) -> bool:
        """False if it had no depth, so that its points are a guess from its outline."""
        return self.spacing > 0

    @cached_property
    def box(self) -> UprightBox:
        """At the turn that this view alone favours."""
        return self.box_at(ANGLE_STEP * int(self.costs.argmin()))

    def box_at(self, yaw: float) -> UprightBox:
        """The box at this turn that holds all the points."""
        cos, sin = math.cos(yaw), math.sin(yaw)
        (u, length), (v, width) = self._side((cos, sin, 0.0)), self._side((-sin, cos, 0.0))
        height = max(self.heights[1] - self.bottom, MIN_SIDE)
        footprint = np.array([u * cos - v * sin, u * sin + v * cos, length, width])
        share, circle = self._circle
        x, y, length, width = footprint + share * (circle - footprint)
        centre = np.array([x, y, self.bottom + height / 2])
        return UprightBox(centre, np.array([length, width, height]), yaw)

    @cached_property
    def _circle(self) -> tuple[float, np.ndarray]:
        """How sure it is to be round, and then its footprint (x, y, length, width).

        A round thing curves out of sight, so its depth is known less well than its width.
        """
        level = math.hypot(*self.noise[:2].tolist())
        share = float(np.interp(self.costs.max() / (self.costs.min() + 1e-9), INDIFFERENT, (1, 0)))
        if not (level and share):
            return 0.0, np.zeros(4)
        x, y = (self.noise[:2] / level).tolist()
        (along, depth), (across, width) = self._side((x, y, 0.0)), self._side((-y, x, 0.0))
        share *= float(np.interp(depth / width, AS_DEEP, (0, 1))) * (depth < width)
        share *= float(np.interp(width / level, RESOLVED, (0, 1)))
        along += (width - depth) / 2
        return share, np.array([along * x - across * y, along * y + across * x, width, width])

    def _side(self, direction: tuple[float, float, float]) -> tuple[float, float]:
        """The middle and the length along a level direction."""
        low, high = _extent(self.seen, direction, self.noise)
        if len(self.hidden):
            hidden_low, hidden_high = span(self.hidden, direction, int(OUTLIERS * len(self.hidden)))
            # A side that is seen to about its end is known better than by the half turn.
            doubt = MIN_UNSEEN * (high - low) + OVERREACH * abs(float(self.noise @ direction))
            low = hidden_low if hidden_low < low - doubt else low
            high = hidden_high if hidden_high > high + doubt else high
        return (low + high) / 2, max(high - low + self.spacing / 2, MIN_SIDE)


def _extent(
    points: np.ndarray, direction: tuple[float, float, float], noise: np.ndarray
) -> tuple[float, float]:
    low, high = span(points, direction, int(OUTLIERS * len(points)))
    overreach = min(OVERREACH * abs(float(noise @ direction)), (high - low) / 4)
    return low + overreach, high - overreach


@kernel
def _angle_costs(points: np.ndarray) -> np.ndarray:
    """Low at turns at which a rectangle around (n, 2) points is small, and runs along them.

    Least area alone cannot tell two faces of a box from the diagonal across them.
    """
    costs = np.empty(ANGLES)
    for step in range(ANGLES):
        cos, sin = math.cos(ANGLE_STEP * step), math.sin(ANGLE_STEP * step)
        left, right, front, back = np.inf, -np.inf, np.inf, -np.inf
        for i in range(len(points)):
            u, v = points[i, 0] * cos + points[i, 1] * sin, points[i, 1] * cos - points[i, 0] * sin
            left, right, front, back = min(left, u), max(right, u), min(front, v), max(back, v)
        gaps = 0.0
        for i in range(len(points)):
            u, v = points[i, 0] * cos + points[i, 1] * sin, points[i, 1] * cos - points[i, 0] * sin
            gaps += min(u - left, right - u, v - front, back - v)
        costs[step] = math.sqrt((right - left) * (back - front)) + SIDE_WEIGHT * gaps / len(points)
    return costs
