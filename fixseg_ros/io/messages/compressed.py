"""sensor_msgs/CompressedImage, as the `compressed` and `compressedDepth` transports fill it.

`format` is "<the raw encoding>; <how it was compressed>", or from some drivers just "jpeg".
"""

from __future__ import annotations

import io
import math
import struct
from typing import Any

import cv2
import numpy as np

from fixseg_ros.errors import InputError
from fixseg_ros.io.messages.images import BAYER, METRES_PER_UNIT, to_metres
from fixseg_ros.io.messages.rvl import decode_rvl
from fixseg_ros.io.pictures import BitDepth, decode_picture, open_picture

_FORMATS = ('JPEG', 'PNG', 'TIFF')
# compressed_depth_image_transport's ConfigHeader: an enum, then A and B of z = A / (v - B).
_DEPTH_HEADER = struct.Struct('<iff')


def holds_depth(format: str) -> bool:
    """Whether a message with this `format` was made from a depth image."""
    return 'compressedDepth' in format or _encoding(format) in ('16UC1', '32FC1')


def decode_colour(
    data: Any, format: str, name: str = 'image', bits: BitDepth | None = None
) -> np.ndarray:
    """The (height, width, 3) uint8 BGR pixels. `data` is any buffer, and `name` is for errors.

    A JPEG or PNG is BGR even when `format` starts with rgb8. A TIFF keeps its source's order.
    """
    if holds_depth(format):
        raise InputError(f'{name} has format {format!r}, which is depth; use the colour topic')
    # Calibration and labels refer to the pixels as stored, so an EXIF rotation is not applied.
    flags = cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH | cv2.IMREAD_IGNORE_ORIENTATION
    pixels = _decode(memoryview(data).tobytes(), format, name, flags)
    if pixels.dtype not in (np.uint8, np.uint16):
        raise InputError(f'{name} holds {pixels.dtype} values; publish 8 or 16 bits')
    pixels = (bits or BitDepth()).to_eight(pixels[..., :3] if pixels.ndim == 3 else pixels)
    if pixels.ndim == 3:
        swapped = format.startswith('rgb') and 'tiff' in format and 'compressed bgr' not in format
        return np.ascontiguousarray(pixels[..., ::-1] if swapped else pixels)
    # The transport stores a mosaic as it is, unless it says that it made it grey.
    mosaic = None if 'mono' in format else BAYER.get(_encoding(format).rstrip('816'))
    return cv2.cvtColor(pixels, cv2.COLOR_GRAY2BGR if mosaic is None else mosaic)


def decode_depth(data: Any, format: str) -> np.ndarray:
    """The (height, width) float32 metres, with 0 for unknown. `data` is any buffer.

    It also reads millimetres that went through the `compressed` transport as a 16-bit PNG.
    """
    message, encoding = memoryview(data).tobytes(), _encoding(format)
    has_header = not open_picture(io.BytesIO(message), 'depth', _FORMATS)
    picture = message[_DEPTH_HEADER.size :] if has_header else message
    if picture and 'rvl' in format.lower():
        values = decode_rvl(picture)
    else:
        values = _decode(picture, format, 'depth', cv2.IMREAD_UNCHANGED)
    if values.ndim != 2 or values.dtype != np.uint16:
        raise InputError(
            f'depth with format {format!r} is not a 16-bit picture of one channel; '
            'use the compressedDepth topic, or the raw one'
        )
    if encoding == '32FC1' and has_header:
        return _from_inverse(values, *_DEPTH_HEADER.unpack_from(message)[1:])
    if encoding not in ('16UC1', 'mono16'):
        raise InputError(
            f'depth has format {format!r}, which does not give its units; '
            'publish 16UC1 or 32FC1 through the compressedDepth transport'
        )
    return to_metres(values, METRES_PER_UNIT[encoding])


def _from_inverse(values: np.ndarray, a: float, b: float) -> np.ndarray:
    if not (math.isfinite(a) and math.isfinite(b) and a > 0):
        raise InputError(f'depth is malformed: its compressedDepth header has A = {a}, B = {b}')
    with np.errstate(divide='ignore', over='ignore'):
        metres = np.float32(a) / (values.astype(np.float32) - np.float32(b))
    return to_metres(np.where(values > 0, metres, 0), 1.0)


def _encoding(format: str) -> str:
    return format.partition(';')[0].strip()


def _decode(picture: bytes, format: str, name: str, flags: int) -> np.ndarray:
    if not picture:
        raise InputError(
            f'{name} with format {format!r} is empty; its publisher cannot compress this '
            'encoding, so use the raw topic'
        )
    if not open_picture(io.BytesIO(picture), name, _FORMATS):
        raise InputError(
            f'{name} with format {format!r} is not a JPEG, PNG or TIFF picture; '
            'publish one of those, or use the raw topic'
        )
    pixels = decode_picture(picture, flags)
    if pixels is None:
        raise InputError(f'{name} with format {format!r} is damaged, and cannot be decoded')
    return pixels
