"""The publishers of the object map."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterable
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
from fixseg_ros.segmenter import Segmenter

SMALL = 100  # objects. Sending more takes the frames' time, so a larger map is sent less often:
PACE = 500  # ... at this many objects a second

Entry = TypeVar('Entry', KnownObject, KnownSurface)
Made = TypeVar('Made')


@dataclass(frozen=True, eq=False)
class Map:
    """The map at one time, in the header's frame."""

    header: Header
    objects: tuple[KnownObject, ...] = ()
    surfaces: tuple[KnownSurface, ...] = ()


class MapOutputs:
    """Publishes the newest map at each `flush`, so that its size adds nothing to a frame.

    Attributes:
        frame_id: The fixed frame.
        newest: None until there is a map, be it an empty one.
    """

    def __init__(self, node: Node, frame_id: str) -> None:
        self.frame_id = frame_id
        self.newest: Map | None = None
        self._sent: Map | None = None
        self._shown: Map | None = None
        self._sent_surfaces: tuple[object, ...] = ()
        self._viewers, self._flushed = 0, -math.inf
        self._markers = advertise(node, MarkerArray, '~/map_markers')
        self._object_markers = _Cache(object_markers)
        if detections:
            self._known = advertise(node, detections.Detection3DArray, '~/known_objects', True)
            self._surfaces = advertise(node, detections.Detection3DArray, '~/known_surfaces', True)
            self._detections = _Cache(detections.to_known_detection)
            self._slabs = _Cache(detections.to_surface_detection)

    def update(self, report: Report) -> None:
        """Note a result. Without a pose and metres there is no map, not even an empty one."""
        if self.newest is not None or (report.metric and report.frame.pose is not None):
            header = Header(stamp=report.header.stamp, frame_id=report.fixed_frame)
            self.newest = Map(header, report.result.known, report.result.known_surfaces)

    def show_loaded(self, segmenter: Segmenter) -> None:
        """Note a map from a file, which no frame has shown yet."""
        self.newest = Map(Header(frame_id=self.frame_id), segmenter.known, segmenter.known_surfaces)

    def clear(self, frame_id: str) -> None:
        """Note that the map has been forgotten, and that the next is in this frame."""
        self.frame_id = frame_id
        if self.newest:
            self.newest = Map(Header(stamp=self.newest.header.stamp, frame_id=frame_id))

    def flush(self, paced: bool = True) -> None:
        """Publish what has changed. Call it regularly, on the executor's thread."""
        if (newest := self.newest) is None:
            return
        count = len(newest.objects)
        if count > SMALL and paced and time.monotonic() < self._flushed + count / PACE:
            return
        self._flushed = time.monotonic()
        frame_id = newest.header.frame_id
        polygons = [each for each in newest.surfaces if len(each.outline) >= 3]
        if detections and newest is not self._sent:
            if (newest.surfaces, frame_id) != self._sent_surfaces:
                self._sent_surfaces = newest.surfaces, frame_id
                slabs = self._slabs.of(polygons, frame_id)
                self._surfaces.publish(
                    detections.Detection3DArray(header=newest.header, detections=slabs)
                )
            self._sent, found = newest, self._detections.of(newest.objects, frame_id)
            self._known.publish(detections.Detection3DArray(header=newest.header, detections=found))
        viewers = self._markers.get_subscription_count()
        if viewers and (newest is not self._shown or viewers != self._viewers):
            self._shown, markers = newest, cleared(Header(frame_id=frame_id))
            for pair in self._object_markers.of(newest.objects, frame_id):
                markers.markers.extend(pair)
            markers.markers.extend(surface_marker(each, frame_id) for each in polygons)
            self._markers.publish(markers)
        self._viewers = viewers


class _Cache(Generic[Entry, Made]):
    """Most of a map is out of view and unchanged, and its messages are slow to make."""

    def __init__(self, make: Callable[[Entry, str], Made]) -> None:
        self._make: Callable[[Entry, str], Made] = make
        self._made: dict[tuple[Entry, str], Made] = {}

    def of(self, objects: Iterable[Entry], frame_id: str) -> list[Made]:
        keys = ((known, frame_id) for known in objects)
        self._made = {key: self._made.get(key) or self._make(*key) for key in keys}
        return list(self._made.values())
