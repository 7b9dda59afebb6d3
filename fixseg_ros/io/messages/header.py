"""std_msgs/Header: when a message was taken."""

from __future__ import annotations

from typing import Any

NANOSECONDS = 10**9  # in a second
CAMERA_FRAME = 'camera_optical_frame'  # of the messages that this package makes up


def nanoseconds(message: Any) -> int:
    """A message's stamp."""
    return message.header.stamp.sec * NANOSECONDS + message.header.stamp.nanosec
