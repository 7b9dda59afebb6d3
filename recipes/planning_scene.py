#!/usr/bin/env python3
"""Keep MoveIt's planning scene filled with the object map, as boxes named fixseg_ID.

python3 planning_scene.py
"""

import contextlib

import rclpy
from geometry_msgs.msg import Pose
from moveit_msgs.msg import CollisionObject, PlanningScene
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from shape_msgs.msg import SolidPrimitive
from vision_msgs.msg import Detection3D, Detection3DArray

PREFIX = 'fixseg_'
PERIOD = 1.0  # seconds


def to_box(found: Detection3D) -> CollisionObject:
    size = found.bbox.size
    return CollisionObject(
        header=found.header,
        id=PREFIX + found.id,
        pose=found.bbox.center,
        primitives=[SolidPrimitive(type=SolidPrimitive.BOX, dimensions=[size.x, size.y, size.z])],
        primitive_poses=[Pose()],
        operation=CollisionObject.ADD,  # which replaces a box of that name
    )


class SceneFiller(Node):
    def __init__(self) -> None:
        super().__init__('fixseg_planning_scene')
        self.known = Detection3DArray()
        self.added: set[str] = set()
        self.held: set[str] = set()
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self.create_subscription(Detection3DArray, 'fixseg/known_objects', self.on_map, latched)
        self.create_subscription(PlanningScene, 'monitored_planning_scene', self.on_scene, 100)
        self.scene = self.create_publisher(PlanningScene, 'planning_scene', 10)
        # Again and again, since move_group may start later, and its frame may move with the robot.
        self.create_timer(PERIOD, self.publish)

    def on_map(self, known: Detection3DArray) -> None:
        self.known = known

    def on_scene(self, scene: PlanningScene) -> None:
        """Note what the robot holds: a copy of that in the world would collide with it."""
        if not scene.robot_state.is_diff:
            self.held.clear()
        for each in scene.robot_state.attached_collision_objects:
            released = each.object.operation == CollisionObject.REMOVE
            (self.held.discard if released else self.held.add)(each.object.id)

    def publish(self) -> None:
        boxes = [to_box(found) for found in self.known.detections]
        boxes = [box for box in boxes if box.id not in self.held]
        names = {box.id for box in boxes}
        gone = sorted(self.added - names - self.held)
        self.added = names
        # One message for all, since MoveIt queues only ten on collision_object.
        change = PlanningScene(is_diff=True)
        change.robot_state.is_diff = True  # or held objects would be dropped
        change.world.collision_objects = boxes + [
            CollisionObject(id=name, operation=CollisionObject.REMOVE) for name in gone
        ]
        if change.world.collision_objects:
            self.scene.publish(change)


if __name__ == '__main__':
    rclpy.init()
    with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(SceneFiller())
