"""sensor_msgs/Image: its layout, its encodings and the units of depth."""

from __future__ import annotations

import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import cv2
import numpy as np

from fixseg_ros.errors import InputError
from fixseg_ros.frame import MAX_SIDE

METRES_PER_UNIT = {'16UC1': 0.001, 'mono16': 0.001, '32FC1': 1.0}  # REP 118
# ROS names a mosaic by its first two rows, and OpenCV by its second row's second and third sites.
BAYER = {
    'bayer_rggb': cv2.COLOR_BayerBG2BGR,
    'bayer_bggr': cv2.COLOR_BayerRG2BGR,
    'bayer_gbrg': cv2.COLOR_BayerGR2BGR,
    'bayer_grbg': cv2.COLOR_BayerGB2BGR,
}
_CHANNELS = {'mono': 1, 'bgr': 3, 'rgb': 3, 'bgra': 4, 'rgba': 4, **dict.fromkeys(BAYER, 1)}
_NAMED = {
    f'{colours}{bits}': (f'u{bits // 8}', channels)
    for colours, channels in _CHANNELS.items()
    for bits in (8, 16)
}
# No converter will guess the colours of a bare matrix. It came from OpenCV, so they are OpenCV's.
_BARE = {'8UC1': 'mono8', '8UC3': 'bgr8', '8UC4': 'bgra8'}
# Each layout has two names, and no distro's cv_bridge knows all four.
_YUV_422 = {
    'yuv422': cv2.COLOR_YUV2BGR_UYVY,
    'uyvy': cv2.COLOR_YUV2BGR_UYVY,
    'yuv422_yuy2': cv2.COLOR_YUV2BGR_YUY2,
    'yuyv': cv2.COLOR_YUV2BGR_YUY2,
}
_YUV_420 = {'nv12': cv2.COLOR_YUV2BGR_NV12, 'nv21': cv2.COLOR_YUV2BGR_NV21}
COLOUR_ENCODINGS = frozenset([*_NAMED, *_BARE, *_YUV_422, *_YUV_420])


class Size(NamedTuple):
    """An image's size in pixels."""

    width: int
    height: int

    def __str__(self) -> str:
        return f'{self.width}x{self.height}'


def size_of(pixels: np.ndarray) -> Size:
    """The size of an array of rows."""
    return Size(pixels.shape[1], pixels.shape[0])


@dataclass(frozen=True, eq=False)
class Packed:
    """An Image's fields, with no padding and in this machine's byte order.

    cv_bridge and rosbags-image both take it for a message. Given the message itself, they shear
    padded rows, and cv_bridge's byte swap fails on numpy 2.
    """

    height: int
    width: int
    encoding: str
    step: int
    data: memoryview
    is_bigendian: bool = sys.byteorder == 'big'


def decode_colour(message: Any, name: str, to_bgr: Callable[[Packed], np.ndarray]) -> np.ndarray:
    """The (height, width, 3) uint8 BGR pixels of an Image.

    Args:
        name: The input's, for errors.
        to_bgr: Converts an RGB, BGR, mono or Bayer image to bgr8.
    """
    encoding = _BARE.get(message.encoding, message.encoding)
    if encoding not in COLOUR_ENCODINGS:
        raise InputError(
            f'{name} has encoding {encoding!r}; publish an RGB, BGR, mono, Bayer or YUV image'
        )
    if encoding not in _NAMED:
        return _from_yuv(message, name)
    values = _values(message, name, *_NAMED[encoding], message.height)
    data = values.view(np.uint8).ravel().data
    try:
        return to_bgr(Packed(message.height, message.width, encoding, values[0].nbytes, data))
    except cv2.error as error:
        raise InputError(f'cannot convert {name}: {" ".join(str(error).split())}') from None


def decode_depth(message: Any) -> np.ndarray:
    """The (height, width) float32 metres of an Image, with 0 for unknown."""
    if message.encoding not in METRES_PER_UNIT:
        raise InputError(
            f'depth has encoding {message.encoding!r}; '
            'publish 16UC1 in millimetres or 32FC1 in metres'
        )
    kind = 'f4' if message.encoding == '32FC1' else 'u2'
    units = _values(message, 'depth', kind, 1, message.height)
    return to_metres(units, METRES_PER_UNIT[message.encoding])


def to_metres(units: np.ndarray, metres_per_unit: float) -> np.ndarray:
    """Depth as float32 metres, with 0 for every kind of unknown (REP 117)."""
    if units.dtype.kind != 'u':
        units = np.where(np.isfinite(units) & (units > 0), units, 0)
    return np.multiply(units, metres_per_unit, dtype=np.float32)


def check_not_oversized(width: int, height: int, name: str) -> None:
    """Refuse a picture that is too large to decode. A surface sample may be very small."""
    if max(width, height) > MAX_SIDE:
        raise InputError(f'{name} is {width}x{height}; each side must be at most {MAX_SIDE} pixels')


def _from_yuv(message: Any, name: str) -> np.ndarray:
    encoding, height, width = message.encoding, message.height, message.width
    if width % 2:
        raise InputError(f'{name} is {encoding} with an odd width, {width}')
    if encoding in _YUV_422:
        pairs = _values(message, name, 'u1', 2, height).reshape(height, width, 2)
        return cv2.cvtColor(pairs, _YUV_422[encoding])
    # Half as many rows of chroma follow the luma. Some drivers count them in the height.
    rows = height if len(message.data) == height * message.step else height * 3 // 2
    if rows % 3 or (rows != height and height % 2):
        raise InputError(f'{name} is {encoding}, but its {height} rows do not fit its chroma')
    return cv2.cvtColor(_values(message, name, 'u1', 1, rows), _YUV_420[encoding])


def _values(message: Any, name: str, kind: str, channels: int, rows: int) -> np.ndarray:
    """The contiguous (rows, width * channels) numbers, copied only if padded or swapped."""
    height, width, step = message.height, message.width, message.step
    check_not_oversized(width, height, name)
    native = np.dtype(kind)
    row = width * channels * native.itemsize
    if not 0 < row <= step or not 0 < rows * step <= len(message.data):
        raise InputError(
            f'{name} is malformed: {width}x{height} {message.encoding} with step {step} '
            f'in {len(message.data)} bytes'
        )
    padded = np.frombuffer(message.data, np.uint8, rows * step).reshape(rows, step)
    stored = native.newbyteorder('>' if message.is_bigendian else '<')
    return np.ascontiguousarray(padded[:, :row]).view(stored).astype(native, copy=False)
