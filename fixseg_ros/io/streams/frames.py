"""A synchronized set of messages, decoded and checked, as a `Frame`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, field
from itertools import product

import numpy as np

from fixseg_ros.errors import InputError
from fixseg_ros.frame import Frame
from fixseg_ros.geometry.camera import Camera
from fixseg_ros.imaging.working_image import resize_nearest
from fixseg_ros.io.ambiguity import AmbiguousInput
from fixseg_ros.io.depth_units import DepthUnits
from fixseg_ros.io.messages.calibration import read_camera, read_stereo_camera
from fixseg_ros.io.messages.header import NANOSECONDS
from fixseg_ros.io.messages.images import Size, size_of
from fixseg_ros.io.messages.message import Message
from fixseg_ros.io.pictures import BitDepth
from fixseg_ros.io.registration import register, same_shape
from fixseg_ros.io.streams.message_set import CALIBRATIONS, MessageSet

# (target frame, source frame, nanoseconds) to a 4x4 transform; raises InputError if there is none.
Lookup = Callable[[str, str, int], np.ndarray]
_MISNAMED = '. If it is aligned, set check_depth_frame to false (--any-depth-frame)'


@dataclass
class FrameBuilder:
    """Builds one camera's frames. It remembers the camera's depth unit and bit depth.

    Attributes:
        rectified: The images are rectified, so P describes them.
        check_depth_frame: Depth in another frame_id is another camera's, and must be registered.
        depth_scale: Metres for each stored unit of depth. 0 goes by the encoding.
        check_calibration: Refuse a calibration that seems to be for another size.
        depth_rectified: The same as `rectified` for depth, if it differs.
        calibration: Gives the camera for an image's size, in place of camera_info.
    """

    rectified: bool = False
    check_depth_frame: bool = True
    depth_scale: float = 0.0
    check_calibration: bool = True
    depth_rectified: bool | None = None
    calibration: Callable[[Size], Camera] | None = None
    bits: BitDepth = field(default_factory=BitDepth, compare=False)

    def __post_init__(self) -> None:
        self._units = DepthUnits(self.depth_scale)

    def build(self, messages: MessageSet, lookup: Lookup) -> tuple[Frame, InputError | None]:
        """The frame, and why its calibration is unusable, if it is: that does not cost it."""
        image, partner = messages.image.colour('image', self.bits), messages.partner
        size, depth, right = size_of(image), None, None
        if messages.source != 'motion' and (not partner or messages.offset > messages.tolerance):
            raise InputError(_why_unpaired(messages))
        camera, problem = self._camera(messages, size)
        if partner and messages.source == 'stereo':
            right = partner.colour('right/image', self.bits)
            if size_of(right) != size:
                raise InputError(
                    f'right/image is {size_of(right)} but image is {size}; use a rectified pair'
                )
        elif partner:
            depth = self._units.to_metres(partner.depth(), partner.depth_unit)
            infos = messages.infos.get('depth-camera-info', [])
            move = self.registration(
                partner, size_of(depth), infos, messages.image, size, camera or problem, lookup
            )
            depth = move(depth)
        return Frame(image, messages.image.stamp / NANOSECONDS, depth, right, camera), problem

    def is_apart(self, depth: Message, image: Message) -> bool:
        """Whether the two come from cameras in different places."""
        return self.check_depth_frame and '' != image.frame_id != depth.frame_id != ''

    def registration(
        self,
        depth: Message,
        depth_size: Size,
        depth_infos: Sequence[Message],
        image: Message,
        size: Size,
        camera: Camera | InputError | None,
        lookup: Lookup,
    ) -> Callable[[np.ndarray], np.ndarray]:
        """What moves this depth onto this image's pixels, or else an error with the cure."""
        frames, apart = (image.frame_id, depth.frame_id), self.is_apart(depth, image)
        if not apart and depth_size == size:
            return lambda metres: metres
        try:
            if not isinstance(camera, Camera):
                raise copy(camera) or InputError('the image has no camera_info')
            colour, own = camera, self._depth_camera(depth_infos, depth_size)
            pose = lookup(*frames, depth.stamp) if apart else np.eye(4)
            return lambda metres: register(metres, own, pose, colour, size)
        except InputError as error:
            if not apart and same_shape(depth_size, size):
                return lambda metres: resize_nearest(metres, size)
            if apart:
                cause = f'depth is in frame {frames[1]!r} but image in {frames[0]!r}'
            else:
                cause = f'depth is {depth_size} but image is {size}'
            raise (AmbiguousInput if isinstance(error, AmbiguousInput) else InputError)(
                f'{cause}, so it is not registered, and cannot be: {error}. Supply that, or use '
                "the driver's aligned topic, such as aligned_depth_to_color/image_raw"
                + _MISNAMED
                * apart
            ) from None

    def _depth_camera(self, infos: Sequence[Message], size: Size) -> Camera:
        rectified = self.rectified if self.depth_rectified is None else self.depth_rectified
        problems = []
        for info in infos:
            try:
                name = "depth's camera_info"
                if camera := read_camera(info.body, size, rectified, self.check_calibration, name):
                    return camera
            except InputError as error:
                problems.append(copy(error))
        raise copy(problems[0]) if problems else InputError('depth has no camera_info')

    def _camera(self, messages: MessageSet, size: Size) -> tuple[Camera | None, InputError | None]:
        """The first calibration that fits, or else what is wrong with the best one."""
        if self.calibration:
            return self.calibration(size), None
        roles, problem = CALIBRATIONS[: 1 + (messages.source == 'stereo')], None
        check = self.check_calibration
        for left, *right in product(*(messages.infos.get(role, []) for role in roles)):
            try:
                if right:
                    camera = read_stereo_camera(left.body, right[0].body, size, check)
                else:
                    camera = read_camera(left.body, size, self.rectified, check)
                if camera is None and messages.source != 'motion':
                    raise InputError(
                        'K in camera_info is zero; calibrate the camera to get 3D output'
                    )
                return camera, None
            except InputError as error:
                problem = problem or copy(error)  # without the traceback, which holds the images
        return None, problem


def _why_unpaired(messages: MessageSet) -> str:
    name = 'depth' if messages.source == 'depth' else 'right'
    if messages.partner is None:
        return f'no {name} image was recorded near this one'
    return (
        f'the nearest {name} image is stamped {messages.offset:.3f} s away, '
        f'beyond the --sync-tolerance of {messages.tolerance:.3f} s'
    )
