"""The recipes, given the node's messages by hand. No MoveIt or Nav2 runs."""

import signal
import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
import yaml
from messages import header
from rig import LATCHED, RELIABLE
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import PointCloud2
from session import needs_robot
from std_msgs.msg import String

from fixseg_ros import Box
from fixseg_ros.mapping.listing import KnownObject
from fixseg_ros.mapping.search import Match
from fixseg_ros.ros.clouds import POINT_LAYOUT
from fixseg_ros.ros.outputs import TOPICS, detections
from fixseg_ros.ros.transforms import to_transform

RECIPES = Path(__file__).parents[2] / 'recipes'


def start(rig, name, *words):
    arguments = '--ros-args', '-r', f'__ns:={rig.namespace}'
    return rig.run(sys.executable, RECIPES / name, *words, *arguments)


def latch(rig, topic):
    return rig.node.create_publisher(detections.Detection3DArray, f'fixseg/{topic}', LATCHED)


def boxes(centres, size=(0.3, 0.2, 0.1), stamp=5):
    known = (
        KnownObject(identity, Box(centre, size, (0, 0, 0, 1)), 0.9, True, stamp, np.eye(3) / 1e4)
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


class MoveGroup:
    """Answers the two services as MoveIt's planning scene does."""

    def __init__(self, rig):
        self.types, services = import_module('moveit_msgs.msg'), import_module('moveit_msgs.srv')
        self.world, self.held, self.rounds = {'wall': None}, set(), 0
        rig.node.create_service(services.GetPlanningScene, 'get_planning_scene', self.get)
        rig.node.create_service(services.ApplyPlanningScene, 'apply_planning_scene', self.apply)

    def get(self, _, answer):
        box, attached = self.types.CollisionObject, self.types.AttachedCollisionObject
        answer.scene.world.collision_objects = [box(id=name) for name in self.world]
        held = [attached(object=box(id=name)) for name in self.held]
        answer.scene.robot_state.attached_collision_objects = held
        return answer

    def apply(self, request, answer):
        assert request.scene.is_diff and request.scene.robot_state.is_diff
        for box in request.scene.world.collision_objects:
            self.world.pop(box.id, None)
            self.world |= {box.id: box} if box.operation == box.ADD else {}
        self.rounds, answer.success = self.rounds + 1, True
        return answer


@needs_robot
@pytest.mark.skipif(not find_spec('moveit_msgs'), reason='needs moveit_msgs')
def test_the_planning_scene_follows_the_map_and_pick_and_place_leaves_no_ghost(rig):
    moveit, known, tables = (
        MoveGroup(rig),
        latch(rig, 'known_objects'),
        latch(rig, 'known_surfaces'),
    )
    known.publish(boxes({1: (1, 2, 3), 2: (0, 0, 0), 3: (0, 0, 0)}))
    tables.publish(boxes({1: (0, 0, 0), 2: (0, 0, 0.7)}))
    process, lasting = start(rig, 'planning_scene.py'), {'wall', 'fixseg_surface_2'}

    def settles_on(*numbers):
        rounds, names = moveit.rounds, lasting | {f'fixseg_{each}' for each in numbers}
        rig.until(lambda: moveit.rounds > rounds + 1 and moveit.world.keys() == names)

    settles_on(1, 2, 3)
    box = moveit.world['fixseg_1']
    assert (box.header.frame_id, box.pose.position.y) == ('odom', 2)
    assert list(box.primitives[0].dimensions) == [0.3, 0.2, 0.1]

    moveit.held = {'fixseg_1', 'fixseg_2'}
    settles_on(3)
    known.publish(boxes({1: (1, 2, 3)}))
    settles_on()
    moveit.held = set()
    moveit.world |= {'fixseg_1': 'put down', 'fixseg_2': 'put down'}
    settles_on(1)
    assert moveit.world['fixseg_1'] == 'put down'
    known.publish(boxes({1: (4, 5, 6)}, stamp=9))
    rig.until(lambda: moveit.world['fixseg_1'] != 'put down')
    assert moveit.world['fixseg_1'].pose.position.y == 5
    assert process.end(signal.SIGINT) == 0 and 'Traceback' not in process.log


@needs_robot
@pytest.mark.parametrize(
    ('thing', 'robot', 'stand', 'heading'),
    [
        ((2.3, 0.4, 0.75), (4, 3), (2.3, 0.95), -90),  # the nearest edge
        ((2.3, 0.4, 0.75), (4, -3), (3.45, 0.4), 180),  # ... of those that face the robot
        ((2.3, 0.4, 0.05), (2.3, -3), (2.3, -0.15), 90),  # on the floor
    ],
)
def test_fetch_prints_a_place_before_the_things_surface(rig, thing, robot, stand, heading):
    from tf2_ros import TransformBroadcaster

    odometry, matches = TransformBroadcaster(rig.node), latch(rig, 'matches')
    surfaces, tables = latch(rig, 'known_surfaces'), {1: (0, 0, 0), 2: (2, 0, 0.69)}
    matches.publish(boxes({1: (0, 0, 0)}))  # the answer to someone's earlier query
    queries, process = rig.listen(String, 'fixseg/query'), start(rig, 'fetch.py', 'red mug')
    place = to_transform(
        header(5, 'odom'), 'base_link', [*map(float, robot), 0.0, 0.0, 0.0, 0.0, 1.0]
    )
    rig.until(
        lambda: queries and matches.get_subscription_count(), lambda: odometry.sendTransform(place)
    )
    assert queries[0].data == 'red mug'
    matches.publish(boxes({7: thing, 8: (0, 0, 0)}))
    assert matches.wait_for_all_acked()
    surfaces.publish(boxes(tables, (2, 1, 0.02)))  # which may well come after the answer
    rig.until(lambda: process.popen.poll() == 0)
    printed = yaml.safe_load(process.log)
    assert printed['id'] == 7 and len(printed['other_sides']) == 3
    assert tuple(printed['object']['pose']['position'].values()) == thing
    pose = printed['stand']['pose']
    assert printed['stand']['header'] == {'frame_id': 'odom'}
    assert list(pose['position'].values()) == pytest.approx([*stand, 0])
    turn = Rotation.from_quat(list(pose['orientation'].values()))
    assert (turn * Rotation.from_euler('z', -heading, degrees=True)).magnitude() < 1e-3


@needs_robot
@pytest.mark.parametrize(
    ('in_view', 'reason'), [((), 'nothing in the map fits'), ((Match(7, 0.9),), 'there is no map')]
)
def test_fetch_gives_no_goal_when_nothing_in_the_map_fits(rig, in_view, reason):
    matches, box = latch(rig, 'matches'), Box((0, 0, 1), (0.3, 0.2, 0.1), (0, 0, 0, 1))
    answer = detections.to_matches(header(5), in_view, {7: box})
    rig.node.create_subscription(String, 'fixseg/query', lambda _: matches.publish(answer), 1)
    process = start(rig, 'fetch.py', 'violin')
    rig.until(lambda: reason in process.log)
    assert process.end() == 1 and 'Traceback' not in process.log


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
