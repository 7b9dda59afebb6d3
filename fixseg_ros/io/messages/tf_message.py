"""tf2_msgs/TFMessage, read from its bytes.

rclpy makes five objects of each transform, which at a robot's rates takes a tenth of a core.
"""

from __future__ import annotations

import struct
from typing import NamedTuple

from fixseg_ros.errors import InputError
from fixseg_ros.io.messages.header import NANOSECONDS

# CDR starts with four bytes, of which two give the byte order. After those, each number lies at a
# multiple of its size.
_ORDERS = {b'\0\0': '>', b'\0\1': '<'}
_START = 4


class Link(NamedTuple):
    """A child's (x, y, z, qx, qy, qz, qw) in its parent, at a stamp in seconds."""

    parent: str
    child: str
    pose: tuple[float, ...]
    stamp: float


def read_links(data: bytes) -> list[Link]:
    """The transforms in a serialised message."""
    body, links = data[_START:], []
    try:
        order = _ORDERS[data[:2]]
        count, at = struct.unpack_from(order + 'I', body)[0], 4
        for _ in range(count):
            sec, nanosec, length = struct.unpack_from(order + 'iII', body, at)
            parent, at = _text(body, at + 12, length, 4)
            child, at = _text(body, at + 4, struct.unpack_from(order + 'I', body, at)[0], 8)
            pose, at = struct.unpack_from(order + '7d', body, at), at + 56
            links.append(Link(parent, child, pose, (sec * NANOSECONDS + nanosec) / NANOSECONDS))
    except (KeyError, struct.error):
        raise InputError('its bytes are not a tf2_msgs/msg/TFMessage in plain CDR') from None
    return links


def _text(body: bytes, start: int, length: int, alignment: int) -> tuple[str, int]:
    """A string, whose length counts a final zero, and where the next field starts."""
    end = start + length
    return body[start : end - 1].decode(errors='replace'), end + -end % alignment
