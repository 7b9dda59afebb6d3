"""A frame's poses over time."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Sequence

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from fixseg_ros.errors import InputError
from fixseg_ros.geometry.pose import quaternion_of, rigid

MAX_GAP = 1.0  # seconds between two poses: over more, a robot's path is no straight line
SLACK = 0.02  # seconds for which a first or last pose may be held: 1 cm at a robot's pace
LOST = (math.nan,) * 7  # stands for the pose at a time when it was not known
_STILL = 0.01  # metres, and radians
_UNIT = 0.05  # by which a quaternion that was printed with few digits may miss length 1


class MissingPose(InputError):
    """There is no pose at this time."""


class Trajectory:
    """Poses as (x, y, z, qx, qy, qz, qw), in the order of their stamps in seconds."""

    def __init__(self) -> None:
        self.stamps: list[float] = []
        self.poses: list[Sequence[float]] = []

    def add(self, stamp: float, pose: Sequence[float]) -> None:
        """Put a pose in its place. It replaces one with the same stamp."""
        place = bisect_left(self.stamps, stamp)
        end = place + (self.stamps[place : place + 1] == [stamp])
        self.stamps[place:end], self.poses[place:end] = [stamp], [pose]

    def trim(self, seconds: float, count: int) -> None:
        """Keep only the newest `seconds`, and at most `count` poses."""
        old = max(bisect_left(self.stamps, self.stamps[-1] - seconds) - 1, len(self.stamps) - count)
        del self.stamps[: max(old, 0)], self.poses[: max(old, 0)]

    def at(self, stamp: float, slack: float = 0.0, max_gap: float = MAX_GAP) -> np.ndarray:
        """The 4x4 pose, interpolated. Where that cannot be, one within `slack` seconds will do."""
        stamps, after = self.stamps, bisect_left(self.stamps, stamp)
        exact = stamps[after : after + 1] == [stamp]
        beside = [after] if exact else range(max(after - 1, 0), min(after + 1, len(stamps)))
        around = [place for place in beside if is_pose(self.poses[place])]
        if not around:
            raise MissingPose('is lost there')
        if len(around) == 2:
            gap = stamps[after] - stamps[after - 1]
            start, end = (to_matrix(self.poses[place]) for place in around)
            turn = cv2.Rodrigues(start[:3, :3].T @ end[:3, :3])[0].ravel()
            shift = end[:3, 3] - start[:3, 3]
            if gap <= max_gap or max(math.hypot(*turn), math.hypot(*shift)) < _STILL:
                share = (stamp - stamps[after - 1]) / gap
                turned = start[:3, :3] @ cv2.Rodrigues(share * turn)[0]
                return rigid(turned, start[:3, 3] + share * shift)
        nearest = min(around, key=lambda place: abs(stamps[place] - stamp))
        if abs(stamps[nearest] - stamp) <= slack:
            return to_matrix(self.poses[nearest])
        if len(around) == 2:
            raise MissingPose(f'has a gap of {gap:.1f} s there')
        edge = 'ends {:.3f} s earlier' if after else 'starts {:.3f} s later'
        raise MissingPose(edge.format(abs(stamps[nearest] - stamp)))


def is_pose(numbers: Sequence[float]) -> bool:
    """Whether (x, y, z, qx, qy, qz, qw) is finite, with a quaternion of length 1."""
    return math.isfinite(sum(numbers)) and abs(math.hypot(*numbers[3:]) - 1) <= _UNIT


def to_matrix(pose: Sequence[float]) -> np.ndarray:
    """(x, y, z, qx, qy, qz, qw) as a 4x4 matrix."""
    return rigid(Rotation.from_quat(pose[3:]).as_matrix(), np.array(pose[:3]))


def to_numbers(pose: np.ndarray) -> list[float]:
    """A 4x4 matrix as (x, y, z, qx, qy, qz, qw)."""
    return [*pose[:3, 3].tolist(), *quaternion_of(pose)]
