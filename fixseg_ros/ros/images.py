"""Image messages, raw or compressed, to arrays; and arrays to messages."""

from __future__ import annotations

import sys
from typing import TypeAlias

import numpy as np
from cv_bridge import CvBridge, CvBridgeError
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header

from fixseg_ros.errors import InputError
from fixseg_ros.io.messages import compressed, images

AnyImage: TypeAlias = Image | CompressedImage

_BRIDGE = CvBridge()


def decode_colour(message: AnyImage, name: str) -> np.ndarray:
    """The (height, width, 3) uint8 BGR pixels. `name` is the input's, for errors."""
    if isinstance(message, CompressedImage):
        return compressed.decode_colour(message.data, message.format, name)
    try:
        return images.decode_colour(message, name, _to_bgr)
    except CvBridgeError as error:
        raise InputError(f'cannot convert {name}: {" ".join(str(error).split())}') from None


def decode_depth(message: AnyImage) -> np.ndarray:
    """The (height, width) float32 metres, with 0 for unknown."""
    if isinstance(message, CompressedImage):
        return compressed.decode_depth(message.data, message.format)
    return images.decode_depth(message)


def encode(pixels: np.ndarray, encoding: str, header: Header) -> Image:
    """A message of these pixels, with one copy where cv_bridge makes two."""
    rows = np.ascontiguousarray(pixels).reshape(len(pixels), -1).view(np.uint8)
    message = Image(header=header, encoding=encoding, is_bigendian=int(sys.byteorder == 'big'))
    message.height, message.width, message.step = *pixels.shape[:2], rows.shape[1]
    message.data.frombytes(rows.ravel().data)
    return message


def _to_bgr(packed: images.Packed) -> np.ndarray:
    return _BRIDGE.imgmsg_to_cv2(packed, 'bgr8')
