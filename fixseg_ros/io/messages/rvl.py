"""RVL depth (Wilson, "Fast lossless depth image compression", 2017), as compressedDepth has it."""

from __future__ import annotations

import struct

import numpy as np

from fixseg_ros.errors import InputError
from fixseg_ros.io.pictures import check_not_oversized
from fixseg_ros.runtime.kernel import kernel

_SIZE = struct.Struct('<II')  # columns, rows
_LONGEST = 33  # bits of a number: eleven nibbles hold 32


def decode_rvl(data: bytes) -> np.ndarray:
    """The (height, width) uint16 values."""
    if len(data) > _SIZE.size:
        width, height = _SIZE.unpack_from(data)
        check_not_oversized(width, height, 'depth')
        words = np.frombuffer(data, '<u4', (len(data) - _SIZE.size) // 4, _SIZE.size)
        values = np.zeros(width * height, np.uint16)
        if values.size and _unpack(words.astype(np.int64), values):
            return values.reshape(height, width)
    raise InputError('depth is damaged: its RVL data does not fit its size')


@kernel
def _unpack(words: np.ndarray, values: np.ndarray) -> bool:
    """Runs of: a count of zeros, a count of readings, and each reading's zigzag difference."""
    nibble = place = previous = 0
    while place < len(values):
        zeros, nibble = _number(words, nibble)
        readings, nibble = _number(words, nibble)
        place += zeros
        if min(zeros, readings) < 0 or place + readings > len(values):
            return False
        for _ in range(readings):
            zigzag, nibble = _number(words, nibble)
            if zigzag < 0:
                return False
            previous = (previous + ((zigzag >> 1) ^ -(zigzag & 1))) & 0xFFFF
            values[place] = previous
            place += 1
    return True


@kernel
def _number(words: np.ndarray, nibble: int) -> tuple[int, int]:
    """The number that starts at this nibble, or -1, and where the next starts.

    A word's nibbles run from its top. Each holds three bits, lowest first, and whether more follow.
    """
    value = shift = 0
    while nibble < 8 * len(words) and shift < _LONGEST:
        bits = (words[nibble >> 3] >> (28 - 4 * (nibble & 7))) & 15
        value |= (bits & 7) << shift
        nibble, shift = nibble + 1, shift + 3
        if bits < 8:
            return value, nibble
    return -1, nibble
