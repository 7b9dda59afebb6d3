"""Pairs each image of a recording with the depth or right image whose stamp is nearest."""

from __future__ import annotations

from collections import defaultdict, deque
from dataclasses import replace

from fixseg_ros.io.messages.header import NANOSECONDS
from fixseg_ros.io.messages.message import Message
from fixseg_ros.io.streams.message_set import CALIBRATIONS, DEFAULT_TOLERANCE, MAX_BYTES, MessageSet

# Free-running sensors are up to half a frame apart, so a slower recording gets that, down to 15 Hz.
MAX_HALF_FRAME = 0.034
MAX_LAG = 2 * NANOSECONDS  # between the times at which two messages of one moment are recorded
QUEUE_SIZE = 256  # messages
_CALIBRATIONS_KEPT = 60  # being small, they overtake their images: this is MAX_LAG at 30 Hz


class Pairing:
    """Gives a set for every image, in order, once no nearer partner can come.

    Args:
        tolerance: Seconds by which the stamps of a pair may differ. None is half the measured
            frame period, and at least the default.
    """

    def __init__(self, source: str, tolerance: float | None) -> None:
        self._source, self._tolerance = source, tolerance
        self._infos: dict[str, deque[Message]] = defaultdict(
            lambda: deque(maxlen=_CALIBRATIONS_KEPT)
        )
        self._surface: Message | None = None
        self._stamps, self._jumps, self._half_frame = [0, 0], [0, 0], MAX_HALF_FRAME
        self._images: deque[MessageSet] = deque()
        self._partners: deque[MessageSet] = deque()

    def add(self, role: str, message: Message) -> list[MessageSet]:
        """Take an 'image', 'depth', 'right', 'surface' or calibration. Give what is now ready."""
        ready = [self._finished(each) for each in _expire(self._images, message.time)]
        _expire(self._partners, message.time)
        if role == 'image':
            self._add_image(message)
        elif role == 'surface':
            self._surface = message
        elif role in CALIBRATIONS and message.body is not None:
            self._infos[role].appendleft(message)
            for waiting in self._images:
                waiting.add_calibration(role, message)
        elif message.body is not None:
            partner = self._track(1, message)
            self._partners.append(partner)
            for waiting in self._images:
                self._match(waiting, partner)
        return ready

    def remaining(self) -> list[MessageSet]:
        """The images that still wait, at the end of the recording."""
        return [self._finished(each) for each in self._images]

    def _finished(self, messages: MessageSet) -> MessageSet:
        default = max(self._half_frame, DEFAULT_TOLERANCE)
        return replace(messages, tolerance=default if self._tolerance is None else self._tolerance)

    def _add_image(self, message: Message) -> None:
        new = self._track(0, message)
        new.surface, self._surface = self._surface, None
        for partner in self._partners:
            self._match(new, partner)
        for role, recent in self._infos.items():
            for info in recent:
                new.add_calibration(role, info)
        self._images.append(new)

    def _track(self, side: int, message: Message) -> MessageSet:
        """Follow the clock of the image's topic (side 0) or of the partner's (side 1)."""
        if message.body is not None:
            stamp, last = message.stamp or message.time, self._stamps[side]
            period = (stamp - last) / NANOSECONDS if last else 0.0
            self._jumps[side] += period < 0 and stamp != 0
            if period > 0:
                self._half_frame = min(self._half_frame, period / 2)
            self._stamps[side] = stamp
        return MessageSet(message, self._source, tuple(self._jumps))

    def _match(self, waiting: MessageSet, candidate: MessageSet) -> None:
        """Make this depth or right image the partner, if it is the nearest yet."""
        # Stamps repeat after a jump. One topic may jump first, but both do not within a pair.
        if all(mine != its for mine, its in zip(waiting.jumps, candidate.jumps, strict=True)):
            return
        image, new, old = waiting.image, candidate.image, waiting.partner
        lag = abs(new.time - image.time)
        offset = (abs(new.stamp - image.stamp) if new.stamp and image.stamp else lag) / NANOSECONDS
        if old is None or (offset, lag) < (waiting.offset, abs(old.time - image.time)):
            waiting.partner, waiting.offset = new, offset


def _expire(queue: deque[MessageSet], now: int) -> list[MessageSet]:
    """Take out those that have waited too long, or for which there is no room."""
    expired = []
    while queue and (
        len(queue) > QUEUE_SIZE
        or now - queue[0].image.time > MAX_LAG
        or sum(waiting.image.length for waiting in queue) > MAX_BYTES
    ):
        expired.append(queue.popleft())
    return expired
