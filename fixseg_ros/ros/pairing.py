"""Images in time order, each with its depth or right image."""

from __future__ import annotations

from collections.abc import Callable

from message_filters import ApproximateTimeSynchronizer, SimpleFilter

from fixseg_ros.io.messages.header import nanoseconds
from fixseg_ros.ros.images import AnyImage

QUEUE_SIZE = 15  # half a second at 30 Hz, by which one topic may lag the other


class Pairing:
    """Pairs two image topics by stamp, or passes one through, and notices time running backward.

    Args:
        topics: 1 or 2.
        tolerance: Seconds by which the stamps of a pair may differ.
        deliver: Gets a message of each topic. It must only hand them over: the synchroniser holds
            its lock during the call, and keeps it after an exception.

    Attributes:
        breaks: How often time has run backward, or `interrupt` was called.
    """

    def __init__(self, topics: int, tolerance: float, deliver: Callable[..., None]) -> None:
        self.breaks = 0
        self._topics, self._tolerance, self._deliver = topics, tolerance, deliver
        self._queues: list[dict[int, AnyImage]] = []
        self._start()

    def add(self, topic: int, message: AnyImage) -> None:
        """Take a message from the first topic (0) or the second (1)."""
        stamp = nanoseconds(message)
        if stamp < self._newest.get(topic, stamp):
            # A full queue evicts its oldest stamp, which would now be every new message.
            self._start()
            # An empty message has a zero stamp too, and must not cost the scene its ids.
            self.breaks += stamp != 0
        self._newest[topic] = stamp
        if self._topics == 1:
            self._deliver(message)
        elif message.header.stamp.sec >= 0:  # the synchroniser raises on a negative time
            self._filters[topic].signalMessage(message)

    def interrupt(self) -> None:
        """Drop what waits, and take what follows for a new scene."""
        self.breaks += 1
        self._start()

    def tolerate(self, tolerance: float) -> None:
        """Change the tolerance. The scene goes on."""
        if tolerance != self._tolerance:
            self._tolerance = tolerance
            self._start()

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
        # The old synchroniser is in a cycle with its filters, so its images would long outlive it.
        for queue in self._queues:
            queue.clear()
        if self._topics > 1:
            self._filters = [SimpleFilter(), SimpleFilter()]
            synchroniser = ApproximateTimeSynchronizer(self._filters, QUEUE_SIZE, self._tolerance)
            synchroniser.registerCallback(self._on_pair)
            self._queues = synchroniser.queues

    def _on_pair(self, *pair: AnyImage) -> None:
        # The synchroniser would keep each older message that lost its partner: they fill memory,
        # and under a wide tolerance one could yet pair, out of order.
        for queue, message in zip(self._queues, pair, strict=True):
            for stale in [stamp for stamp in queue if stamp < nanoseconds(message)]:
                del queue[stale]
        self._deliver(*pair)
