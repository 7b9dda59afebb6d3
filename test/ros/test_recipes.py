"""The recipes, given the node's messages by hand. No MoveIt or Nav2 runs."""

import signal
import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import pytest
import yaml
from messages import header
from rig import LATCHED, RELIABLE
from sensor_msgs.msg import PointCloud2
from session import needs_robot

from fixseg_ros import Box
from fixseg_ros.mapping.listing import KnownObject
from fixseg_ros.ros.clouds import POINT_LAYOUT
from fixseg_ros.ros.outputs import TOPICS, detections
from fixseg_ros.ros.transforms import to_transform

RECIPES = Path(__file__).parents[2] / 'recipes'


def start(rig, name):
    return rig.run(sys.executable, RECIPES / name, '--ros-args', '-r', f'__ns:={rig.namespace}')


def boxes(centres):
    known = (
        KnownObject(identity, Box(centre, (0.3, 0.2, 0.1), (0, 0, 0, 1)), 0.9, True, 5)
        for identity, centre in centres.items()
    )
    found = [detections.to_known_detection(each, 'odom') for each in known]
    return detections.Detection3DArray(header=header(5, 'odom'), detections=found)


@needs_robot
def test_the_nearest_object_is_printed_in_base_link(rig):
    from tf2_ros import TransformBroadcaster

    process, odometry = start(rig, 'nearest_object.py'), TransformBroadcaster(rig.node)
    publisher = rig.publisher(detections.Detection3DArray, 'fixseg/detections_3d', RELIABLE)
    facing_y = to_transform(
        header(5, 'odom'), 'base_link', [3.0, 0.0, 0.0, 0.0, 0.0, 0.5**0.5, 0.5**0.5]
    )

    def send():
        odometry.sendTransform(facing_y)
        for centres in ({}, {1: (0.5, 0, 0), 2: (3.25, 1, 0.5)}):
            publisher.publish(boxes(centres))

    rig.until(lambda: 'object 2 is at (1.00, -0.25, 0.50) in base_link' in process.log, send)
    assert process.end(signal.SIGINT) == 0 and 'Traceback' not in process.log


@needs_robot
@pytest.mark.skipif(not find_spec('moveit_msgs'), reason='needs moveit_msgs')
def test_the_planning_scene_follows_the_map_but_for_what_the_robot_holds(rig):
    moveit = import_module('moveit_msgs.msg')
    add, remove = moveit.CollisionObject.ADD, moveit.CollisionObject.REMOVE
    known = rig.node.create_publisher(detections.Detection3DArray, 'fixseg/known_objects', LATCHED)
    known.publish(boxes({1: (1, 2, 3), 2: (0, 0, 0), 3: (0, 0, 0)}))
    process, scenes = (
        start(rig, 'planning_scene.py'),
        rig.listen(moveit.PlanningScene, 'planning_scene'),
    )

    def changes():
        return [{(o.id, o.operation) for o in scene.world.collision_objects} for scene in scenes]

    scene = rig.until(lambda: scenes)[0]
    box = scene.world.collision_objects[0]
    assert scene.is_diff and scene.robot_state.is_diff
    assert (box.id, box.header.frame_id, box.pose.position.y) == ('fixseg_1', 'odom', 2)
    assert list(box.primitives[0].dimensions) == [0.3, 0.2, 0.1]

    grasp, monitor = (
        moveit.PlanningScene(),
        rig.publisher(moveit.PlanningScene, 'monitored_planning_scene'),
    )
    grasp.robot_state.attached_collision_objects = [moveit.AttachedCollisionObject(object=box)]
    rig.until(
        lambda: {('fixseg_2', add), ('fixseg_3', add)} in changes(), lambda: monitor.publish(grasp)
    )
    known.publish(boxes({1: (1, 2, 3), 3: (0, 0, 0)}))
    rig.until(lambda: {('fixseg_2', remove), ('fixseg_3', add)} in changes())
    assert process.end(signal.SIGINT) == 0 and 'Traceback' not in process.log


def test_the_costmap_layer_reads_a_cloud_that_the_node_publishes():
    file = yaml.safe_load((RECIPES / 'nav2_costmap.yaml').read_text())
    costmap = file['local_costmap']['local_costmap']['ros__parameters']
    *_, name, last = costmap['plugins']
    layer = costmap[name]
    source = layer[layer['observation_sources']]
    assert last == 'inflation_layer' and source['data_type'] == 'PointCloud2'
    assert TOPICS[source['topic'].replace('/fixseg', '~')] is PointCloud2
    assert [POINT_LAYOUT[axis].str for axis in 'xyz'] == ['<f4'] * 3  # as Nav2 reads them
    # A source's own limits are both 0 by default, which drops every point.
    assert source['min_obstacle_height'] < 0 < source['max_obstacle_height']
