"""Pairs each live image with its depth or right image, through message_filters."""

from __future__ import annotations

from collections import deque

from message_filters import ApproximateTimeSynchronizer, SimpleFilter
from rclpy.duration import Duration

from fixseg_ros.io.messages.header import NANOSECONDS
from fixseg_ros.io.messages.message import Message
from fixseg_ros.io.streams.message_set import DEFAULT_TOLERANCE, MAX_BYTES, MessageSet

QUEUE_SIZE = 64  # messages: at 30 Hz, a partner may be two seconds late
_WHOLE_FRAME = 0.9  # of the frame period, which leaves room for jitter
_HALF_FRAME = 0.55  # likewise
_SLOWEST = 0.2  # seconds: a stream with longer gaps may just be losing messages
_PERIODS = 3, 32  # the fewest and the most gaps whose shortest is taken for the period


class Synchronizer:
    """Adds what `ApproximateTimeSynchronizer` lacks. Use it from one thread.

    Its slop follows the camera's rate, pairs come out in order, and it starts afresh when time runs
    backward, where it would otherwise evict each new message as the oldest.

    Attributes:
        tolerance: Seconds by which the stamps of a pair may differ. None is half the measured
            frame period, and at least the default.
        infos: The newest calibration of each role, which goes with each image whatever its stamp.
        stamps: The newest stamp of the image's topic and of the partner's, in nanoseconds.
    """

    def __init__(self, source: str, tolerance: float | None = None) -> None:
        self.tolerance, self._source = tolerance, source
        self.infos: dict[str, Message] = {}
        self._jumps = [0, 0]
        self._inputs = SimpleFilter(), SimpleFilter()
        self._filter = ApproximateTimeSynchronizer(self._inputs, QUEUE_SIZE, DEFAULT_TOLERANCE)
        # It calls back with its lock held, and would keep that after an exception.
        self._pairs: list[tuple[Message, ...]] = []
        self._filter.registerCallback(lambda *pair: self._pairs.append(pair))
        self._clear()

    def add(self, role: str, message: Message) -> MessageSet | None:
        """Take an 'image', 'depth' or 'right' message, and give the set that it completes."""
        side = int(role != 'image')
        self._follow_clock(side, message.stamp)
        if self._source == 'motion':
            return self._set_of(message)
        if message.header.stamp.sec < 0:  # rclpy's Time would raise
            return None
        # The slop is exclusive.
        self._filter.slop = Duration(nanoseconds=round(self.reach() * NANOSECONDS) + 1)
        self._filter.queue_size = min(max(MAX_BYTES // max(message.length, 1), 1), QUEUE_SIZE)
        self._inputs[side].signalMessage(message)
        if not self._pairs:
            return None
        pair = self._pairs.pop()
        # An older message that lost its partner could otherwise still pair, out of order.
        with self._filter.lock:
            for queue, paired in zip(self._filter.queues, pair, strict=True):
                for stamp in [each for each in queue if each < paired.stamp]:
                    del queue[stamp]
        return self._set_of(*pair)

    def restart(self) -> None:
        """Drop what waits. What follows is a new scene."""
        self._jumps[0] += 1
        self._clear()

    def reach(self) -> float:
        """The seconds by which the stamps of a pair may differ now."""
        tolerance = self.tolerance
        if tolerance is None:
            period = min(_SLOWEST, *self._gaps) if len(self._gaps) >= _PERIODS[0] else 0
            tolerance = max(_HALF_FRAME * period, DEFAULT_TOLERANCE)
        if tolerance > DEFAULT_TOLERANCE:
            return tolerance
        # Above 60 Hz it would reach the neighbouring frame.
        return min([tolerance, *(_WHOLE_FRAME * each for each in self._periods if each)])

    def _clear(self) -> None:
        self._gaps: deque[float] = deque(maxlen=_PERIODS[1])
        self.stamps, self._periods = [0, 0], [0.0, 0.0]
        with self._filter.lock:
            for queue in self._filter.queues:
                queue.clear()

    def _follow_clock(self, side: int, stamp: int) -> None:
        last = self.stamps[side]
        period = (stamp - last) / NANOSECONDS if last else 0.0
        if period > 0:
            self._gaps.append(period)
            self._periods[side] = period
        elif period < 0:
            # An empty message has a zero stamp too, and must not cost the scene its ids.
            self._jumps[side] += stamp != 0
            self._clear()
        self.stamps[side] = stamp

    def _set_of(self, image: Message, partner: Message | None = None) -> MessageSet:
        infos = {role: [info] for role, info in self.infos.items()}
        return MessageSet(image, self._source, tuple(self._jumps), partner, infos=infos)
