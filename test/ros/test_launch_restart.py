"""fixseg.launch.py under launch_testing: a tour, a restart, and the tour in another light."""

import os
import signal
import tempfile
import unittest
import uuid
from dataclasses import replace
from pathlib import Path

import pytest

pytest.importorskip('launch_testing', reason='launch_testing comes only with a ROS 2 distro')

import launch_testing
import numpy as np
from demo_launch import WithRclpy
from install_space import LAUNCH_FILES, needs_launch
from launch.actions import IncludeLaunchDescription, RegisterEventHandler
from launch.event_handlers import OnProcessExit
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch_testing.actions import ReadyToTest
from launch_testing.asserts import assertExitCodes
from launch_testing.markers import keep_alive
from messages import camera_info, compressed, compressed_depth, header, pixels_of
from rig import LATCHED, RELIABLE, Rig
from robot import centre
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from session import needs_robot
from tf_buffer import link

from fixseg_ros.evaluation.rendering import tour
from fixseg_ros.evaluation.rendering.demo_room import stage_tour
from fixseg_ros.evaluation.rendering.filming import shoot
from fixseg_ros.evaluation.rendering.world import Light
from fixseg_ros.io.images import to_millimetres
from fixseg_ros.io.trajectory import to_numbers
from fixseg_ros.ros.transforms import TFMessage
from launch import LaunchDescription

NAMESPACE = f'/robot_{uuid.uuid4().hex[:8]}'
# Without the large profile in this process, each raw image would wait to be sent again.
TOPICS = {'depth': 'depth/compressedDepth', 'image': 'image/compressed'}
NEAR = 0.05  # metres
# A dim, warm lamp on the other side of the room.
EVENING = {
    'lights': (Light((-1.0, 0.8, 3.0), (0.2, 0.28, 0.38), 0.25),),
    'ambient': (0.3, 0.36, 0.44),
}


@needs_launch
@needs_robot
@pytest.mark.launch_test
@keep_alive
def generate_test_description():
    folder = tempfile.TemporaryDirectory()
    arguments = {'namespace': NAMESPACE, 'source': 'depth', 'map_file': f'{folder.name}/home.map'}

    def node():
        source = PythonLaunchDescriptionSource(str(LAUNCH_FILES / 'fixseg.launch.py'))
        return IncludeLaunchDescription(source, launch_arguments=(arguments | TOPICS).items())

    again = RegisterEventHandler(OnProcessExit(on_exit=[node()], handle_once=True))
    return LaunchDescription([again, node(), ReadyToTest()]), {'folder': folder}


class Tour:
    """Sends each frame once the one before has its result, with TF in the namespace."""

    def __init__(self, rig):
        from vision_msgs.msg import Detection3DArray

        self.rig, pictures = rig, dict.fromkeys(TOPICS.values(), CompressedImage)
        self.publishers = [
            rig.node.create_publisher(kind, f'{NAMESPACE}/{name}', RELIABLE)
            for name, kind in {'tf': TFMessage, 'camera_info': CameraInfo, **pictures}.items()
        ]
        self.labels = rig.listen(Image, f'{NAMESPACE}/fixseg/labels')
        self.maps = rig.listen(Detection3DArray, f'{NAMESPACE}/fixseg/known_objects', LATCHED)

    def play(self, staging, start):
        """The id that each true object had in most of its pixels, and the map's centres by id."""
        self.rig.until(lambda: all(each.get_subscription_count() for each in self.publishers))
        votes = np.zeros((len(staging.true_boxes()) + 1, 1000), int)
        for index in range(0, tour.LAP, 2):
            shot, seconds = shoot(staging, index), start + index / 10
            labels = pixels_of(self.ask(shot.frame, seconds))
            np.add.at(votes, (shot.label[labels > 0], labels[labels > 0]), 1)
        self.rig.until(lambda: self.maps and self.maps[-1].header.stamp == header(seconds).stamp)
        places = {int(each.id): centre(each) for each in self.maps[-1].detections}
        return dict(enumerate(votes.argmax(axis=1).tolist()[1:], 1)), places

    def ask(self, frame, seconds):
        messages = (
            TFMessage(transforms=[link('odom', 'eye', to_numbers(frame.pose), seconds)]),
            camera_info(frame.camera),
            compressed_depth(to_millimetres(frame.depth), seconds),
            compressed(frame.image, seconds),
        )

        def send():
            for publisher, message in zip(self.publishers, messages, strict=True):
                publisher.publish(message)

        def answer():
            return next((each for each in self.labels if each.header == header(seconds)), None)

        self.labels.clear()
        return self.rig.until(answer, send, every=3)


class TestRunning(WithRclpy):
    def test_every_object_has_its_old_id_on_the_second_day(self, proc_info, folder):
        staging = stage_tour()
        evening = replace(staging, world=replace(staging.world, **EVENING))
        with tempfile.TemporaryDirectory() as logs, Rig(Path(logs)) as rig:
            robot = Tour(rig)
            ids, places = robot.play(staging, 5000)
            assert sorted(ids.values()) == sorted(places)

            robot.maps.clear()
            (first,) = proc_info.processes()
            os.kill(first.process_details['pid'], signal.SIGINT)
            loaded = rig.until(lambda: [e for e in robot.maps if not e.header.stamp.sec])[-1]
            assert [int(each.id) for each in loaded.detections] == list(places)
            later_ids, later_places = robot.play(evening, 100)

        assert later_ids == ids and later_places.keys() == places.keys()
        for label, box in staging.true_boxes().items():
            assert later_places[ids[label]] == pytest.approx(box.centre, abs=NEAR)
        assert [each.name for each in Path(folder.name).iterdir()] == ['home.map']


@launch_testing.post_shutdown_test()
class TestEnded(unittest.TestCase):
    def test_the_node_has_ended_quietly_both_times(self, proc_info, proc_output):
        assert len(proc_info.process_names()) == 2
        assertExitCodes(proc_info)
        assert not any(b'Traceback' in each.text for each in proc_output)
