"""sensor_msgs/Image: its layout, its encodings and the units of depth."""

from __future__ import annotations

import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import cv2
import numpy as np

from fixseg_ros.errors import InputError
from fixseg_ros.io.memory import raise_if_out_of_memory
from fixseg_ros.io.pictures import BitDepth, check_not_oversized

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
_BARE = {'8UC1': 'mono8', '8UC3': 'bgr8', '8UC4': 'bgra8', '16UC3': 'bgr16'}
# Each layout has two names, and no distro's cv_bridge knows all four.
_YUV_422 = {
    'yuv422': cv2.COLOR_YUV2BGR_UYVY,
    'uyvy': cv2.COLOR_YUV2BGR_UYVY,
    'yuv422_yuy2': cv2.COLOR_YUV2BGR_YUY2,
    'yuyv': cv2.COLOR_YUV2BGR_YUY2,
}
_YUV_420 = {'nv12': cv2.COLOR_YUV2BGR_NV12, 'nv21': cv2.COLOR_YUV2BGR_NV21}
# (Y, U, V, 1) to BGR by BT.601 in the studio range, as OpenCV converts the others.
_YUV_444 = np.array([[1.164, 2.018, 0], [1.164, -0.391, -0.813], [1.164, 0, 1.596]])
_YUV_444 = np.column_stack([_YUV_444, -_YUV_444 @ (16, 128, 128)])
COLOUR_ENCODINGS = frozenset([*_NAMED, *_BARE, *_YUV_422, *_YUV_420, 'nv24'])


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
    """An 8-bit Image's fields, with no padding.

    cv_bridge and rosbags-image both take it for a message. Given the message itself, they shear
    padded rows.
    """

    height: int
    width: int
    encoding: str
    step: int
    data: memoryview
    is_bigendian: bool = sys.byteorder == 'big'


def decode_colour(
    message: Any, name: str, to_bgr: Callable[[Packed], np.ndarray], bits: BitDepth
) -> np.ndarray:
    """The (height, width, 3) uint8 BGR pixels of an Image.

    Args:
        name: The input's, for errors.
        to_bgr: Converts an 8-bit RGB, BGR, mono or Bayer image to bgr8.
    """
    encoding = _BARE.get(message.encoding, message.encoding)
    if encoding not in COLOUR_ENCODINGS:
        raise InputError(
            f'{name} has encoding {encoding!r}; publish an RGB, BGR, mono, Bayer or YUV image'
        )
    if encoding not in _NAMED:
        return _from_yuv(message, name)
    values = _values(message, name, *_NAMED[encoding], message.height)
    if encoding.endswith('16'):
        if encoding.endswith('a16'):  # alpha may fill more bits than the colours
            values = values.reshape(message.height, -1, 4)[..., :3].reshape(message.height, -1)
        values, encoding = bits.to_eight(values), encoding[:-2].removesuffix('a') + '8'
    data = values.ravel().data
    try:
        return to_bgr(Packed(message.height, message.width, encoding, values[0].nbytes, data))
    except cv2.error as error:
        raise_if_out_of_memory(error)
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


def decode_mask(message: Any, name: str) -> np.ndarray:
    """The (height, width) bool image of where an Image is not zero."""
    if message.encoding not in ('mono8', '8UC1'):
        raise InputError(f'{name} has encoding {message.encoding!r}; publish mono8')
    return _values(message, name, 'u1', 1, message.height) > 0


def to_metres(units: np.ndarray, metres_per_unit: float) -> np.ndarray:
    """Depth as float32 metres, with 0 for every kind of unknown (REP 117)."""
    if units.dtype.kind != 'u':
        units = np.where(np.isfinite(units) & (units > 0), units, 0)
    return np.multiply(units, metres_per_unit, dtype=np.float32)


def _from_yuv(message: Any, name: str) -> np.ndarray:
    encoding, height, width = message.encoding, message.height, message.width
    if encoding == 'nv24':
        return _from_nv24(message, name)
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


def _from_nv24(message: Any, name: str) -> np.ndarray:
    """A plane of luma, then one of (U, V) pairs. Drivers count that in `step`, `height` or not."""
    height, width, length = message.height, message.width, len(message.data)
    check_not_oversized(width, height, name)
    stride = width if length == 3 * height * width else message.step
    if length == height * stride and height % 3 == 0:
        height //= 3
    if not (0 < width <= stride and 0 < 3 * height * stride <= length):
        raise _malformed(message, name)
    planes = np.frombuffer(message.data, np.uint8, 3 * height * stride).reshape(-1, stride)
    chroma = planes[height:].reshape(height, stride, 2)
    return cv2.transform(np.dstack([planes[:height, :width], chroma[:, :width]]), _YUV_444)


def _malformed(message: Any, name: str) -> InputError:
    return InputError(
        f'{name} is malformed: {message.width}x{message.height} {message.encoding} with step '
        f'{message.step} in {len(message.data)} bytes'
    )


def _values(message: Any, name: str, kind: str, channels: int, rows: int) -> np.ndarray:
    """The contiguous (rows, width * channels) numbers, copied only if padded or swapped."""
    height, width, step = message.height, message.width, message.step
    check_not_oversized(width, height, name)
    native = np.dtype(kind)
    row = width * channels * native.itemsize
    if not 0 < row <= step or not 0 < rows * step <= len(message.data):
        raise _malformed(message, name)
    padded = np.frombuffer(message.data, np.uint8, rows * step).reshape(rows, step)
    stored = native.newbyteorder('>' if message.is_bigendian else '<')
    return np.ascontiguousarray(padded[:, :row]).view(stored).astype(native, copy=False)
