"""Each image with the depth or right image, and the calibrations, that belong to it."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from fixseg_ros.recordings.bags.message import NANOSECONDS, Message
from fixseg_ros.recordings.bags.topic import Topic

# An image waits for what belongs to it, and a partner for its image, until one of these is reached.
MAX_LAG = 2 * NANOSECONDS  # between the times at which two messages of one moment are recorded
MAX_BYTES = 128 << 20  # in each of the two queues: five raw 4K images
MAX_MESSAGES = 256
CALIBRATIONS = ('camera-info', 'right-camera-info')


@dataclass(eq=False)
class Capture:
    """An image, and what has been found for it so far.

    Attributes:
        stamp: Nanoseconds: the header's, or the time of recording if there is none.
        infos: For each of `CALIBRATIONS`, the messages that may describe it, best first.
        surface: A surface sample that came since the image before.
        offset: Nanoseconds from its stamp to that of `partner`, the nearest one.
    """

    message: Message
    stamp: int
    jumps: tuple[int, ...]
    infos: dict[str, list[Message]]
    surface: Message | None = None
    partner: Message | None = None
    offset: int = 0

    def consider(self, other: Capture) -> None:
        """Take this depth or right image if its stamp is the nearest yet."""
        # Stamps repeat after a jump. One topic may jump first, but both do not within a pair.
        if all(mine != its for mine, its in zip(self.jumps, other.jumps, strict=True)):
            return
        offset, time = other.stamp - self.stamp, self.message.time
        if self.partner is None or (abs(offset), abs(other.message.time - time)) < (
            abs(self.offset),
            abs(self.partner.time - time),
        ):
            self.partner, self.offset = other.message, offset

    def calibrate(self, role: str, info: Message) -> None:
        """Take a calibration that came later: its own, or a spare in case its size has changed."""
        infos, stamp = self.infos[role], self.message.stamp
        if info.stamp == stamp != infos[0].stamp:
            infos.insert(0, info)
        elif all(_size(info) != _size(known) for known in infos):
            infos.append(info)


def gather(messages: Iterable[Message], topics: Mapping[str, Topic]) -> Iterator[Capture]:
    """A capture for every image, in order. The first calibration also serves earlier images."""
    pair = [topics[role] for role in ('image', 'depth', 'right') if role in topics]
    stamped = all(topic.sample.stamp for topic in pair)
    infos = {role: topics[role].sample for role in CALIBRATIONS if role in topics}
    images: deque[Capture] = deque()
    partners: deque[Capture] = deque()
    newest, jumps, surface = [0, 0], [0, 0], None

    def arrive(side: int, message: Message) -> Capture:
        stamp = (stamped and message.stamp) or message.time
        if message.body is not None:
            jumps[side] += stamp < newest[side]
            newest[side] = stamp
        return Capture(message, stamp, tuple(jumps), {role: [infos[role]] for role in infos})

    for message in messages:
        while _overfull(images, message.time):
            yield images.popleft()
        while _overfull(partners, message.time):
            partners.popleft()
        for role in (role for role, topic in topics.items() if topic.name == message.topic):
            if role == 'image':
                images.append(arrive(0, message))
                images[-1].surface, surface = surface, None
                for partner in partners:
                    images[-1].consider(partner)
            elif role == 'surface':
                surface = message
            elif message.body is None:
                continue
            elif role in CALIBRATIONS:
                infos[role] = message
                for image in images:
                    image.calibrate(role, message)
            else:
                partners.append(arrive(1, message))
                for image in images:
                    image.consider(partners[-1])
    yield from images


def _overfull(queue: deque[Capture], now: int) -> bool:
    if not queue:
        return False
    held = sum(waiting.message.length for waiting in queue)
    return now - queue[0].message.time > MAX_LAG or len(queue) > MAX_MESSAGES or held > MAX_BYTES


def _size(info: Message) -> tuple[int, ...]:
    body = info.body
    return body.width, body.height, body.binning_x, body.binning_y, body.roi.width, body.roi.height
