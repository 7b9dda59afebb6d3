"""The masks that have come on `ignore_mask`, and the one that goes with an image."""

from __future__ import annotations

import numpy as np

from fixseg_ros.io.messages.header import NANOSECONDS
from fixseg_ros.io.messages.message import Message
from fixseg_ros.io.streams.message_set import MAX_BYTES
from fixseg_ros.ros.lateness import MAX_LATE, Lateness

KEPT = 32  # a second's worth at 30 Hz


class IgnoreMasks:
    """A fixed gripper's one mask holds for ever, and a moving arm's are matched by stamp.

    One thread may add, and another read.
    """

    def __init__(self) -> None:
        self._masks: tuple[tuple[float, np.ndarray], ...] = ()
        self._moving = False
        self._lateness = Lateness()

    def add(self, message: Message, mask: np.ndarray) -> None:
        """Take a message's boolean pixels. They replace any that are not stamped earlier."""
        stamp = message.stamp / NANOSECONDS
        room = min(KEPT, max(MAX_BYTES // mask.size, 2))
        earlier = [each for each in self._masks if each[0] < stamp][1 - room :]
        self._moving = bool(earlier) and not np.array_equal(mask, earlier[-1][1])
        self._masks = (*earlier, (stamp, mask))

    def awaited(self, image: Message) -> bool:
        """Whether the masks are changing, and this image's will soon come."""
        return self._moving and self._lateness.awaited(self._masks[-1][0], image)

    def nearest(self, image: Message) -> np.ndarray | None:
        """The mask stamped nearest to the image, or the newest if none is near."""
        if not (masks := self._masks):
            return None
        seconds = image.stamp / NANOSECONDS
        stamp, mask = min(masks, key=lambda each: abs(each[0] - seconds))
        return mask if abs(stamp - seconds) <= MAX_LATE else masks[-1][1]
