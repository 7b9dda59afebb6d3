"""rclpy's messages as `Message`s; and arrays as Image messages."""

from __future__ import annotations

import sys
import time
from typing import Any

import numpy as np
from cv_bridge import CvBridge, CvBridgeError
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from fixseg_ros.errors import InputError
from fixseg_ros.io.messages.images import Packed
from fixseg_ros.io.messages.message import Message

_BRIDGE = CvBridge()


def wrap(message: Any) -> Message:
    """An Image, CompressedImage or CameraInfo that has just been received."""
    kind = f'sensor_msgs/msg/{type(message).__name__}'
    length = len(getattr(message, 'data', ()))
    return Message(kind, time.monotonic_ns(), message, _to_bgr, length=length)


def encode(pixels: np.ndarray, encoding: str, header: Header) -> Image:
    """A message of these pixels, with one copy where cv_bridge makes two."""
    rows = np.ascontiguousarray(pixels).reshape(len(pixels), -1).view(np.uint8)
    message = Image(header=header, encoding=encoding, is_bigendian=int(sys.byteorder == 'big'))
    message.height, message.width, message.step = *pixels.shape[:2], rows.shape[1]
    message.data.frombytes(rows.ravel().data)
    return message


def _to_bgr(packed: Packed) -> np.ndarray:
    try:
        return _BRIDGE.imgmsg_to_cv2(packed, 'bgr8')
    except CvBridgeError as error:
        raise InputError(f'cannot convert {packed.encoding}: {error}'.replace('\n', ' ')) from None
