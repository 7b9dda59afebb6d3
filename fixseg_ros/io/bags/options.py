"""The options for reading a bag."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

# What a topic can be read for. The option that names it is --<role>-topic.
ROLES = {
    'image': 'the camera; the left one for stereo',
    'depth': 'depth, registered to the image or with its own camera_info and TF',
    'right': 'the right image of a rectified pair',
    'camera-info': "the image's calibration",
    'right-camera-info': "the right image's calibration",
    'depth-camera-info': "the calibration of depth that is not on the image's pixels",
    'odometry': "the robot's poses, where TF lacks them",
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
        check_depth_frame: Take depth whose frame_id is not the image's for another camera's.
        target_frame: The fixed frame of the poses. '' takes odom, or else gravity from base_link.
    """

    topics: Mapping[str, str] = field(default_factory=dict)
    source: str | None = None
    surface: bool = True
    sync_tolerance: float | None = None
    check_depth_frame: bool = True
    target_frame: str = ''
