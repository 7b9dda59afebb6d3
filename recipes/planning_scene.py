#!/usr/bin/env python3
"""Keep MoveIt's planning scene filled with the map, as boxes fixseg_ID and fixseg_surface_ID.

python3 planning_scene.py
"""

import contextlib
import time
from typing import Any

import rclpy
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Pose
from moveit_msgs.msg import CollisionObject, PlanningScene, PlanningSceneComponents
from moveit_msgs.srv import ApplyPlanningScene, GetPlanningScene
from rclpy.client import Client
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from shape_msgs.msg import SolidPrimitive
from vision_msgs.msg import Detection3D, Detection3DArray

PREFIX = 'fixseg_'
PERIOD, PATIENCE = 1.0, 5.0  # seconds between rounds, and for move_group to answer
FLOOR = 0.1  # metres up to which a surface is what the robot stands on, and would collide with it


def to_box(name: str, found: Detection3D) -> CollisionObject:
    size = found.bbox.size
    return CollisionObject(
        header=found.header,
        id=name,
        pose=found.bbox.center,
        primitives=[SolidPrimitive(type=SolidPrimitive.BOX, dimensions=[size.x, size.y, size.z])],
        primitive_poses=[Pose()],
        operation=CollisionObject.ADD,  # which replaces a box of that name
    )


class SceneFiller(Node):
    def __init__(self) -> None:
        super().__init__('fixseg_planning_scene')
        self.objects: dict[str, Detection3D] | None = None
        self.surfaces: dict[str, Detection3D] = {}
        self.picked: dict[str, Time] = {}  # when each had last been seen, while the robot held it
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self.create_subscription(Detection3DArray, 'fixseg/known_objects', self.on_map, latched)
        self.create_subscription(Detection3DArray, 'fixseg/known_surfaces', self.on_tables, latched)
        self.reader = self.create_client(GetPlanningScene, 'get_planning_scene')
        # Unlike the planning_scene topic, this service first refreshes the scene's frames from TF.
        self.writer = self.create_client(ApplyPlanningScene, 'apply_planning_scene')

    def on_map(self, known: Detection3DArray) -> None:
        self.objects = {PREFIX + found.id: found for found in known.detections}

    def on_tables(self, known: Detection3DArray) -> None:
        tables = (found for found in known.detections if found.bbox.center.position.z > FLOOR)
        self.surfaces = {f'{PREFIX}surface_{found.id}': found for found in tables}

    def difference(self, scene: PlanningScene, known: dict[str, Detection3D]) -> PlanningScene:
        """What makes the scene agree with the map, but for what the robot has moved."""
        held = {each.object.id for each in scene.robot_state.attached_collision_objects}
        # MoveIt knows where a thing was put down. The map does only once it has seen it again.
        self.picked = {
            name: found.header.stamp
            for name, found in known.items()
            if name in held or self.picked.get(name) == found.header.stamp
        }
        ours = {each.id for each in scene.world.collision_objects if each.id.startswith(PREFIX)}
        change = PlanningScene(is_diff=True)
        change.robot_state.is_diff = True  # or held objects would be dropped
        change.world.collision_objects = [
            to_box(name, found) for name, found in known.items() if name not in self.picked
        ] + [
            CollisionObject(id=name, operation=CollisionObject.REMOVE)
            for name in sorted(ours - (known.keys() - held))
        ]
        return change

    def update(self) -> None:
        parts = PlanningSceneComponents()
        parts.components = parts.WORLD_OBJECT_NAMES | parts.ROBOT_STATE_ATTACHED_OBJECTS
        if self.objects is not None and (
            answer := self.call(self.reader, GetPlanningScene.Request(components=parts))
        ):
            change = self.difference(answer.scene, self.objects | self.surfaces)
            applied = self.call(self.writer, ApplyPlanningScene.Request(scene=change))
            if applied and not applied.success:
                self.get_logger().warning(
                    "move_group refused a box: does it know the map's frame?",
                    throttle_duration_sec=30,
                )

    def call(self, client: Client, request: Any) -> Any:
        if client.service_is_ready():
            future = client.call_async(request)
            rclpy.spin_until_future_complete(self, future, timeout_sec=PATIENCE)
            if future.done():
                return future.result()
            client.remove_pending_request(future)
        self.get_logger().warning(f'waiting for {client.srv_name}', throttle_duration_sec=30)
        return None

    def run(self) -> None:
        """Again and again, since move_group may restart, and its frame may move with the robot."""
        while rclpy.ok():
            due = time.monotonic() + PERIOD
            while (left := due - time.monotonic()) > 0:
                rclpy.spin_once(self, timeout_sec=left)
            self.update()


if __name__ == '__main__':
    rclpy.init()
    with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
        SceneFiller().run()
