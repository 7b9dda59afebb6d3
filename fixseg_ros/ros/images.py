"""Image messages to arrays and back, through cv_bridge."""

from __future__ import annotations

import sys
from array import array

import cv2
import numpy as np
from cv_bridge import CvBridge, CvBridgeError
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from fixseg_ros.errors import InputError

_BRIDGE = CvBridge()

_BAYER = ('bayer_rggb', 'bayer_bggr', 'bayer_gbrg', 'bayer_grbg')
_NAMED = {
    colours + bits
    for colours in ('mono', 'bgr', 'rgb', 'bgra', 'rgba', *_BAYER)
    for bits in ('8', '16')
}
# cv_bridge will not guess the colours of a bare matrix. It came from OpenCV, so they are OpenCV's.
_BARE = {'8UC1': 'mono8', '8UC3': 'bgr8', '8UC4': 'bgra8'}
# Each layout has two names, and no distro's cv_bridge knows all four.
_YUV = {
    'yuv422': cv2.COLOR_YUV2BGR_UYVY,
    'uyvy': cv2.COLOR_YUV2BGR_UYVY,
    'yuv422_yuy2': cv2.COLOR_YUV2BGR_YUY2,
    'yuyv': cv2.COLOR_YUV2BGR_YUY2,
}
_METRES_PER_UNIT = {'16UC1': 0.001, 'mono16': 0.001, '32FC1': 1.0}  # REP 118


def decode_colour(message: Image, name: str) -> np.ndarray:
    """The (height, width, 3) uint8 BGR pixels. `name` is the input's, for errors."""
    encoding = _BARE.get(message.encoding, message.encoding)
    try:
        if encoding in _NAMED:
            return _BRIDGE.imgmsg_to_cv2(_packed(message, encoding, name), 'bgr8')
        if encoding in _YUV and message.width % 2:
            raise InputError(f'{name} is {encoding} with an odd width, {message.width}')
        if encoding in _YUV:
            pairs = _BRIDGE.imgmsg_to_cv2(_packed(message, '8UC2', name))
            return cv2.cvtColor(pairs, _YUV[encoding])
    except (CvBridgeError, cv2.error) as error:
        raise InputError(f'cannot convert {name}: {" ".join(str(error).split())}') from None
    raise InputError(
        f'{name} has encoding {encoding!r}; publish an RGB, BGR, mono, Bayer or YUV 4:2:2 image'
    )


def decode_depth(message: Image) -> np.ndarray:
    """The (height, width) float32 metres, with 0 for every kind of unknown (REP 117)."""
    if message.encoding not in _METRES_PER_UNIT:
        raise InputError(
            f'depth has encoding {message.encoding!r}; '
            'publish 16UC1 in millimetres or 32FC1 in metres'
        )
    units = _BRIDGE.imgmsg_to_cv2(_packed(message, message.encoding, 'depth'))
    known = np.where(np.isfinite(units) & (units > 0), units, 0).astype(np.float32)
    return known * np.float32(_METRES_PER_UNIT[message.encoding])


def encode(pixels: np.ndarray, encoding: str, header: Header) -> Image:
    """A message of these pixels."""
    message = _BRIDGE.cv2_to_imgmsg(pixels, encoding)
    message.header = header
    return message


def _packed(message: Image, encoding: str, name: str) -> Image:
    """The same image with no padding, in this machine's byte order.

    cv_bridge shears an image whose step is not a whole number of pixels, and its byte swap fails
    on numpy 2.
    """
    kind, channels = _BRIDGE.encoding_to_dtype_with_channels(encoding)
    height, width, step = message.height, message.width, message.step
    row = width * channels * np.dtype(kind).itemsize
    if not 0 < row <= step or not 0 < height * step <= len(message.data):
        raise InputError(
            f'{name} is malformed: {width}x{height} {message.encoding} with step {step} '
            f'in {len(message.data)} bytes'
        )
    big_endian = sys.byteorder == 'big'
    swap = bool(message.is_bigendian) != big_endian
    packed = Image(height=height, width=width, encoding=encoding, step=row)
    packed.is_bigendian = int(big_endian)
    if step == row and not swap:
        packed.data = message.data
    else:
        rows = np.frombuffer(message.data, np.uint8, height * step).reshape(height, step)
        values = np.ascontiguousarray(rows[:, :row]).view(kind)
        packed.data = array('B', (values.byteswap() if swap else values).tobytes())
    return packed
