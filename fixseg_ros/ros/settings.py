"""The parameters of the node and the player, beside `Config`. Reading them needs no ROS."""

from __future__ import annotations

from dataclasses import dataclass, field

from fixseg_ros.frame import SOURCES
from fixseg_ros.wire.header import CAMERA_FRAME


@dataclass(frozen=True)
class NodeSettings:
    """How the node listens. The metadata is as on `Config`; `fixed` ones choose its topics."""

    source: str = field(
        default='motion',
        metadata={
            'description': 'Where shape comes from: the motion of one camera, depth, or stereo.',
            'choices': SOURCES,
            'fixed': True,
        },
    )
    image_transport: str = field(
        default='raw',
        metadata={
            'description': 'How image and right/image come: raw, or on their /compressed topics.',
            'choices': ('raw', 'compressed'),
            'fixed': True,
        },
    )
    depth_image_transport: str = field(
        default='raw',
        metadata={
            'description': 'How depth comes: raw, or on its /compressedDepth topic.',
            'choices': ('raw', 'compressedDepth'),
            'fixed': True,
        },
    )
    surface_image: str = field(
        default='',
        metadata={'description': 'An image file of the bare surface, until a sample arrives.'},
    )
    rectified: bool = field(
        default=False,
        metadata={
            'description': 'The image is rectified: use P from camera_info, not K and D. '
            'Stereo always does.'
        },
    )
    # The synchroniser takes the first partner within the tolerance, so a tolerance of a whole
    # frame would pair neighbouring frames for ever after one loss. This is just under 1/60 s.
    sync_tolerance: float = field(
        default=0.016,
        metadata={
            'description': 'Seconds by which the stamps of a pair may differ. '
            'Keep it under the time between frames.',
            'range': (0.0001, 60.0),
        },
    )
    check_depth_frame: bool = field(
        default=True,
        metadata={
            'description': "Refuse depth whose frame_id is not the image's, as not registered."
        },
    )


@dataclass(frozen=True)
class PlayerSettings:
    """What the player plays, and how."""

    input: str = field(
        default='',
        metadata={
            'description': 'A scene folder, an image folder, a video or a bag. Empty for the demo.'
        },
    )
    rate: float = field(
        default=10.0, metadata={'description': 'Frames a second.', 'range': (0.01, 1000.0)}
    )
    loop: bool = field(
        default=True, metadata={'description': 'Start again at the end. Otherwise exit.'}
    )
    wait: bool = field(
        default=True, metadata={'description': 'Start only when something subscribes to image.'}
    )
    frame_id: str = field(
        default=CAMERA_FRAME, metadata={'description': 'The frame of every message.'}
    )
