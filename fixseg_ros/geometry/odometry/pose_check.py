"""Whether the given poses agree with the pictures."""

from __future__ import annotations

from enum import Enum


class PoseFault(str, Enum):
    """How a frame's `pose` or `up` contradicts the pictures."""

    JUMP = 'the pose jumped, but the picture did not; the map was moved with it'
    NOT_FIXED = 'the picture moves, but the pose does not; use a fixed frame, such as odom'
    WRONG_AXES = (
        'the pose moves another way than the picture; it must be that of the optical frame '
        '(x right, y down, z forward), in metres'
    )
    WRONG_UP = (
        'no surface is level by the given gravity; the camera must be given as its optical frame '
        '(x right, y down, z forward), in a frame with z up'
    )

    def __str__(self) -> str:
        return self.value
