"""A node with a scripted detector and a map's file, over DDS: asked by name, and started again."""

import json
import shutil
import signal
from pathlib import Path

import pytest
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from messages import points_of
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from rig import LATCHED
from robot import BLOCK, Robot, centre
from sensor_msgs.msg import PointCloud2
from session import Session, await_report, needs_robot
from std_msgs.msg import String, UInt16
from std_srvs.srv import SetBool, Trigger
from visualization_msgs.msg import MarkerArray

from fixseg_ros import Segmenter

DETECTOR = {
    'detector': True,
    'prelude': (Path(__file__).parent / 'stand_ins' / 'red_detector.py').read_text(),
}


class Asker:
    def __init__(self, rig):
        from vision_msgs.msg import Detection3DArray

        self.rig, self.query = rig, rig.publisher(String, 'fixseg/query')
        self.matches = rig.listen(Detection3DArray, 'fixseg/matches', LATCHED)
        self.surfaces = rig.listen(Detection3DArray, 'fixseg/known_surfaces', LATCHED)
        self.selected = rig.listen(UInt16, 'fixseg/selected', LATCHED)
        self.clouds = rig.listen(PointCloud2, 'fixseg/selected_points', LATCHED)

    def __call__(self, text):
        self.matches.clear()
        self.query.publish(String(data=text))
        return self.rig.until(lambda: self.matches)[-1]

    def assert_gets_the_block(self, identity):
        answer = self('the block')
        (found,) = answer.detections
        said = found.results[0].hypothesis
        assert (answer.header.frame_id, found.id) == ('odom', str(identity))
        assert (said.class_id, said.score) == ('red block', 0.75)
        assert centre(found) == pytest.approx(BLOCK, abs=0.03)
        assert all(found.results[0].pose.covariance[[0, 7, 14]] > 0)
        self.rig.until(lambda: self.selected and self.selected[-1].data == identity)
        cloud = self.rig.until(lambda: self.clouds and self.clouds[-1].width and self.clouds[-1])
        points = points_of(cloud)
        assert cloud.header.frame_id == 'odom'
        assert [points[axis].mean() for axis in 'xyz'] == pytest.approx((3.03, 1, 0.2), abs=0.03)
        (table,) = self.rig.until(lambda: self.surfaces)[-1].detections
        assert centre(table)[2] + table.bbox.size.z / 2 == pytest.approx(0, abs=0.01)


def test_find_waits_for_a_new_look_and_a_query_selects_from_the_view(rig):
    session = Session(rig, 'depth', **DETECTOR)
    assert float(session.report(lambda r: r['look_age_s'], session.ask)['look_age_s']) >= 0
    for _ in range(2):
        looks = session.process.log.count('looking')
        answer = json.loads(rig.call(Trigger, 'fixseg/find', session.send).message)
        assert [each['name'] for each in answer['objects']] == ['red block']
        assert answer['settled'] and session.process.log.count('looking') > looks
    identity, selected = session.block(), rig.listen(UInt16, 'fixseg/selected', LATCHED)
    assert f'{identity} red block' in [each.text for each in session.ask()['markers'].markers]
    query = rig.publisher(String, 'fixseg/query')
    for text, wanted in (('block', identity), ('mug', 0)):
        query.publish(String(data=text))
        rig.until(lambda wanted=wanted: selected and selected[-1].data == wanted)


def test_a_file_that_is_no_map_is_named_even_while_disabled_and_is_kept(rig, tmp_path):
    (file := tmp_path / 'home.map').write_text('notes')
    reports, process = rig.listen(DiagnosticArray, '/diagnostics'), rig.start('node', map_file=file)
    rig.call(SetBool, 'fixseg/enable', data=False)
    report = await_report(rig, reports, lambda report: report['state'] == 'disabled')
    assert report['level'] == DiagnosticStatus.WARN
    assert f'no loaded map: cannot load the map {file}' in report['message']
    reply = rig.call(Trigger, 'fixseg/save_map')
    assert reply.success and reply.message == f'saved 0 objects in {tmp_path}/home.new1.map'
    assert process.end(signal.SIGTERM) == 0 and file.read_text() == 'notes'


def test_a_file_of_another_frame_is_shown_once_that_is_set_with_no_camera(rig, tmp_path):
    file = shutil.copy(Path(__file__).parents[1] / 'mapping' / 'version1.map', tmp_path)
    shown, process = rig.listen(MarkerArray, 'fixseg/map_markers'), rig.start('node', map_file=file)
    rig.until(lambda: "its fixed frame is 'map'" in process.log)
    frame = Parameter('target_frame', value='map').to_parameter_msg()
    rig.call(SetParameters, 'fixseg/set_parameters', parameters=[frame])
    boxes = [each for each in rig.until(lambda: shown)[-1].markers if each.ns == 'objects']
    assert [each.header.frame_id for each in boxes] == ['map'] * 4


@needs_robot
def test_the_block_is_fetched_by_name_and_again_after_a_restart_with_no_camera(rig, tmp_path):
    file = tmp_path / 'home.map'
    robot = Robot(rig, map_file=file, **DETECTOR)
    rig.call(Trigger, 'fixseg/find', robot.send)
    identity, ask = robot.mapped(), Asker(rig)
    for text in ('mug', 'mug', '', '{0} %s\n"' + 'é' * 10**5):
        assert not ask(text).detections
    ask.assert_gets_the_block(identity)
    assert not file.exists() and robot.process.end(signal.SIGTERM) == 0
    rig.until(lambda: not ask.query.get_subscription_count())

    for each in (robot.known, ask.surfaces, ask.selected, ask.clouds):
        each.clear()
    process = rig.start('node', map_file=file, **DETECTOR)
    assert [each.id for each in rig.until(lambda: robot.known)[-1].detections] == [str(identity)]
    rig.until(ask.query.get_subscription_count)
    ask.assert_gets_the_block(identity)
    assert rig.call(Trigger, 'fixseg/save_map').message == f'saved 1 objects in {file}'

    rig.call(Trigger, 'fixseg/reset')
    rig.until(lambda: not (ask.matches[-1].detections or ask.clouds[-1].width))
    rig.until(lambda: not (ask.surfaces[-1].detections or robot.known[-1].detections))
    rig.until(lambda: f'a copy is in {tmp_path}/home.old1.map' in process.log)
    assert not ask('block').detections and 'Traceback' not in process.log


@needs_robot
def test_the_map_is_saved_as_the_node_runs_and_a_full_disk_does_not_stop_it(rig, tmp_path):
    file = tmp_path / 'home.map'
    prelude = """
import os, fixseg_ros.ros.map_keeper as keeper
def fsync(_):
    if not os.path.exists('room'):
        raise OSError(28, 'No space left on device')
keeper.SAVE_SECONDS, os.fsync = 0.5, fsync
"""
    robot = Robot(rig, map_file=file, prelude=prelude)
    identity = robot.mapped()
    robot.report(lambda report: 'No space left' in report['message'], robot.ask)
    reply = rig.call(Trigger, 'fixseg/save_map')
    assert not reply.success and 'No space left' in reply.message and robot.mapped() == identity
    (tmp_path / 'room').touch()
    report = robot.report(lambda report: report['level'] == DiagnosticStatus.OK, robot.ask)
    assert (report['map_file'], report['known_objects']) == (str(file), '1')
    (segmenter := Segmenter()).load_map(file, 'odom')
    assert [each.id for each in segmenter.known] == [identity]
