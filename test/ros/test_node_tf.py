"""A depth node on a robot, with the real tf2_ros and vision_msgs, over DDS."""

import json

import numpy as np
import pytest
from bench import DOWN
from geometry_msgs.msg import Point, PointStamped
from messages import header, pixels_of
from rclpy.time import Time
from rig import LATCHED
from session import CLOCK, Session, block_id, needs_robot
from std_msgs.msg import UInt16
from std_srvs.srv import SetBool, Trigger
from tf_buffer import link

from fixseg_ros.io.messages.transform import numbers_of
from fixseg_ros.io.trajectory import to_matrix
from fixseg_ros.io.transforms import TransformTree

pytestmark = needs_robot
BLOCK = (3.027, 1, 0.1)  # in odom


class Robot(Session):
    """It stands at (3, 1), and its camera looks down from 1 m. Each pose follows its image."""

    def __init__(self, rig):
        from tf2_ros import StaticTransformBroadcaster, TransformBroadcaster
        from vision_msgs.msg import Detection2DArray, Detection3DArray

        self.odometry, self.silent = TransformBroadcaster(rig.node), False
        self.mount = StaticTransformBroadcaster(rig.node)
        self.mount.sendTransform(link('base_link', 'eye', (0, 0, 1, *DOWN)))
        self.flat = rig.listen(Detection2DArray, 'fixseg/detections')
        self.boxes = rig.listen(Detection3DArray, 'fixseg/detections_3d')
        self.known = rig.listen(Detection3DArray, 'fixseg/known_objects', LATCHED)
        super().__init__(rig, 'depth')

    def send(self, *arguments, **options):
        seconds = super().send(*arguments, **options)
        for later in () if self.silent else (-0.02, 0.02):
            self.odometry.sendTransform(
                link('odom', 'base_link', (3, 1, 0, 0, 0, 0, 1), seconds + later)
            )
        return seconds

    def mapped(self):
        """Send frames until the map holds the block alone, and give its id."""

        def found():
            identity = block_id(pixels_of(self.ask()['labels']))
            ids = [each.id for each in self.known[-1].detections] if self.known else []
            return ids == [str(identity)] and identity

        return self.rig.until(found)


def centre(detection):
    at = detection.bbox.center.position
    return at.x, at.y, at.z


@pytest.fixture(scope='module')
def robot(shared_rig):
    return Robot(shared_rig)


def test_with_no_settings_the_boxes_and_the_map_are_in_odom(robot):
    identity = robot.mapped()
    robot.rig.until(lambda: robot.boxes and robot.boxes[-1].detections, robot.ask)
    for array in (robot.boxes[-1], robot.known[-1]):
        (found,) = array.detections
        assert (array.header.frame_id, found.id) == ('odom', str(identity))
        assert centre(found) == pytest.approx(BLOCK, abs=0.03)
    assert [each.id for each in robot.flat[-1].detections] == [str(identity)]
    assert robot.report(lambda report: report['pose'] == 'in odom', robot.ask)


def test_a_click_in_odom_selects_the_block(robot):
    identity, selected = robot.mapped(), robot.rig.listen(UInt16, 'fixseg/selected', LATCHED)
    clicks = robot.rig.publisher(PointStamped, 'clicked_point')
    click = PointStamped(header=header(frame='odom'), point=Point(x=3.03, y=1.0, z=0.2))
    robot.rig.until(lambda: selected, lambda: (clicks.publish(click), robot.ask()))
    assert selected[-1].data == identity


def test_frames_go_on_through_a_gap_in_tf_and_the_map_lasts(robot):
    identity, robot.silent = robot.mapped(), True
    report = robot.report(lambda report: 'no pose' in report['message'], robot.ask)
    assert "'odom' to 'base_link' ends" in report['message'] and 'gravity' in report['pose']
    robot.rig.until(lambda: robot.boxes[-1].header.frame_id == 'eye', robot.ask)
    robot.silent = False
    robot.report(lambda report: report['pose'] == 'in odom', robot.ask)
    assert robot.mapped() == identity


def test_find_answers_in_odom_with_the_maps_id(robot):
    rig, identity = robot.rig, robot.mapped()
    rig.call(SetBool, 'fixseg/enable', data=False)
    answer = json.loads(rig.call(Trigger, 'fixseg/find', robot.send).message)
    (found,) = answer['objects']
    assert (answer['frame_id'], found['id']) == ('odom', identity)
    assert found['box']['centre'] == pytest.approx(BLOCK, abs=0.03)
    rig.call(SetBool, 'fixseg/enable', data=True)
    rig.until(lambda: robot.received['labels'][-1].header.stamp.sec > answer['stamp'], robot.send)


def test_a_limit_changes_under_the_map_and_a_loop_or_a_reset_clears_it(robot):
    identity = robot.mapped()
    assert robot.set(max_range=3.0, workspace=[0.0, 0.0, -1.0, 5.0, 5.0, 1.0]).successful
    assert robot.mapped() == identity
    robot.ask(seconds=next(CLOCK) / 10 - 100)
    assert robot.mapped() > identity
    robot.rig.call(Trigger, 'fixseg/reset')
    robot.rig.until(lambda: not robot.known[-1].detections)
    assert 'Traceback' not in robot.process.log


def test_the_tree_gives_what_tf2_gives(ros):
    from tf2_ros import Buffer

    rng, theirs, ours = np.random.default_rng(0), Buffer(), TransformTree()
    for parent, child in ('ab', 'bc', 'cd', 'be', 'ef'):
        for seconds in (1, 1.3, 1.5):
            turn = rng.normal(size=4)
            pose = (*rng.normal(size=3), *turn / np.linalg.norm(turn))
            static = child in 'df'
            ours.add(parent, child, pose, None if static else seconds)
            add = theirs.set_transform_static if static else theirs.set_transform
            add(link(parent, child, pose, seconds), 'test')
    for target, source in ('ad', 'da', 'df', 'cc'):
        expected = theirs.lookup_transform(target, source, Time(seconds=1.2)).transform
        assert ours.lookup(target, source, 1.2) == pytest.approx(to_matrix(numbers_of(expected)))
