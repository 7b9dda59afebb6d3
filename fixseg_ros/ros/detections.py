"""Objects as vision_msgs' detections. An `id` is the object's value in the labels, as text."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

import cv2
import numpy as np
from builtin_interfaces.msg import Time
from std_msgs.msg import Header
from vision_msgs.msg import (
    Detection2D,
    Detection2DArray,
    Detection3D,
    Detection3DArray,
    ObjectHypothesisWithPose,
)

from fixseg_ros.geometry.boxes.box import Box
from fixseg_ros.io.messages.header import NANOSECONDS
from fixseg_ros.mapping.listing import KnownObject
from fixseg_ros.mapping.search import Match
from fixseg_ros.mapping.surfaces import KnownSurface
from fixseg_ros.result import Result
from fixseg_ros.ros.markers import set_box
from fixseg_ros.ros.report import Report

UNNAMED, SURFACE = 'object', 'surface'  # classes
THICKNESS = 0.02  # metres, of a surface's box
END_OF_TIME = 2**31  # seconds: a stamp's are an int32


def to_detections_2d(header: Header, result: Result) -> Detection2DArray:
    """The rectangle around each object's pixels. As is usual, the image's corner is (0, 0)."""
    detections = []
    for found in result.objects:
        results = [_result(found.name, found.goodness)]
        detection = Detection2D(header=header, id=str(found.id), results=results)
        bbox, (x, y, width, height) = detection.bbox, map(float, found.bbox)
        bbox.center.position.x, bbox.center.position.y = x + width / 2, y + height / 2
        bbox.size_x, bbox.size_y = width, height
        detections.append(detection)
    return Detection2DArray(header=header, detections=detections)


def to_detections_3d(report: Report) -> Detection3DArray:
    """The box of each object in view that has one."""
    header = Header(stamp=report.header.stamp, frame_id=report.box_frame)
    known = report.result.known if report.result.pose is not None else ()
    covariances = {each.id: each.covariance for each in known if each.visible}
    detections = [
        _detection(header, e.id, _result(e.name, e.goodness), e.box, covariances.get(e.id))
        for e in report.placed_objects()
        if e.box is not None
    ]
    return Detection3DArray(header=header, detections=detections)


def to_known_detection(known: KnownObject, frame_id: str) -> Detection3D:
    """An entry of the map, stamped with the time at which it was last seen."""
    # A map's file may come from a program with another clock, whose stamps no header can hold.
    seconds = known.last_seen if 0 <= known.last_seen < END_OF_TIME else 0.0
    sec, nanosec = divmod(round(seconds * NANOSECONDS), NANOSECONDS)
    header = Header(stamp=Time(sec=sec, nanosec=nanosec), frame_id=frame_id)
    result = _result(known.name, known.goodness)
    return _detection(header, known.id, result, known.box, known.covariance)


def to_surface_detection(surface: KnownSurface, frame_id: str) -> Detection3D:
    """The least thin box whose top face holds the surface. Its x is its longer side."""
    middle = surface.outline.mean(axis=0)  # float32 would lose centimetres far from the origin
    (x, y), sides, degrees = cv2.minAreaRect((surface.outline - middle)[:, :2].astype(np.float32))
    half_yaw = math.radians(degrees + 90 * (sides[0] < sides[1])) / 2
    box = Box(
        (middle[0] + x, middle[1] + y, middle[2] - THICKNESS / 2),
        (max(sides), min(sides), THICKNESS),
        (0.0, 0.0, math.sin(half_yaw), math.cos(half_yaw)),
    )
    return _detection(Header(frame_id=frame_id), surface.id, _result(SURFACE, 1.0), box)


def to_matches(
    header: Header, matches: Sequence[Match], in_view: Mapping[int, Box | None]
) -> Detection3DArray:
    """Each with its search's score. One that is in no map has its box `in_view`, if any."""
    detections = []
    for match in matches:
        result = _result(match.name, match.score)
        if match.entry:
            detections.append(to_known_detection(match.entry, header.frame_id))
            detections[-1].results[0].hypothesis = result.hypothesis
        else:
            detections.append(_detection(header, match.id, result, in_view.get(match.id)))
    return Detection3DArray(header=header, detections=detections)


def _detection(
    header: Header,
    identity: int,
    result: ObjectHypothesisWithPose,
    box: Box | None,
    covariance: np.ndarray | None = None,
) -> Detection3D:
    detection = Detection3D(header=header, id=str(identity), results=[result])
    if box is not None:
        set_box(detection.bbox.center, detection.bbox.size, box)
    result.pose.pose = detection.bbox.center
    if covariance is not None:
        result.pose.covariance.reshape(6, 6)[:3, :3] = covariance
    return detection


def _result(name: str, score: float) -> ObjectHypothesisWithPose:
    result = ObjectHypothesisWithPose()
    result.hypothesis.class_id, result.hypothesis.score = name or UNNAMED, float(score)
    return result
