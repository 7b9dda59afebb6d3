"""demo.launch.py at its defaults, under launch_testing: a tour with TF, and the map of the room."""

import tempfile
import unittest
import uuid
from pathlib import Path

import pytest

pytest.importorskip('launch_testing', reason='launch_testing comes only with a ROS 2 distro')

import launch_testing
import numpy as np
from demo_launch import WithRclpy, demo_description
from install_space import needs_launch
from launch_testing.asserts import assertExitCodes
from messages import seconds_of
from rig import LATCHED, Rig
from sensor_msgs.msg import CameraInfo
from session import needs_robot

from fixseg_ros.evaluation.rendering import tour
from fixseg_ros.evaluation.rendering.demo_room import stage_tour

NAMESPACE = f'/tour_{uuid.uuid4().hex[:8]}'
RATE = 5.0
NEAR, APART = 0.05, 0.2  # metres; the second is less than lies between any two objects


@needs_launch
@needs_robot
@pytest.mark.launch_test
def generate_test_description():
    return demo_description(namespace=NAMESPACE, rate=str(RATE))


class TestRunning(WithRclpy):
    def test_each_object_is_in_the_map_once_and_in_its_place(self):
        from vision_msgs.msg import Detection3DArray

        with tempfile.TemporaryDirectory() as folder, Rig(Path(folder)) as rig:
            played = rig.listen(CameraInfo, f'{NAMESPACE}/camera_info')
            maps = rig.listen(Detection3DArray, f'{NAMESPACE}/fixseg/known_objects', LATCHED)
            rig.until(lambda: played and maps)
            for frames in (tour.LAP / 2, tour.LAP, tour.FRAMES):
                end = seconds_of(played[0]) + frames / RATE
                rig.until(lambda end=end: seconds_of(maps[-1]) >= end)

        places = [each.bbox.center.position for each in maps[-1].detections]
        truths = np.array([box.centre for box in stage_tour().true_boxes().values()])
        gaps = np.linalg.norm(truths[:, None] - [(at.x, at.y, at.z) for at in places], axis=2)
        print('metres from each object to the nearest entry:', gaps.min(axis=1).round(3))
        print('from each entry to the nearest object:', gaps.min(axis=0).round(3))
        assert maps[-1].header.frame_id == 'odom'
        for within in (NEAR, APART):
            assert (gaps < within).sum(axis=1).tolist() == [1] * len(truths)


@launch_testing.post_shutdown_test()
class TestEnded(unittest.TestCase):
    def test_both_processes_end_quietly(self, proc_info, proc_output):
        assert len(proc_info.process_names()) == 2
        assertExitCodes(proc_info)
        assert not any(b'Traceback' in each.text for each in proc_output)
