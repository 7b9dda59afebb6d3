"""The node's publishers."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from rclpy.node import Node
from rclpy.publisher import Publisher, PublisherEventCallbacks
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.qos_overriding_options import QoSOverridingOptions
from sensor_msgs.msg import CameraInfo, Image, PointCloud2
from std_msgs.msg import Header
from visualization_msgs.msg import MarkerArray

from fixseg_ros.drawing.overlay import draw_overlay
from fixseg_ros.drawing.stages import draw_boundary, draw_geometry
from fixseg_ros.io.messages.calibration import camera_fields
from fixseg_ros.io.messages.images import size_of
from fixseg_ros.ros.clouds import to_object_cloud, to_point_cloud
from fixseg_ros.ros.images import encode
from fixseg_ros.ros.markers import MarkerMaker, cleared, display_camera
from fixseg_ros.ros.report import Report

# None where vision_msgs is missing, as it is from the wheels.
detections: Any = find_spec('vision_msgs') and import_module('fixseg_ros.ros.detections')

TOPICS = {
    '~/labels': Image,
    '~/markers': MarkerArray,
    '~/camera_info': CameraInfo,
    '~/overlay': Image,
    '~/objects': PointCloud2,
    '~/points': PointCloud2,
    '~/debug/boundary': Image,
    '~/debug/geometry': Image,
}
if detections:
    TOPICS['~/detections'] = detections.Detection2DArray
    TOPICS['~/detections_3d'] = detections.Detection3DArray
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
QUEUE_SIZE = 5  # reliable and volatile, which suits every subscriber that is not latched
# Carried frames have the stages of their keyframe.
_boundary, _geometry = map(lru_cache(maxsize=1), (draw_boundary, draw_geometry))


def advertise(node: Node, kind: Any, name: str, latched: bool = False) -> Publisher:
    """A reliable publisher whose QoS the user may override."""
    return node.create_publisher(
        kind,
        name,
        LATCHED if latched else QUEUE_SIZE,
        qos_overriding_options=QoSOverridingOptions.with_default_policies(),
        # The executor would poll two events for each publisher at every message that it takes,
        # which doubles its work. A mismatched subscriber gets a warning of its own.
        event_callbacks=PublisherEventCallbacks(use_default_callbacks=False),
    )


class Outputs:
    """Publishes each result, computing only the messages that have a subscriber."""

    def __init__(self, node: Node) -> None:
        self._publishers = {name: advertise(node, kind, name) for name, kind in TOPICS.items()}
        if not detections:
            node.get_logger().info(
                'vision_msgs is not installed, so there are no ~/detections, ~/detections_3d, '
                '~/known_objects, ~/known_surfaces or ~/matches'
            )
        self._markers = MarkerMaker()
        self._last_header: Header | None = None

    def want_stages(self) -> bool:
        """Whether a debug image has a subscriber."""
        return any(map(self._has_subscribers, ('~/debug/boundary', '~/debug/geometry')))

    def clear_markers(self) -> None:
        """Take the last result off the screen, where it would otherwise stay."""
        if (header := self._last_header) is not None:
            self._send('~/markers', lambda: cleared(header))

    def publish(self, report: Report) -> None:
        """Send a result under the header of the image that it describes."""
        header, frame, result = report.header, report.frame, report.result
        self._last_header = header
        size, send = size_of(result.labels), self._send
        send('~/labels', lambda: encode(result.labels, 'mono16', header))
        send('~/markers', lambda: self._markers.make(header, frame, result))
        send(
            '~/camera_info',
            lambda: CameraInfo(header=header, **camera_fields(display_camera(frame), size)),
        )
        send('~/overlay', lambda: encode(draw_overlay(frame.image, result), 'bgr8', header))
        if detections:
            send('~/detections', lambda: detections.to_detections_2d(header, result))
        # An empty list says "no objects", which would be false where nothing can be measured.
        if report.metric and (camera := frame.camera) is not None:
            send('~/objects', lambda: to_object_cloud(header, result))
            if frame.source != 'motion':
                send('~/points', lambda: to_point_cloud(header, frame.image, camera, result))
            if detections:
                send('~/detections_3d', lambda: detections.to_detections_3d(report))
        if (stages := result.stages) is not None:
            send('~/debug/boundary', lambda: encode(_boundary(stages), 'bgr8', header))
            send('~/debug/geometry', lambda: encode(_geometry(stages), 'bgr8', header))

    def _has_subscribers(self, name: str) -> bool:
        return self._publishers[name].get_subscription_count() > 0

    def _send(self, name: str, make: Callable[[], Any]) -> None:
        if self._has_subscribers(name):
            self._publishers[name].publish(make())
