"""fixseg.launch.py, rviz.launch.py and demo.launch.py, by `ros2 launch` from an install space."""

import os
import re
import signal
import sys
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np
import pytest
import yaml
from ament_index_python import get_packages_with_prefixes
from diagnostic_msgs.msg import DiagnosticArray
from install_space import LAUNCH_FILES, ROS2, Launcher, needs_launch
from messages import header
from rcl_interfaces.srv import GetParameters
from rclpy.parameter import parameter_value_to_python
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import CameraInfo
from session import await_report
from visualization_msgs.msg import Marker, MarkerArray

pytestmark = needs_launch
CAMERA = Path(__file__).parent / 'stand_ins' / 'for_launch' / 'best_effort_camera.py'


@pytest.fixture
def launch(rig, tmp_path):
    return Launcher(rig, tmp_path)


def value_after(option, arguments):
    return arguments[arguments.index(option) + 1]


def test_arguments_reach_the_node_and_win_over_the_file(rig, launch, tmp_path):
    (tmp_path / 'my.yaml').write_text(
        '/**: {ros__parameters: {source: motion, min_goodness: 0.5, image_transport: raw}}'
    )
    launch(
        'fixseg.launch.py',
        params_file=tmp_path / 'my.yaml',
        source='depth',
        rectified='true',
        image='rgb/image_rect/compressed',
        depth='aligned',
        depth_image_transport='compressedDepth',
        fixation='click',
        ignore_mask='arm',
        tf='base/tf',
        max_range='2',
        threads='1',
        workspace='[-1, -1, 0, 1, 1.5, 2]',
        target_frame='123',
        use_sim_time='true',
    )
    topics = [
        'rgb/image_rect/compressed',
        'rgb/camera_info',
        'aligned/compressedDepth',
        'click',
        'arm',
        *(['base/tf', 'base/tf_static'] if find_spec('tf2_ros') else []),
    ]
    rig.until(lambda: all(map(rig.node.count_subscribers, topics)))
    names = ['min_goodness', 'rectified', 'use_sim_time']
    goodness, *flags = rig.call(GetParameters, 'fixseg/get_parameters', names=names).values
    assert goodness.double_value == 0.5 and all(flag.bool_value for flag in flags)
    names = ['max_range', 'threads', 'workspace', 'target_frame']
    values = rig.call(GetParameters, 'fixseg/get_parameters', names=names).values
    assert list(map(parameter_value_to_python, values)) == [2, 1, [-1, -1, 0, 1, 1.5, 2], '123']


def test_a_best_effort_camera_with_the_profile_loses_few_images(rig, launch):
    reports = rig.listen(DiagnosticArray, '/diagnostics')
    process = launch('fixseg.launch.py')
    rig.until(lambda: 'listening to' in process.log)
    profile = str(LAUNCH_FILES.parent / 'config' / 'fastdds.xml')
    camera = rig.run(
        sys.executable, CAMERA, rig.namespace, '60', FASTRTPS_DEFAULT_PROFILES_FILE=profile
    )
    rig.until(lambda: camera.popen.poll() is not None)
    report = await_report(rig, reports, bool)
    assert int(report['frames_received']) >= 54 and 'images arrive' not in process.log


def test_each_stereo_calibration_is_beside_its_image(rig, launch):
    launch('fixseg.launch.py', source='stereo', image='a/image_rect', right_image='b/image_rect')
    topics = ['a/image_rect', 'a/camera_info', 'b/image_rect', 'b/camera_info']
    assert rig.until(lambda: all(map(rig.node.count_subscribers, topics)))


@pytest.mark.parametrize(
    ('file', 'arguments', 'cause'),
    [
        ('demo.launch.py', {'method': 'magic'}, 'magic'),
        ('demo.launch.py', {'input': 'gone.mp4'}, 'the player has failed'),
    ],
)
def test_a_launch_that_cannot_work_ends_with_its_cause(launch, file, arguments, cause):
    process = launch(file, **arguments)
    assert process.end() != 0 and cause in process.log and 'Traceback' not in process.log


