"""A result as markers, for people to look at in RViz."""

from __future__ import annotations

from dataclasses import replace

import cv2
import numpy as np
from geometry_msgs.msg import Point, Quaternion, Vector3
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from fixseg_ros.drawing.overlay import colour_of
from fixseg_ros.frame import Frame
from fixseg_ros.geometry.box import Box
from fixseg_ros.geometry.camera import Camera
from fixseg_ros.geometry.plane import SupportPlane
from fixseg_ros.result import Object, Result

NOMINAL_DISTANCE = 1.0  # metres to the contour of an object with no box
# In image diagonals, so that markers look the same over any image:
LINE_WIDTH = 0.003
TEXT_HEIGHT = 0.03
CONTOUR_TOLERANCE = 0.001  # each point is a Python object, so the outline is thinned
BOX_OPACITY = 0.35
PLANE_OPACITY = 0.2


def display_camera(frame: Frame) -> Camera:
    """The pinhole through which each contour falls on its own pixels. RViz draws no distortion."""
    height, width = frame.image.shape[:2]
    return replace(frame.camera or Camera.nominal(width, height), distortion=())


def to_markers(header: Header, frame: Frame, result: Result) -> MarkerArray:
    """Clear the last frame's markers and add this one's. A marker's id is its object's."""
    camera = display_camera(frame)
    diagonal = float(np.hypot(*result.labels.shape))
    # Its namespace must stay empty: RViz reads any other as "clear only this namespace".
    markers = [Marker(header=header, action=Marker.DELETEALL)]
    for found in result.objects:
        markers += _contour_and_id(header, found, camera, diagonal)
        if found.box is not None:
            markers.append(_box(header, found.id, found.box))
    if result.plane is not None and len(result.plane.outline) >= 3:
        markers.append(_plane(header, result.plane))
    return MarkerArray(markers=markers)


def _contour_and_id(header: Header, found: Object, camera: Camera, diagonal: float) -> list[Marker]:
    distance = NOMINAL_DISTANCE if found.centre is None else float(found.centre[2])
    diagonal_metres = diagonal * distance / camera.fx

    def place(pixels: np.ndarray) -> list[Point]:
        rays = np.column_stack([camera.unproject(pixels), np.ones(len(pixels))])
        return _points(rays * distance)

    corners = cv2.approxPolyDP(found.contour, CONTOUR_TOLERANCE * diagonal, True).reshape(-1, 2)
    contour = _marker(header, 'contours', found.id, Marker.LINE_STRIP, _colour(found.id))
    contour.points = place(np.vstack([corners, corners[:1]]))
    contour.scale.x = LINE_WIDTH * diagonal_metres

    x, y, width, height = found.bbox
    text = _marker(header, 'ids', found.id, Marker.TEXT_VIEW_FACING, _white(1.0))
    text.text = str(found.id)
    text.pose.position = place(np.array([[x + width / 2, y + height / 2]]))[0]
    text.scale.z = TEXT_HEIGHT * diagonal_metres
    return [contour, text]


def _box(header: Header, identity: int, box: Box) -> Marker:
    marker = _marker(header, 'boxes', identity, Marker.CUBE, _colour(identity, BOX_OPACITY))
    marker.pose.position = _points(np.array([box.centre]))[0]
    x, y, z, w = map(float, box.orientation)
    marker.pose.orientation = Quaternion(x=x, y=y, z=z, w=w)
    x, y, z = (max(float(side), 0.001) for side in box.size)  # RViz warns of a scale of 0
    marker.scale = Vector3(x=x, y=y, z=z)
    return marker


def _plane(header: Header, plane: SupportPlane) -> Marker:
    marker = _marker(header, 'plane', 0, Marker.TRIANGLE_LIST, _white(PLANE_OPACITY))
    fan = [corner for i in range(1, len(plane.outline) - 1) for corner in (0, i, i + 1)]
    marker.points = _points(plane.outline[fan])
    marker.scale = Vector3(x=1.0, y=1.0, z=1.0)
    return marker


def _marker(header: Header, namespace: str, identity: int, kind: int, colour: ColorRGBA) -> Marker:
    return Marker(header=header, ns=namespace, id=int(identity), type=kind, color=colour)


def _points(points: np.ndarray) -> list[Point]:
    return [Point(x=x, y=y, z=z) for x, y, z in points.astype(float).tolist()]


def _colour(identity: int, opacity: float = 1.0) -> ColorRGBA:
    blue, green, red = (int(level) / 255 for level in colour_of(identity))
    return ColorRGBA(r=red, g=green, b=blue, a=opacity)


def _white(opacity: float) -> ColorRGBA:
    return ColorRGBA(r=1.0, g=1.0, b=1.0, a=opacity)
