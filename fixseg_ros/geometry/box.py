"""An object's oriented box."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from fixseg_ros.geometry.measurement import Geometry
from fixseg_ros.geometry.solid import far_side, shape_from_outline, silhouettes, surface_points

ANGLES = 45  # tried in a quarter turn
HUG = 4.0  # the weight of the points' distance from the sides, against the footprint's size
STRAYS = 0.01  # the share of points that may lie beyond each side
MIN_SIDE = 0.002  # metres: a sheet of paper still gets a box that can be drawn
STACK_GAP = 0.015  # metres that a stacked thing may seem to sink into its support

_HALF_TURN = np.arange(2 * ANGLES) * math.pi / 2 / ANGLES
_TURNS = np.stack([np.cos(_HALF_TURN), np.sin(_HALF_TURN)], axis=1).astype(np.float32)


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


@dataclass(frozen=True, eq=False)
class _Block:
    """A box in the plane's level frame: (2,) centre and sides, turned by `angle`, and heights."""

    centre: np.ndarray
    sides: np.ndarray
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
    axes = plane.axes
    blocks = {}
    for number, silhouette in silhouettes(labels, geometry, plane):
        points = surface_points(silhouette)
        if points is not None:
            blocks[number] = _enclose(points, far_side(points, silhouette))
        elif (points := shape_from_outline(silhouette, plane)) is not None:
            blocks[number] = _enclose(points, points[:0])
    return {
        number: _place(block, _bottom(block, blocks.values()), axes, plane.distance)
        for number, block in blocks.items()
    }


def _enclose(seen: np.ndarray, hidden: np.ndarray) -> _Block:
    """The block around (n, 3) points: turned to hug those seen, and sized to hold all."""
    level = seen[:: 1 + len(seen) // 200, :2].astype(np.float32)
    turned = _TURNS @ level.T
    low, high = turned.min(axis=1), turned.max(axis=1)
    gap = np.minimum(turned - low[:, None], high[:, None] - turned)
    # Least area alone cannot tell two faces of a box from the diagonal across them.
    gap = np.minimum(gap[:ANGLES], gap[ANGLES:]).mean(axis=1)
    extent = high - low + 1e-6
    best = int(np.argmin(np.sqrt(extent[:ANGLES] * extent[ANGLES:]) + HUG * gap))
    turn = _TURNS[[best, best + ANGLES]]
    low, high = _span(turn @ seen[:, :2].T)
    if len(hidden):
        hidden_low, hidden_high = _span(turn @ hidden[:, :2].T)
        low, high = np.minimum(low, hidden_low), np.maximum(high, hidden_high)
    sides, angle = np.maximum(high - low, MIN_SIDE), math.pi / 2 * best / ANGLES
    if sides[1] > sides[0]:
        sides, angle = sides[::-1], angle - math.pi / 2
    lowest, top = _span(seen[:, 2])
    return _Block((low + high) / 2 @ turn, sides, angle, float(lowest), max(float(top), MIN_SIDE))


def _span(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The least and greatest along the last axis, but for a few strays at each end."""
    ordered = np.sort(values)
    strays = int(STRAYS * values.shape[-1])
    return ordered[..., strays], ordered[..., -1 - strays]


def _bottom(block: _Block, others: Iterable[_Block]) -> float:
    """The top of the highest block that lies just beneath this one's centre, or else 0."""
    bottom = 0.0
    for other in others:
        meets = abs(block.lowest - other.top) < STACK_GAP or other.top < block.lowest
        if meets and other.lowest < block.lowest - MIN_SIDE and other.top < block.top - MIN_SIDE:
            x, y = block.centre - other.centre
            cos, sin = math.cos(other.angle), math.sin(other.angle)
            along, across = abs(x * cos + y * sin), abs(y * cos - x * sin)
            if 2 * along < other.sides[0] and 2 * across < other.sides[1]:
                bottom = max(bottom, other.top)
    return bottom


def _place(block: _Block, bottom: float, axes: np.ndarray, camera_height: float) -> Box:
    """From the level frame, whose origin is beneath the camera, to the camera's."""
    x, y, z = (np.array([*block.centre, (bottom + block.top) / 2 - camera_height]) @ axes).tolist()
    cos, sin = math.cos(block.angle), math.sin(block.angle)
    turn = axes.T @ np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])
    qx, qy, qz, qw = Rotation.from_matrix(turn).as_quat().tolist()
    size = float(block.sides[0]), float(block.sides[1]), block.top - bottom
    return Box((x, y, z), size, (qx, qy, qz, qw))
