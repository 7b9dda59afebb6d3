"""The parameters of the node and the player, other than `Config`. Reading them needs no ROS."""

from __future__ import annotations

from dataclasses import dataclass

from fixseg_ros.config import setting
from fixseg_ros.frame import SOURCES
from fixseg_ros.io.messages.header import CAMERA_FRAME
from fixseg_ros.io.streams.synchronizer import DEFAULT_TOLERANCE


@dataclass(frozen=True)
class NodeSettings:
    """How the node subscribes. The metadata is as on `Config`; `fixed` ones choose its topics."""

    source: str = setting(
        'motion',
        'Where shape comes from: the motion of one camera, depth, or stereo.',
        choices=SOURCES,
        fixed=True,
    )
    image_transport: str = setting(
        'raw',
        'How image and right/image come: raw, or on their /compressed topics.',
        choices=('raw', 'compressed'),
        fixed=True,
    )
    depth_image_transport: str = setting(
        'raw',
        'How depth comes: raw, or on its /compressedDepth topic.',
        choices=('raw', 'compressedDepth'),
        fixed=True,
    )
    surface_image: str = setting('', 'An image file of the bare surface, until a sample arrives.')
    rectified: bool = setting(
        False, 'The image is rectified: use P from camera_info, not K and D. Stereo always does.'
    )
    sync_tolerance: float = setting(
        DEFAULT_TOLERANCE,
        'Seconds by which the stamps of a pair may differ. Keep it under the time between frames.',
        range=(0.0001, 60.0),
    )
    check_depth_frame: bool = setting(
        True, "Refuse depth whose frame_id is not the image's, as not registered."
    )


@dataclass(frozen=True)
class PlayerSettings:
    """What the player plays, and how."""

    input: str = setting(
        '', 'A scene folder, an image folder, a video or a bag. Empty for the demo.'
    )
    rate: float = setting(10.0, 'Frames a second.', range=(0.01, 1000.0))
    loop: bool = setting(True, 'Start again at the end. Otherwise exit.')
    wait: bool = setting(True, 'Start only when something subscribes to image.')
    frame_id: str = setting(CAMERA_FRAME, 'The frame of every message.')
