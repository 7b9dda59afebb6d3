"""The objects that are believed to be in the room."""

from __future__ import annotations

from dataclasses import dataclass

from fixseg_ros.geometry.boxes.box import Box


@dataclass(frozen=True)
class KnownObject:
    """An entry of the object map.

    Attributes:
        id: Its value in `Result.labels`.
        box: In the fixed frame.
        visible: Whether it is among this frame's objects.
        last_seen: A frame's stamp.
    """

    id: int
    box: Box
    goodness: float
    visible: bool
    last_seen: float
