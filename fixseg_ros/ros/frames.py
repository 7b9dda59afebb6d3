"""A capture's messages, decoded and checked, as a `Frame`."""

from __future__ import annotations

import numpy as np

from fixseg_ros.errors import InputError
from fixseg_ros.frame import Frame
from fixseg_ros.geometry.camera import Camera
from fixseg_ros.io.messages.calibration import read_camera, read_stereo_camera
from fixseg_ros.io.messages.header import frame_of
from fixseg_ros.ros.images import AnyImage, decode_colour, decode_depth
from fixseg_ros.ros.mailbox import Capture
from fixseg_ros.ros.settings import NodeSettings

_USE_ALIGNED = (
    "remap depth to the driver's aligned topic, such as aligned_depth_to_color/image_raw, "
    "or to depth_image_proc's depth_registered/image_rect"
)


def read_frame(capture: Capture, settings: NodeSettings) -> Frame:
    """The capture's pixels. Calibration is read apart, as a bad one should not cost the frame."""
    colour = decode_colour(capture.image, 'image')
    if capture.partner is None:
        return Frame(colour)
    if settings.source == 'stereo':
        right = decode_colour(capture.partner, 'right/image')
        if _size(right) != _size(colour):
            raise InputError(
                f'right/image is {_size(right)} but image is {_size(colour)}; use a rectified pair'
            )
        return Frame(colour, right=right)
    depth = decode_depth(capture.partner)
    if _size(depth) != _size(colour):
        raise InputError(
            f'depth is {_size(depth)} but image is {_size(colour)}, so it is not registered; '
            + _USE_ALIGNED
        )
    if settings.check_depth_frame:
        _check_same_frame(capture.partner, capture.image)
    return Frame(colour, depth=depth)


def read_calibration(
    capture: Capture, size: tuple[int, int], settings: NodeSettings
) -> Camera | None:
    """The camera of a capture of this (width, height), or None until its messages have come."""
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


def _check_same_frame(depth: AnyImage, image: AnyImage) -> None:
    frames = [frame_of(message) for message in (depth, image)]
    if all(frames) and frames[0] != frames[1]:
        raise InputError(
            f'depth is in frame {frames[0]!r} but image in {frames[1]!r}, so it is not '
            f'registered; {_USE_ALIGNED}. If it is, set check_depth_frame to false'
        )


def _size(pixels: np.ndarray) -> str:
    return f'{pixels.shape[1]}x{pixels.shape[0]}'
