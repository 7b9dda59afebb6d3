"""A depth node on a robot, with the real tf2_ros and vision_msgs, over DDS."""

import json

import numpy as np
import pytest
from geometry_msgs.msg import Point, PointStamped
from messages import header
from rclpy.time import Time
from rig import BEST_EFFORT, LATCHED
from robot import BLOCK, Robot, centre
from session import CLOCK, needs_robot
from std_msgs.msg import UInt16
from std_srvs.srv import SetBool, Trigger
from tf_buffer import link

from fixseg_ros.io.messages.transform import numbers_of
from fixseg_ros.io.trajectory import to_matrix
from fixseg_ros.io.transforms import TransformTree
from fixseg_ros.ros.transforms import TFMessage

pytestmark = needs_robot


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


def test_only_a_reset_clears_the_map(robot):
    identity = robot.mapped()
    assert robot.set(max_range=3.0, workspace=[0.0, 0.0, -1.0, 5.0, 5.0, 1.0]).successful
    robot.ask(seconds=next(CLOCK) / 10 - 100)
    assert robot.mapped() == identity
    for changes in ({'persistence': False}, {'method': 'kootstra'}, {'method': 'fused'}):
        assert robot.set(**changes).successful
        robot.known.clear()
        assert robot.rig.until(lambda: robot.known, robot.send)[-1].detections[0].id == str(
            identity
        )
    robot.rig.call(Trigger, 'fixseg/reset')
    robot.rig.until(lambda: not robot.known[-1].detections)
    robot.logs('objects was reset, and there is no copy')
    assert 'Traceback' not in robot.process.log and 'TF_OLD_DATA' not in robot.process.log


def test_best_effort_tf_in_the_namespace_is_heard_and_its_qos_may_be_overridden(rig):
    depth = f'qos_overrides.{rig.namespace}/tf.subscription.depth'
    robot = Robot(rig, tf='tf', qos=BEST_EFFORT, **{depth: 50})
    assert robot.mapped() and robot.get(depth) == 50 and 'ignoring' not in robot.process.log


def test_in_the_map_frame_a_correction_keeps_the_id_and_odoms_map_is_kept(rig, tmp_path):
    robot = Robot(rig, map_file=tmp_path / 'home.map')
    robot.mapped()
    assert robot.set(target_frame='map').successful
    robot.logs(f'a copy is in {tmp_path}/home.old1.map')

    def is_at(x):
        seconds = robot.send()
        correction = link('map', 'odom', (x, 0, 0, 0, 0, 0, 1), seconds - 0.5)
        robot.odometry.publish(TFMessage(transforms=[correction]))
        robot.answer(seconds)
        places = [centre(each)[0] - BLOCK[0] for each in robot.known[-1].detections]
        return robot.known[-1].header.frame_id == 'map' and places == [pytest.approx(x, abs=0.03)]

    rig.until(lambda: is_at(10))
    identity = robot.known[-1].detections[0].id
    rig.until(lambda: is_at(12))
    assert robot.known[-1].detections[0].id == identity
    assert 'believable pose' not in robot.process.log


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
