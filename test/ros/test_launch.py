"""The launch files, by `ros2 launch` from an install space."""

import importlib.util
import re
import shutil
import signal
from pathlib import Path

import pytest
from ament_index_python import get_packages_with_prefixes
from messages import pixels_of
from rcl_interfaces.srv import GetParameters
from sensor_msgs.msg import Image, PointCloud2
from visualization_msgs.msg import MarkerArray

# Not `launch`: the checkout's folder of that name imports as an empty package.
if not (importlib.util.find_spec('launch_testing') and shutil.which('ros2')):
    pytest.skip('launch and ros2cli come only with a ROS 2 distro', allow_module_level=True)

ROOT = Path(__file__).parents[2]
pytestmark = pytest.mark.skipif(
    'fixseg_ros' not in get_packages_with_prefixes(),
    reason='build the package with colcon, and source its install space',
)


def launch(rig, file, **arguments):
    given = [f'{name}:={value}' for name, value in arguments.items()]
    return rig.run('ros2', 'launch', 'fixseg_ros', file, f'namespace:={rig.namespace}', *given)


def test_the_demo_finds_objects_and_ends_cleanly(rig):
    labels = rig.listen(Image, 'fixseg/labels')
    markers = rig.listen(MarkerArray, 'fixseg/markers')
    objects = rig.listen(PointCloud2, 'fixseg/objects')
    process = launch(rig, 'demo.launch.py', rviz='false', source='depth')
    rig.until(lambda: labels and pixels_of(labels[-1]).any())
    rig.until(lambda: markers and len(markers[-1].markers) > 1 and objects and objects[-1].width)
    assert process.end(signal.SIGINT) == 0
    assert process.log.count('finished cleanly') == 2 and 'Traceback' not in process.log


def test_arguments_reach_the_node_and_win_over_the_file(rig, tmp_path):
    (tmp_path / 'my.yaml').write_text('/**: {ros__parameters: {source: depth, min_goodness: 0.5}}')
    launch(
        rig,
        'fixseg.launch.py',
        params_file=tmp_path / 'my.yaml',
        source='stereo',
        image='left/image_rect',
        right_image='right/image_rect',
        fixation='click',
        use_sim_time='true',
    )
    topics = ['left/image_rect', 'left/camera_info', 'right/image_rect', 'right/camera_info']
    rig.until(lambda: all(map(rig.node.count_subscribers, [*topics, 'click'])))
    names = ['source', 'min_goodness', 'use_sim_time']
    source, goodness, clock = rig.call(GetParameters, 'fixseg/get_parameters', names=names).values
    assert (source.string_value, goodness.double_value, clock.bool_value) == ('stereo', 0.5, True)


def test_a_missing_parameter_file_is_an_error(rig):
    process = launch(rig, 'fixseg.launch.py', params_file='gone.yaml')
    assert process.end() != 0 and 'gone.yaml is not a file' in process.log


def test_the_documented_arguments_are_the_real_ones(rig):
    process = rig.run('ros2', 'launch', 'fixseg_ros', 'demo.launch.py', '--show-args')
    assert process.end() == 0
    section = (ROOT / 'docs' / 'node.md').read_text().split('\n## Launch files\n')[1]
    documented = re.findall(r'^\| `(\w+)` ', section.split('\n## ')[0], re.MULTILINE)
    assert set(re.findall(r"^ +'(\w+)':$", process.log, re.MULTILINE)) == set(documented)
