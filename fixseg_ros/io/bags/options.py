"""The options for reading a bag."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

# What a topic can be read for. The option that names it is --<role>-topic.
ROLES = {
    'image': 'the camera; the left one for stereo',
    'depth': 'depth that is registered to the image',
    'right': 'the right image of a rectified pair',
    'camera-info': "the image's calibration",
    'right-camera-info': "the right image's calibration",
    'surface': 'samples of the bare surface',
}


@dataclass(frozen=True)
class BagOptions:
    """Whatever is left out is found in the bag.

    Attributes:
        topics: A topic's name for any of `ROLES`.
        source: 'motion', 'depth' or 'stereo'. None takes depth, else stereo, else motion.
        surface: Read the bag's surface samples.
        sync_tolerance: Seconds by which the stamps of a pair may differ. None is half a frame.
        check_depth_frame: Take depth whose frame_id is not the image's for not registered.
    """

    topics: Mapping[str, str] = field(default_factory=dict)
    source: str | None = None
    surface: bool = True
    sync_tolerance: float | None = None
    check_depth_frame: bool = True
