"""geometry_msgs/Transform and Pose."""

from __future__ import annotations

from typing import Any


def numbers_of(transform: Any) -> tuple[float, ...]:
    """Its (x, y, z, qx, qy, qz, qw)."""
    if hasattr(transform, 'position'):
        shift, turn = transform.position, transform.orientation
    else:
        shift, turn = transform.translation, transform.rotation
    return shift.x, shift.y, shift.z, turn.x, turn.y, turn.z, turn.w
