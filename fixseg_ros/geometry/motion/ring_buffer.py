"""The three frames that one camera's geometry rests on."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass, replace

import numpy as np


@dataclass(frozen=True, eq=False)
class BufferedFrame:
    """A frame, and the homography that lays it roughly over the newest."""

    soft: np.ndarray
    grey: np.ndarray
    alignment: np.ndarray
    pose: np.ndarray | None


class RingBuffer:
    """From the oldest on: the reference, its successor if one has been chosen, and the newest.

    Parallax is measured between the newest and the reference. The next frame takes the newest's
    place, unless that is kept as the successor.
    """

    def __init__(self, first: BufferedFrame) -> None:
        self._frames = deque([first, first], maxlen=3)

    @property
    def reference(self) -> BufferedFrame:
        """The frame that the newest is compared with."""
        return self._frames[0]

    @property
    def successor(self) -> BufferedFrame | None:
        """The next reference."""
        return self._frames[1] if len(self._frames) == 3 else None

    def push(self, newest: BufferedFrame, homography: np.ndarray) -> None:
        """Take the next frame, which this homography leads to from the last."""
        *kept, _ = self._frames
        self._frames.clear()
        self._frames.extend(replace(each, alignment=homography @ each.alignment) for each in kept)
        self._frames.append(newest)

    def align_reference(self, alignment: np.ndarray) -> None:
        """Take a better homography for the reference."""
        self._frames[0] = replace(self.reference, alignment=alignment)

    def keep_newest(self) -> None:
        """Make the newest the successor, unless there is one."""
        if self.successor is None:
            self._frames.append(self._frames[-1])

    def advance(self) -> None:
        """Drop the reference. Its successor takes over, or else the newest."""
        self.keep_newest()
        self._frames.popleft()

    def swap(self) -> None:
        """Let the reference and its successor change places."""
        self._frames[0], self._frames[1] = self._frames[1], self._frames[0]
