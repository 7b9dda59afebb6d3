"""The size that a JPEG, PNG or TIFF file states. OpenCV gives it only by decoding every pixel."""

from __future__ import annotations

import re
import struct

_PNG = b'\x89PNG\r\n\x1a\n\0\0\0\rIHDR'  # the signature, and the chunk that must come first
_JPEG = b'\xff\xd8\xff'
_TIFF = {b'II*\0': '<', b'MM\0*': '>'}
# ITU-T T.81, table B.1. This passes over what has no length, and stray bytes, as libjpeg does.
_JPEG_SEGMENT = re.compile(rb'\xff[^\x00\x01\xd0-\xd8\xff]')
_JPEG_END = re.compile(rb'\xff\xd9')
_JPEG_FRAME = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_JPEG_MAX_SEGMENTS = 1024  # before the frame header; a camera writes about ten
_TIFF_WIDTH, _TIFF_HEIGHT = 256, 257  # TIFF 6.0, section 8
_TIFF_NUMBERS = {3: 'H', 4: 'I'}
_TIFF_ENTRY = 12  # bytes


def stated_size(file: memoryview) -> tuple[int, int] | None:
    """The (width, height), or None if these bytes do not start like one of the three."""
    start = bytes(file[: len(_PNG)])
    try:
        if start == _PNG:
            width, height = struct.unpack_from('>II', file, len(_PNG))
            return width, height
        if start.startswith(_JPEG) and (frame := _jpeg_frame(file)):
            _, _, height, width = struct.unpack_from('>HBHH', file, frame)
            return width, height
        if start[:4] in _TIFF:
            return _tiff_size(file, _TIFF[start[:4]])
    except struct.error:  # it ends within its header
        pass
    return None


def is_cut_jpeg(file: memoryview) -> bool:
    """Whether it is a JPEG with no end. OpenCV 4.5 would make up the missing rows."""
    frame = _jpeg_frame(file) if bytes(file[: len(_JPEG)]) == _JPEG else None
    return frame is not None and _JPEG_END.search(file, frame) is None


def _jpeg_frame(file: memoryview) -> int | None:
    """Where the frame header starts, after any segment that holds a thumbnail."""
    place = 0
    for _ in range(_JPEG_MAX_SEGMENTS):
        segment = _JPEG_SEGMENT.search(file, place)
        if segment is None:
            break
        if segment[0][1] in _JPEG_FRAME:
            return segment.end()
        place = segment.end() + int.from_bytes(file[segment.end() :][:2], 'big')
    return None


def _tiff_size(file: memoryview, order: str) -> tuple[int, int] | None:
    (directory,) = struct.unpack_from(order + 'I', file, 4)
    (entries,) = struct.unpack_from(order + 'H', file, directory)
    sides: dict[int, int] = {}
    for index in range(entries):
        tag, kind, count, value = struct.unpack_from(
            order + 'HHI4s', file, directory + 2 + index * _TIFF_ENTRY
        )
        if tag in (_TIFF_WIDTH, _TIFF_HEIGHT):
            if tag in sides or kind not in _TIFF_NUMBERS or count != 1:
                return None
            (sides[tag],) = struct.unpack_from(order + _TIFF_NUMBERS[kind], value)
    return (sides[_TIFF_WIDTH], sides[_TIFF_HEIGHT]) if len(sides) == 2 else None
