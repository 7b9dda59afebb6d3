"""ROS's tree of coordinate frames, with no ROS library, and the camera's place in it."""

from __future__ import annotations

import contextlib
from abc import ABC, abstractmethod
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from itertools import takewhile
from typing import Any, Generic, TypeVar

import numpy as np

from fixseg_ros.geometry.pose import inverse
from fixseg_ros.io.messages.header import NANOSECONDS, nanoseconds
from fixseg_ros.io.messages.transform import numbers_of
from fixseg_ros.io.trajectory import MissingPose, Trajectory, is_pose, to_matrix, to_numbers

FIXED_FRAME, ROBOT_FRAME = 'odom', 'base_link'  # REP 105
HISTORY = 10.0  # seconds, as in tf2
MAX_POSES = 10_000  # of one link: HISTORY at 1 kHz
MAX_FRAMES = 2_000
_JUMP = 1.0  # seconds back, beyond which a stamp is not merely out of order

Link = TypeVar('Link')


class UnlinkedFrames(MissingPose):
    """No chain of transforms joins two frames."""


@dataclass(frozen=True, eq=False)
class Placement:
    """What the transforms say of a camera.

    Attributes:
        frame: The frame that `pose` leads to, or else that `up` comes from, or else ''.
        missing: Why there is no `pose`.
        odometry: The pose in odom, if that lies between the camera and another `frame`.
    """

    frame: str = ''
    pose: np.ndarray | None = None
    up: np.ndarray | None = None
    missing: MissingPose | None = None
    odometry: np.ndarray | None = None


class FrameTree(ABC, Generic[Link]):
    """Each frame's parent, and the chains between frames. Stamps are seconds."""

    def __init__(self) -> None:
        self._links: dict[str, tuple[str, Link]] = {}

    @abstractmethod
    def _pose_of(self, child: str, stamp: float, slack: float) -> np.ndarray:
        """A frame's 4x4 pose in its parent, or `MissingPose`."""

    @abstractmethod
    def _newest_of(self, link: Link) -> float | None:
        """Its latest stamp, or None if a lookup need not wait for it."""

    def lookup(self, target: str, source: str, stamp: float, slack: float = 0.0) -> np.ndarray:
        """The 4x4 transform that takes points from `source` to `target`, or `MissingPose`.

        A link's first or last pose is held for `slack` seconds. As in tf2, a gap of any length is
        interpolated, and stamp 0 means the latest.
        """
        stamp = stamp or self.newest(target, source) or 0.0
        down, up = self._ancestry(target.lstrip('/')), self._ancestry(source.lstrip('/'))
        common = next((name for name in up if name in down), None)
        if common is None:
            raise UnlinkedFrames(
                f'TF does not link {source!r} to {target!r}: '
                f'{self._describe(up)}, and {self._describe(down)}'
            )
        poses = [self._chain(names[: names.index(common)], stamp, slack) for names in (down, up)]
        return inverse(poses[0]) @ poses[1]

    def locate(self, camera: str, stamp: float, target: str = '', slack: float = 0.0) -> Placement:
        """The camera's pose in `target`. With none: in odom, or else gravity from base_link."""
        fixed = target.lstrip('/') or FIXED_FRAME
        stamp = stamp or self.newest(fixed, camera) or 0.0  # one time, for both poses
        try:
            pose, odometry = self.lookup(fixed, camera, stamp, slack), None
            if fixed != FIXED_FRAME and FIXED_FRAME in self._between(fixed, camera):
                odometry = self.lookup(FIXED_FRAME, camera, stamp, slack)
            return Placement(fixed, pose, odometry=odometry)
        except MissingPose as error:
            missing = copy(error)  # without the traceback, which holds the caller's images
            with contextlib.suppress(MissingPose):
                up = self.lookup(ROBOT_FRAME, camera, stamp, slack)[2, :3]
                return Placement(ROBOT_FRAME, up=up, missing=missing)
            return Placement(missing=missing)

    def newest(self, target: str, source: str) -> float | None:
        """The latest stamp for which `lookup` has every link. None if unlinked, or all static."""
        stamps = (self._newest_of(self._links[child][1]) for child in self._between(target, source))
        return min((each for each in stamps if each is not None), default=None)

    def is_linked(self, one: str, other: str) -> bool:
        """Whether a chain of transforms joins two frames, at whatever time."""
        return self._ancestry(one.lstrip('/'))[-1] in self._ancestry(other.lstrip('/'))

    def __contains__(self, frame: str) -> bool:
        return frame in self._links or any(parent == frame for parent, _ in self._links.values())

    def _between(self, target: str, source: str) -> set[str]:
        """The child of each link on the way from one frame to the other."""
        down, up = self._ancestry(target.lstrip('/')), self._ancestry(source.lstrip('/'))
        return set(down) ^ set(up) if down[-1] == up[-1] else set()

    def _ancestry(self, frame: str) -> list[str]:
        """The frame and all above it. Faulty transforms may lead in a circle."""
        names = [frame]
        while names[-1] in self._links and (parent := self._links[names[-1]][0]) not in names:
            names.append(parent)
        return names

    def _chain(self, children: list[str], stamp: float, slack: float) -> np.ndarray:
        pose = np.eye(4)
        for child in children:
            try:
                step = self._pose_of(child, stamp, slack)
            except MissingPose as error:
                parent = self._links[child][0]
                raise MissingPose(f'TF from {parent!r} to {child!r} {error}') from None
            pose = step @ pose
        return pose

    def _describe(self, ancestry: list[str]) -> str:
        if len(ancestry) > 1:
            return f'{ancestry[0]!r} is under {ancestry[-1]!r}'
        known = ancestry[0] in self
        return f'{ancestry[0]!r} is ' + ('the root of a tree' if known else 'in no transform')


