"""Where the camera was at an image's stamp, and what the log and the diagnostics say of that."""

from __future__ import annotations

import numpy as np

from fixseg_ros.io.messages.header import NANOSECONDS
from fixseg_ros.io.messages.message import Message
from fixseg_ros.io.trajectory import SLACK
from fixseg_ros.io.transforms import FIXED_FRAME, ROBOT_FRAME, Placement
from fixseg_ros.ros.health import Health
from fixseg_ros.ros.lateness import Lateness
from fixseg_ros.ros.tf_tree import TfTree


class CameraPose:
    """Use it from one thread. A `target` is the parameter `target_frame`.

    No lookup waits, since tf2's would poll every 20 ms. Ask `awaited` first.
    """

    def __init__(self, tree: TfTree, health: Health) -> None:
        self._tree, self._health = tree, health
        self._lateness = Lateness()

    def awaited(self, image: Message, target: str) -> bool:
        """Whether the transforms for this image have yet to come, and soon will."""
        with self._tree.lock:
            newest = self._tree.newest(target or FIXED_FRAME, image.frame_id)
            if newest is None:
                newest = self._tree.newest(ROBOT_FRAME, image.frame_id)
        return self._lateness.awaited(newest, image)

    def locate(self, image: Message, target: str) -> Placement:
        """The pose or else gravity, if TF has either."""
        with self._tree.lock:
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

    def lookup(self, target: str, source: str, stamp: int, slack: float = SLACK) -> np.ndarray:
        """The 4x4 transform at so many nanoseconds. Raises `MissingPose`."""
        with self._tree.lock:
            return self._tree.lookup(target, source, stamp / NANOSECONDS, slack)

    def lookup_nearest(self, target: str, source: str, stamp: int) -> np.ndarray:
        """Likewise, but a link that is published seldom, as a map's is, may be of another time."""
        return self.lookup(target, source, stamp, np.inf)
