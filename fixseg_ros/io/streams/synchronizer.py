"""Matches each image with its depth or right image, and with its calibrations."""

from __future__ import annotations

from collections import defaultdict, deque
from dataclasses import dataclass, field, replace

from fixseg_ros.io.messages.header import NANOSECONDS
from fixseg_ros.io.messages.message import Message

DEFAULT_TOLERANCE = 0.016  # seconds between the stamps of a pair: just under a frame at 60 Hz
# Free-running sensors are up to half a frame apart, so a slower recording gets that, down to 15 Hz.
MAX_HALF_FRAME = 0.034
MAX_LAG = 2 * NANOSECONDS  # between the times at which two messages of one moment are recorded
MAX_BYTES = 256 << 20  # in each of the two queues: ten raw 4K images
CALIBRATIONS = ('camera-info', 'right-camera-info', 'depth-camera-info')
RECORDED_QUEUE, LIVE_QUEUE = 256, 64  # messages; live, that is MAX_LAG at 30 Hz
_RECORDED_CALIBRATIONS = 60  # being small, they overtake their images: this is MAX_LAG at 30 Hz
_WHOLE_FRAME = 0.9  # of the frame period, which leaves room for jitter
_HALF_FRAME = 0.55  # likewise
_SLOWEST = 0.2  # seconds: a live stream with longer gaps may just be losing messages
_PERIODS = 3, 32  # the fewest and the most gaps whose shortest is taken for a live stream's period


@dataclass(eq=False)
class MessageSet:
    """The messages of one frame, not yet decoded.

    Attributes:
        source: 'depth' or 'stereo' if it needs a partner, and otherwise 'motion'.
        jumps: How often time had run backward on the image's topic, and on the partner's.
        partner: The depth or right image whose stamp is nearest.
        offset: Seconds between the two.
        tolerance: The most that `offset` may be.
        infos: For each of `CALIBRATIONS`, the messages that may describe the image, best first.
        surface: A surface sample that came since the image before.
    """

    image: Message
    source: str = 'motion'
    jumps: tuple[int, ...] = (0, 0)
    partner: Message | None = None
    offset: float = 0.0
    tolerance: float = DEFAULT_TOLERANCE
    infos: dict[str, list[Message]] = field(default_factory=dict)
    surface: Message | None = None

    @property
    def length(self) -> int:
        """The bytes of its pictures."""
        return self.image.length + (self.partner.length if self.partner else 0)

    def add_calibration(self, role: str, info: Message) -> None:
        """Put the image's own calibration first, and keep a spare for each other size."""
        infos = self.infos.setdefault(role, [])
        if infos and info.stamp == self.image.stamp != infos[0].stamp:
            infos.insert(0, info)
        elif all(_size(info) != _size(known) for known in infos):
            infos.append(info)


class Synchronizer:
    """Gives each image the partner whose stamp is nearest. Use it from one thread.

    A recording gives a set for every image, in order, once no nearer partner can come. A live
    stream cannot wait: a pair comes out as soon as it is within the tolerance, and older messages
    are dropped.

    Attributes:
        tolerance: Seconds by which the stamps of a pair may differ. None is half the measured
            frame period, and at least the default.
        stamps: The newest stamp of the image's topic and of the partner's, in nanoseconds.
    """

    def __init__(self, source: str, tolerance: float | None, live: bool) -> None:
        self.tolerance, self._source, self._live = tolerance, source, live
        history = 1 if live else _RECORDED_CALIBRATIONS
        self._infos: dict[str, deque[Message]] = defaultdict(lambda: deque(maxlen=history))
        self._surface: Message | None = None
        self._jumps, self._half_frame = [0, 0], MAX_HALF_FRAME
        self._clear()

    def add(self, role: str, message: Message) -> list[MessageSet]:
        """Take an 'image', 'depth', 'right', 'surface' or calibration. Give what is now ready."""
        expired = self._expire(self._images, message.time)
        self._expire(self._partners, message.time)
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
        return self._pop_pair() if self._live else expired

    def flush(self) -> list[MessageSet]:
        """End the stream, and give the images that still wait. What follows is a new scene."""
        waiting = [replace(each, tolerance=self._tolerance()) for each in self._images]
        self._jumps[0] += 1
        self._clear()
        return waiting

    def reach(self) -> float:
        """The seconds by which the stamps of a live pair may differ now."""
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
        self._images: deque[MessageSet] = deque()
        self._partners: deque[MessageSet] = deque()

    def _tolerance(self) -> float:
        default = max(self._half_frame, DEFAULT_TOLERANCE)
        return default if self.tolerance is None else self.tolerance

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
            stamp = message.stamp if self._live else message.stamp or message.time
            last = self.stamps[side]
            period = (stamp - last) / NANOSECONDS if last else 0.0
            # An empty message has a zero stamp too, and must not cost the scene its ids.
            self._jumps[side] += period < 0 and stamp != 0
            if period > 0:
                self._gaps.append(period)
                self._periods[side], self._half_frame = period, min(self._half_frame, period / 2)
            elif period < 0 and self._live:
                self._clear()
            self.stamps[side] = stamp
        return MessageSet(message, self._source, tuple(self._jumps))

    def _match(self, waiting: MessageSet, candidate: MessageSet) -> None:
        """Make this depth or right image the partner, if it is the nearest yet."""
        # Stamps repeat after a jump. One topic may jump first, but both do not within a pair.
        if all(mine != its for mine, its in zip(waiting.jumps, candidate.jumps, strict=True)):
            return
        image, new, old = waiting.image, candidate.image, waiting.partner
        lag = abs(new.time - image.time)
        by_stamp = self._live or (new.stamp and image.stamp)
        offset = (abs(new.stamp - image.stamp) if by_stamp else lag) / NANOSECONDS
        if old is None or (offset, lag) < (waiting.offset, abs(old.time - image.time)):
            waiting.partner, waiting.offset = new, offset

    def _expire(self, queue: deque[MessageSet], now: int) -> list[MessageSet]:
        expired = []
        while queue and (
            len(queue) > (LIVE_QUEUE if self._live else RECORDED_QUEUE)
            or (not self._live and now - queue[0].image.time > MAX_LAG)
            or sum(waiting.image.length for waiting in queue) > MAX_BYTES
        ):
            expired.append(replace(queue.popleft(), tolerance=self._tolerance()))
        return expired

    def _pop_pair(self) -> list[MessageSet]:
        if self._source == 'motion':
            return [self._images.pop()] if self._images else []
        tolerance = self.reach()
        ready = [each for each in self._images if each.partner and each.offset <= tolerance]
        best = min(reversed(ready), key=lambda each: each.offset, default=None)
        if best is None or best.partner is None:
            return []
        # An older message that lost its partner could otherwise still pair, out of order.
        later = [each for each in self._images if each.image.stamp > best.image.stamp]
        self._images = deque(later)
        for each in later:
            each.partner = None
        self._partners = deque(p for p in self._partners if p.image.stamp > best.partner.stamp)
        return [replace(best, tolerance=tolerance)]


def _size(info: Message) -> tuple[int, ...]:
    body = info.body
    return body.width, body.height, body.binning_x, body.binning_y, body.roi.width, body.roi.height
