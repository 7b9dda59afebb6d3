#!/usr/bin/env python3
"""Ask for a thing by name, and print as YAML where it is and where to stand to reach it.

python3 fetch.py "mug" --ros-args -p standoff:=0.45 -p frame:=base_link
"""

import contextlib
import math
import sys
import time
from typing import Any

import numpy as np
import rclpy
import yaml
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.time import Time
from rclpy.utilities import remove_ros_args
from scipy.spatial.transform import Rotation
from std_msgs.msg import String
from tf2_ros import Buffer, TransformListener
from vision_msgs.msg import BoundingBox3D, Detection3DArray

PATIENCE, REPEAT = 20.0, 2.0  # seconds: for an answer, and after which to ask again
FLOOR = 0.1  # metres up to which a surface is one that the robot can drive on
RESTING = 0.1  # metres between an object and the surface that it stands on, at most


def xyz(vector: Any) -> np.ndarray:
    return np.array([vector.x, vector.y, vector.z])


def turn_of(box: BoundingBox3D) -> Rotation:
    return Rotation.from_quat([*xyz(box.center.orientation), box.center.orientation.w])


def pose_stamped(frame: str, position: np.ndarray, turn: Rotation) -> dict[str, Any]:
    """The fields of a geometry_msgs/PoseStamped. Its stamp is 0, which means now."""
    pose = {
        'position': dict(zip('xyz', position.round(3).tolist(), strict=True)),
        'orientation': dict(zip('xyzw', turn.as_quat().round(6).tolist(), strict=True)),
    }
    return {'header': {'frame_id': frame}, 'pose': pose}


def furniture(thing: BoundingBox3D, surfaces: list[BoundingBox3D]) -> BoundingBox3D:
    """What the robot must stay clear of: the surface beneath a thing, or on the floor, itself."""
    foot = xyz(thing.center.position) - (0, 0, thing.size.z / 2)

    def gap(surface: BoundingBox3D) -> float:
        local = turn_of(surface).inv().apply(foot - xyz(surface.center.position))
        return float(np.linalg.norm((np.abs(local) - xyz(surface.size) / 2).clip(0)))

    beneath = [each for each in surfaces if each.center.position.z > FLOOR and gap(each) < RESTING]
    return min(beneath, key=gap, default=thing)


def places(
    thing: BoundingBox3D, table: BoundingBox3D, standoff: float, robot: np.ndarray | None
) -> list[tuple[np.ndarray, Rotation]]:
    """One at each side of the table, facing the thing: the robot's own sides, then the nearest."""
    target, centre, ranked = xyz(thing.center.position), xyz(table.center.position), []
    axes, sides = turn_of(table).as_matrix().T, xyz(table.size)
    for axis in (0, 1):
        for outward in (axes[axis], -axes[axis]):
            edge = outward @ centre + sides[axis] / 2
            reach = max(edge - outward @ target, 0) + standoff
            behind = robot is not None and outward @ robot < edge
            facing = Rotation.from_euler('z', math.atan2(-outward[1], -outward[0]))
            ranked.append(((behind, reach), (target + reach * outward) * (1, 1, 0), facing))
    return [(place, facing) for _, place, facing in sorted(ranked, key=lambda each: each[0])]


class Fetch(Node):
    def __init__(self) -> None:
        super().__init__('fixseg_fetch')
        self.frame = self.declare_parameter('frame', 'base_link').value
        self.standoff = self.declare_parameter('standoff', 0.45).value  # from the edge to `frame`
        self.tf = Buffer()
        self.listener = TransformListener(self.tf, self)
        self.answers: list[Detection3DArray] = []
        self.tables: list[Detection3DArray] = []
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self.create_subscription(
            Detection3DArray, 'fixseg/known_surfaces', self.tables.append, latched
        )
        # Not latched, or it would take the answer to an earlier query.
        self.create_subscription(Detection3DArray, 'fixseg/matches', self.answers.append, 1)
        self.query = self.create_publisher(String, 'fixseg/query', 1)

    def ask(self, words: str) -> Detection3DArray:
        """Each wait before a query also lets TF arrive."""
        start = asked = time.monotonic()
        while not self.answers:
            if time.monotonic() > start + PATIENCE:
                sys.exit(f'no answer to {self.query.topic_name}: is the node running?')
            if time.monotonic() > asked + REPEAT:
                self.query.publish(String(data=words))
                asked = time.monotonic()
            rclpy.spin_once(self, timeout_sec=0.1)
        return self.answers[-1]

    def surfaces(self) -> list[BoundingBox3D]:
        """Without them, the place to stand could be in the middle of a table."""
        start = time.monotonic()
        while not self.tables:
            if time.monotonic() > start + PATIENCE:
                sys.exit('nothing came on fixseg/known_surfaces')
            rclpy.spin_once(self, timeout_sec=0.1)
        return [each.bbox for each in self.tables[-1].detections]

    def robot_in(self, frame: str) -> np.ndarray | None:
        if self.tf.can_transform(frame, self.frame, Time()):
            return xyz(self.tf.lookup_transform(frame, self.frame, Time()).transform.translation)
        self.get_logger().warning(f'TF does not place {self.frame}, so the nearest side is first')
        return None

    def find(self, words: str) -> dict[str, Any]:
        answer = self.ask(words)
        if not answer.detections:
            sys.exit(f'nothing in the map fits {words!r}')
        best, frame = answer.detections[0], answer.header.frame_id
        if not best.results[0].pose.covariance.any():  # which only the map's objects have
            sys.exit(f'object {best.id} fits, but there is no map to place it in; see /diagnostics')
        table = furniture(best.bbox, self.surfaces())
        sides = places(best.bbox, table, self.standoff, self.robot_in(frame))
        stand, *others = (pose_stamped(frame, *each) for each in sides)
        return {
            'id': int(best.id),
            'name': best.results[0].hypothesis.class_id,
            'score': round(best.results[0].hypothesis.score, 3),
            'object': pose_stamped(frame, xyz(best.bbox.center.position), turn_of(best.bbox)),
            'stand': stand,
            'other_sides': others,
        }


if __name__ == '__main__':
    if not (words := ' '.join(remove_ros_args()[1:])):
        sys.exit(__doc__)
    rclpy.init()
    with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
        print(yaml.safe_dump(Fetch().find(words), sort_keys=False, default_flow_style=None), end='')