class TransformTree(FrameTree[Trajectory | np.ndarray]):
    """The tree of a recording, with each link's recent poses. Not thread-safe."""

    def __init__(self) -> None:
        super().__init__()
        self._stale: dict[str, tuple[float, Sequence[float]]] = {}  # a link's last, if it was

    def add_message(self, message: Any, static: bool) -> None:
        """Take a tf2_msgs/TFMessage."""
        for each in message.transforms:
            stamp = None if static else nanoseconds(each) / NANOSECONDS
            self.add(each.header.frame_id, each.child_frame_id, numbers_of(each.transform), stamp)

    def add_odometry(self, message: Any) -> None:
        """Take a nav_msgs/Odometry. Its child may have a parent, so it moves that one's root."""
        parent, child = message.header.frame_id.lstrip('/'), message.child_frame_id.lstrip('/')
        stamp, pose = nanoseconds(message) / NANOSECONDS, numbers_of(message.pose.pose)
        below = list(takewhile(parent.__ne__, self._ancestry(child)))
        if below and is_pose(pose):
            root = to_matrix(pose) @ self.lookup(child, below[-1], stamp, np.inf)
            self.add(parent, below[-1], to_numbers(root), stamp)

    def add(
        self, parent: str, child: str, pose: Sequence[float], stamp: float | None = None
    ) -> None:
        """Take the child's (x, y, z, qx, qy, qz, qw) in the parent. With no stamp it is static.

        As in tf2, what is no transform is passed over, and a stale one is put in its place.
        Two stale ones in a row, as when a bag loops, start the link's history afresh.
        """
        parent, child = parent.lstrip('/'), child.lstrip('/')
        if not (parent and child and parent != child and is_pose(pose)):
            return
        old_parent, link = self._links.pop(child, ('', None))
        stale = self._stale.pop(child, None)
        if stamp is None:
            link = to_matrix(pose)
        else:
            if parent != old_parent or not isinstance(link, Trajectory):
                link = Trajectory()
            elif stamp < link.stamps[-1] - _JUMP and stale and stamp > stale[0]:
                link = Trajectory()
                link.add(*stale)
            elif stamp < link.stamps[-1] - _JUMP:
                self._stale[child] = stamp, pose
            link.add(stamp, pose)
            link.trim(HISTORY, MAX_POSES)
        self._links[child] = parent, link
        if len(self._links) > MAX_FRAMES:  # as from a detector that names a frame for each sighting
            moving = (name for name, (_, old) in self._links.items() if isinstance(old, Trajectory))
            del self._links[oldest := next(moving, next(iter(self._links)))]
            self._stale.pop(oldest, None)

    def _pose_of(self, child: str, stamp: float, slack: float) -> np.ndarray:
        link = self._links[child][1]
        return link.at(stamp, slack, np.inf) if isinstance(link, Trajectory) else link

    def _newest_of(self, link: Trajectory | np.ndarray) -> float | None:
        return link.stamps[-1] if isinstance(link, Trajectory) else None
