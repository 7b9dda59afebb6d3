"""A result as markers, for people to look at in RViz."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import cv2
from geometry_msgs.msg import Point, Pose, Vector3
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from fixseg_ros.drawing.overlay import colour_of
from fixseg_ros.frame import Frame
from fixseg_ros.geometry.boxes.box import Box
from fixseg_ros.geometry.camera import Camera
from fixseg_ros.geometry.plane import SupportPlane
from fixseg_ros.result import Object, Result

NOMINAL_DISTANCE = 1.0  # metres to the contour of an object with no box
# In image diagonals, so that markers look the same over any image:
LINE_WIDTH = 0.003
TEXT_HEIGHT = 0.03
CONTOUR_TOLERANCE = 0.0015  # half the line's width; each point saved is a Python object
BOX_OPACITY = 0.35
PLANE_OPACITY = 0.2
THINNEST = 0.001  # metres: RViz warns of a scale of 0
_COLOURS_KEPT = 256  # two for each object of a crowded scene
_TYPES = {
    'contours': Marker.LINE_STRIP,
    'ids': Marker.TEXT_VIEW_FACING,
    'boxes': Marker.CUBE,
    'plane': Marker.TRIANGLE_LIST,
}


def display_camera(frame: Frame) -> Camera:
    """The pinhole through which each contour falls on its own pixels. RViz draws no distortion."""
    height, width = frame.image.shape[:2]
    return replace(frame.camera or Camera.nominal(width, height), distortion=())


def cleared(header: Header) -> MarkerArray:
    """The message that takes every marker off the screen."""
    # Its namespace must stay empty: RViz reads any other as "clear only this namespace".
    return MarkerArray(markers=[Marker(header=header, action=Marker.DELETEALL)])


def set_box(pose: Pose, size: Vector3, box: Box) -> None:
    """Fill a message's fields with a box."""
    at, turn = pose.position, pose.orientation
    at.x, at.y, at.z = map(float, box.centre)
    turn.x, turn.y, turn.z, turn.w = map(float, box.orientation)
    size.x, size.y, size.z = (max(float(side), THINNEST) for side in box.size)


def caption(identity: int, name: str) -> str:
    """What is written on an object."""
    return f'{identity} {name}'.strip()


def fan(corners: Sequence[Point]) -> list[Point]:
    """The corners of the triangles that fill a convex polygon."""
    return [corners[k] for i in range(1, len(corners) - 1) for k in (0, i, i + 1)]


class MarkerMaker:
    """Makes each frame's markers. A marker's id is its object's.

    A marker is a dozen Python objects, and each of its points another. Building them would be most
    of what the node adds to a frame, so they are refilled: an array is good until the next `make`.
    """

    def __init__(self) -> None:
        self._kept: dict[tuple[str, int], Marker] = {}
        self._points: list[Point] = []
        self._points_used = 0

    def make(self, header: Header, frame: Frame, result: Result) -> MarkerArray:
        """Clear the last frame's markers and add this one's."""
        camera = display_camera(frame)
        diagonal = math.hypot(*result.labels.shape)
        self._points_used = 0
        markers = [self._marker('', 0)]
        for place, found in enumerate(result.objects):
            own = self._contour_and_id(place, found, camera, diagonal)
            if found.box is not None:
                own.append(self._box(place, found.id, found.box))
            for marker in own:
                marker.id = int(found.id)
            markers += own
        if result.plane is not None and len(result.plane.outline) >= 3:
            markers.append(self._plane(result.plane))
        for marker in markers:
            marker.header = header
        return MarkerArray(markers=markers)

    def _contour_and_id(
        self, place: int, found: Object, camera: Camera, diagonal: float
    ) -> list[Marker]:
        distance = NOMINAL_DISTANCE if found.centre is None else float(found.centre[2])
        across, down, cx, cy = distance / camera.fx, distance / camera.fy, camera.cx, camera.cy
        corners = cv2.approxPolyDP(found.contour, CONTOUR_TOLERANCE * diagonal, True)[:, 0].tolist()

        contour = self._marker('contours', place)
        contour.color = colour(found.id, 1.0)
        contour.scale.x = LINE_WIDTH * diagonal * across
        points = self._fill([((x - cx) * across, (y - cy) * down, distance) for x, y in corners])
        contour.points = points + points[:1]

        x, y, width, height = map(float, found.bbox)
        text = self._marker('ids', place)
        text.text = caption(found.id, found.name)
        text.scale.z = TEXT_HEIGHT * diagonal * across
        at = text.pose.position
        at.x, at.y, at.z = (x + width / 2 - cx) * across, (y + height / 2 - cy) * down, distance
        return [contour, text]

    def _box(self, place: int, identity: int, box: Box) -> Marker:
        marker = self._marker('boxes', place)
        marker.color = colour(identity, BOX_OPACITY)
        set_box(marker.pose, marker.scale, box)
        return marker

    def _plane(self, plane: SupportPlane) -> Marker:
        marker = self._marker('plane', 0)
        marker.points = fan(self._fill(plane.outline.tolist()))
        return marker

    def _marker(self, namespace: str, place: int) -> Marker:
        if (namespace, place) not in self._kept:
            self._kept[namespace, place] = _blank(namespace)
        return self._kept[namespace, place]

    def _fill(self, positions: Sequence[Sequence[float]]) -> list[Point]:
        start, self._points_used = self._points_used, self._points_used + len(positions)
        self._points += [Point() for _ in range(len(self._points), self._points_used)]
        points = self._points[start : self._points_used]
        for point, position in zip(points, positions, strict=True):
            point.x, point.y, point.z = position
        return points


def _blank(namespace: str) -> Marker:
    """A marker with all that is the same in every frame."""
    if not namespace:
        return cleared(Header()).markers[0]
    marker = Marker(ns=namespace, type=_TYPES[namespace])
    marker.color = ColorRGBA(r=1.0, g=1.0, b=1.0, a=PLANE_OPACITY if namespace == 'plane' else 1.0)
    if namespace == 'plane':
        marker.scale = Vector3(x=1.0, y=1.0, z=1.0)
    return marker


@lru_cache(maxsize=_COLOURS_KEPT)
def colour(identity: int, opacity: float) -> ColorRGBA:
    """An id's colour, as in the overlay."""
    blue, green, red = (int(level) / 255 for level in colour_of(identity))
    return ColorRGBA(r=red, g=green, b=blue, a=opacity)
