"""H.264 and H.265 in a bag: a packet for each picture, which depends on those before it."""

from __future__ import annotations

import contextlib
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from types import SimpleNamespace
from typing import Any

from fixseg_ros.errors import InputError
from fixseg_ros.io.messages.message import COMPRESSED, Message
from fixseg_ros.io.video import import_av

FFMPEG = 'ffmpeg_image_transport_msgs/msg/FFMPEGPacket'
FOXGLOVE = 'foxglove_msgs/msg/CompressedVideo'
VIDEO = 'video packet'  # the type of a decoded one, whose body has an Image's fields
_CODECS = {'h264': '264', 'hevc': '265|hevc'}  # as in libx264, h264_nvenc or `hevc;yuv420p`
_LONGEST_DELAY = 32  # packets after its own, within which a decoder gives a picture
_LOST = 'it comes before the first keyframe, or the video is damaged'


def decode_videos(messages: Iterable[Message]) -> Iterator[Message]:
    """These messages, with each video packet replaced by its picture, in the order of showing."""
    decoders: dict[str, _Decoder] = defaultdict(_Decoder)
    for message in messages:
        format = getattr(message.body, 'encoding' if message.type == FFMPEG else 'format', '')
        codec = next((c for c, names in _CODECS.items() if re.search(names, format, re.I)), None)
        if message.body and (
            message.type in (FFMPEG, FOXGLOVE) or (message.type == COMPRESSED and codec)
        ):
            yield from decoders[message.topic].add(message, codec, format)
        else:
            yield message
    for decoder in decoders.values():
        yield from decoder.flush()


class _Decoder:
    """One topic's. It gives a message for each that it takes, so that frames keep their numbers."""

    def __init__(self) -> None:
        self._context: Any = None
        self._waiting: dict[int, Message] = {}
        self._count = 0

    def add(self, message: Message, codec: str | None, format: str) -> Iterator[Message]:
        body = message.body
        if message.type == FOXGLOVE:
            header = SimpleNamespace(stamp=body.timestamp, frame_id=body.frame_id)
        else:
            header = body.header
        lost = replace(message, type=VIDEO, body=SimpleNamespace(header=header), fault=_LOST)
        try:
            if codec is None:
                raise InputError(f'it is {format!r} video, and only H.264 and H.265 are read')
            av = import_av()
        except InputError as error:  # another topic may do
            yield replace(lost, fault=str(error))
            return
        if self._context is None:
            self._context = av.CodecContext.create(codec, 'r')
            self._context.options = {'log_level_offset': '32'}  # or it prints each lost packet
        self._count += 1
        self._waiting[self._count] = lost
        if len(body.data):  # an empty packet would end the stream
            packet = av.Packet(body.data.tobytes())
            packet.pts = self._count
            yield from self._decode(packet)
        if overdue := self._waiting.pop(self._count - _LONGEST_DELAY, None):
            yield overdue

    def flush(self) -> Iterator[Message]:
        if self._context:
            yield from self._decode(None)
        yield from self._waiting.values()

    def _decode(self, packet: Any) -> Iterator[Message]:
        pictures = []
        with contextlib.suppress(import_av().FFmpegError):
            pictures = self._context.decode(packet)
        for picture in pictures:
            if message := self._waiting.pop(picture.pts, None):
                for number in [number for number in self._waiting if number < picture.pts]:
                    if self._waiting[number].stamp < message.stamp:  # else it is only reordered
                        yield self._waiting.pop(number)
                yield message if picture.is_corrupt else _with_pixels(message, picture)


def _with_pixels(message: Message, picture: Any) -> Message:
    data = picture.to_ndarray(format='bgr24').tobytes()
    body = SimpleNamespace(
        header=message.body.header,
        height=picture.height,
        width=picture.width,
        encoding='bgr8',
        is_bigendian=False,
        step=3 * picture.width,
        data=data,
    )
    return replace(message, body=body, length=len(data), fault='')
