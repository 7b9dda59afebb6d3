"""Images in time order, each with its depth or right image."""

from __future__ import annotations

from collections.abc import Callable

from message_filters import ApproximateTimeSynchronizer, SimpleFilter
from sensor_msgs.msg import Image

QUEUE_SIZE = 15  # half a second at 30 Hz, by which one topic may lag the other


def nanoseconds(message: Image) -> int:
    """A message's stamp."""
    return message.header.stamp.sec * 10**9 + message.header.stamp.nanosec


class Pairing:
    """Pairs two image topics by stamp, or passes one through, and notices time running backward.

    Args:
        topics: 1 or 2.
        tolerance: Seconds by which the stamps of a pair may differ.
        deliver: Gets a message of each topic. It must only hand them over: the synchroniser holds
            its lock during the call, and keeps it after an exception.

    Attributes:
        jumps: How often time has run backward.
    """

    def __init__(self, topics: int, tolerance: float, deliver: Callable[..., None]) -> None:
        self.jumps = 0
        self._topics, self._tolerance, self._deliver = topics, tolerance, deliver
        self._start()

    def add(self, topic: int, message: Image) -> None:
        """Take a message from the first topic (0) or the second (1)."""
        stamp = nanoseconds(message)
        if stamp < self._newest.get(topic, stamp):
            # A full queue evicts its oldest stamp, which would now be every new message.
            self.jumps += 1
            self._start()
        self._newest[topic] = stamp
        if stamp >= 0 or self._topics == 1:  # the synchroniser raises on a negative time
            self._filters[topic].signalMessage(message)

    def why_unpaired(self) -> str:
        """What keeps two live topics from pairing, with the measured offset."""
        stamps = [self._newest.get(topic, 0) for topic in range(2)]
        if min(stamps) <= 0:
            return 'the stamps of one are zero or negative; make its driver stamp them'
        return (
            f'their newest stamps differ by {abs(stamps[0] - stamps[1]) / 1e9:.3f} s and '
            f'sync_tolerance is {self._tolerance:g} s; put both drivers on one clock, or raise it'
        )

    def _start(self) -> None:
        self._newest: dict[int, int] = {}
        self._filters = [SimpleFilter() for _ in range(self._topics)]
        output = self._filters[0]
        if self._topics > 1:
            output = ApproximateTimeSynchronizer(self._filters, QUEUE_SIZE, self._tolerance)
        output.registerCallback(self._deliver)
