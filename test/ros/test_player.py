"""The player in another process."""

import signal
from importlib import import_module

import numpy as np
import pytest
from messages import pixels_of, seconds_of
from rig import LATCHED
from sensor_msgs.msg import CameraInfo, Image
from session import needs_robot

from fixseg_ros import Camera, Frame
from fixseg_ros.io.scene import Scene, Shot
from fixseg_ros.io.scene_folder import write_scene

CAMERA = Camera(50, 50, 31.5, 23.5, baseline=0.125)
LEVELS = [40, 80, 120]


def grey(level):
    return np.full((48, 64, 3), level, np.uint8)


@pytest.fixture
def folder(tmp_path):
    depth = np.full((48, 64), 1.5, np.float32)
    shots = [Shot(Frame(grey(v), depth=depth, right=grey(v + 10), camera=CAMERA)) for v in LEVELS]
    write_scene(tmp_path / 'café table', Scene('table', shots, grey(200)))
    return tmp_path / 'café table'


def test_one_pass_is_all_that_the_folder_holds(rig, folder):
    received = {name: rig.listen(Image, name) for name in ('depth', 'right/image', 'image')}
    received |= {
        name: rig.listen(CameraInfo, name) for name in ('camera_info', 'right/camera_info')
    }
    player = rig.start('player', input=folder, loop=False, rate=20)
    rig.until(lambda: all(len(messages) == 3 for messages in received.values()))
    assert player.end() == 0
    assert [pixels_of(each).mean() for each in received['image']] == pytest.approx(LEVELS, abs=1)
    assert pixels_of(received['right/image'][0]).mean() == pytest.approx(50, abs=1)
    assert pixels_of(received['depth'][0]) == pytest.approx(1.5)
    assert (received['camera_info'][0].p[3], received['right/camera_info'][0].p[3]) == (0, -6.25)
    for messages in received.values():
        assert [each.header for each in messages] == [each.header for each in received['image']]
    assert np.diff([seconds_of(each) for each in received['image']]) == pytest.approx(
        0.05, abs=1e-5
    )


def test_a_loop_runs_time_backward_and_the_surface_is_latched(rig, folder):
    images = rig.listen(Image, 'image')
    player = rig.start('player', input=folder)
    rig.until(lambda: len(images) >= 4)
    assert images[3] == images[0]
    surfaces = rig.listen(Image, 'surface_sample', LATCHED)
    assert np.array_equal(pixels_of(rig.until(lambda: surfaces)[0]), grey(200))
    assert player.end(signal.SIGTERM) == 0 and 'Traceback' not in player.log


@needs_robot
def test_poses_are_played_as_tf_and_their_stamps_run_on_through_a_loop(rig, tmp_path):
    poses = [np.eye(4) + np.eye(4, k=3) * x for x in (1, 2)]
    shots = [Shot(Frame(grey(x), stamp=x, pose=pose)) for x, pose in enumerate(poses)]
    write_scene(tmp_path / 'run', Scene('run', shots))
    heard = rig.listen(import_module('tf2_msgs.msg').TFMessage, '/tf')
    images = rig.listen(Image, 'image')
    rig.start('player', input=tmp_path / 'run', frame_id='played')
    rig.until(lambda: len(images) >= 6)
    links = [
        each for message in heard for each in message.transforms if each.child_frame_id == 'played'
    ]
    places = {seconds_of(each): each.transform.translation.x for each in links}
    assert np.diff([seconds_of(each) for each in images]) == pytest.approx(0.1, abs=1e-5)
    assert [places[seconds_of(each)] for each in images[2:5]] == [1, 2, 1]
    assert {each.header.frame_id for each in links} == {'odom'}


def test_with_no_input_it_plays_the_demo(rig):
    images = rig.listen(Image, 'image')
    player = rig.start('player')
    assert pixels_of(rig.until(lambda: images)[0]).std() > 10
    assert player.end(signal.SIGINT) == 0 and 'Traceback' not in player.log


def test_it_plays_a_bag_with_its_surface(rig, tmp_path):
    pytest.importorskip('rosbags.image', reason='rosbags and rosbags-image are not installed')
    from fixseg_ros.io.bags.writer import write_bag

    shots = [Shot(Frame(grey(level), stamp=index / 10)) for index, level in enumerate(LEVELS)]
    write_bag(tmp_path / 'bag', Scene('table', shots, grey(200)))
    images, surfaces = rig.listen(Image, 'image'), rig.listen(Image, 'surface_sample', LATCHED)
    rig.start('player', input=tmp_path / 'bag')
    rig.until(lambda: len(images) >= 4 and surfaces)
    assert [pixels_of(each).mean() for each in images[:4]] == [*LEVELS, LEVELS[0]]
    assert np.array_equal(pixels_of(surfaces[-1]), grey(200))
