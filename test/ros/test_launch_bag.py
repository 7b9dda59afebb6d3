"""bag.launch.py, with a stand-in for `ros2 bag play`."""

import importlib.util
import os
import signal
import subprocess

import pytest
import yaml
from install_space import EXECUTABLES, Launcher, needs_launch, overlap_f
from messages import seconds_of
from rcl_interfaces.srv import GetParameters
from sensor_msgs.msg import Image

from fixseg_ros.evaluation.rendering.scenes import demo_scene

pytestmark = needs_launch

FRAMES = 8  # over in well under the time that the node takes to start


@pytest.fixture
def launch(rig, tmp_path):
    return Launcher(rig, tmp_path)


@pytest.fixture(scope='module')
def bag(tmp_path_factory):
    if not importlib.util.find_spec('rosbags'):
        pytest.skip('rosbags is not installed')
    folder = tmp_path_factory.mktemp('bags') / 'my bag'
    command = [EXECUTABLES / 'fixseg', 'render', folder, '--bag', '--frames', str(FRAMES)]
    subprocess.run(command, check=True)
    return folder


def described(folder, **types):
    """A bag folder that lists these topics under /cam, and holds no messages."""
    topics = [
        {'topic_metadata': {'name': f'/cam/{name}', 'type': f'sensor_msgs/msg/{kind}'}}
        for name, kind in types.items()
    ]
    information = {'rosbag2_bagfile_information': {'topics_with_message_count': topics}}
    (folder / 'metadata.yaml').write_text(yaml.safe_dump(information))
    return folder


def test_a_short_bag_waits_for_the_node_gives_true_masks_and_ends(rig, launch, bag):
    rig.listen(Image, '/camera/image_raw')  # another subscriber must not start it
    labels = rig.listen(Image, 'fixseg/labels')
    process = launch('bag.launch.py', bag=bag, source='depth', rate=0.2)
    rig.until(lambda: process.popen.poll() is not None)
    assert process.end() == 0 and 'ERROR' not in process.log and 'Traceback' not in process.log
    assert process.log.index('compiling') < process.log.index('[bag-')

    recorded = yaml.safe_load((bag / 'metadata.yaml').read_text())['rosbag2_bagfile_information']
    start = recorded['starting_time']['nanoseconds_since_epoch'] / 1e9
    rate = (FRAMES - 1) / (recorded['duration']['nanoseconds'] / 1e9)
    assert overlap_f(labels[-1:], start, demo_scene().shots, rate) > 0.85


def test_a_looping_bag_plays_only_the_inputs_on_simulated_time(rig, launch, bag, monkeypatch):
    distro = os.environ.get('ROS_DISTRO', 'kilted')
    monkeypatch.setenv('ROS_DISTRO', distro)
    labels = rig.listen(Image, 'fixseg/labels')
    process = launch('bag.launch.py', bag=bag, loop='true')
    rig.until(lambda: (stamps := [seconds_of(each) for each in labels]) != sorted(set(stamps)))
    reply = rig.call(GetParameters, 'fixseg/get_parameters', names=['use_sim_time'])
    assert reply.values[0].bool_value
    command = launch.arguments_of('ros2')
    assert command[:3] == ['bag', 'play', str(bag)] and '--clock' in command
    assert ('--progress-bar-update-rate' in command) == (distro not in ('humble', 'jazzy'))
    played = set(command[command.index('--topics') + 1 :])
    assert {'/camera/camera_info', '/camera/surface_sample', '/tf', '/tf_static'} < played
    assert {f'{rig.namespace}/tf', f'{rig.namespace}/tf_static'} < played
    assert process.end(signal.SIGINT) == 0 and 'Traceback' not in process.log


def test_ctrl_c_while_the_bag_waits_is_quiet(rig, launch, bag):
    process = launch('bag.launch.py', bag=bag, rviz='true')  # this RViz never subscribes
    rig.until(lambda: 'listening to' in process.log)
    assert process.end(signal.SIGINT) == 0 and 'ERROR' not in process.log
    assert launch.arguments_of('ros2') is None


def test_a_compressed_recording_is_noticed_and_a_failed_player_ends_the_launch(launch, tmp_path):
    folder = described(tmp_path, **{'rgb/compressed': 'CompressedImage'})
    process = launch('bag.launch.py', bag=folder, image='/cam/rgb')
    assert process.end() != 0 and '`ros2 bag play` has failed' in process.log
    assert 'listening to /cam/rgb/compressed' in process.log


@pytest.mark.parametrize(
    ('arguments', 'cause'),
    [
        ({'bag': '.', 'loop': 'perhaps'}, 'perhaps'),
        ({'bag': 'gone'}, 'gone does not exist'),
        ({'bag': 'old.bag'}, 'is a ROS 1 bag'),
        ({'bag': 'stand_ins'}, 'has no metadata.yaml'),
        ({'bag': 'cut'}, 'is damaged'),
        ({'bag': '.'}, 'no /camera/image_raw; set image:= to an image topic: /cam/range, /cam/rgb'),
        ({'bag': '.', 'image': '/cam/rgb', 'source': 'depth'}, 'no /camera/depth; set depth:='),
    ],
)
def test_a_bag_that_cannot_work_is_refused_before_the_node_starts(
    launch, tmp_path, arguments, cause
):
    described(tmp_path, rgb='Image', range='Image', camera_info='CameraInfo')
    (tmp_path / 'old.bag').touch()
    (tmp_path / 'cut').mkdir()
    (tmp_path / 'cut' / 'metadata.yaml').touch()
    process = launch('bag.launch.py', **arguments)
    assert process.end() != 0 and cause in process.log and 'process started' not in process.log
