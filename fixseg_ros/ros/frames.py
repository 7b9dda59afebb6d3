"""A capture's messages, decoded and checked, as a `Frame`."""

from __future__ import annotations

from sensor_msgs.msg import Image

from fixseg_ros.errors import InputError
from fixseg_ros.frame import Frame, check_size
from fixseg_ros.geometry.camera import Camera
from fixseg_ros.ros.calibration import read_camera, read_stereo_camera
from fixseg_ros.ros.images import decode_colour, decode_depth
from fixseg_ros.ros.mailbox import Capture
from fixseg_ros.ros.settings import NodeSettings

_USE_ALIGNED = (
    "remap depth to the driver's aligned topic, such as aligned_depth_to_color/image_raw, "
    "or to depth_image_proc's depth_registered/image_rect"
)


def read_frame(capture: Capture, settings: NodeSettings) -> Frame:
    """The capture's pixels. Calibration is read apart, as a bad one should not cost the frame."""
    image, partner = capture.image, capture.partner
    check_size(image.width, image.height)
    colour = decode_colour(image, 'image')
    if partner is None:
        return Frame(colour)
    if settings.source == 'stereo':
        if _size(partner) != _size(image):
            raise InputError(
                f'right/image is {_size(partner)} but image is {_size(image)}; use a rectified pair'
            )
        return Frame(colour, right=decode_colour(partner, 'right/image'))
    _check_registered(partner, image, settings.check_depth_frame)
    return Frame(colour, depth=decode_depth(partner))


def read_calibration(capture: Capture, settings: NodeSettings) -> Camera | None:
    """The capture's camera, or None until its messages have come."""
    size = capture.image.width, capture.image.height
    if capture.info is None:
        return None
    if settings.source != 'stereo':
        camera = read_camera(capture.info, size, settings.rectified)
    elif capture.right_info is not None:
        camera = read_stereo_camera(capture.info, capture.right_info, size)
    else:
        return None
    if camera is None and settings.source != 'motion':
        raise InputError('K in camera_info is zero; calibrate the camera to get 3D output')
    return camera


def _check_registered(depth: Image, image: Image, check_frame: bool) -> None:
    if _size(depth) != _size(image):
        raise InputError(
            f'depth is {_size(depth)} but image is {_size(image)}, so it is not registered; '
            + _USE_ALIGNED
        )
    frames = [message.header.frame_id.lstrip('/') for message in (depth, image)]
    if check_frame and all(frames) and frames[0] != frames[1]:
        raise InputError(
            f'depth is in frame {frames[0]!r} but image in {frames[1]!r}, so it is not '
            f'registered; {_USE_ALIGNED}. If it is, set check_depth_frame to false'
        )


def _size(message: Image) -> str:
    return f'{message.width}x{message.height}'
