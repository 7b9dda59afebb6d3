"""Oriented boxes."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from fixseg_ros.geometry.pose import apply, quaternion_of, yaw_of

MIN_SIDE = 0.002  # metres: a sheet of paper still gets a box that can be drawn

_CORNERS = np.indices((2, 2, 2)).reshape(3, -1).T - 0.5


@dataclass(frozen=True)
class Box:
    """A box in metres: in the camera's optical frame, or for the map in the fixed frame.

    Attributes:
        centre: (x, y, z).
        size: Along the box's own x (the longer level side), y (the shorter) and z (up).
        orientation: The quaternion (x, y, z, w) that turns the box's axes into the frame's.
    """

    centre: tuple[float, float, float]
    size: tuple[float, float, float]
    orientation: tuple[float, float, float, float]

    def transformed(self, pose: np.ndarray) -> Box:
        """The same box in another frame, given the 4x4 transform into that."""
        return transform_boxes([self], pose)[0]


def transform_boxes(boxes: list[Box], pose: np.ndarray) -> list[Box]:
    """`Box.transformed` for many at the cost of one."""
    if not boxes:
        return []
    turns = Rotation.from_quat(quaternion_of(pose)) * Rotation.from_quat(
        [b.orientation for b in boxes]
    )
    centres = apply(pose, np.array([box.centre for box in boxes])).tolist()
    moved = zip(boxes, centres, turns.as_quat().tolist(), strict=True)
    return [Box(tuple(centre), box.size, tuple(turn)) for box, centre, turn in moved]


@dataclass(frozen=True, eq=False)
class UprightBox:
    """A box in a frame with z up: its (3,) centre and size, and the radians by which it is turned.

    Either level side may be the longer.
    """

    centre: np.ndarray
    size: np.ndarray
    yaw: float

    @property
    def bottom(self) -> float:
        """The height of its base."""
        return float(self.centre[2] - self.size[2] / 2)

    @property
    def top(self) -> float:
        """The height of its top."""
        return float(self.centre[2] + self.size[2] / 2)

    @property
    def radius(self) -> float:
        """That of a ball of about its size."""
        return math.hypot(*self.size.tolist()) / math.sqrt(12)

    @property
    def axes(self) -> np.ndarray:
        """Its own x, y and z, as (3, 3) rows."""
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        return np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])

    def corners(self, share: float = 1.0) -> np.ndarray:
        """(8, 3), of the box shrunk to this share."""
        return self.centre + (_CORNERS * self.size * share) @ self.axes

    def moved(self, move: np.ndarray) -> UprightBox:
        """After a transform that turns only about z."""
        return UprightBox(apply(move, self.centre), self.size, self.yaw + yaw_of(move))

    def outside(self, point: np.ndarray) -> np.ndarray:
        """(3,) how far a point lies beyond it along each of its axes; negative within."""
        return np.abs(self.axes @ (point - self.centre)) - self.size / 2


def to_boxes(upright: Mapping[int, UprightBox], pose: np.ndarray) -> dict[int, Box]:
    """The boxes in another frame, given the 4x4 transform into that."""
    if not upright:
        return {}
    x, y, z, w = quaternion_of(pose)
    centres = apply(pose, np.array([box.centre for box in upright.values()])).tolist()
    boxes = {}
    for (number, box), centre in zip(upright.items(), centres, strict=True):
        (length, width, height), yaw = box.size.tolist(), box.yaw
        if width > length:
            length, width, yaw = width, length, yaw - math.pi / 2
        cos, sin = math.cos(yaw / 2), math.sin(yaw / 2)
        turned = x * cos + y * sin, y * cos - x * sin, z * cos + w * sin, w * cos - z * sin
        boxes[number] = Box(tuple(centre), (length, width, height), turned)
    return boxes
