#!/usr/bin/env python3
"""Print the nearest object in view, in base_link.

python3 nearest_object.py --ros-args -p frame:=base_link
"""

import contextlib
import math

import rclpy
from geometry_msgs.msg import Point, Transform
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from rclpy.time import Time
from scipy.spatial.transform import Rotation
from tf2_ros import Buffer, TransformException, TransformListener
from vision_msgs.msg import Detection3DArray


def moved(point: Point, by: Transform) -> list[float]:
    turn, shift = by.rotation, by.translation
    turned = Rotation.from_quat([turn.x, turn.y, turn.z, turn.w]).apply([point.x, point.y, point.z])
    return [turned[0] + shift.x, turned[1] + shift.y, turned[2] + shift.z]


class NearestObject(Node):
    def __init__(self) -> None:
        super().__init__('nearest_object')
        self.frame = self.declare_parameter('frame', 'base_link').value
        self.tf = Buffer()
        self.listener = TransformListener(self.tf, self)
        self.create_subscription(Detection3DArray, 'fixseg/detections_3d', self.on_objects, 1)

    def on_objects(self, objects: Detection3DArray) -> None:
        header = objects.header
        try:
            link = self.tf.lookup_transform(
                self.frame, header.frame_id, Time.from_msg(header.stamp)
            )
        except TransformException as error:
            self.get_logger().warning(str(error), throttle_duration_sec=5)
            return
        places = {d.id: moved(d.bbox.center.position, link.transform) for d in objects.detections}
        if places:
            nearest = min(places, key=lambda identity: math.hypot(*places[identity]))
            x, y, z = places[nearest]
            print(f'object {nearest} is at ({x:.2f}, {y:.2f}, {z:.2f}) in {self.frame}', flush=True)


if __name__ == '__main__':
    rclpy.init()
    with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(NearestObject())
