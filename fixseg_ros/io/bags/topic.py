"""What a topic holds, going by its name and by one of its messages."""

from __future__ import annotations

import re
from dataclasses import dataclass

from fixseg_ros.errors import InputError
from fixseg_ros.io.messages.compressed import holds_depth
from fixseg_ros.io.messages.images import Size, size_of
from fixseg_ros.io.messages.message import CAMERA_INFO, COMPRESSED, Message

COLOUR, GREY, DEPTH, CALIBRATION = 'colour', 'grey', 'depth', 'calibration'
_UNKNOWN_SIZE = Size(0, 0)
_TRANSPORT = re.compile(r'/(compressed|compressedDepth|zstd|ffmpeg|foxglove)$')
_GREY_ENCODINGS = ('mono8', 'mono16', '8UC1')
_GREY_WORDS = {'mono', 'gray', 'grey', 'ir', 'infra', 'infra1', 'infra2', 'infrared'}


@dataclass(frozen=True, eq=False)
class Topic:
    """An image or calibration topic.

    Attributes:
        kind: COLOUR, GREY, DEPTH or CALIBRATION.
        sample: Its first valid message, if it has one.
        fault: Why the sample cannot be used, or ''.
        count: Its messages in the whole bag.
    """

    name: str
    kind: str
    sample: Message
    size: Size = _UNKNOWN_SIZE
    fault: str = ''
    count: int = 0

    @property
    def base(self) -> str:
        """Its name without the transport's."""
        return _TRANSPORT.sub('', self.name)

    @property
    def namespace(self) -> str:
        """All but the last part of `base`."""
        return self.base.rpartition('/')[0]

    @property
    def words(self) -> list[str]:
        """The words of `base`, in lower case."""
        return _words(self.base)

    def __str__(self) -> str:
        if self.fault:
            return f'{self.name} ({self.fault})'
        count = f'{self.count} message' + 's' * (self.count != 1)
        return f'{self.name} ({self.size} {self.kind}, {count})'


def describe(message: Message) -> Topic:
    """The topic as this one message shows it."""
    kind = _kind(message)
    try:
        if kind == CALIBRATION:
            info = message.fields('it')
            size = Size(info.width, info.height)
        else:
            size = size_of(message.depth() if kind == DEPTH else message.colour('it'))
    except InputError as error:
        return Topic(message.topic, kind, message, fault=str(error))
    return Topic(message.topic, kind, message, size)


def _kind(message: Message) -> str:
    if message.type == CAMERA_INFO:
        return CALIBRATION
    format = getattr(message.body, 'format' if message.type == COMPRESSED else 'encoding', '')
    encoding, words = format.partition(';')[0], set(_words(message.topic))
    if holds_depth(format) or (encoding == 'mono16' and 'depth' in words):
        return DEPTH
    unstated = message.type == COMPRESSED and ';' not in format
    return GREY if encoding in _GREY_ENCODINGS or (unstated and words & _GREY_WORDS) else COLOUR


def _words(name: str) -> list[str]:
    return re.findall(r'[^/_]+', name.lower())
