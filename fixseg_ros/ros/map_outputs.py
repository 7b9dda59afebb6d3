"""The publishers of the object map."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from rclpy.node import Node
from std_msgs.msg import Header
from visualization_msgs.msg import MarkerArray

from fixseg_ros.mapping.listing import KnownObject
from fixseg_ros.mapping.surfaces import KnownSurface
from fixseg_ros.ros.map_markers import object_markers, surface_marker
from fixseg_ros.ros.markers import cleared
from fixseg_ros.ros.outputs import advertise, detections
from fixseg_ros.ros.report import Report

SMALL = 100  # objects. Sending more takes the frames' time, so a larger map is sent less often:
PACE = 500  # ... at this many objects a second

Made = TypeVar('Made')


@dataclass(frozen=True, eq=False)
class _Map:
    header: Header
    objects: tuple[KnownObject, ...] = ()
    surfaces: tuple[KnownSurface, ...] = ()


class MapOutputs:
    """Publishes the newest map at each `flush`, so that its size adds nothing to a frame."""

    def __init__(self, node: Node) -> None:
        self._map: _Map | None = None
        self._sent: _Map | None = None
        self._shown: _Map | None = None
        self._viewers, self._flushed = 0, -math.inf
        self._markers = advertise(node, MarkerArray, '~/map_markers')
        self._object_markers = _Cache(object_markers)
        if detections:
            self._known = advertise(node, detections.Detection3DArray, '~/known_objects', True)
            self._detections = _Cache(detections.to_known_detection)

    def update(self, report: Report) -> None:
        """Note a result. Without a pose and metres there is no map, not even an empty one."""
        if self._map is not None or (report.metric and report.frame.pose is not None):
            header = Header(stamp=report.header.stamp, frame_id=report.fixed_frame)
            self._map = _Map(header, report.result.known, report.result.known_surfaces)

    def clear(self) -> None:
        """Note that the map has been forgotten."""
        self._map = self._map and _Map(self._map.header)

    def flush(self, paced: bool = True) -> None:
        """Publish what has changed. Call it regularly, on the executor's thread."""
        if (newest := self._map) is None:
            return
        count = len(newest.objects)
        if count > SMALL and paced and time.monotonic() < self._flushed + count / PACE:
            return
        self._flushed = time.monotonic()
        frame_id = newest.header.frame_id
        if detections and newest is not self._sent:
            self._sent, found = newest, self._detections.of(newest.objects, frame_id)
            self._known.publish(detections.Detection3DArray(header=newest.header, detections=found))
        viewers = self._markers.get_subscription_count()
        if viewers and (newest is not self._shown or viewers != self._viewers):
            self._shown, markers = newest, cleared(Header(frame_id=frame_id))
            for pair in self._object_markers.of(newest.objects, frame_id):
                markers.markers.extend(pair)
            polygons = (each for each in newest.surfaces if len(each.outline) >= 3)
            markers.markers.extend(surface_marker(each, frame_id) for each in polygons)
            self._markers.publish(markers)
        self._viewers = viewers


class _Cache(Generic[Made]):
    """Most of a map is out of view and unchanged, and its messages are slow to make."""

    def __init__(self, make: Callable[[KnownObject, str], Made]) -> None:
        self._make = make
        self._made: dict[tuple[KnownObject, str], Made] = {}

    def of(self, objects: tuple[KnownObject, ...], frame_id: str) -> list[Made]:
        keys = ((known, frame_id) for known in objects)
        self._made = {key: self._made.get(key) or self._make(*key) for key in keys}
        return list(self._made.values())
