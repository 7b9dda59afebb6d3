"""Whether an image should wait for a stream that comes after it."""

from __future__ import annotations

import time

from fixseg_ros.io.messages.header import NANOSECONDS
from fixseg_ros.io.messages.message import Message

MAX_LATE = 1.0  # seconds by which a stream's stamps may trail the image's
SILENCE = 0.25  # seconds without a new stamp, after which a stream counts as stopped
GRACE = 0.05  # seconds for which an image waits all the same, as a slow stream's may be on its way


class Lateness:
    """Follows one stream, such as TF. Images wait while it keeps coming, but not once it stops."""

    def __init__(self) -> None:
        self._newest: float | None = None
        self._advanced = 0.0

    def awaited(self, newest: float | None, image: Message) -> bool:
        """Whether the stream, with this newest stamp in seconds, will soon reach the image."""
        now = time.monotonic_ns() / NANOSECONDS
        if newest != self._newest:
            self._newest, self._advanced = newest, now
        if newest is None or not 0 < image.stamp / NANOSECONDS - newest <= MAX_LATE:
            return False
        return now - self._advanced < SILENCE or now - image.time / NANOSECONDS < GRACE
