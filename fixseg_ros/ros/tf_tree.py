"""The robot's frames, with their poses in a tf2 buffer."""

from __future__ import annotations

import threading
from dataclasses import dataclass
from typing import Any

import numpy as np
from geometry_msgs.msg import TransformStamped
from rclpy.time import Time

from fixseg_ros.errors import InputError
from fixseg_ros.io.messages.header import NANOSECONDS, nanoseconds
from fixseg_ros.io.messages.transform import numbers_of
from fixseg_ros.io.trajectory import MissingPose, is_pose, to_matrix
from fixseg_ros.io.transforms import FIXED_FRAME, HISTORY, FrameTree
from fixseg_ros.ros.lateness import MAX_LATE

try:
    from tf2_ros import TransformException
except ImportError:  # no wheel has it
    TransformException = LookupError

SLOW = 0.15  # seconds between a link's transforms, beyond which a constant one is not waited for
HELD_PERIODS = 3  # for which such a link lasts, so that one message may be lost
_AUTHORITY = 'fixseg'


@dataclass(eq=False)
class _Link:
    """The newest transform of one frame.

    Attributes:
        rank: Of the topic that it came on.
        stamp: In seconds, or None if it is static.
        period: Seconds since the one before.
        hold: Seconds after its stamp for which it stays true.
        stale: A transform from long before it that came last.
        cleared: Whether the buffer has been cleared since it came.
    """

    message: TransformStamped
    rank: int
    stamp: float | None
    period: float = 0.0
    hold: float = 0.0
    stale: TransformStamped | None = None
    cleared: bool = False


class TfTree(FrameTree[_Link]):
    """Adds what tf2 lacks: it notices a bag's loop, holds slow links, and names a link at fault.

    Args:
        buffer: A `tf2_ros.Buffer`. It is not used until a transform is added.

    Attributes:
        lock: Hold it to read the tree while another thread adds to it.
    """

    def __init__(self, buffer: Any) -> None:
        super().__init__()
        self._buffer, self.lock = buffer, threading.Lock()

    def add(self, message: TransformStamped, static: bool = False, rank: int = 0) -> None:
        """Take a transform. Of two topics that give one frame, the higher `rank` is believed."""
        parent, child = message.header.frame_id.lstrip('/'), message.child_frame_id.lstrip('/')
        if not (parent and child and parent != child and is_pose(numbers_of(message.transform))):
            raise InputError(f'that from {parent!r} to {child!r} is no pose of one in another')
        if message.header.stamp.sec < 0:
            raise InputError(f'that from {parent!r} to {child!r} has a negative stamp')
        link = _Link(message, rank, None if static else nanoseconds(message) / NANOSECONDS)
        with self.lock:
            _, old = self._links.get(child, ('', None))
            if old and rank < old.rank:
                return
            if old and rank > old.rank:
                self._clear()
            elif old and old.stamp is not None and link.stamp is not None:
                step = link.stamp - old.stamp
                link.period = step if step > 0 else old.period
                if step < 0 and not old.cleared and not self._starts_again(old, message, -step):
                    return
                constant = link.period > SLOW and message.transform == old.message.transform
                # What lies above odom only corrects its drift (REP 105), so the latest will do.
                if constant or child == FIXED_FRAME:
                    link.hold = min(max(HELD_PERIODS * link.period, MAX_LATE), HISTORY)
            self._links[child] = parent, link
            self._insert(message, static)

    def lookup(self, target: str, source: str, stamp: float, slack: float = 0.0) -> np.ndarray:
        """As tf2 gives it. Where that cannot, link by link."""
        pose = self._ask(target, source, stamp) if self._between(target, source) else None
        return super().lookup(target, source, stamp, slack) if pose is None else pose

    def _pose_of(self, child: str, stamp: float, slack: float) -> np.ndarray:
        parent, link = self._links[child]
        if (pose := self._ask(parent, child, stamp)) is not None:
            return pose
        late = 0.0 if link.stamp is None else stamp - link.stamp
        if late > max(slack, link.hold):
            raise MissingPose(f'ends {late:.3f} s earlier')
        if late < -slack and not link.hold:
            raise MissingPose(f'starts later, and has reached {-late:.3f} s ahead')
        return to_matrix(numbers_of(link.message.transform))

    def _newest_of(self, link: _Link) -> float | None:
        return None if link.hold else link.stamp

    def _ask(self, target: str, source: str, stamp: float) -> np.ndarray | None:
        if not 0 <= stamp < 2**31:
            return None
        time = Time(nanoseconds=round(stamp * NANOSECONDS))
        try:
            found = self._buffer.lookup_transform_core(target.lstrip('/'), source.lstrip('/'), time)
        except TransformException:
            return None
        return to_matrix(numbers_of(found.transform))

    def _starts_again(self, link: _Link, message: TransformStamped, behind: float) -> bool:
        """Take an older transform. Two in a row from long before mean that time has gone back."""
        first, link.stale = link.stale, message if behind > MAX_LATE else None
        if link.stale is None:
            self._insert(message, False)
        elif first and nanoseconds(first) < nanoseconds(message):
            self._clear()
            self._insert(first, False)
            return True
        return False

    def _clear(self) -> None:
        """Or tf2 would refuse all that comes from now on as old."""
        self._buffer.clear()
        for _, link in self._links.values():
            link.cleared = True
            if link.stamp is None:  # which some releases clear too
                self._insert(link.message, True)

    def _insert(self, message: TransformStamped, static: bool) -> None:
        insert = self._buffer.set_transform_static if static else self._buffer.set_transform
        insert(message, _AUTHORITY)
