"""Stands in for what the node uses of message_filters, for two inputs."""

import threading

from rclpy.duration import Duration
from rclpy.time import Time


class SimpleFilter:
    def __init__(self):
        self._callbacks = []

    def registerCallback(self, callback, *more):
        self._callbacks.append((callback, more))

    def signalMessage(self, *messages):
        for callback, more in self._callbacks:
            callback(*messages, *more)


class ApproximateTimeSynchronizer(SimpleFilter):
    def __init__(self, filters, queue_size, slop):
        super().__init__()
        self.queue_size, self.slop = queue_size, Duration(seconds=slop)
        self.queues, self.lock = [{}, {}], threading.Lock()
        for side, each in enumerate(filters):
            each.registerCallback(self._add, side)

    def _add(self, message, side):
        stamp = Time.from_msg(message.header.stamp).nanoseconds
        own, other = self.queues[side], self.queues[1 - side]
        with self.lock:
            own[stamp] = message
            for old in sorted(own)[: -self.queue_size]:
                del own[old]
            nearest = min(other, key=lambda each: abs(each - stamp), default=None)
            if stamp in own and other and abs(nearest - stamp) < self.slop.nanoseconds:
                self.signalMessage(*(own.pop(stamp), other.pop(nearest))[:: 1 - 2 * side])
