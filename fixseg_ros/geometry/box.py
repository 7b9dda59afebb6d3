"""An object's oriented box."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Box:
    """A box in the camera's optical frame, in metres.

    Attributes:
        centre: (x, y, z).
        size: Along the box's own x (the longer level side), y (the shorter) and z (up).
        orientation: The quaternion (x, y, z, w) that turns the box's axes into the camera's.
    """

    centre: tuple[float, float, float]
    size: tuple[float, float, float]
    orientation: tuple[float, float, float, float]
