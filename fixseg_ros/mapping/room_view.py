"""What the room hands to a frame's result."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fixseg_ros.geometry.boxes.box import Box
from fixseg_ros.geometry.odometry.trust import PoseFault
from fixseg_ros.mapping.listing import KnownObject
from fixseg_ros.mapping.surfaces import KnownSurface, Surface
from fixseg_ros.mapping.verdict import Verdict


@dataclass(frozen=True, eq=False)
class RoomView:
    """What a frame shows of the room, for the fields of `Result`.

    Attributes:
        ids: The objects that are within the limits, front to back.
        truncated: Those that the image's border cuts.
        boxes: In the optical frame, by id.
        supports: The id of each one's surface.
        verdicts: The detector's, of those that it has looked at.
    """

    ids: tuple[int, ...]
    truncated: set[int]
    boxes: dict[int, Box]
    supports: dict[int, int | None]
    verdicts: dict[int, Verdict]
    surfaces: tuple[Surface, ...]
    known: tuple[KnownObject, ...]
    known_surfaces: tuple[KnownSurface, ...]
    pose: np.ndarray | None
    pose_fault: PoseFault | None
    map_fits: bool
