"""The little of message_filters that the node uses, for machines that lack it.

test_stand_ins.py holds it and the real one to the same answers, the awkward ones included.
"""

from functools import partial

from rclpy.time import Time


class SimpleFilter:
    def __init__(self):
        self._listeners = []

    def registerCallback(self, callback):
        self._listeners.append(callback)

    def signalMessage(self, *messages):
        for listener in self._listeners:
            listener(*messages)


class ApproximateTimeSynchronizer(SimpleFilter):
    """For two inputs only."""

    def __init__(self, filters, queue_size, slop):
        super().__init__()
        self.queues = [{}, {}]
        self._capacity, self._slop = queue_size, slop * 1e9
        for side, source in zip((0, 1), filters, strict=True):
            source.registerCallback(partial(self._arrive, side))

    def _arrive(self, side, message):
        own, other = self.queues[side], self.queues[1 - side]
        stamp = Time.from_msg(message.header.stamp).nanoseconds
        own[stamp] = message
        if len(own) > self._capacity:
            own.pop(min(own))
        nearest = min(other, key=lambda candidate: abs(candidate - stamp), default=None)
        if stamp in own and nearest is not None and abs(nearest - stamp) < self._slop:
            pair = own.pop(stamp), other.pop(nearest)
            self.signalMessage(*(pair[::-1] if side else pair))
