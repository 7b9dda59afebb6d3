"""Each image with the depth or right image, and the calibrations, that belong to it."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from fixseg_ros.io.bags.message import Message
from fixseg_ros.io.bags.topic import Topic
from fixseg_ros.io.messages.header import NANOSECONDS

# An image waits for what belongs to it, and a partner for its image, until one of these is reached.
MAX_LAG = 2 * NANOSECONDS  # between the times at which two messages of one moment are recorded
MAX_BYTES = 128 << 20  # in each of the two queues: five raw 4K images
MAX_MESSAGES = 256
# Two sensors that run freely are up to half a frame apart, and a dropped frame's neighbour is more.
# In nanoseconds, from the node's default tolerance to half a frame at 15 Hz.
HALF_FRAME_LIMITS = 16_000_000, 34_000_000
CALIBRATIONS = ('camera-info', 'right-camera-info')
_RECENT_CALIBRATIONS = 60  # being small, they overtake their images: this is MAX_LAG at 30 Hz


@dataclass(eq=False)
class Capture:
    """An image, and what has been found for it so far.

    Attributes:
        jumps: How often the image's stamps, and its partner's, had jumped back when it came.
        infos: For each of `CALIBRATIONS`, the messages that may describe it, best first.
        surface: A surface sample that came since the image before.
        offset: Nanoseconds from it to `partner`, which is the nearest depth or right image.
        half_frame: Nanoseconds, at the faster of the two topics' rates.
    """

    message: Message
    jumps: tuple[int, ...]
    infos: dict[str, list[Message]] = field(default_factory=dict)
    surface: Message | None = None
    partner: Message | None = None
    offset: int = 0
    half_frame: int = 0

    def consider(self, other: Capture) -> None:
        """Take this depth or right image if it is the nearest yet."""
        # Stamps repeat after a jump. One topic may jump first, but both do not within a pair.
        if all(mine != its for mine, its in zip(self.jumps, other.jumps, strict=True)):
            return
        image, new = self.message, other.message
        lag = new.time - image.time
        offset = new.stamp - image.stamp if new.stamp and image.stamp else lag
        best = self.partner and (abs(self.offset), abs(self.partner.time - image.time))
        if not best or (abs(offset), abs(lag)) < best:
            self.partner, self.offset = new, offset

    def calibrate(self, role: str, info: Message) -> None:
        """Put the image's own calibration first, and keep a spare for each other size."""
        infos = self.infos.setdefault(role, [])
        if infos and info.stamp == self.message.stamp != infos[0].stamp:
            infos.insert(0, info)
        elif all(_size(info) != _size(known) for known in infos):
            infos.append(info)


class _Clocks:
    """Follows the stamps of the image (side 0) and of its partner (side 1)."""

    def __init__(self) -> None:
        self.half_frame = HALF_FRAME_LIMITS[1]
        self._newest, self._jumps = [0, 0], [0, 0]

    def arrive(self, side: int, message: Message) -> Capture:
        if message.body is not None:
            stamp = message.stamp or message.time
            gap, self._newest[side] = stamp - self._newest[side], stamp
            self._jumps[side] += gap < 0
            if gap > 0:
                self.half_frame = max(min(self.half_frame, gap // 2), HALF_FRAME_LIMITS[0])
        return Capture(message, tuple(self._jumps))


def gather(messages: Iterable[Message], topics: Mapping[str, Topic]) -> Iterator[Capture]:
    """A capture for every image, in order. The first calibration also serves earlier images."""
    infos = {
        role: deque([topics[role].sample], _RECENT_CALIBRATIONS)
        for role in CALIBRATIONS
        if role in topics
    }
    images: deque[Capture] = deque()
    partners: deque[Capture] = deque()
    clocks, surface = _Clocks(), None

    for message in messages:
        while _overfull(images, message.time):
            yield replace(images.popleft(), half_frame=clocks.half_frame)
        while _overfull(partners, message.time):
            partners.popleft()
        for role in (role for role, topic in topics.items() if topic.name == message.topic):
            if role == 'image':
                image = clocks.arrive(0, message)
                image.surface, surface = surface, None
                for partner in partners:
                    image.consider(partner)
                for calibration, recent in infos.items():
                    for info in recent:
                        image.calibrate(calibration, info)
                images.append(image)
            elif role == 'surface':
                surface = message
            elif message.body is None:
                continue
            elif role in CALIBRATIONS:
                infos[role].appendleft(message)
                for image in images:
                    image.calibrate(role, message)
            else:
                partners.append(clocks.arrive(1, message))
                for image in images:
                    image.consider(partners[-1])
    yield from (replace(image, half_frame=clocks.half_frame) for image in images)


def _overfull(queue: deque[Capture], now: int) -> bool:
    if not queue:
        return False
    held = sum(waiting.message.length for waiting in queue)
    return now - queue[0].message.time > MAX_LAG or len(queue) > MAX_MESSAGES or held > MAX_BYTES


def _size(info: Message) -> tuple[int, ...]:
    body = info.body
    return body.width, body.height, body.binning_x, body.binning_y, body.roi.width, body.roi.height
