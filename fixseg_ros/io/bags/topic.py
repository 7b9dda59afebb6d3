"""What a topic holds, going by its name and by one of its messages."""

from __future__ import annotations

import re
from dataclasses import dataclass

from fixseg_ros.errors import InputError
from fixseg_ros.io.bags.message import CAMERA_INFO, COMPRESSED, Message
from fixseg_ros.io.messages.compressed import holds_depth

COLOUR, GREY, DEPTH, CALIBRATION = 'colour', 'grey', 'depth', 'calibration'
_TRANSPORT = re.compile(r'/(compressed|compressedDepth|zstd)$')
_GREY_ENCODINGS = ('mono8', 'mono16', '8UC1')
_GREY_WORDS = {'mono', 'gray', 'grey', 'ir', 'infra', 'infra1', 'infra2'}


@dataclass(frozen=True, eq=False)
class Topic:
    """An image or calibration topic.

    Attributes:
        kind: COLOUR, GREY, DEPTH or CALIBRATION.
        sample: Its first sound message, if it has one.
        size: The sample's (width, height).
        fault: Why the sample cannot be used, or ''.
        count: Its messages in the whole bag.
    """

    name: str
    kind: str
    sample: Message
    size: tuple[int, int] = (0, 0)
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
        return f'{self.name} ({self.size[0]}x{self.size[1]} {self.kind}, {count})'


def describe(message: Message) -> Topic:
    """The topic as this one message shows it."""
    kind = _kind(message)
    try:
        if kind == CALIBRATION:
            info = message.fields('it')
            height, width = info.height, info.width
        else:
            height, width = (message.depth() if kind == DEPTH else message.colour('it')).shape[:2]
    except InputError as error:
        return Topic(message.topic, kind, message, fault=str(error))
    return Topic(message.topic, kind, message, (width, height))


def why_unregistered(
    depth: Message,
    depth_size: tuple[int, ...],
    image: Message,
    image_size: tuple[int, ...],
    check_frame: bool,
) -> str:
    """What shows that this depth is not in the pixels of this image, or ''."""
    if depth_size != image_size:
        return 'it is {}x{} but the image is {}x{}'.format(*depth_size, *image_size)
    if check_frame and depth.frame_id and image.frame_id and depth.frame_id != image.frame_id:
        return f'it is in frame {depth.frame_id!r} but the image in {image.frame_id!r}'
    return ''


def _kind(message: Message) -> str:
    if message.type == CAMERA_INFO:
        return CALIBRATION
    encoding, words = message.encoding.partition(';')[0], set(_words(message.topic))
    if holds_depth(message.encoding) or (encoding == 'mono16' and 'depth' in words):
        return DEPTH
    unstated = message.type == COMPRESSED and ';' not in message.encoding
    return GREY if encoding in _GREY_ENCODINGS or (unstated and words & _GREY_WORDS) else COLOUR


def _words(name: str) -> list[str]:
    return re.findall(r'[^/_]+', name.lower())
