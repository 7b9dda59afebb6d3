"""Frames that come but show nothing, as from a covered lens or a failed projector."""

from __future__ import annotations

from collections import Counter

import numpy as np

from fixseg_ros.frame import Frame
from fixseg_ros.ros.health import Health

IN_A_ROW = 5  # frames. A camera's first few are often blank
BLACK = 20  # of 255: video's black is 16
LEAST = 0.01  # of the pixels, which leaves room for a time stamp or hot pixels
_STEP = 8  # pixels between those that are looked at


class BlankFrames:
    """Warns while the image is black, or the depth is unknown."""

    def __init__(self, health: Health) -> None:
        self._health = health
        self._runs: Counter[str] = Counter()

    def check(self, frame: Frame) -> None:
        """Take each frame."""
        lit = frame.image[::_STEP, ::_STEP] > BLACK
        self._note('picture', lit, 'the image is black; check the lens cap, light and exposure')
        if frame.depth is not None:
            why = 'depth is zero or NaN all over; check its sensor, and that the scene is in range'
            self._note('known depth', frame.depth[::_STEP, ::_STEP] > 0, why)

    def _note(self, what: str, shown: np.ndarray, why: str) -> None:
        blank = np.count_nonzero(shown) < LEAST * shown.size
        self._runs[what] = self._runs[what] + 1 if blank else 0
        self._health.set_missing(what, why if self._runs[what] >= IN_A_ROW else None)
