"""The selected object, its points, and the answers to queries."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from rclpy.node import Node
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Header, UInt16

from fixseg_ros.mapping.search import Match
from fixseg_ros.ros.clouds import to_plain_cloud
from fixseg_ros.ros.map_outputs import MapOutputs
from fixseg_ros.ros.outputs import advertise, detections
from fixseg_ros.ros.report import Report

_NO_POINTS = np.zeros((0, 3))


class Selection:
    """All its topics are latched. Call it with the node's `publish_lock`."""

    def __init__(self, node: Node, room: MapOutputs) -> None:
        self._clock, self._room = node.get_clock(), room
        self._selected = advertise(node, UInt16, '~/selected', latched=True)
        self._cloud = advertise(node, PointCloud2, '~/selected_points', latched=True)
        if detections:
            self._matches = advertise(node, detections.Detection3DArray, '~/matches', latched=True)
        self._identity, self._points, self._has_matches = 0, _NO_POINTS, False
        self._report: Report | None = None

    def update(self, report: Report) -> None:
        """Take each result, once the map has."""
        self._report = report
        if report.selected is not None:
            self._select(report.selected)

    def answer(self, matches: Sequence[Match]) -> None:
        """Select the best, and then publish them all, stamped now."""
        self._select(matches[0].id if matches else 0)
        if not detections:
            return
        header = Header(stamp=self._clock.now().to_msg(), frame_id=self._room.frame_id)
        in_view = {}
        if self._report and any(each.entry is None for each in matches):  # there is no map
            header.frame_id = self._report.box_frame
            in_view = {found.id: found.box for found in self._report.placed_objects()}
        self._has_matches = bool(matches)
        self._matches.publish(detections.to_matches(header, matches, in_view))

    def follow(self) -> None:
        """Publish the points again if the map has gathered more, or moved or lost them."""
        if self._identity and not np.array_equal(points := self._gathered(), self._points):
            self._send(points)

    def clear(self) -> None:
        """Withdraw the ids, which other objects are about to get."""
        self._report = None
        if self._has_matches:
            self.answer(())
        elif self._identity:
            self._select(0)

    def _select(self, identity: int) -> None:
        self._identity = identity
        self._send(self._gathered())
        self._selected.publish(UInt16(data=identity))

    def _gathered(self) -> np.ndarray:
        objects = self._room.newest.objects if self._room.newest else ()
        return next((each.points for each in objects if each.id == self._identity), _NO_POINTS)

    def _send(self, points: np.ndarray) -> None:
        newest, self._points = self._room.newest, points
        header = newest.header if newest else Header(frame_id=self._room.frame_id)
        self._cloud.publish(to_plain_cloud(header, points))
