"""An object's oriented box."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from fixseg_ros.geometry.boxes.inferred_points import far_side, shape_from_outline
from fixseg_ros.geometry.boxes.measured_points import surface_points
from fixseg_ros.geometry.boxes.quantiles import span
from fixseg_ros.geometry.boxes.silhouette import silhouettes
from fixseg_ros.geometry.measurement import Geometry
from fixseg_ros.geometry.pose import apply
from fixseg_ros.runtime.kernel import kernel

ANGLES = 45  # tried in a quarter turn
SIDE_WEIGHT = 4.0  # the weight of the points' distance from the sides, against the footprint's size
OUTLIERS = 0.01  # the share of points that may lie beyond each side
MIN_UNSEEN = 0.07  # of a side
MIN_SIDE = 0.002  # metres: a sheet of paper still gets a box that can be drawn
STACK_GAP = 0.015  # metres that a stacked thing may seem to sink into its support


@dataclass(frozen=True)
class Box:
    """A box in the camera's optical frame, in metres.

    Attributes:
        centre: (x, y, z).
        size: Along the box's own x (the longer level side), y (the shorter) and z (up).
        orientation: The quaternion (x, y, z, w) that turns the box's axes into the camera's.
    """

    centre: tuple[float, float, float]
    size: tuple[float, float, float]
    orientation: tuple[float, float, float, float]

    def transformed(self, pose: np.ndarray) -> Box:
        """The same box in another frame, given the 4x4 transform into that."""
        turned = Rotation.from_matrix(pose[:3, :3]) * Rotation.from_quat(self.orientation)
        centre = apply(pose, np.array(self.centre))
        return Box(tuple(centre.tolist()), self.size, tuple(turned.as_quat().tolist()))


@dataclass(frozen=True, eq=False)
class _Block:
    """A box in the plane's level frame: its centre and sides, turned by `angle`, and heights."""

    centre: tuple[float, float]
    sides: tuple[float, float]
    angle: float
    lowest: float
    top: float


def fit_boxes(labels: np.ndarray, geometry: Geometry) -> dict[int, Box]:
    """Fit an upright box to each id of (height, width) labels, in the units of the geometry.

    A box reaches down to the plane, or to the top of the box that its object is stacked on. An id
    is left out if it is too small, lies beneath the plane, or has neither depth nor a foot on the
    plane.
    """
    plane = geometry.plane
    if plane is None:
        return {}
    blocks = {}
    for number, silhouette in silhouettes(labels, geometry, plane):
        points = surface_points(silhouette)
        if points is not None:
            spacing = silhouette.pitch * math.dist(points[0], (0, 0, silhouette.camera_height))
            blocks[number] = _enclose(points, far_side(points, silhouette), spacing)
        elif (points := shape_from_outline(silhouette, plane)) is not None:
            points = points.astype(np.float32, order='C')
            blocks[number] = _enclose(points, points[:0], 0.0)
    if not blocks:
        return {}
    axes = plane.axes
    level = Rotation.from_rotvec(cv2.Rodrigues(axes.T)[0].ravel()).as_quat().tolist()
    return {
        number: _place(block, _bottom(block, blocks.values()), axes, level, plane.distance)
        for number, block in blocks.items()
    }


def _enclose(seen: np.ndarray, hidden: np.ndarray, spacing: float) -> _Block:
    """The block around (n, 3) points: turned to hug those seen, and sized to hold all.

    Points lie `spacing` apart, so the outermost fall a little short of each side.
    """
    angle = _best_angle(seen[:: 1 + len(seen) // 200, :2].copy())
    cos, sin = math.cos(angle), math.sin(angle)
    u, length = _side(seen, hidden, (cos, sin, 0.0), spacing)
    v, width = _side(seen, hidden, (-sin, cos, 0.0), spacing)
    if width > length:
        length, width, angle = width, length, angle - math.pi / 2
    lowest, top = span(seen, (0.0, 0.0, 1.0), int(OUTLIERS * len(seen)))
    centre = u * cos - v * sin, u * sin + v * cos
    return _Block(centre, (length, width), angle, lowest, max(top, MIN_SIDE))


def _side(
    seen: np.ndarray, hidden: np.ndarray, direction: tuple[float, float, float], spacing: float
) -> tuple[float, float]:
    """The middle and the length of the block along a level direction."""
    low, high = span(seen, direction, int(OUTLIERS * len(seen)))
    if len(hidden):
        hidden_low, hidden_high = span(hidden, direction, int(OUTLIERS * len(hidden)))
        # A side that is seen to about its end is known better than by the half turn.
        doubt = MIN_UNSEEN * (high - low)
        low = hidden_low if hidden_low < low - doubt else low
        high = hidden_high if hidden_high > high + doubt else high
    return (low + high) / 2, max(high - low + spacing / 2, MIN_SIDE)


@kernel
def _best_angle(points: np.ndarray) -> float:
    """The turn at which a rectangle around (n, 2) points is small, and its sides run along them.

    Least area alone cannot tell two faces of a box from the diagonal across them.
    """
    best, least = 0.0, np.inf
    for step in range(ANGLES):
        angle = math.pi / 2 * step / ANGLES
        cos, sin = math.cos(angle), math.sin(angle)
        left, right, front, back = np.inf, -np.inf, np.inf, -np.inf
        for i in range(len(points)):
            u, v = points[i, 0] * cos + points[i, 1] * sin, points[i, 1] * cos - points[i, 0] * sin
            left, right, front, back = min(left, u), max(right, u), min(front, v), max(back, v)
        gaps = 0.0
        for i in range(len(points)):
            u, v = points[i, 0] * cos + points[i, 1] * sin, points[i, 1] * cos - points[i, 0] * sin
            gaps += min(u - left, right - u, v - front, back - v)
        cost = math.sqrt((right - left) * (back - front)) + SIDE_WEIGHT * gaps / len(points)
        if cost < least:
            best, least = angle, cost
    return best


def _bottom(block: _Block, others: Iterable[_Block]) -> float:
    """Where the block rests: on the highest other block beneath its centre, or else at 0."""
    bottom = 0.0
    for other in others:
        lower = other.lowest < block.lowest - MIN_SIDE and other.top < block.top - MIN_SIDE
        if lower and other.top < block.lowest + STACK_GAP:
            x, y = block.centre[0] - other.centre[0], block.centre[1] - other.centre[1]
            cos, sin = math.cos(other.angle), math.sin(other.angle)
            along, across = abs(x * cos + y * sin), abs(y * cos - x * sin)
            leeway = block.sides[1] / 2  # the support's own far side is hidden by its load
            if 2 * along < other.sides[0] + leeway and 2 * across < other.sides[1] + leeway:
                bottom = max(bottom, other.top, block.lowest - STACK_GAP)
    return bottom


def _place(
    block: _Block, bottom: float, axes: np.ndarray, level: list[float], camera_height: float
) -> Box:
    """From the level frame, given as `axes` and as the quaternion `level`, to the camera's."""
    centre = np.array([*block.centre, (bottom + block.top) / 2 - camera_height]) @ axes
    x, y, z, w = level
    cos, sin = math.cos(block.angle / 2), math.sin(block.angle / 2)
    turned = x * cos + y * sin, y * cos - x * sin, z * cos + w * sin, w * cos - z * sin
    size = *block.sides, block.top - bottom
    return Box(tuple(centre.tolist()), size, turned)