@pytest.mark.parametrize(
    ('argument', 'cause'),
    [
        ('params_file:=gone.yaml', 'gone.yaml is not a file'),
        ('rviz:=true', 'rviz2 is not installed'),
        ('rviz:=perhaps', 'perhaps'),
        ('loop:=perhaps', 'perhaps'),
        ('threads:=1.5', "threads must be a whole number, not '1.5'"),
        ('rate:=fast', "rate must be a number, not 'fast'"),
    ],
)
def test_a_bad_argument_is_refused_before_any_process_starts(rig, argument, cause):
    if argument == 'rviz:=true' and 'rviz2' in get_packages_with_prefixes():
        pytest.skip('rviz2 is installed')
    command = 'launch', 'fixseg_ros', 'demo.launch.py', 'rviz:=false', argument
    process = rig.run(ROS2, *command, f'namespace:={rig.namespace}')
    assert process.end() != 0 and cause in process.log
    with pytest.raises(ProcessLookupError):  # nothing is left of its process group
        os.killpg(process.popen.pid, signal.SIGKILL)


def test_the_demo_ends_with_its_input(rig, launch, tmp_path):
    cv2.imwrite(str(tmp_path / 'table.png'), np.full((48, 64, 3), 128, np.uint8))
    process = launch('demo.launch.py', input='table.png', rate=20, loop='false', rviz='false')
    assert process.end() == 0 and process.log.count('finished cleanly') == 2


def test_rviz_gets_an_upright_frame_on_whatever_frame_the_camera_has_and_then_on_the_map(
    rig, launch
):
    process = launch('rviz.launch.py', use_sim_time='true', tf='tf')
    info = rig.publisher(CameraInfo, 'fixseg/camera_info')
    transform = rig.until(
        lambda: launch.arguments_of('static_transform_publisher'),
        lambda: info.publish(CameraInfo(header=header(frame='wrist_optical'))),
    )
    rviz = rig.until(lambda: launch.arguments_of('rviz2'))
    assert value_after('--frame-id', transform) == 'wrist_optical'
    assert value_after('--child-frame-id', transform) == value_after('-f', rviz)
    assert rig.namespace[1:] in value_after('-f', rviz)
    assert all(f'/tf_static:={rig.namespace}/tf_static' in each for each in (rviz, transform))
    turn = Rotation.from_quat([float(value_after(f'--q{axis}', transform)) for axis in 'xyzw'])
    forward_and_up = turn.apply([(1, 0, 0), (0, 0, 1)])
    assert np.allclose(forward_and_up, [(0, 0, 1), (0, -1, 0)])

    layout = yaml.safe_load(Path(value_after('-d', rviz)).read_text())
    shown = {each['Topic']['Value'] for each in layout['Visualization Manager']['Displays']}
    for topic in {*shown, '/fixseg/camera_info'}:
        assert f'{topic}:={rig.namespace}{topic}' in rviz
    assert 'use_sim_time: false' in Path(value_after('--params-file', rviz)).read_text()

    room, box = rig.publisher(MarkerArray, 'fixseg/map_markers'), Marker(type=Marker.CUBE)
    box.header.frame_id, box.pose.position.x = 'odom', -40.0
    rig.until(
        lambda: 'odom' in launch.arguments_of('static_transform_publisher'),
        lambda: room.publish(MarkerArray(markers=[Marker(action=Marker.DELETEALL), box])),
    )
    transform = launch.arguments_of('static_transform_publisher')
    assert float(value_after('--x', transform)) == -40 and 'finished cleanly' in process.log
    assert process.end(signal.SIGINT) == 0 and 'ERROR' not in process.log


def test_a_camera_with_no_frame_id_gets_a_warning(rig, launch):
    process = launch('rviz.launch.py')
    info = rig.publisher(CameraInfo, 'fixseg/camera_info')
    rig.until(lambda: 'no frame_id' in process.log, lambda: info.publish(CameraInfo()))
    assert launch.arguments_of('static_transform_publisher') is None


def test_a_given_fixed_frame_is_used_as_it_is(rig, launch):
    launch('fixseg.launch.py', rviz='true', fixed_frame='map')
    assert value_after('-f', rig.until(lambda: launch.arguments_of('rviz2'))) == 'map'


def test_ctrl_c_before_the_first_frame_is_quiet(rig, launch):
    process = launch('rviz.launch.py')
    rig.until(lambda: rig.node.count_subscribers('fixseg/camera_info'))
    rig.until(lambda: launch.arguments_of('rviz2') and 'process started' in process.log)
    assert process.end(signal.SIGINT) == 0 and 'ERROR' not in process.log


@pytest.mark.parametrize('file', ['demo.launch.py', 'bag.launch.py'])
def test_show_args_describes_the_nodes_arguments_too(rig, file):
    process = rig.run(ROS2, 'launch', 'fixseg_ros', file, '--show-args')
    assert process.end() == 0 and 'no description' not in process.log
    assert {'loop', 'source', 'image_transport', 'min_goodness'} < set(
        re.findall(r"'(\w+)':\n", process.log)
    )
