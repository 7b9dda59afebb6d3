"""Whether one camera's poses have the right up.

Its planes come from parallax and are often false. But only true ones keep their direction in the
fixed frame from one keyframe to the next.
"""

from __future__ import annotations

import math
from collections import deque

import numpy as np

from fixseg_ros.geometry.pose import inverse, length_of
from fixseg_ros.geometry.surfaces.gravity import LEVEL, loaded_planes, rivals_of
from fixseg_ros.geometry.surfaces.grid import Grid

KEYFRAMES = 30  # that are remembered
RECURRING = 5  # of those, that must show objects on planes of one direction
SAME = math.cos(math.radians(7))
APART = 0.12  # metres of travel between two, since views from one place share their errors
LEANING = math.sin(math.radians(40))
LEAD = 2  # the factor by which another direction must outnumber the given one


class UpChecker:
    """Pools the planes that objects touch."""

    def __init__(self) -> None:
        self._pose: np.ndarray | None = None
        self._level: deque[bool] = deque(maxlen=KEYFRAMES)
        self._rivals: deque[np.ndarray] = deque(maxlen=KEYFRAMES)

    def check(self, grid: Grid, labels: np.ndarray, pose: np.ndarray) -> bool | None:
        """Take in a keyframe. Gives whether up is right, or None if that is not yet known."""
        if self._pose is not None and length_of(inverse(self._pose) @ pose) < APART:
            return None
        self._pose = pose
        normals, loads = loaded_planes(grid, labels)
        if not len(normals := normals[loads > 0]):
            return None
        self._level.append(bool((normals @ pose[2, :3] > LEVEL).any()))
        # A false plane is most often a wall that leans.
        rival = rivals_of(pose[2, :3], normals, LEANING)
        self._rivals.append(normals[rival] @ pose[:3, :3].T)
        rivals = np.concatenate(self._rivals)
        support = sum((rivals @ each.T > SAME).any(axis=1) for each in self._rivals)
        level, other = sum(self._level), np.max(support, initial=0)
        if other >= max(RECURRING, LEAD * level):
            return False
        return True if level >= max(RECURRING, other) else None
