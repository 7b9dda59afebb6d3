"""What passes from the executor's thread to the worker's."""

from __future__ import annotations

import threading
from collections import deque
from dataclasses import dataclass

import numpy as np
from sensor_msgs.msg import CameraInfo, Image

from fixseg_ros.frame import MAX_FIXATIONS


@dataclass(frozen=True, eq=False)
class Capture:
    """One moment's messages, not yet decoded.

    Attributes:
        partner: The depth or right image.
        seconds: The image's stamp, or its time of arrival if the stamp is zero.
        jumps: How often time had run backward before it.
    """

    image: Image
    partner: Image | None
    info: CameraInfo | None
    right_info: CameraInfo | None
    seconds: float
    jumps: int


class Mailbox:
    """Holds only the newest capture and surface sample, so that no result is stale.

    Attributes:
        skipped: How many captures were replaced before the worker came for them.
    """

    def __init__(self) -> None:
        self.skipped = 0
        self._changed = threading.Condition()
        self._capture: Capture | None = None
        self._surface: np.ndarray | None = None
        self._fixations: deque[tuple[float, float]] = deque(maxlen=MAX_FIXATIONS)

    def put_capture(self, capture: Capture) -> None:
        """Replace the capture that waits, if one does."""
        with self._changed:
            self.skipped += self._capture is not None
            self._capture = capture
            self._changed.notify()

    def take_capture(self) -> Capture:
        """Wait for a capture."""
        with self._changed:
            while self._capture is None:
                self._changed.wait()
            capture, self._capture = self._capture, None
            return capture

    def put_surface(self, image: np.ndarray) -> None:
        """Leave a BGR sample for the next frame."""
        with self._changed:
            self._surface = image

    def take_surface(self) -> np.ndarray | None:
        """The sample that has come since the last call, if any."""
        with self._changed:
            surface, self._surface = self._surface, None
            return surface

    def put_fixation(self, x: float, y: float) -> None:
        """Leave a pixel for the next frame. Fixations outlive skipped frames."""
        with self._changed:
            self._fixations.append((x, y))

    def take_fixations(self) -> list[tuple[float, float]]:
        """The pixels that have come since the last call."""
        with self._changed:
            fixations = list(self._fixations)
            self._fixations.clear()
            return fixations
