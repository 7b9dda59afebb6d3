"""What one frame gives back."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum
from functools import partial

import cv2
import numpy as np

from fixseg_ros.errors import InputError
from fixseg_ros.frame import Frame
from fixseg_ros.geometry.boxes.box import Box
from fixseg_ros.geometry.measurement import Geometry
from fixseg_ros.geometry.odometry.trust import PoseFault
from fixseg_ros.geometry.plane import SupportPlane
from fixseg_ros.geometry.stereo.sensor import measure_stereo
from fixseg_ros.imaging.boundary_map import BoundaryMap
from fixseg_ros.imaging.segment import Segment, paint
from fixseg_ros.imaging.working_image import PreprocessedFrame, known_depth, resize_nearest
from fixseg_ros.mapping.listing import KnownObject
from fixseg_ros.mapping.room_view import RoomView
from fixseg_ros.mapping.surfaces import KnownSurface, Surface

SAMPLE_MISFIT = (
    'the surface sample has the colours of the objects in view, so it is not used; '
    'give one that shows only the bare surface'
)
RADIAL_DEPTH = (
    'depth is measured along each ray, which bends flat surfaces, so it is converted to depth '
    'along the optical axis'
)


class Status(str, Enum):
    """What a result rests on, or why it is empty."""

    WARMING_UP = 'warming up'
    NO_PARALLAX = 'no parallax yet'
    NO_SURFACE = 'no surface found'
    STOPPED = 'camera stopped'
    MOTION = 'motion'
    DEPTH = 'depth'
    STEREO = 'stereo'

    def __str__(self) -> str:
        return self.value


@dataclass(frozen=True, eq=False)
class Object:
    """One object, in the pixels of the image as given.

    Attributes:
        id: Its value in `Result.labels`, from 1 to 65535.
        contour: (n, 2) int32 (x, y): the outer outline of its largest visible part.
        bbox: (x, y, width, height) around all its pixels.
        area: How many pixels it has.
        goodness: From 0 to 1: how likely the mask is to be one whole object.
        box: Its upright box in the optical frame, where there are metres.
        surface: The id of the surface beneath it. None if it is held or hangs, or has no box.
        truncated: Whether the image's border cuts it, so that its box may be too small.
        name: An everyday name, if the detector is sure of one.
    """

    id: int
    contour: np.ndarray
    bbox: tuple[int, int, int, int]
    area: int
    goodness: float
    box: Box | None = None
    surface: int | None = None
    truncated: bool = False
    name: str = ''

    @property
    def centre(self) -> tuple[float, float, float] | None:
        """The box's centre in metres, in the camera's optical frame."""
        return None if self.box is None else self.box.centre


@dataclass(frozen=True, eq=False)
class Stages:
    """What lies behind a result, in the pixels of `image`, the frame at the working size.

    Attributes:
        fixations: (n, 2) float (x, y).
        selected: The segments that selection kept, before persistence.
        rejected: The segments that it dropped.
    """

    image: np.ndarray
    geometry: Geometry
    boundary: BoundaryMap
    fixations: np.ndarray
    selected: tuple[Segment, ...]
    rejected: tuple[Segment, ...]


class _OnDemand:
    """The field `depth`, which may be given a function that makes it."""

    def __get__(self, result: object, owner: type) -> np.ndarray | None:
        fields = {} if result is None else vars(result)
        if callable(make := fields.get('depth')):
            fields['depth'] = make()
        return fields.get('depth')

    def __set__(self, result: object, value: np.ndarray | Callable[[], np.ndarray] | None) -> None:
        vars(result)['depth'] = value


@dataclass(frozen=True, eq=False)
class Result:
    """The objects in one frame.

    Attributes:
        labels: (height, width) uint16. 0 is background; any other value is an object's id.
        objects: In order of id.
        plane: That of the surface with most objects.
        depth: (height, width) float32 metres from depth or stereo, 0 where unknown. It is made when
            it is first read, which for a carried stereo pair means matching it.
        carried: Whether the masks are the last keyframe's, moved to where their objects are now.
        stages: Those of the last frame that was not carried. Only on request.
        seconds: The time that each stage took.
        surfaces: The support surfaces in view, where there are metres.
        known: The object map, in order of id. Empty without poses.
        known_surfaces: The surfaces of the map.
        pose: The frame's, if it was believed, less its delay and the tilt of its mount. It takes
            `objects` and `surfaces` to the fixed frame.
        pose_fault: Why the frame's `pose` or `up` was not believed, or what is allowed for.
        map_fits: False while a loaded map is set aside, because the room in view is another.
        radial_depth: Whether the frame's depth was found to be along each ray, and was converted.
        look_error: Why the detector's last look failed, if it did. The method's masks then stand.
        looked: Whether a look of the detector was taken in at this frame.
        look_awaited: Whether the look of `Segmenter.request_look` has yet to end.
        sample_fits: False if the surface sample is mostly objects, and so was not used.
        familiar: False if the weights were adapted, but to nothing like this view.
    """

    labels: np.ndarray
    objects: tuple[Object, ...]
    status: Status
    plane: SupportPlane | None = None
    depth: _OnDemand = _OnDemand()
    carried: bool = False
    stages: Stages | None = None
    seconds: dict[str, float] = field(default_factory=dict)
    surfaces: tuple[Surface, ...] = ()
    known: tuple[KnownObject, ...] = ()
    known_surfaces: tuple[KnownSurface, ...] = ()
    pose: np.ndarray | None = None
    pose_fault: PoseFault | None = None
    sample_fits: bool = True
    familiar: bool = True
    map_fits: bool = True
    radial_depth: bool = False
    look_error: str = ''
    looked: bool = False
    look_awaited: bool = False


def build_result(
    frame: Frame,
    masks: dict[int, Segment],
    room: RoomView,
    geometry: Geometry,
    starting: bool,
    stopped: bool,
) -> Result:
    """Gather the masks, front to back in the frame's own pixels, and what is known in metres.

    Args:
        starting: Whether the frame is a scene's first, so that nothing can have persisted.
        stopped: Whether the camera is parked.
    """
    labels, objects = paint(masks, frame.image.shape), []
    if frame.ignore is not None:
        labels[frame.ignore] = 0
    for number, segment in sorted(masks.items()):
        shown = (labels[segment.window] == number).view(np.uint8)
        if area := int(np.count_nonzero(shown)):
            outlines, _ = cv2.findContours(
                shown, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE, offset=segment.corner
            )
            contour = max(outlines, key=cv2.contourArea).reshape(-1, 2)
            x, y, width, height = cv2.boundingRect(shown)
            bbox = (segment.corner[0] + x, segment.corner[1] + y, width, height)
            place = room.boxes.get(number), room.supports.get(number), number in room.truncated
            name = room.verdicts[number].name if number in room.verdicts else ''
            goodness = float(segment.goodness)
            objects.append(Object(number, contour, bbox, area, goodness, *place, name))
    loads = Counter(each.surface for each in objects)
    main = max(room.surfaces, key=lambda each: (loads[each.id], each.plane.area), default=None)
    supported = bool(main or geometry.plane)
    return Result(
        labels,
        tuple(objects),
        Status.WARMING_UP if starting and not masks else _status(geometry, supported, stopped),
        main.plane if main else None,
        surfaces=room.surfaces,
        known=room.known,
        known_surfaces=room.known_surfaces,
        pose=room.pose,
        pose_fault=room.pose_fault,
        map_fits=room.map_fits,
    )


def _status(geometry: Geometry, supported: bool, stopped: bool) -> Status:
    if geometry.source == 'motion' and not geometry.parallax:
        return Status.NO_PARALLAX
    if not supported:
        return Status.NO_SURFACE
    return Status.STOPPED if geometry.source == 'motion' and stopped else Status(geometry.source)


def depth_finder(
    frame: Frame, view: PreprocessedFrame, geometry: Geometry, carried: bool
) -> Callable[[], np.ndarray] | None:
    """What makes `Result.depth`. It holds none of the caller's arrays, which may change."""
    if not geometry.ranged:
        return None
    if frame.depth is not None:
        return partial(known_depth, frame.depth.copy())
    return partial(_stereo_depth, view, None if carried else geometry.nearness)


def _stereo_depth(view: PreprocessedFrame, nearness: np.ndarray | None) -> np.ndarray:
    height, width = view.original_shape[:2]
    if nearness is None:
        assert view.right is not None
        try:
            nearness = measure_stereo(view.image, view.right, view.camera, None, True).nearness
        except InputError:  # a swapped pair has no depth, and the next keyframe says why
            return np.zeros((height, width), np.float32)
    with np.errstate(divide='ignore'):
        return resize_nearest(known_depth(1 / nearness), (width, height))
