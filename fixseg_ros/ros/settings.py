"""The parameters of the node and the player, other than `Config`. Reading them needs no ROS."""

from __future__ import annotations

from dataclasses import dataclass

from fixseg_ros.config import setting
from fixseg_ros.frame import SOURCES
from fixseg_ros.io.messages.header import CAMERA_FRAME
from fixseg_ros.io.transforms import FIXED_FRAME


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
    ignore_image: str = setting('', 'An image file whose non-zero pixels are never an object.')
    target_frame: str = setting(
        '', 'The fixed frame, with z up. Empty for odom, or else gravity alone from base_link.'
    )
    map_file: str = setting(
        '', 'The file that the map is loaded from and saved in. Empty for none.', fixed=True
    )
    rectified: bool = setting(
        False, 'The image is rectified: use P from camera_info, not K and D. Stereo always does.'
    )
    sync_tolerance: float = setting(
        0.0,
        'Seconds by which the stamps of a pair may differ. 0 is half the time between frames.',
        range=(0.0, 60.0),
    )
    depth_scale: float = setting(
        0.0, 'Metres for each stored unit of depth. 0 goes by the encoding.', range=(0.0, 1000.0)
    )
    check_depth_frame: bool = setting(
        True, "Take depth whose frame_id is not the image's for another camera's, to be registered."
    )
    check_calibration: bool = setting(
        True, 'Refuse a calibration that seems to be for another image size.'
    )

    @property
    def fixed_frame(self) -> str:
        """The frame of any pose."""
        return self.target_frame.lstrip('/') or FIXED_FRAME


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
