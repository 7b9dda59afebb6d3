"""The node's publishers."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from rclpy.qos_overriding_options import QoSOverridingOptions
from sensor_msgs.msg import CameraInfo, Image, PointCloud2
from std_msgs.msg import Header
from visualization_msgs.msg import MarkerArray

from fixseg_ros.drawing.overlay import draw_overlay
from fixseg_ros.frame import Frame
from fixseg_ros.result import Result
from fixseg_ros.ros.calibration import write_camera
from fixseg_ros.ros.clouds import to_object_cloud, to_point_cloud
from fixseg_ros.ros.images import encode
from fixseg_ros.ros.markers import display_camera, to_markers

TOPICS = {
    '~/labels': Image,
    '~/markers': MarkerArray,
    '~/camera_info': CameraInfo,
    '~/overlay': Image,
    '~/objects': PointCloud2,
    '~/points': PointCloud2,
}
QUEUE_SIZE = 5  # reliable and volatile, which suits every subscriber that is not latched


class Outputs:
    """Publishes each result, computing only the messages that someone listens to."""

    def __init__(self, node: Node) -> None:
        overridable = QoSOverridingOptions.with_default_policies()
        self._publishers = {
            name: node.create_publisher(kind, name, QUEUE_SIZE, qos_overriding_options=overridable)
            for name, kind in TOPICS.items()
        }

    def publish(self, header: Header, frame: Frame, result: Result) -> None:
        """Send a result under the header of the image that it describes."""
        height, width = result.labels.shape
        send = self._send
        send('~/labels', lambda: encode(result.labels, 'mono16', header))
        send('~/markers', lambda: to_markers(header, frame, result))
        send('~/camera_info', lambda: write_camera(display_camera(frame), (width, height), header))
        send('~/overlay', lambda: encode(draw_overlay(frame.image, result), 'bgr8', header))
        # An empty cloud says "no objects", which would be false where nothing can be measured.
        if frame.source != 'motion' and (camera := frame.camera) is not None:
            send('~/objects', lambda: to_object_cloud(header, result))
            send('~/points', lambda: to_point_cloud(header, frame.image, camera, result))

    def _send(self, name: str, make: Callable[[], Any]) -> None:
        if self._publishers[name].get_subscription_count():
            self._publishers[name].publish(make())
