"""Objects as vision_msgs' detections. An `id` is the object's value in the labels, as text."""

from __future__ import annotations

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
from fixseg_ros.result import Result
from fixseg_ros.ros.markers import set_box
from fixseg_ros.ros.report import Report

CLASS = 'object'  # of what kind is unknown


def to_detections_2d(header: Header, result: Result) -> Detection2DArray:
    """The rectangle around each object's pixels. As is usual, the image's corner is (0, 0)."""
    detections = []
    for found in result.objects:
        detection = Detection2D(header=header, id=str(found.id), results=[_score(found.goodness)])
        bbox, (x, y, width, height) = detection.bbox, map(float, found.bbox)
        bbox.center.position.x, bbox.center.position.y = x + width / 2, y + height / 2
        bbox.size_x, bbox.size_y = width, height
        detections.append(detection)
    return Detection2DArray(header=header, detections=detections)


def to_detections_3d(report: Report) -> Detection3DArray:
    """The box of each object in view that has one."""
    header = Header(stamp=report.header.stamp, frame_id=report.box_frame)
    detections = [
        _detection(header, found.id, found.goodness, found.box)
        for found in report.placed_objects()
        if found.box is not None
    ]
    return Detection3DArray(header=header, detections=detections)


def to_known_detection(known: KnownObject, frame_id: str) -> Detection3D:
    """An entry of the map, stamped with the time at which it was last seen."""
    sec, nanosec = divmod(round(known.last_seen * NANOSECONDS), NANOSECONDS)
    header = Header(stamp=Time(sec=sec, nanosec=nanosec), frame_id=frame_id)
    return _detection(header, known.id, known.goodness, known.box)


def _detection(header: Header, identity: int, goodness: float, box: Box) -> Detection3D:
    detection = Detection3D(header=header, id=str(identity), results=[_score(goodness)])
    set_box(detection.bbox.center, detection.bbox.size, box)
    detection.results[0].pose.pose = detection.bbox.center
    return detection


def _score(goodness: float) -> ObjectHypothesisWithPose:
    result = ObjectHypothesisWithPose()
    result.hypothesis.class_id, result.hypothesis.score = CLASS, float(goodness)
    return result
