"""A synchronized set of messages, decoded and checked, as a `Frame`."""

from __future__ import annotations

from itertools import product

from fixseg_ros.errors import InputError
from fixseg_ros.frame import Frame
from fixseg_ros.geometry.camera import Camera
from fixseg_ros.io.messages.calibration import read_camera, read_stereo_camera
from fixseg_ros.io.messages.header import NANOSECONDS
from fixseg_ros.io.messages.images import Size, size_of
from fixseg_ros.io.messages.message import Message
from fixseg_ros.io.streams.synchronizer import CALIBRATIONS, MessageSet


def build_frame(
    messages: MessageSet, rectified: bool, check_depth_frame: bool
) -> tuple[Frame, str | None]:
    """The frame, and why its calibration is unusable, if it is: that does not cost the frame."""
    image, partner = messages.image.colour('image'), messages.partner
    size, depth, right = size_of(image), None, None
    if messages.source != 'motion' and (partner is None or messages.offset > messages.tolerance):
        raise InputError(_why_unpaired(messages))
    if partner and messages.source == 'stereo':
        right = partner.colour('right/image')
        if size_of(right) != size:
            raise InputError(
                f'right/image is {size_of(right)} but image is {size}; use a rectified pair'
            )
    elif partner:
        depth = partner.depth()
        if why := why_unregistered(
            partner, size_of(depth), messages.image, size, check_depth_frame
        ):
            raise InputError(why)
    camera, problem = _calibration(messages, size, rectified)
    return Frame(image, messages.image.stamp / NANOSECONDS, depth, right, camera), problem


def why_unregistered(
    depth: Message, depth_size: Size, image: Message, image_size: Size, check_frame: bool
) -> str:
    """What shows that this depth is not in the pixels of this image, with the cure, or ''."""
    cure = (
        ", so it is not registered; use the driver's aligned topic, such as "
        "aligned_depth_to_color/image_raw, or depth_image_proc's depth_registered/image_rect"
    )
    if depth_size != image_size:
        return f'depth is {depth_size} but image is {image_size}{cure}'
    if check_frame and depth.frame_id and image.frame_id and depth.frame_id != image.frame_id:
        return (
            f'depth is in frame {depth.frame_id!r} but image in {image.frame_id!r}{cure}. '
            'If it is, set check_depth_frame to false, or give `fixseg run` --any-depth-frame'
        )
    return ''


def _why_unpaired(messages: MessageSet) -> str:
    name = 'depth' if messages.source == 'depth' else 'right'
    if messages.partner is None:
        return f'no {name} image was recorded near this one'
    return (
        f'the nearest {name} image is stamped {messages.offset:.3f} s away, '
        f'beyond the --sync-tolerance of {messages.tolerance:.3f} s'
    )


def _calibration(
    messages: MessageSet, size: Size, rectified: bool
) -> tuple[Camera | None, str | None]:
    """The first calibration that fits, or else what is wrong with the best one."""
    roles, problem = CALIBRATIONS[: 1 + (messages.source == 'stereo')], None
    for left, *right in product(*(messages.infos.get(role, []) for role in roles)):
        try:
            if right:
                camera = read_stereo_camera(left.body, right[0].body, size)
            else:
                camera = read_camera(left.body, size, rectified)
            if camera is None and messages.source != 'motion':
                raise InputError('K in camera_info is zero; calibrate the camera to get 3D output')
            return camera, None
        except InputError as error:
            problem = problem or str(error)
    return None, problem
