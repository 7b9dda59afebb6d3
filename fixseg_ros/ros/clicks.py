"""What a click or a fixation points at."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from fixseg_ros.errors import InputError
from fixseg_ros.frame import Frame
from fixseg_ros.geometry.boxes.box import Box
from fixseg_ros.geometry.camera import Camera
from fixseg_ros.geometry.pose import apply
from fixseg_ros.io.messages.images import size_of
from fixseg_ros.mapping.listing import KnownObject
from fixseg_ros.result import Result

ON_BOX = 0.01  # metres outside a box of the map, within which a point is on it
NEAR_BOX = 0.15  # metres from the box of the object in line with a point, beyond which it is not it
_CORNER = 10  # pixels from the image's corner, where a room's metres would fall
_ROUND_TRIP = 0.01  # radians
_CURE = 'a 3D point, such as RViz publishes, goes to clicked_point'


@dataclass(frozen=True)
class Click:
    """A pixel of the next frame or, if it is `metric`, a point in metres in its frame."""

    x: float
    y: float
    z: float = 0.0
    frame_id: str = ''
    metric: bool = False


@dataclass(frozen=True, eq=False)
class Target:
    """A click in one frame.

    Attributes:
        pixel: Where to fixate.
        point: The 3D point that is in line with the pixel, in the optical frame.
        known: The id in the map that was hit, which needs no fixation.
    """

    pixel: tuple[float, float] | None = None
    point: np.ndarray | None = None
    known: int = 0

    def id_in(self, result: Result) -> int:
        """The id of the object that is there, or 0."""
        if self.pixel is None:
            return self.known
        identity = int(result.labels[int(self.pixel[1]), int(self.pixel[0])])
        box = next((found.box for found in result.objects if found.id == identity), None)
        hidden = box and self.point is not None and _outside(box, self.point) > NEAR_BOX
        return 0 if hidden else identity


def aim(
    click: Click,
    frame: Frame,
    camera_frame: str,
    to_camera: Callable[[str], np.ndarray],
    known: Sequence[KnownObject],
) -> Target:
    """Find a click in the frame or in the map, or raise the reason why it is in neither.

    Args:
        to_camera: Gives the 4x4 transform from a named frame to the camera's.
    """
    size, given = size_of(frame.image), f'({click.x:g}, {click.y:g}, {click.z:g})'
    if not click.metric:
        if _seems_metric(click, camera_frame):
            raise InputError(f'{given} seems to be in metres, not a pixel; {_CURE}')
        if not (0 <= click.x < size.width and 0 <= click.y < size.height):
            where = f'({click.x:g}, {click.y:g})'
            raise InputError(f'{where} is not a pixel of the {size} image; {_CURE}')
        return Target((click.x, click.y))

    point = np.array([click.x, click.y, click.z])
    if not np.isfinite(point).all():
        raise InputError(f'{given} is not a point')
    point = apply(to_camera(click.frame_id or camera_frame), point)
    if frame.pose is not None and known:
        fixed = apply(frame.pose, point)
        gap, identity = min((_outside(each.box, fixed), each.id) for each in known)
        if gap <= ON_BOX:
            return Target(known=identity)
    if point[2] > 0:
        camera = frame.camera or Camera.nominal(*size)
        pixel = np.rint(camera.project(point[None]))
        x, y = pixel[0].tolist()
        # A distorting lens's model folds points from far outside the view back into it.
        in_line = np.abs(camera.unproject(pixel) - point[:2] / point[2]).max()
        if 0 <= x < size.width and 0 <= y < size.height and in_line < _ROUND_TRIP + 1 / camera.fx:
            return Target((x, y), point)
    raise InputError(f'{given} in {click.frame_id!r} is out of view, and on no object of the map')


def _seems_metric(click: Click, camera_frame: str) -> bool:
    """Any one of these signs may also be a pixel's."""
    signs = (
        click.z != 0,
        click.frame_id not in ('', camera_frame),
        bool(click.x % 1 or click.y % 1),
        max(click.x, click.y) < _CORNER,
    )
    return sum(signs) >= 2


def _outside(box: Box, point: np.ndarray) -> float:
    """The metres by which a point lies beyond a box's sides; negative within it."""
    own = Rotation.from_quat(box.orientation).inv().apply(point - box.centre)
    return float((np.abs(own) - np.divide(box.size, 2)).max())
