"""demo.launch.py on a table with no poses: true masks, boxes from depth, and a clean shutdown."""

import tempfile
import unittest
import uuid
from pathlib import Path

import pytest

pytest.importorskip('launch_testing', reason='launch_testing comes only with a ROS 2 distro')

import launch_testing
from demo_launch import WithRclpy, demo_description
from install_space import SETTLED, needs_launch, overlap_f, start_of, table_folder
from launch_testing.asserts import assertExitCodes
from messages import points_of
from rig import Rig
from sensor_msgs.msg import Image, PointCloud2
from visualization_msgs.msg import MarkerArray

from fixseg_ros.io.scene_folder import read_scene

NAMESPACE = f'/demo_{uuid.uuid4().hex[:8]}'
RATE = 5.0
THINGS = 7  # on the demo's table


@needs_launch
@pytest.mark.launch_test
@launch_testing.parametrize('source', ['motion', 'depth'])
def generate_test_description(source):
    return demo_description(
        namespace=NAMESPACE, rate=str(RATE), source=source, input=table_folder()
    )


class TestRunning(WithRclpy):
    def test_the_results_match_the_truth(self, source):
        with tempfile.TemporaryDirectory() as folder, Rig(Path(folder)) as rig:
            depths = rig.listen(Image, f'{NAMESPACE}/depth')
            labels = rig.listen(Image, f'{NAMESPACE}/fixseg/labels')
            markers = rig.listen(MarkerArray, f'{NAMESPACE}/fixseg/markers')
            objects = rig.listen(PointCloud2, f'{NAMESPACE}/fixseg/objects')
            rig.until(lambda: depths and min(len(labels), len(markers)) >= SETTLED + 3)

        shots = read_scene(Path(table_folder())).shots
        assert overlap_f(labels[-3:], start_of(depths[0], shots, RATE), shots, RATE) > 0.85
        kinds = [marker.ns for marker in markers[-1].markers]
        assert abs(kinds.count('contours') - THINGS) <= 1
        if source == 'motion':
            assert not objects and 'boxes' not in kinds
        else:
            centres = points_of(objects[-1])
            assert abs(len(centres) - THINGS) <= 1 and abs(kinds.count('boxes') - THINGS) <= 1
            # The camera is 0.72 m from the middle of things that lie within 0.3 m of it.
            assert (abs(centres['z'] - 0.72) < 0.3).all()


@launch_testing.post_shutdown_test()
class TestEnded(unittest.TestCase):
    def test_both_processes_end_quietly(self, proc_info, proc_output):
        assert len(proc_info.process_names()) == 2
        assertExitCodes(proc_info)
        assert not any(b'Traceback' in each.text for each in proc_output)
