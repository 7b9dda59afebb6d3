"""What encoded pictures have in common, in a file or in a message: a header, and a bit depth."""

from __future__ import annotations

import io
import warnings
from collections.abc import Sequence
from typing import BinaryIO

import cv2
import numpy as np
from PIL import Image

from fixseg_ros.errors import InputError
from fixseg_ros.frame import MAX_SIDE
from fixseg_ros.io.memory import raise_if_out_of_memory

Image.MAX_IMAGE_PIXELS = None  # `check_not_oversized` is the limit, and names the size
warnings.filterwarnings('ignore', module=r'PIL\.')  # about tags that nothing here reads
_SENSOR_BITS = (8, 10, 12, 14, 16)


class BitDepth:
    """How many of 16 bits a camera fills. It only grows, so that a dark frame does not flash."""

    def __init__(self) -> None:
        self._bits = _SENSOR_BITS[0]

    def to_eight(self, values: np.ndarray) -> np.ndarray:
        """The top eight of those bits."""
        if values.dtype == np.uint8:
            return values
        used = max(self._bits, int(values.max()).bit_length())
        self._bits = next(bits for bits in _SENSOR_BITS if bits >= used)
        return (values >> (self._bits - 8)).astype(np.uint8)


def open_picture(file: BinaryIO, name: str, formats: Sequence[str]) -> Image.Image | None:
    """Read only the header, and refuse what is too large. None if it is none of these formats."""
    Image.init()
    try:
        picture = Image.open(file, formats=[each for each in formats if each in Image.OPEN])
    except Exception as error:  # each of Pillow's plugins has its own
        raise_if_out_of_memory(error)
        return None
    check_not_oversized(*picture.size, name)
    return picture


def decode_picture(data: bytes, flags: int) -> np.ndarray | None:
    """Decode with OpenCV, which unlike Pillow keeps 16 bits of colour. None if it is damaged."""
    # OpenCV 4.5 would make up the missing rows of a JPEG that has no end.
    if data.startswith(b'\xff\xd8'):
        file = io.BytesIO(data)
        if not open_picture(file, 'it', ['JPEG']) or data.find(b'\xff\xd9', file.tell()) < 0:
            return None
    try:
        return cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    except cv2.error as error:
        raise_if_out_of_memory(error)
        return None


def check_not_oversized(width: int, height: int, name: str) -> None:
    """Refuse a picture that is too large to decode. A surface sample may be very small."""
    if max(width, height) > MAX_SIDE:
        raise InputError(f'{name} is {width}x{height}; each side must be at most {MAX_SIDE} pixels')
