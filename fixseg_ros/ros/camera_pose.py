"""Where the camera was at an image's stamp, and what the log and the diagnostics say of that."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from fixseg_ros.io.messages.header import NANOSECONDS
from fixseg_ros.io.messages.message import Message
from fixseg_ros.io.trajectory import SLACK
from fixseg_ros.io.transforms import FIXED_FRAME, ROBOT_FRAME, Placement, TransformTree
from fixseg_ros.ros.health import Health
from fixseg_ros.ros.lateness import Lateness


class CameraPose:
    """Use it from one thread. A `target` is the parameter `target_frame`.

    Args:
        update: Adds to the tree the transforms that have come.
    """

    def __init__(self, tree: TransformTree, update: Callable[[], None], health: Health) -> None:
        self._tree, self.update, self._health = tree, update, health
        self._lateness = Lateness()

    def awaited(self, image: Message, target: str) -> bool:
        """Whether the transforms for this image have yet to come, and soon will."""
        newest = self._tree.newest(target or FIXED_FRAME, image.frame_id)
        if newest is None:
            newest = self._tree.newest(ROBOT_FRAME, image.frame_id)
        return self._lateness.awaited(newest, image)

    def locate(self, image: Message, target: str) -> Placement:
        """The pose or else gravity, if TF has either."""
        placed = self._tree.locate(image.frame_id, image.stamp / NANOSECONDS, target, SLACK)
        # A camera that is on no robot lacks nothing.
        expected = placed.missing and (target or FIXED_FRAME in self._tree)
        self._health.set_missing('pose', str(placed.missing) if expected else None)
        if placed.pose is not None:
            self._health.set_pose(f'in {placed.frame}')
        else:
            used = 'none' if placed.up is None else f'only gravity, from {placed.frame}'
            self._health.set_pose(used, str(placed.missing))
        return placed

    def lookup(self, target: str, source: str, stamp: int) -> np.ndarray:
        """The 4x4 transform at so many nanoseconds. Raises `MissingPose`."""
        return self._tree.lookup(target, source, stamp / NANOSECONDS, SLACK)

    def lookup_nearest(self, target: str, source: str, stamp: int) -> np.ndarray:
        """Likewise, but a link that is published seldom, as a map's is, may be of another time."""
        return self._tree.lookup(target, source, stamp / NANOSECONDS, np.inf)
